"""G_δ, the graph that joins places at most δ apart: explored by searches, or listed whole."""

import numpy as np
from scipy.sparse import csr_array, vstack

from facplan.arrays import Floats, Ints, offsets
from facplan.errors import InputError
from facplan.network.distances import Distances

LOOK_AHEAD = 1.02
"""Searches go this far past δ, to learn how much it could grow without changing an answer."""
MOST_EDGES = 20_000_000
MOST_WALKS = 5e9
"""Squaring a graph follows every walk of two steps."""


class ThresholdGraph:
    """G_δ, never stored: each question is one bounded search.

    Attributes
    ----------
    same_from, same_until
        Every answer so far would be the same for any δ from the first up to, but not
        including, the second. That lets a threshold search skip them.
    """

    def __init__(self, distances: Distances, delta: float) -> None:
        self.distances, self.delta = distances, delta
        self.same_from = 0.0
        self.same_until = self._horizon = delta * LOOK_AHEAD

    def reaching(self, point: int) -> tuple[Ints, Floats]:
        """The sites within δ of a point, and their costs."""
        return self._cut(*self.distances.sites_within(point, self._horizon))

    def reached(self, sites: Ints) -> Ints:
        """The points within δ of any of `sites`."""
        return self._cut(*self.distances.points_near(sites, self._horizon))[0]

    def around(self, places: Ints) -> Ints:
        """Where the sites are the points: `places` and their neighbours, in order.

        Two places are neighbours if either direction is within δ.
        """
        found = [places, self.reached(places)]
        if not self.distances.is_metric:
            found.append(self._cut(*self.distances.sites_near(places, self._horizon))[0])
        is_found = np.zeros(self.distances.shape[1], bool)
        is_found[np.concatenate(found)] = True
        return np.flatnonzero(is_found)

    def _cut(self, found: Ints, costs: Floats) -> tuple[Ints, Floats]:
        inside = costs <= self.delta
        self.same_from = max(self.same_from, costs.max(where=inside, initial=0))
        self.same_until = costs.min(where=~inside, initial=self.same_until)
        return found[inside], costs[inside]


def threshold_edges(distances: Distances, delta: float) -> csr_array:
    """The cost of each pair of a site and a point within `delta`. A stored zero is an edge."""
    rows, count = [], 0
    for site in range(distances.shape[0]):
        rows.append(distances.points_within(site, delta))
        count += len(rows[-1][0])
        _check_size(count)
    points, costs = map(np.concatenate, zip(*rows, strict=True))
    start = offsets(np.array([len(found) for found, _ in rows]))
    return csr_array((costs, points, start), shape=distances.shape)


def squared(joined: csr_array) -> csr_array:
    """The pairs that are one or two steps apart, given those that are one step apart."""
    if (joined.sum(axis=0) * joined.sum(axis=1)).sum() > MOST_WALKS:
        _check_size(np.inf)
    step, blocks, count = max(1, MOST_EDGES // joined.shape[0]), [], 0
    for first in range(0, joined.shape[0], step):
        blocks.append(joined[first : first + step] @ joined + joined[first : first + step])
        count += blocks[-1].nnz
        _check_size(count)
    return csr_array(vstack(blocks))


def _check_size(edges: float) -> None:
    if edges > MOST_EDGES:
        raise InputError(
            f"This threshold graph is too large to list: the limit is {MOST_EDGES:,} ordered "
            "pairs. Give a smaller delta, or fewer points as demand."
        )
