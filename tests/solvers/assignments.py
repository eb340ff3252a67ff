"""Small problems with load limits, and their answers by trying every assignment."""

import math
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from tests.oracle import random_problem

OBJECTIVES = ("worst", "percentile", "coverage", "fewest", "average", "cost")


def loaded_problem(seed, objective, sites=4, points=6, **fixed):
    """A random mix of options, with limits that usually bind."""
    problem, tables = random_problem(seed, objective, sites, points)
    rng = np.random.default_rng([seed, 1])
    k = min(problem.k, 3)
    even = problem.weight.sum() / k
    fields = {"k": k, "keep": min(problem.keep, k), "share_sites": rng.random() < 0.25}
    size = sites if rng.random() < 0.4 else 1
    if fields["share_sites"] or rng.random() < 0.8:
        fields["capacity"] = np.ceil(even * rng.uniform(0.9, 1.6, size)) * np.ones(sites)
    if "capacity" not in fields or rng.random() < 0.3:
        fields["min_load"] = np.floor(even * rng.uniform(0.5, 1.1, size)) * np.ones(sites)
    if problem.within is not None and objective != "coverage":
        fields["within"] = 1.5 * problem.within
    return replace(problem, **(fields | fixed)), tables


def plans_of(problem):
    choose = combinations_with_replacement if problem.share_sites else combinations
    for size in range(1, problem.k + 1):
        for plan in choose(range(len(problem.sites)), size):
            if len(set(plan) & set(problem.existing.tolist())) >= problem.keep:
                yield list(plan)


def figures(problem, tables, plan, choices):
    """The loss and average of each row of `choices`, in which len(plan) stands for nobody.

    The loss is infinite where a rule is broken, and negative for coverage.
    """
    weight, points = problem.weight, np.arange(len(problem.weight))
    rows = np.array([table[plan] for table in tables])
    has_route = np.isfinite(rows).all(axis=0)
    due = np.sort(rows, axis=1)[:, [problem.due - 1]] if len(plan) >= problem.due else np.inf
    rows = np.pad(np.maximum(rows, due), ((0, 0), (0, 1), (0, 0)), constant_values=np.inf)
    plain = rows[0][choices, points]
    judged = rows.max(axis=0)[choices, points] * (
        1 if problem.priority is None else problem.priority
    )
    is_served = choices < len(plan)
    is_share = problem.objective in ("coverage", "percentile") or problem.share < 1

    valid = np.vstack([has_route, ~has_route.any(axis=0) | (not is_share)])[choices, points].all(1)
    valid &= is_share | (~is_served @ weight <= problem.outliers) & is_served.any(axis=1)
    for place, site in enumerate(plan):
        load = (choices == place) @ weight
        valid &= problem.capacity is None or load <= problem.capacity[site]
        valid &= problem.min_load is None or load >= problem.min_load[site]

    counted = is_served | is_share
    served = np.maximum(counted @ weight, 1e-9)
    average = np.where(counted, plain, 0) @ weight / served
    units = np.sort(np.repeat(np.where(counted, judged, 0), weight.astype(int), axis=1))
    radius = units[:, math.ceil(problem.share * units.shape[1] - 1e-9) - 1]
    if problem.objective == "coverage":
        loss = -(units <= problem.within).mean(axis=1)
    elif problem.objective in ("worst", "percentile"):
        loss = radius
    else:
        valid &= radius <= (1e300 if problem.within is None else problem.within)
        opening = 0 if problem.opening_cost is None else problem.opening_cost[plan].sum()
        totals = {"fewest": len(plan), "average": units.sum(1) / served}
        loss = totals.get(problem.objective, opening + units.sum(1))
    return np.where(valid, loss, np.inf), average


def best_figures(problem, tables):
    """The least loss of any whole assignment, and the least average among those with it."""
    found = []
    for plan in plans_of(problem):
        choices = np.array(list(product(range(len(plan) + 1), repeat=len(problem.weight))))
        found.append(figures(problem, tables, plan, choices))
    loss, average = map(np.concatenate, zip(*found, strict=True))
    return loss.min(), average[loss <= loss.min() + 1e-9].min()


def checked_loss(problem, tables, selection):
    """The loss of a selection with a whole assignment; infinite if it breaks any rule."""
    plan, assignment = selection.sites.tolist(), selection.assignment
    assert sorted(plan) in list(plans_of(problem))
    assert (assignment.share == 1).all()
    assert len(set(assignment.point)) == len(assignment.point)
    choice = np.full(len(problem.weight), len(plan))
    choice[assignment.point] = assignment.station
    loss, average = figures(problem, tables, plan, choice[None])
    return loss[0], average[0]
