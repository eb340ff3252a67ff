"""The k-d tree and the searches by rows, against all pairs."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from facplan.clustering.neighbours import neighbours_of
from facplan.network.matrix import MatrixDistances


@pytest.mark.parametrize("is_tree", [True, False])
@pytest.mark.parametrize(
    ("count", "axes", "values"), [(2, 1, 1), (90, 1, 3), (300, 2, 9), (200, 5, 99)]
)
def test_searches_match_all_pairs_with_ties_going_by_index(count, axes, values, is_tree):
    random = np.random.default_rng(count)
    points = random.integers(0, values, (count, axes)).astype(float)
    matrix, weights, k = cdist(points, points), random.integers(0, 4, count), min(12, count - 1)
    space = neighbours_of(points if is_tree else MatrixDistances(matrix))

    costs, near = space.others(k)
    ranked = np.argsort(matrix + np.diag(np.full(count, np.inf)), axis=1, kind="stable")[:, :k]
    assert near.tolist() == ranked.tolist()
    assert costs.tolist() == np.take_along_axis(matrix, ranked, axis=1).tolist()
    for radius in matrix[0, :5]:
        assert sorted(space.within(0, radius)[0]) == np.flatnonzero(matrix[0] <= radius).tolist()
        everyone, totals = np.arange(count), (matrix <= radius) @ weights
        assert space.weigh(everyone, radius, weights).tolist() == totals.tolist()
        assert space.gathers(everyone, radius, weights, 40).tolist() == (totals >= 40).tolist()
