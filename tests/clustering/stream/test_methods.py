"""The five methods against their traps, the exact solver, and their own promises."""

from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import facplan
from facplan import InfeasibleError, StreamingKCenter
from facplan.clustering.stream.summary import ladder
from tests.oracle import random_roads

GOALS = {
    "doubling": {},
    "parallel": {},
    "outliers": {"outliers": 2},
    "compact-outliers": {"outliers": 2},
    "min-size": {"min_size": 4},
}
FACTORS = {"doubling": 8, "parallel": 2, "outliers": 4, "compact-outliers": 14, "min-size": 8}
MERGED = {
    "doubling": lambda eps: 16,
    "parallel": lambda eps: 4 + 2 * eps,
    "outliers": lambda eps: 10 + 2.5 * eps,
    "compact-outliers": lambda eps: 24 + 2 * eps,
    "min-size": lambda eps: 14 + 2 * eps,
}
SLACK = 1 + 1e-12


def on_line(*places, **options):
    return facplan.stream(np.array(places, float)[:, None], **options)


def arrivals(seed, count=36):
    """Points at mixed scales, in a random, a sorted, a widening or a duplicate-heavy order."""
    rng = np.random.default_rng(seed)
    points = np.round(
        rng.normal(size=(count, 1 + seed % 3)) * 4.0 ** rng.integers(1, 5, (count, 1))
    )
    orders = [
        rng.permutation(count),
        np.lexsort(points.T),
        np.argsort(np.abs(points).sum(axis=1)),
        rng.integers(0, 3 + seed % 7, count),
    ]
    return points[orders[seed % 4]]


def model_for(method, seed):
    eps = 0.5 if method == "doubling" else (1.0, 0.5, 0.9)[seed % 3]
    return StreamingKCenter(1 + seed % 5 % 3, method=method, eps=eps, **GOALS[method])


def best_radius(costs, model):
    if model.min_size is None:
        problem = facplan.from_matrix(costs)
        return facplan.solve(problem, k=model.k, outliers=model.outliers, workers=1).value
    # By Hall's theorem, each set of centers must have enough points within the radius.
    best = np.inf
    for size in range(1, model.k + 1):
        plans = np.array(list(combinations(range(len(costs)), size)))
        radii = costs[plans].min(axis=1).max(axis=1)
        for count in range(1, size + 1):
            for some in combinations(range(size), count):
                near = np.sort(costs[plans[:, some]].min(axis=1), axis=1)
                radii = np.maximum(radii, near[:, count * model.min_size - 1])
        best = min(best, radii.min())
    return best


def check(model, costs, centers, factor):
    """`costs` are between all the arrivals, and `centers` are positions among them."""
    result, near = model.result_, costs[centers]
    assert 1 <= len(centers) <= model.k
    assert result.bound <= best_radius(costs, model) * SLACK
    assert np.sort(near.min(axis=0))[-1 - model.outliers] <= result.value * SLACK
    assert result.value <= factor * result.bound * SLACK
    if model.min_size:
        assert result.sizes.min() >= model.min_size
        assert result.sizes.sum() == len(costs)
        # The arrivals can really be shared out in those sizes, within the value.
        seats = np.repeat(near <= result.value * SLACK, result.sizes, axis=0)
        assert seats[linear_sum_assignment(seats, maximize=True)].all()
    summary = model._run.summary
    assert sum(map(len, summary.stored())) <= summary.most_stored


def check_points(model, points, factor):
    to_centers = cdist(model.cluster_centers_, points)
    assert not to_centers.min(axis=1).any()
    check(model, cdist(points, points), to_centers.argmin(axis=1), factor)


def test_doubling_merges_only_past_k_centers():
    for places in ((0, 10), (0, 0, 10)):
        found = on_line(*places, k=2, method="doubling")
        assert (found.value, found.bound, len(found.centers)) == (0, 0, 2)


def test_copies_jump_far_enough_for_their_factor():
    """Copies that merely doubled would prove only 4 + ε."""
    assert len(ladder(1 + 4 / 0.5, 0.5 / 5)) == 24
    found = on_line(*1.3 ** np.arange(120), k=2)
    assert found.value <= 2.5 * found.bound


@pytest.mark.parametrize("method", ["outliers", "compact-outliers"])
@pytest.mark.parametrize(("places", "best"), [((0, 0, 5, 5), 5), ((0, 0, 0, 9, 9, 9), 9)])
def test_few_locations_do_not_mean_radius_zero(method, places, best):
    """Without their counts, either location would pass for the one outlier."""
    found = on_line(*places, k=1, outliers=1, method=method)
    assert 0 < found.bound <= best <= found.value


