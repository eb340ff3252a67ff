"""Costs along roads, found by searching as they are asked for."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.network.distances import Distances
from facplan.network.graph import Network
from facplan.network.metric import Metric
from facplan.network.search import NEVER, Arcs, Search
from facplan.network.spots import Spots, Wiring, wire


class _Buffers(threading.local):
    def __init__(self, nodes: int, places: int) -> None:
        self.search = Search(nodes)
        self.best = np.full(places, NEVER)


@dataclass(frozen=True, eq=False)
class RoadDistances(Distances):
    """Shortest routes from `sites` to `points` under one of the network's metrics."""

    network: Network
    metric: Metric
    sites: Spots
    points: Spots

    def __reduce__(self) -> tuple[Any, ...]:
        return RoadDistances, (self.network, self.metric, self.sites, self.points)

    @property
    def unit(self) -> str:  # type: ignore[override]
        return self.metric.unit

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.sites), len(self.points)

    @cached_property
    def is_metric(self) -> bool:
        states, metric = self.network.states, self.metric
        if len(states.node) > states.nodes or metric.curve or metric.turnout:
            return False
        if np.array_equal(metric.ticks[::2], metric.ticks[1::2]):
            return True
        if (self.sites.node < 0).any() or (self.points.node < 0).any():
            return False
        forward = self.wiring.arcs
        return np.array_equal(_fastest(forward), _fastest(self._backward))

    @cached_property
    def wiring(self) -> Wiring:
        return wire(self.network.states, self.metric.ticks, self.sites, self.points)

    def rows(self, sites: Ints) -> Floats:
        rows = np.empty((len(sites), len(self.points)))
        for row, site in zip(rows, sites, strict=True):
            row[:] = self.nearest(np.array([site]))[0]
        return rows

    def nearest(self, sites: Ints, due: int = 1) -> tuple[Floats, Ints]:
        if due > 1:
            return super().nearest(sites, due)
        search, wiring = self._buffers.search, self.wiring
        search.run(wiring.arcs, wiring.site_node[sites], np.zeros(len(sites), np.int64))
        sums, places = search.at(wiring.doors, self.metric.per_unit)
        return self.metric.trips(sums), places

    def sites_within(self, point: int, radius: float) -> tuple[Ints, Floats]:
        doors = self.wiring.doors
        own = slice(doors.start[point], doors.start[point + 1])
        return self._within(
            self._backward, doors.head[own], doors.ticks[own], self._to_sites, radius
        )

    def points_within(self, site: int, radius: float) -> tuple[Ints, Floats]:
        node = self.wiring.site_node[site : site + 1]
        return self._within(self.wiring.arcs, node, np.zeros(1, np.int64), self._to_points, radius)

    def take(self, sites: Ints | None = None, points: Ints | None = None) -> "RoadDistances":
        return replace(
            self,
            sites=self.sites if sites is None else self.sites[sites],
            points=self.points if points is None else self.points[points],
        )

    def among_points(self) -> "RoadDistances":
        return self if self.sites is self.points else replace(self, sites=self.points)

    def _within(
        self, arcs: Arcs, nodes: Ints, ticks: Ints, doors: Arcs, radius: float
    ) -> tuple[Ints, Floats]:
        buffers, limit = self._buffers, self.metric.ticks_within(radius)
        buffers.search.run(arcs, nodes, ticks, limit)
        found, ticks = buffers.search.within(doors, limit, buffers.best)
        return found, self.metric.trips(ticks / self.metric.per_unit)

    @cached_property
    def _buffers(self) -> _Buffers:
        return _Buffers(self.wiring.arcs.count, max(self.shape))

    @cached_property
    def _backward(self) -> Arcs:
        return self.wiring.arcs.reversed(self.wiring.arcs.count)

    @cached_property
    def _to_points(self) -> Arcs:
        return self.wiring.doors.reversed(self.wiring.arcs.count)

    @cached_property
    def _to_sites(self) -> Arcs:
        sites = np.arange(len(self.sites))
        return Arcs.between(self.wiring.arcs.count, self.wiring.site_node, sites, 0 * sites)


def _fastest(arcs: Arcs) -> Ints:
    """The fastest arc between each pair of nodes, in a fixed order."""
    pair = arcs.tail * arcs.count + arcs.head
    order = np.lexsort((arcs.ticks, pair))
    order = order[np.diff(pair[order], prepend=-1) > 0]
    return np.stack([pair[order], arcs.ticks[order]])
