"""The first phase: a clustering to start from."""

import warnings
from collections.abc import Callable

import numpy as np

from facplan.arrays import Ints
from facplan.clustering.knn import cuts
from facplan.clustering.knn.graph import Graph, renumbered
from facplan.clustering.knn.linkage import linkage
from facplan.clustering.neighbours import Neighbours, TreeNeighbours
from facplan.errors import InputError

Start = Callable[[Neighbours, int, int, int], Ints | None]
"""From the points, the number of clusters, their least size and a seed."""

_NEIGHBOURS = 15
_SAMPLE, _SAMPLE_EACH = 2**14, 100
"""Starts look at this many points, or at this many for each cluster if that is more."""


def by_kmeans(space: Neighbours, clusters: int, min_size: int, seed: int) -> Ints:
    if not isinstance(space, TreeNeighbours):
        raise InputError("k-means needs coordinates, not distances. Choose another start.")
    from sklearn.cluster import KMeans  # a second to import

    with warnings.catch_warnings(action="ignore"):  # of duplicates, which `first_phase` handles
        return KMeans(clusters, n_init=3, random_state=seed).fit_predict(space.distances.points)


def by_linkage(space: Neighbours, clusters: int, min_size: int, seed: int) -> Ints | None:
    return linkage(_graph(space, clusters), clusters, _balanced(space, clusters, min_size))


def by_cut(space: Neighbours, clusters: int, min_size: int, seed: int) -> Ints:
    """Of several starts, as found and smoothed, the one with the least normalised cut.

    No one start suits every shape, and the cut tells which has suited these points.
    """
    graph = _graph(space, clusters)
    strength = graph.strengths()
    starts = [
        linkage(graph, clusters, _balanced(space, clusters, min_size)),
        cuts.agglomerate(strength, clusters, min_size, cuts.cut_saved),
        cuts.agglomerate(strength, clusters, min_size, cuts.weight_shared),
        by_kmeans(space, clusters, min_size, seed) if isinstance(space, TreeNeighbours) else None,
    ]

    def fault(labels: Ints) -> tuple[int, float]:
        short = np.bincount(labels, minlength=clusters) < min_size
        return int(short.sum()), cuts.normalised_cut(strength, labels)

    distinct = {renumbered(start).tobytes(): start for start in starts if start is not None}
    smoothed = [cuts.smooth(strength, start) for start in distinct.values()]
    return min([*distinct.values(), *smoothed], key=fault)


STARTS: dict[str, Start] = {"cut": by_cut, "linkage": by_linkage, "kmeans": by_kmeans}


def first_phase(
    start: Start, space: Neighbours, clusters: int, min_size: int, seed: int
) -> Ints | None:
    """Run `start` on an even sample of distinct places. Other points follow their nearest."""
    sample = space.sample(max(_SAMPLE, _SAMPLE_EACH * clusters))
    few = space.among(sample) if len(sample) < len(space) else space
    costs, twin = few.nearest(np.arange(len(few)), 1)
    is_first = (costs[:, 0] > 0) | (twin[:, 0] >= np.arange(len(few)))
    if clusters <= is_first.sum() < len(few):
        sample, few = sample[is_first], few.among(np.flatnonzero(is_first))
    labels = start(few, clusters, max(1, min_size * len(few) // len(space)), seed)
    if labels is not None and len(few) < len(space):
        sampled, labels = labels, labels[space.closest(sample)]
        labels[sample] = sampled
    return None if labels is None else _grown(space, labels, clusters, min_size)


def _graph(space: Neighbours, clusters: int) -> Graph:
    return Graph(space, *space.others(min(_NEIGHBOURS, len(space) // clusters, len(space) - 1)))


def _balanced(space: Neighbours, clusters: int, min_size: int) -> int:
    """Linkage takes any clump of the least size for a cluster, so it needs a generous one."""
    return max(min_size, len(space) // (4 * clusters))


def _grown(space: Neighbours, labels: Ints, clusters: int, min_size: int) -> Ints:
    """Bring each cluster up to `min_size` with the nearest points that others can spare."""
    sizes = np.bincount(labels, minlength=clusters)
    for short in np.flatnonzero(sizes < min_size):
        inside = np.flatnonzero(labels == (short if sizes[short] else sizes.argmax()))
        costs = space.distances.nearest(inside[:: len(inside) // 16 + 1])[0]
        for point in np.argsort(costs, kind="stable"):
            if sizes[short] == min_size:
                break
            if sizes[labels[point]] > min_size:
                sizes[labels[point]] -= 1
                sizes[short] += 1
                labels[point] = short
    return labels
