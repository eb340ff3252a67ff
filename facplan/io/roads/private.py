"""Public roads that lie behind private ones."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from facplan.arrays import Bools, Ints
from facplan.network.parts import LEAST_SHARE


def with_enclaves(nodes: int, tail: Ints, head: Ints, is_open: Bools, private: Bools) -> Bools:
    """Also count as private whatever can be reached, or left, only by a private road.

    A trip that turns onto a private road may not return to a public one, so the streets inside
    an estate, which are seldom tagged, would otherwise be out of reach.
    """
    if not private.any():
        return private
    lane = np.flatnonzero(is_open)
    ends = np.column_stack([tail, head]).ravel()
    every = ends[lane], ends[lane ^ 1]
    public = every[0][~private[lane // 2]], every[1][~private[lane // 2]]
    cores = _cores(nodes, every, public)
    behind = np.zeros(nodes, bool)
    for way in (1, -1):
        behind |= _reached(nodes, cores, *every[::way]) & ~_reached(nodes, cores, *public[::way])
    return private | behind[tail] | behind[head]


def _cores(nodes: int, every: tuple[Ints, Ints], public: tuple[Ints, Ints]) -> Ints:
    """A node in the largest public part of each island."""
    island, part = (
        connected_components(_graph(nodes, *arcs), connection="strong")[1]
        for arcs in (every, public)
    )
    part_size = np.bincount(part)[part]
    largest = np.zeros(island.max() + 1, np.int64)
    order = np.argsort(part_size, kind="stable")
    largest[island[order]] = order
    return largest[(np.bincount(island) >= LEAST_SHARE / 2 * nodes) & (part_size[largest] > 1)]


def _reached(nodes: int, sources: Ints, tail: Ints, head: Ints) -> Bools:
    graph = _graph(nodes + 1, np.append(tail, [nodes] * len(sources)), np.append(head, sources))
    reached = np.zeros(nodes + 1, bool)
    reached[breadth_first_order(graph, nodes, return_predecessors=False)] = True
    return reached[:-1]


def _graph(nodes: int, tail: Ints, head: Ints) -> csr_array:
    pairs = tail.astype(np.int32), head.astype(np.int32)
    return csr_array((np.ones(len(tail)), pairs), shape=(nodes, nodes))
