"""A real Dask cluster on this machine. Import the `cluster` fixture into a test module."""

import os
import signal
import threading
import time
from contextlib import contextmanager

import pytest


def two_workers():
    """Two worker processes on loopback, with no dashboard."""
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        memory_limit=None,
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def cluster():
    """Pass `cluster.scheduler_address` as the scheduler."""
    with two_workers() as started:
        yield started


@contextmanager
def killing_a_worker(cluster, after=0):
    """Kill one worker while it runs a task, once `after` tasks of the cluster have finished.

    Its nanny starts another. The block fails unless the kill happened.
    """
    cluster.wait_for_workers(2)
    scheduler, over, killed = cluster.scheduler, threading.Event(), []

    def running(nanny):
        worker = scheduler.workers.get(nanny.worker_address)
        tasks = list(worker.processing) if worker else []
        return {task.key for task in tasks if task.key.startswith("_call")}

    def watch():
        seen = set()
        while not (over.is_set() or killed):
            busy = {
                nanny.pid: keys for nanny in cluster.workers.values() if (keys := running(nanny))
            }
            seen.update(*busy.values())
            if busy and len(seen.difference(*busy.values())) >= after:
                killed.append(min(busy))
                os.kill(min(busy), signal.SIGKILL)
            time.sleep(0.001)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
    assert killed, "the work was over before a worker could be killed"
