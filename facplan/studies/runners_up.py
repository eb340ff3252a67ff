"""Where else each station could stand, and the best plans that do without its neighbourhood."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from facplan.arrays import Floats, Ints
from facplan.errors import FacplanError, InputError
from facplan.model.plan import Plan
from facplan.model.problem import Problem
from facplan.model.summary import said
from facplan.network.distances import ANY_ROUTE
from facplan.studies.findings import Finding, with_streets
from facplan.studies.solving import Task, solve_chains

NEIGHBOURHOOD = 0.5
"""A site is in a station's neighbourhood if they are within this share of an average trip."""


def leeway(plan: Plan, loss: float) -> tuple[Finding, Finding]:
    """The sites of each new station's district that it could move to, the others staying.

    `loss` is how much worse the plan's value may become.
    """
    problem, sites = plan.problem, plan.served.sites
    if problem.limits_loads or (problem.outliers and problem.objective in ("average", "cost")):
        raise InputError("Runner-up sites do not go with load limits, or with outliers in a total.")
    moves = _Moves(plan)
    station, grade = np.full(len(problem.sites), -1), np.zeros(len(problem.sites), int)
    streams = [metric.blocks(np.arange(len(station))) for metric in problem.judged]
    for blocks in zip(*streams, strict=True):
        for site, *rows in zip(blocks[0][0], *(block for _, block in blocks), strict=True):
            station[site] = place = moves.first_due[rows[0].argmin()]
            if place >= 0 and not problem.is_existing[sites[place]]:
                grade[site] = moves.grade(place, site, rows, loss)
    station[sites], grade[sites] = np.arange(len(sites)), 2 * ~problem.is_existing[sites]

    found, names = np.flatnonzero(grade), np.array(problem.sites.names(sites), object)
    places = problem.sites[found]
    table = pd.DataFrame(
        {
            "station": names[station[found]],
            "site": places.names(),
            **({} if places.xy is None else dict(zip("xy", places.xy.T, strict=False))),
            "no_loss": grade[found] == 2,
        }
    )
    counts = table.groupby("station", sort=False).no_loss.agg(no_loss="sum", within_the_loss="size")
    counts = counts.reindex(names[~problem.is_existing[sites]]).rename_axis("station").reset_index()
    sentence = (
        "How many sites in its own district each new station could stand on, its own included, "
        f"while the others stay: at no loss, and with a loss of at most {said(plan, loss)}."
    )
    return (
        Finding(
            "leeway",
            "Where else each station could stand",
            counts,
            (sentence,),
            {"station": with_streets(plan)},
            plans=[plan],
        ),
        Finding("runner_up_sites", "Runner-up sites", table, is_long=True),
    )


@dataclass(frozen=True, eq=False)
class _Rest:
    """The points whose figure can depend on one station, and how the others serve them.

    `arrivals` has, for each metric, when the station just before the judged one comes, and when
    the judged one does.
    """

    points: Ints
    weight: Floats
    arrivals: list[tuple[Floats, Floats]]


