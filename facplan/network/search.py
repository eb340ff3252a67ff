"""Shortest paths over whole ticks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facplan.arrays import Bools, Floats, Ints, grouped, kernel

NEVER = 2**62
"""The ticks to a node that no route reaches."""


@dataclass(frozen=True, eq=False)
class Arcs:
    """Directed arcs by tail: those leaving `node` are ``start[node]:start[node + 1]``."""

    start: Ints
    head: Ints
    ticks: Ints

    @classmethod
    def between(cls, count: int, tail: Ints, head: Ints, ticks: Ints) -> Self:
        """Index arcs among `count` tails. Parallel arcs stay, so the fastest counts."""
        start, order = grouped(tail, count)
        # Unsigned indices spare the kernels a test for negative ones.
        return cls(
            start.astype(np.uint32), head[order].astype(np.uint32), ticks[order].astype(np.int64)
        )

    @property
    def count(self) -> int:
        return len(self.start) - 1

    @property
    def tail(self) -> Ints:
        return np.repeat(np.arange(self.count), np.diff(self.start))

    def reversed(self, count: int) -> "Arcs":
        """The same arcs indexed by their heads, of which there are `count`."""
        return Arcs.between(count, self.head, self.tail, self.ticks)

    @cached_property
    def stride(self) -> int:
        """How far a search advances in one round: about the length of an ordinary arc."""
        if not len(self.ticks):
            return 1
        sample = np.sort(self.ticks[:: len(self.ticks) // 500 + 1])
        ordinary = sample[: len(sample) * 99 // 100 + 1].mean()
        return max(1, int(3 * ordinary * self.count / len(self.ticks)))


class Search:
    """Buffers for repeated searches by one thread. A search costs only what it touches."""

    def __init__(self, count: int) -> None:
        self.ticks = np.full(count, NEVER)
        self.source = np.zeros(count, np.int32)
        self.reached = np.empty(0, np.uint32)
        self._queued = np.zeros(count, np.bool_)
        self._lists = np.empty((3, count + 1), np.uint32)

    def run(self, arcs: Arcs, nodes: Ints, ticks: Ints, limit: int = NEVER - 1) -> None:
        """Fill `ticks`, `source` and `reached` from `nodes`, which start at `ticks`.

        `source` is a position in `nodes`; of equally near ones, the first.
        """
        count = _spread(
            arcs.start, arcs.head, arcs.ticks, arcs.stride,
            np.asarray(nodes, np.int64), np.asarray(ticks, np.int64), limit,
            self.ticks, self.source, self._queued, self._lists, len(self.reached),
        )  # fmt: skip
        self.reached = self._lists[0, :count]

    def within(self, doors: Arcs, limit: int, best: Ints) -> tuple[Ints, Ints]:
        """The places within `limit` behind `doors`, which lead from nodes, and their ticks.

        `best` is scratch space, one `NEVER` a place.
        """
        return _within(doors.start, doors.head, doors.ticks, self.reached, self.ticks, limit, best)

    def at(self, doors: Arcs, per_unit: float) -> tuple[Floats, Ints]:
        """The cost and source of every place, given `doors` from places to nodes."""
        return _at(doors.start, doors.head, doors.ticks, self.ticks, self.source, per_unit)


@kernel
def _spread(
    start: Ints, head: Ints, cost: Ints, stride: int, nodes: Ints, initial: Ints, limit: int,
    ticks: Ints, source: Ints, queued: Bools, lists: Ints, stale: int,
) -> int:  # fmt: skip
    """Label nodes in rounds of one stride, first in first out; return how many were reached.

    On roads few labels need correcting, so this beats a heap several times over.
    """
    reached, near, far = lists[0], lists[1], lists[2]
    for i in range(stale):
        ticks[reached[i]] = NEVER
    count = waiting = 0
    for i in range(len(nodes)):
        node = nodes[i]
        if initial[i] <= limit and initial[i] < ticks[node]:
            if not queued[node]:
                queued[node] = True
                reached[count] = far[count] = node
                count += 1
            ticks[node], source[node] = initial[i], i
    waiting = count
    while waiting:
        horizon = NEVER
        for i in range(waiting):
            horizon = min(horizon, ticks[far[i]])
        horizon += stride
        first = last = kept = 0
        for i in range(waiting):
            near[last] = far[kept] = far[i]
            soon = ticks[far[i]] < horizon
            last += soon
            kept += not soon
        waiting = kept
        while first != last:
            tail = near[first]
            first = first + 1 if first + 1 < len(near) else 0
            queued[tail] = False
            so_far, origin = ticks[tail], source[tail]
            for arc in range(start[tail], start[tail + np.uint32(1)]):
                to, total = head[arc], so_far + cost[arc]
                known = ticks[to]
                if total > known or total > limit or (total == known and source[to] <= origin):
                    continue
                reached[count] = to
                count += known == NEVER
                ticks[to], source[to] = total, origin
                if not queued[to]:
                    queued[to] = True
                    near[last] = far[waiting] = to
                    soon = total < horizon
                    last += soon
                    waiting += not soon
                    last = last if last < len(near) else 0
    return count


@kernel
def _within(
    start: Ints, place: Ints, extra: Ints, reached: Ints, ticks: Ints, limit: int, best: Ints
) -> tuple[Ints, Ints]:
    found = np.empty(len(best), np.int64)
    count = 0
    for node in reached:
        for door in range(start[node], start[node + np.uint32(1)]):
            total = ticks[node] + extra[door]
            if total <= limit and total < best[place[door]]:
                if best[place[door]] == NEVER:
                    found[count] = place[door]
                    count += 1
                best[place[door]] = total
    totals = np.empty(count, np.int64)
    for i in range(count):
        totals[i] = best[found[i]]
        best[found[i]] = NEVER
    return found[:count].copy(), totals


@kernel
def _at(
    start: Ints, node: Ints, extra: Ints, ticks: Ints, source: Ints, per_unit: float
) -> tuple[Floats, Ints]:
    costs = np.empty(len(start) - 1)
    sources = np.empty(len(start) - 1, np.int64)
    for place in range(len(costs)):
        best, origin = NEVER, -1
        for door in range(start[place], start[place + 1]):
            total = ticks[node[door]] + extra[door]
            if total < best or (total == best and source[node[door]] < origin):
                best, origin = total, source[node[door]]
        costs[place] = best / per_unit if best < NEVER else np.inf
        sources[place] = origin
    return costs, sources
