"""What clustering asks about the surroundings of points, without looking at all pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from facplan.arrays import Floats, Ints, offsets
from facplan.clustering import kdtree
from facplan.network.distances import BLOCK_CELLS, Distances
from facplan.network.points import PointDistances
from facplan.solvers.effort import Effort

Result = TypeVar("Result")

ALL = 2**62
_BATCH = 2**11
"""Queries in one call of a kernel, between which Ctrl-C is heard."""
_MOST_RANKED = 256
"""The tree ranks neighbours by insertion, so for more than this whole rows are quicker."""


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Searches among points whose `distances` have those same points as the sites."""

    distances: Distances
    effort: Effort

    def __len__(self) -> int:
        return self.distances.shape[0]

    def among(self, points: Ints) -> "Neighbours":
        return type(self)(self.distances.take(points, points), self.effort)

    def within(self, point: int, radius: float) -> tuple[Ints, Floats]:
        """The points within `radius`, itself included, and their distances."""
        return self.distances.points_within(point, radius)

    def weigh(self, points: Ints, radius: float, weights: Ints, enough: int = ALL) -> Ints:
        """The weight within `radius` of each of `points`, counted no further than `enough`."""
        totals = [weights[self.within(point, radius)[0]].sum() for point in points]
        return np.minimum(np.array(totals, np.int64), enough)

    def nearest(self, points: Ints, k: int) -> tuple[Floats, Ints]:
        """The distances and indices of the `k` nearest to each of `points`, itself included.

        They go by distance and then index. Where routes run out, they are infinity and -1.
        """
        costs, found = np.full((len(points), k), np.inf), np.full((len(points), k), -1, np.int32)
        radius = np.inf
        for row, point in enumerate(points):
            # One point's reach is a good guess at the next one's.
            for guess in (radius, 2 * radius, 8 * radius, np.inf):
                near, cost = self.within(point, guess)
                if len(near) >= k:
                    kept = cost <= np.partition(cost, k - 1)[k - 1]
                    near, cost = near[kept], cost[kept]
                    radius = 1.5 * cost.max() or radius
                    break
            order = np.lexsort((near, cost))[:k]
            costs[row, : len(order)], found[row, : len(order)] = cost[order], near[order]
        return costs, found

    def others(self, k: int) -> tuple[Floats, Ints]:
        """As `nearest` for every point, but leaving out the point itself."""
        everyone = np.arange(len(self))
        return without_self(everyone, *self.nearest(everyone, k + 1))

    def spans(self, points: Ints, size: int, weights: Ints) -> Floats:
        """How far each of `points` must reach to take in a weight of `size`."""
        k, spans = min(size, len(self)), np.empty(len(points))
        step = max(1, BLOCK_CELLS // k)
        for at in range(0, len(points), step):
            costs, found = self.nearest(points[at : at + step], k)
            is_enough = weights[found].cumsum(axis=1) >= size
            spans[at : at + step] = np.where(is_enough, costs, np.inf).min(axis=1)
        return spans


class TreeNeighbours(Neighbours):
    """The same for straight lines, through a k-d tree."""

    distances: PointDistances

    @cached_property
    def tree(self) -> kdtree.Tree:
        return kdtree.build(self.distances.points)

    def within(self, point: int, radius: float) -> tuple[Ints, Floats]:
        return kdtree.within(self.tree, self.distances.points[point], float(radius))

    def weigh(self, points: Ints, radius: float, weights: Ints, enough: int = ALL) -> Ints:
        tree, running = self.tree, offsets(weights[self.tree.index])
        parts = self._in_batches(
            lambda rows: kdtree.weigh(tree, running, rows, float(radius), enough),
            self.distances.points[points],
        )
        return np.concatenate(parts)

    def nearest(self, points: Ints, k: int) -> tuple[Floats, Ints]:
        if k > _MOST_RANKED:
            return super().nearest(points, k)
        return self.nearest_to(self.distances.points[points], k)

    def nearest_to(self, rows: Floats, k: int, most_leaves: int = ALL) -> tuple[Floats, Ints]:
        """As `nearest`, for any coordinates. A limit on leaves trades accuracy for time."""
        tree = self.tree
        parts = self._in_batches(lambda some: kdtree.nearest(tree, some, k, most_leaves), rows)
        costs, found = zip(*parts, strict=True)
        return np.concatenate(costs), np.concatenate(found)

    def others(self, k: int) -> tuple[Floats, Ints]:
        # Asking in the tree's order keeps each search in the cache.
        order = self.tree.index
        costs, found = without_self(order, *self.nearest(order, k + 1))
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return costs[back], found[back]

    def _in_batches(self, work: Callable[[Floats], Result], rows: Floats) -> list[Result]:
        if len(rows) <= _BATCH:
            return [work(rows)]
        return self.effort.map(work, np.array_split(rows, len(rows) // _BATCH))


def neighbours_of(source: Distances | Floats, effort: Effort | None = None) -> Neighbours:
    """The quickest searches for distances among points, or for rows of coordinates."""
    if not isinstance(source, Distances):
        return neighbours_of_rows(source, effort)
    is_plain = isinstance(source, PointDistances) and not (
        source.spherical or source.turnout or source.speed != 1
    )
    return (TreeNeighbours if is_plain else Neighbours)(source, effort or Effort(np.inf))


def neighbours_of_rows(rows: Floats, effort: Effort | None = None) -> TreeNeighbours:
    return TreeNeighbours(PointDistances(rows, rows), effort or Effort(np.inf))


def without_self(points: Ints, costs: Floats, found: Ints) -> tuple[Floats, Ints]:
    """Drop each point from its own list, by index: its duplicates may come before it."""
    kept = found != points[:, None]
    kept[kept.all(axis=1), -1] = False
    shape = len(points), found.shape[1] - 1
    return costs[kept].reshape(shape), found[kept].reshape(shape)
