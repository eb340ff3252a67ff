"""Loaders of the published test sets."""

import csv
import gzip

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from benchmarks.harness import DATA

PUBLISHED = DATA / "published"


def table(path):
    with (PUBLISHED / path).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def pmed():
    """Each OR-Library p-median instance: its row of optima.csv, and its cost matrix."""
    for row in table("pmed/optima.csv"):
        (nodes, _, _), *edges = np.loadtxt(PUBLISHED / f"pmed/{row['instance']}.txt.gz", np.int32)
        last = {(min(u, v) - 1, max(u, v) - 1): cost for u, v, cost in edges}  # the last counts
        graph = csr_array((list(last.values()), np.array(list(last)).T), shape=(nodes, nodes))
        yield row, dijkstra(graph, directed=False)


def tsplib(name):
    """The coordinates of a TSPLIB instance."""
    with gzip.open(PUBLISHED / f"tsplib/{name}.tsp.gz", "rt") as file:
        rows = [line.split() for line in file]
    return np.array([row[1:] for row in rows if row and row[0].isdigit()], float)
