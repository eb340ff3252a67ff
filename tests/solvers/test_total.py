from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from facplan.errors import InfeasibleError, InputError
from facplan.model.evaluate import serve
from facplan.model.problem import Problem
from facplan.network.matrix import MatrixDistances
from facplan.network.points import PointDistances
from facplan.solvers.effort import Effort
from facplan.solvers.exact import total
from facplan.solvers.exact.total import least_total
from tests.oracle import allowed_plans, best_value, random_problem


def rechecked(problem, table, certificate):
    """The bound that some multipliers prove, trying every allowed plan."""
    costs = table * (1 if problem.priority is None else problem.priority)
    costs = np.where(costs <= (np.inf if problem.within is None else problem.within), costs, np.inf)
    prices, weight = certificate.weights, problem.weight
    fixed, due = problem.fixed, problem.due
    knots = np.sort(
        np.vstack([0 * weight, costs[fixed], np.full((due, len(weight)), np.inf)]), axis=0
    )
    assert (prices / weight <= knots[due] * (1 + 1e-12)).all()
    profit = np.zeros(len(costs))
    for there in range(max(0, due - max(1, problem.k - len(fixed))), due):
        stretch = np.minimum(prices / weight, knots[there + 1]) - np.maximum(costs, knots[there])
        profit += np.maximum(0, stretch) @ weight / (due - there)
    profit[fixed] = 0
    if problem.objective == "cost":
        profit -= problem.opening_cost
    best = max(profit[list(plan)].sum() for plan in allowed_plans(problem))
    bound = prices.sum() - problem.outliers * (prices / weight).max() - best
    return max(0, bound) / (1 if problem.objective == "cost" else weight.sum() - problem.outliers)


def check(seed, objective, gap=0.0, **sizes):
    problem, tables = random_problem(seed, objective, **sizes)
    best, effort = best_value(problem, tables), Effort(gap=gap, workers=1)
    if best == np.inf:
        with pytest.raises(InfeasibleError):
            least_total(problem, effort)
        return
    found = least_total(problem, effort)
    value = serve(problem, found.sites).value
    assert tuple(found.sites) in set(allowed_plans(problem)), seed
    assert value * (1 - gap) - 1e-8 <= found.bound <= best + 1e-8, seed
    assert found.certificate.proves <= found.bound, seed
    assert found.certificate.proves <= rechecked(problem, tables[0], found.certificate) + 1e-8, seed


@pytest.mark.parametrize("objective", ["average", "cost"])
@pytest.mark.parametrize("gap", [0.0, 0.1])
def test_equals_enumeration_over_random_options(objective, gap):
    for seed in range(150):
        check(seed, objective, gap)


@pytest.mark.parametrize("objective", ["average", "cost"])
def test_equals_enumeration_when_tables_hold_only_some_sites(objective, monkeypatch):
    """Cities take this path: bounds must come from pricing the sites left out."""
    monkeypatch.setattr(total, "FIRST_ROOM", 10)
    monkeypatch.setattr(total, "ROOM_PER_POINT", 1)
    for seed in range(1000, 1060):
        check(seed, objective, sites=10, points=14)


def test_fractional_weights_and_outliers_equal_enumeration():
    """Whole numbers let bounds be rounded up; these do not, and part of a point is left out."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        problem, _ = random_problem(seed, ("average", "cost")[seed % 2], within=None)
        problem = replace(problem, weight=rng.lognormal(0, 1, 9), outliers=seed % 4 * 0.3)
        best = min(serve(problem, np.array(plan)).value for plan in allowed_plans(problem))
        if best < np.inf:
            found = least_total(problem, Effort(workers=1))
            assert serve(problem, found.sites).value == pytest.approx(best, rel=1e-9), seed
            assert found.bound == pytest.approx(best, rel=1e-9), seed


@pytest.mark.parametrize("due", [1, 2, 3])
def test_branching_equals_enumeration_where_the_first_bound_is_weak(due):
    """Costs with no geometry leave a wide gap, which only branching closes."""
    for seed in range(6):
        costs = np.random.default_rng(seed).uniform(1, 2, (14, 40))
        problem = Problem.over(MatrixDistances(costs), objective="average", k=4, due=due)
        best = np.sort(costs[list(combinations(range(14), 4))], axis=1)[:, due - 1].mean(1).min()
        assert least_total(problem, Effort(workers=1)).bound == pytest.approx(best, rel=1e-9)


def test_todays_stations_stay_and_idle_ones_stay_shut():
    costs = MatrixDistances(np.array([[1.0, 9], [9, 1], [9, 9], [1, 9], [9, 9]]))
    problem = Problem.over(costs, objective="average", k=4, existing=np.array([2, 3]), keep=0)
    assert least_total(problem, Effort()).sites.tolist() == [1, 2, 3]


def test_a_town_gets_the_same_plan_on_any_number_of_workers():
    xy = np.random.default_rng(0).random((1600, 2))
    problem = Problem.over(PointDistances(xy, xy), objective="average", k=4)
    one, two = (least_total(problem, Effort(gap=0.01, workers=count)) for count in (1, 2))
    assert one.sites.tolist() == two.sites.tolist()
    assert one.bound == two.bound >= 0.99 * serve(problem, one.sites).value


def test_no_time_still_gives_a_plan_and_a_true_bound():
    costs = MatrixDistances(np.random.default_rng(0).uniform(1, 2, (9, 9)))
    found = least_total(Problem.over(costs, objective="average", k=2), Effort(time_limit=0))
    assert (len(found.sites), found.bound) == (2, 0)


def test_a_second_metric_is_refused_by_name():
    costs = MatrixDistances(np.eye(3))
    with pytest.raises(InputError, match="--metric"):
        least_total(Problem.over(costs, costs, objective="average", k=2), Effort())