def test_spare_centers_are_used_but_not_on_outliers():
    points = np.random.default_rng(0).random((2000, 2))
    assert {len(facplan.stream(points, k=k).centers) for k in (7, 20)} == {7, 20}
    assert on_line(0, 0, 0, 99, k=3, outliers=1).centers.tolist() == [[0]]
    assert len(on_line(0, 1, k=3, outliers=5).centers) == 1


def test_a_least_size_is_met_by_flow_and_not_by_nearness():
    assert on_line(0, 2, 3, 4, k=2, min_size=2).sizes.min() >= 2
    assert on_line(0, 0, 0, 100, 100, k=2, min_size=2).value == 0
    assert on_line(0, 0, 0, 100, 100, k=1, min_size=2).value >= 100
    with pytest.raises(InfeasibleError, match="only 2 points"):
        on_line(0, 1, k=1, min_size=3)


@pytest.mark.parametrize("method", GOALS)
@pytest.mark.parametrize("seed", range(12))
def test_bounds_hold_after_any_batch(method, seed):
    points, model = arrivals(seed), model_for(method, seed)
    factor = FACTORS[method] + model.eps * (method != "doubling")
    cuts = np.random.default_rng(seed).integers(12, len(points), 2)
    for start, end in pairwise([0, *sorted(cuts), len(points)]):
        check_points(model.partial_fit(points[start:end]), points[:end], factor)


@pytest.mark.parametrize("method", GOALS)
@pytest.mark.parametrize("seed", range(8))
def test_merged_bounds_hold(method, seed):
    points, merged = arrivals(seed + 100), model_for(method, seed)
    for part in np.split(points[:30], [2, 9, 21]):
        merged.merge(model_for(method, seed).partial_fit(part))
    merged.partial_fit(points[30:])
    assert merged.n_samples_seen_ == len(points)
    check_points(merged, points, MERGED[method](merged.eps))


@pytest.mark.parametrize("method", GOALS)
def test_merges_of_merges_stay_true(method):
    points = arrivals(4)
    a, b, c, d = (model_for(method, 1).partial_fit(part) for part in np.split(points, 4))
    check_points(a.merge(b).merge(c.merge(d)), points, 100)


@pytest.mark.parametrize("method", GOALS)
@pytest.mark.parametrize("seed", range(4))
def test_batches_make_no_difference(method, seed):
    """Large batches go through the tree, and must act as if their points came one by one."""
    points = arrivals(seed, 3000)
    options = {"k": 6, "method": method, **GOALS[method]}
    cuts = np.sort(np.random.default_rng(seed).integers(0, 3000, 6))
    pieces = np.split(points, np.union1d(cuts, np.arange(12)))
    whole = facplan.stream(points, measure=True, **options)
    assert facplan.stream(pieces, **options).to_dict().items() <= whole.to_dict().items()
    radii = np.sort(cdist(whole.centers, points).min(axis=0))
    assert whole.measured.radius == radii[-1 - options.get("outliers", 0)] <= whole.value
    assert whole.value <= whole.factor * whole.bound * SLACK


@pytest.mark.parametrize("method", GOALS)
@pytest.mark.parametrize("seed", range(3))
def test_bounds_hold_on_one_way_roads(method, seed):
    """The longer direction of each pair is a metric, although neither direction alone is."""
    rng = np.random.default_rng(seed)
    network, times = random_roads(rng, 25)
    nodes = rng.integers(25, size=30)
    model = model_for(method, seed).set_params(network=network)
    for part in np.split(nodes, [7]):
        model.partial_fit(pd.DataFrame({"node": part}))
    costs = np.maximum(times, times.T)[np.ix_(nodes, nodes)]
    centers = [nodes.tolist().index(int(node)) for node in model.cluster_centers_[:, 0]]
    check(model, costs, centers, model.result_.factor)
    assert model.predict({"node": nodes}).tolist() == costs[centers].argmin(axis=0).tolist()


@pytest.mark.parametrize("method", GOALS)
def test_more_islands_than_centers_is_refused(method):
    islands = nx.disjoint_union_all([nx.path_graph(4)] * 3)
    nx.set_edge_attributes(islands, 5, "seconds")
    options = {"network": islands, "method": method, **GOALS[method]}
    assert facplan.stream({"node": range(12)}, k=3, **options).bound <= 10
    with pytest.raises(InfeasibleError, match="no route"):
        facplan.stream({"node": range(12)}, k=2, **options)
