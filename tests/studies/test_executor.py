import socket
import threading
import time
from itertools import count

import pytest

from facplan.errors import InputError
from facplan.studies import executor
from facplan.studies.executor import run_each


def late_product(factor, number):
    time.sleep(0.02 / (1 + number))
    return factor * number


def test_results_keep_the_order_of_the_items():
    assert list(run_each(late_product, 3, range(6), workers=3)) == [0, 3, 6, 9, 12, 15]
    assert list(run_each(late_product, 3, [])) == []


def test_only_so_many_items_are_taken_ahead():
    """A reader's blocks are items, and must not all be in memory at once."""
    endless = count()
    results = run_each(late_product, 1, endless, workers=2, ahead=3)
    assert [next(results), next(results)] == [0, 1]
    results.close()
    assert next(endless) == 4


def test_stopping_drops_the_tasks_that_have_not_begun():
    stop, begun = threading.Event(), []

    def work(_, number):
        begun.append(number)
        time.sleep(0.01)

    for _ in run_each(work, None, range(1000), workers=1, stop=stop):
        stop.set()
    assert len(begun) < 500


def test_a_task_fails_in_its_turn():
    results = run_each(lambda top, number: top // number, 6, [2, 0, 3])
    assert next(results) == 3
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executor, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            list(run_each(late_product, 1, [1], scheduler=address))
