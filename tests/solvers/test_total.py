
import numpy as np
import pytest

from facplan.errors import InfeasibleError
from facplan.model.evaluate import serve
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