class _Moves:
    """Judges the move of one station, from a ranking of the rest."""

    def __init__(self, plan: Plan) -> None:
        self._value, self._problem, self._sites = plan.served.value, plan.problem, plan.served.sites
        self._rankings = [m.ranking(self._sites, plan.problem.due + 1) for m in plan.problem.judged]
        self._weight = plan.problem.weight * plan.problem.counts
        self._all = self._weight.sum()
        self._within = ANY_ROUTE if plan.problem.within is None else plan.problem.within
        self._rest = cache(self._without)
        self.first_due = self._rankings[0][1][0]

    def grade(self, place: int, site: int, rows: list[Floats], loss: float) -> int:
        """2 if the move costs nothing, 1 if at most `loss`, and otherwise 0."""
        rest = self._rest(place)
        moved = [np.clip(r[rest.points], *at) for r, at in zip(rows, rest.arrivals, strict=True)]
        costs = moved[0] if len(moved) == 1 else np.maximum(*moved)
        if not self._is_within(costs, rest.weight, place, site, loss):
            return 0
        return 1 + self._is_within(costs, rest.weight, place, site, 0.0)

    def _without(self, out: int) -> _Rest:
        others = [
            np.where(np.cumsum(who[:-1] == out, axis=0), costs[1:], costs[:-1])
            for costs, who in self._rankings
        ]
        # A total depends on every point; the others, only on those that would then be late.
        limits = {"worst": self._value, "percentile": self._value, "average": -1, "cost": -1}
        limit = limits.get(self._problem.objective, self._within)
        is_late = np.max([costs[-1] for costs in others], axis=0) > limit
        points = np.flatnonzero(is_late & (self._weight > 0))
        arrivals = [(c[-2, points] if len(c) > 1 else np.zeros(1), c[-1, points]) for c in others]
        return _Rest(points, self._weight[points], arrivals)

    def _is_within(self, costs: Floats, weight: Floats, place: int, site: int, loss: float) -> bool:
        problem, value = self._problem, self._value
        if problem.objective in ("worst", "percentile"):
            return bool(weight[costs > value + loss].sum() <= problem.spare_weight)
        late = weight[costs > self._within].sum()
        if problem.objective == "coverage":
            return bool((self._all - late) / problem.total_weight >= value - loss - 1e-12)
        if problem.objective == "fewest" or late > problem.spare_weight:
            return bool(late <= problem.spare_weight)
        total = (weight * costs).sum()
        if problem.objective == "average":
            total /= self._all
        elif (opening := problem.opening_cost) is not None:
            total += opening[self._sites].sum() - opening[self._sites[place]] + opening[site]
        return bool(total <= (value + loss) * (1 + 1e-12))


def different_plans(
    plan: Plan, task: Task, most: int, scheduler: str | None
) -> tuple[dict[str, Plan], Finding]:
    """For each new station, the best plan with no new one in its neighbourhood; the best `most`."""
    problem = plan.problem
    new = [site for site in plan.served.sites if not problem.is_existing[site]] if most else []
    reach = NEIGHBOURHOOD * plan.served.average(np.nan_to_num(plan.served.costs[0], posinf=0))
    without = [
        (problem.sites.names(np.array([site]))[0], narrowed)
        for site in new
        if (narrowed := _away_from(problem, site, reach)) is not None
    ]
    ends = dict(solve_chains([[replace(task, problem=each)] for _, each in without], scheduler))
    found = [
        (name, end.plan(narrowed))
        for place, (name, narrowed) in enumerate(without)
        for end in ends.get(place, ())
        if not isinstance(end, FacplanError)
    ]
    sign = problem.sign
    found.sort(key=lambda pair: (sign * pair[1].served.value, pair[1].score.average))

    own, seen = {station.id for station in plan.layout}, set()
    plans: dict[str, Plan] = {}
    rows = []
    for name, other in found:
        ids = frozenset(station.id for station in other.layout if station.role != "closed")
        if ids not in seen and len(plans) < most:
            seen.add(ids)
            plans[f"Without {name}"] = other
            lost = sign * (other.served.value - plan.served.value)
            rows.append((name, other.value, other.bound, max(lost, 0), len(ids - own)))
    table = pd.DataFrame(rows, columns=["without", "value", "bound", "loss", "other_sites"])
    sentence = (
        "Each puts no new station within half an average trip of the one that it does without."
    )
    wording = dict.fromkeys(["value", "bound", "loss"], partial(said, plan)) | {
        "without": with_streets(plan)
    }
    return plans, Finding("different_plans", "Clearly different plans", table, (sentence,), wording)


def _away_from(problem: Problem, site: int, reach: float) -> Problem | None:
    """The problem with no new site within `reach` of a station; None if it cannot do without."""
    distances = problem.metrics[0]
    row = distances.rows(np.array([site]))[0]
    near, _ = distances.sites_within(int(row.argmin()), row.min() + reach)
    allowed = np.setdiff1d(np.arange(len(problem.sites)), np.setdiff1d(near, problem.existing))
    if not len(allowed):
        return None
    narrowed = problem.for_sites(allowed)
    is_by_share = problem.objective == "coverage" or problem.share < 1
    return narrowed if is_by_share or (narrowed.counts == problem.counts).all() else None
