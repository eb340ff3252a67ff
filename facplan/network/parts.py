"""Which roads make up the town, islands included, and which are scraps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from facplan.arrays import Bools, Ints, grouped
from facplan.network.search import NEVER, Arcs, Search
from facplan.network.states import States

LEAST_SHARE = 0.01
"""A strongly connected part belongs to the town if it holds this share of the junctions."""


@dataclass(frozen=True, eq=False)
class Parts:
    """The strongly connected parts of a network.

    Attributes
    ----------
    label
        The part of each node.
    in_town
        The nodes of the parts that count.
    junctions
        The default demand and sites: the junctions among those nodes.
    """

    label: Ints
    in_town: Bools
    junctions: Ints
    _states: States
    _streets: int
    _town_states: Ints

    @cached_property
    def arrivable(self) -> Bools:
        """The streets that can be driven to from the town."""
        return self._connected(self._states.tail, self._states.head)

    @cached_property
    def leavable(self) -> Bools:
        """The streets from which the town can be driven to."""
        return self._connected(self._states.head, self._states.tail)

    def _connected(self, tail: Ints, head: Ints) -> Bools:
        count = len(self._states.node)
        search = Search(count)
        arcs = Arcs.between(count, tail, head, np.ones(len(tail), np.int64))
        search.run(arcs, self._town_states, np.zeros(len(self._town_states), np.int64))
        streets = np.zeros(self._streets, bool)
        streets[self._states.lane[search.ticks[tail] < NEVER] // 2] = True
        return streets


def find_parts(states: States, streets: int, junction: Bools | None) -> Parts:
    """Keep every sizeable strong part; or every node, where such parts hold under half."""
    if junction is None or not junction.any():
        junction = np.ones(states.nodes, bool)
    start, order = grouped(states.tail, len(states.node))
    part = _strong_parts(start, states.head[order])
    size = np.bincount(part)
    # A split node belongs to the largest part that any of its states is in.
    label = part[: states.nodes].copy()
    split = states.nodes + np.argsort(size[part[states.nodes :]], kind="stable")
    split = split[size[part[split]] > size[label[states.node[split]]]]
    label[states.node[split]] = part[split]

    held = np.bincount(label[junction], minlength=len(size))
    counts = held >= LEAST_SHARE * junction.sum()
    if not junction.all():  # on a road map, a lone junction is the end of a one-way stub
        counts &= size > 1
    if 2 * held[counts].sum() < junction.sum():
        counts[:] = True
    in_town = counts[label]
    town_states = np.flatnonzero(counts[part])
    return Parts(label, in_town, np.flatnonzero(in_town & junction), states, streets, town_states)


def _strong_parts(start: Ints, head: Ints) -> Ints:
    count = len(start) - 1
    graph = csr_array((np.ones(len(head), bool), head, start), shape=(count, count))
    graph.sum_duplicates()  # parallel arcs can send the search into an endless loop
    return connected_components(graph, connection="strong")[1]
