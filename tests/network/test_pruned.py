import numpy as np
import pytest

import facplan
from facplan.network import points as points_module
from facplan.network.points import PointDistances, on_sphere
from facplan.network.tree import leaves_of

SHAPES = {
    "even": lambda rng: rng.random((3000, 2)),
    "lattice": lambda rng: rng.integers(0, 9, (3000, 3)).astype(float),
    "line": lambda rng: np.arange(3000.0)[:, None],
    "skewed": lambda rng: rng.standard_cauchy((3000, 2)) ** 5,
    "wide": lambda rng: rng.normal(size=(1500, 20)),
    "one spot": lambda rng: np.ones((3000, 2)),
    "tiny": lambda rng: rng.random((3000, 2)) * 1e-305,
}


@pytest.fixture(params=SHAPES)
def points(request, monkeypatch):
    monkeypatch.setattr(points_module, "LEAF_SIZE", 16)
    monkeypatch.setattr(points_module, "FEW_PAIRS", 0)
    return SHAPES[request.param](np.random.default_rng(0))


def test_leaves_hold_every_point_once_and_are_small(points):
    leaves = leaves_of(points, 16)
    assert np.array_equal(leaves.axes.T, points[leaves.order])
    assert np.array_equal(np.sort(leaves.order), np.arange(len(points)))
    is_one_spot = (leaves.high - leaves.low).max(axis=0) <= 1e-300
    assert ((np.diff(leaves.start) <= 16) | is_one_spot).all()


def test_nearest_matches_the_rows_to_the_bit(points):
    """Ties must go to the earlier site, although sites are opened in a random order."""
    distances, sites = PointDistances(points, points), np.arange(0, 1500, 5)
    rows = distances.rows(sites)
    costs, places = distances.nearest(sites)
    assert np.array_equal(costs, rows.min(axis=0))
    assert np.array_equal(places, rows.argmin(axis=0))


def test_farthest_first_matches_the_plain_method(points):
    distances, order, radii = PointDistances(points, points), [3], []
    costs = np.full(len(points), np.inf)
    while len(radii) < 60 and costs.max() > 0:
        costs = np.minimum(costs, distances.rows(np.array(order[-1:]))[0])
        order.append(costs.argmax())
        radii.append(costs.max())
    found = facplan.farthest_first(points, k=60, seed=3)
    assert found.indices.tolist() == order[:-1]
    assert found.radii.tolist() == radii


def test_farthest_first_on_a_line_of_three():
    found = facplan.farthest_first([[0], [1], [2]], k=1)
    assert (found.value, found.bound) == (2, 1)


def test_farthest_first_measures_degrees_in_metres():
    places = np.array([[179.0, 0], [-179, 0], [170, 0]])
    found = facplan.farthest_first(places, k=2, lon_lat=True)
    across = PointDistances(on_sphere(places), on_sphere(places), True).rows(np.array([0]))[0, 1]
    assert found.indices.tolist() == [0, 2]
    assert found.value == across == pytest.approx(222_390, rel=1e-4)
