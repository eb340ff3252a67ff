"""What every benchmark shares: clocks, the unit of one search, and the row that it reports."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

DATA = Path(__file__).parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Row:
    """One measurement. `met` is None where there is no target."""

    case: str
    seconds: float
    result: str = ""
    peer: str = ""
    peer_seconds: float | None = None
    target: str = ""
    met: bool | None = None
    megabytes: float | None = None


def timed(work, repeats=1):
    """The result of `work()`, and its least time in seconds."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - began)
    return result, min(times)


def command(*words):
    """Run a facplan command in a new process: its output, seconds and peak megabytes."""
    began = time.perf_counter()
    program = [Path(sys.executable).with_name("facplan"), *map(str, words)]
    with subprocess.Popen(program, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"facplan {' '.join(map(str, words))} failed")
    return output, time.perf_counter() - began, usage.ru_maxrss / 1024


def scipy_graph(network):
    """The first metric as a scipy graph, keeping the fastest of parallel lanes."""
    costs = next(iter(network.metrics.values())).costs.ravel()
    ends = np.column_stack([network.tail, network.head]).ravel().astype(np.int64)
    lanes = np.argsort(costs)[: np.isfinite(costs).sum()]
    count = len(network.ids)
    lanes = lanes[np.unique(ends[lanes] * count + ends[lanes ^ 1], return_index=True)[1]]
    pairs = ends[lanes].astype(np.int32), ends[lanes ^ 1].astype(np.int32)
    return csr_array((costs[lanes], pairs), shape=(count, count))


def search_seconds(network):
    """The time of one search: a full scipy Dijkstra on the same graph."""
    graph = scipy_graph(network)
    starts = np.random.default_rng(0).integers(graph.shape[0], size=9)
    return float(np.median([timed(lambda at=at: dijkstra(graph, indices=at))[1] for at in starts]))


def geometric_mean(numbers):
    return float(np.exp(np.mean(np.log(list(numbers)))))
