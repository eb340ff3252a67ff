"""Move stations one at a time to lower the average, at the price of a few searches each.

A sample of the demand suggests where a station should go, and the whole demand then judges the
move. A point that the move leaves late becomes a witness, which the next suggestion must reach.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from facplan.arrays import Bools, Floats, Ints
from facplan.model.evaluate import ROUNDING, Service
from facplan.model.problem import Problem
from facplan.solvers.effort import Effort

SAMPLES_PER_STATION = 5
SEARCHES_PER_STATION = 2.5
MOST_SEARCHES = 400
"""The allowance of work, in searches of the whole town."""

SMALL_TOWN = 300
SMALL_TOWN_WORK = 1_000_000
"""With so few points and sites, every point is in the sample and the allowance is this."""

CALL_WORK = 500
"""Starting a search takes about as long as finding this many costs."""

MOST_TRIES = 8
"""How many sites to try for one move, while each leaves some point late."""


@dataclass(frozen=True)
class Merit:
    """How a plan ranks among ties, if it is one, and which points it leaves `late`."""

    is_tie: bool
    late: Bools
    missed: float
    total: float
    closed: int
    size: int

    def beats(self, other: "Merit") -> bool:
        if not self.is_tie:
            return False
        for own, rival in (self.missed, other.missed), (self.total, other.total):
            if abs(own - rival) > ROUNDING * rival:
                return own < rival
        return (self.closed, self.size) < (other.closed, other.size)


class Judge(Protocol):
    """Ranks plans, and calls a point late if it is judged beyond `radius`."""

    @property
    def radius(self) -> float: ...

    def merit(self, sites: Ints, costs: Floats) -> Merit: ...


def relocated(problem: Problem, start: Service, judge: Judge, effort: Effort) -> Ints:
    """Open spare stations where they help most, then move each in turn while work remains."""
    search = _Search(problem, start, judge, effort)
    search.fill()
    search.improve()
    search.fill()
    closed = np.setdiff1d(problem.existing, search.sites)
    return np.sort(np.append(search.sites, closed[: problem.k - len(search.sites)]))


@dataclass(frozen=True)
class _Arrivals:
    """What some stations cost each point: `costs[metric, rank]`, down to the due one."""

    sites: Ints
    costs: Floats

    def joined(self, site: int, rows: Floats) -> "_Arrivals":
        costs = np.minimum(self.costs, rows[:, None])
        costs[:, 1:] = np.maximum(costs[:, 1:], self.costs[:, :-1])
        return _Arrivals(np.append(self.sites, site), costs)


class _Sample:
    """Estimates what a station on each site would save, from a few of the points."""

    def __init__(self, search: "_Search", count: int) -> None:
        problem, costs = search.problem, search.plan.costs[0, -1]
        self.far = 1000 * float(costs.max(where=costs < np.inf, initial=1))
        self.points, self.weight = np.arange(len(costs)), problem.weight
        if count < len(costs):
            # Far points have the most to gain, so more of them are drawn, each counting less.
            costs = np.minimum(costs, self.far / 500)
            chance = problem.weight * (costs + (costs.mean() or 1))
            marks = (np.arange(count) + search.random.random()) * chance.sum() / count
            drawn = np.searchsorted(np.cumsum(chance), marks).clip(max=len(costs) - 1)
            self.points, times = np.unique(drawn, return_counts=True)
            self.weight = times * problem.weight[self.points] / chance[self.points]
        self.search = search
        self.savings = np.zeros(len(problem.sites))
        self.levels = np.zeros((2, len(self.points)))
        self.columns: dict[int, tuple[float, Ints, Floats]] = {}

    def savings_after(self, others: _Arrivals) -> Floats:
        """The estimates given other stations, redone only for points whose costs changed."""
        costs = others.costs[0][:, self.points]
        levels = np.array([costs[-2] if len(costs) > 1 else np.zeros(costs.shape[1]), costs[-1]])
        levels = np.minimum(levels, self.far)
        for place in np.flatnonzero((levels != self.levels).any(axis=0)).tolist():
            if self.search.effort.is_spent:
                break
            (old_low, old_high), (low, high) = self.levels[:, place], levels[:, place]
            radius, sites, cost = self.columns.get(place, (-1.0, self.points[:0], costs[0, :0]))
            if radius < costs[-1, place]:
                sites, cost = self.search.problem.metrics[0].sites_within(
                    int(self.points[place]), costs[-1, place]
                )
                self.columns[place] = costs[-1, place], sites, cost
            before = np.minimum(np.maximum(cost, old_low), old_high) - old_high
            change = before + high - np.minimum(np.maximum(cost, low), high)
            np.add.at(self.savings, sites, self.weight[place] * change)
        self.levels = levels
        return self.savings


class _Search:
    """A plan that only ever gets better, and the work that remains for it."""

    def __init__(self, problem: Problem, start: Service, judge: Judge, effort: Effort) -> None:
        self.problem, self.judge, self.effort = problem, judge, effort
        self.random = np.random.default_rng(effort.seed)
        self.town = max(len(problem.demand), len(problem.sites))
        self.work = 0
        self.witnesses: dict[int, list[Ints]] = {}
        if problem.due == 1:
            busy = np.bincount(start.station + 1, minlength=len(start.sites) + 1)[1:] > 0
            needed = busy | problem.is_existing[start.sites] | (len(problem.metrics) > 1)
            self.plan = _Arrivals(start.sites[needed], start.costs[:, None])
        else:
            self.plan = self._arrivals(start.sites)
        self.merit = self._merit(self.plan)

    @property
    def sites(self) -> Ints:
        return self.plan.sites

    def fill(self) -> None:
        """Open spare stations, drawing a finer sample whenever their number has doubled."""
        while (size := len(self.sites)) < self.problem.k and not self.effort.is_spent:
            goal = min(self.problem.k, 2 * size + 1)
            sample = self._sample(goal + size)
            while len(self.sites) < goal and self._place(self.plan, self.merit, sample, None):
                pass
            if len(self.sites) == size:
                return

    def improve(self) -> None:
        """Go round the stations until none moves or the allowance is used."""
        movable = len(self.sites) - len(self.problem.fixed)
        searches = min(SEARCHES_PER_STATION * movable, MOST_SEARCHES)
        sample, stayed = self._sample(len(self.sites)), 0
        limit = self.work + (
            searches * (CALL_WORK + self.town) if self.town > SMALL_TOWN else SMALL_TOWN_WORK
        )
        queue = np.setdiff1d(self.sites, self.problem.fixed).tolist()
        while stayed < len(queue) and self.work < limit and not self.effort.is_spent:
            site = queue.pop(0)
            others = self._arrivals(self.sites[self.sites != site])
            is_new, without = not self.problem.is_existing[site], self._merit(others)
            dropped = is_new and len(others.sites) > 0 and self._accept(others, without)
            moved = self._place(others, without, sample, None if dropped else site)
            stayed = 0 if moved or dropped else stayed + 1
            if moved or not dropped:
                queue.append(int(self.sites[-1]) if moved else site)

    def _place(self, others: _Arrivals, without: Merit, sample: _Sample, old: int | None) -> bool:
        """Add the station to `others` that beats the plan, if one can be found."""
        problem = self.problem
        allowed = np.ones(len(problem.sites), bool)
        if problem.is_existing[others.sites].sum() < problem.keep:
            allowed = problem.is_existing.copy()
        allowed[self.sites] = False
        if not without.is_tie:
            for point in self.witnesses:
                if without.late[point] and not self.merit.late[point]:
                    allowed &= self._rescuers(point, others)
        if not allowed.any():
            return False
        savings = sample.savings_after(others)
        slack = ROUNDING * float(savings.max())
        savings = savings + 2 * slack * problem.is_existing
        allowed &= savings > slack + (0 if old is None else savings[old])
        for _ in range(MOST_TRIES):
            if not allowed.any() or self.effort.is_spent:
                break
            site = int(np.where(allowed, savings, -np.inf).argmax())
            trial = others.joined(site, self._rows(site, others))
            merit = self._merit(trial)
            if self._accept(trial, merit):
                return True
            allowed[site] = False
            if merit.is_tie:
                break
            # Of the points that the move made late, the farthest rules out the most sites.
            harmed = merit.late & ~self.merit.late
            point = int(np.where(harmed, trial.costs[0, -1], -1).argmax())
            allowed &= self._rescuers(point, others)
        return False

    def _rescuers(self, point: int, others: _Arrivals) -> Bools:
        """The sites that reach a witness in time, in each metric where `others` do not."""
        problem, radius = self.problem, self.judge.radius
        if point not in self.witnesses:
            self.witnesses[point] = [m.sites_within(point, radius)[0] for m in problem.judged]
            self.work += CALL_WORK + len(self.witnesses[point][0])
        allowed = np.ones(len(problem.sites), bool)
        for sites in self.witnesses[point]:
            reaches = np.zeros(len(allowed), bool)
            reaches[sites] = True
            if reaches[others.sites].sum() < problem.due:
                allowed &= reaches
        return allowed

    def _accept(self, trial: _Arrivals, merit: Merit) -> bool:
        if is_better := merit.beats(self.merit):
            self.plan, self.merit = trial, merit
        return is_better

    def _merit(self, plan: _Arrivals) -> Merit:
        return self.judge.merit(plan.sites, plan.costs[:, -1])

    def _sample(self, stations: int) -> _Sample:
        is_small = self.town <= SMALL_TOWN
        return _Sample(self, self.town if is_small else SAMPLES_PER_STATION * stations)

    def _arrivals(self, sites: Ints) -> _Arrivals:
        due, metrics = self.problem.due, self.problem.metrics
        self.work += (CALL_WORK + self.town) * (1 if due == 1 else 1 + len(sites) // 4)
        if due == 1:
            return _Arrivals(sites, np.array([m.nearest(sites)[0][None] for m in metrics]))
        return _Arrivals(sites, np.array([m.ranking(sites, due)[0] for m in metrics]))

    def _rows(self, site: int, others: _Arrivals) -> Floats:
        """A site's costs in each metric, as far out as they can matter beside `others`."""
        rows = np.full(others.costs[:, -1].shape, np.inf)
        for row, metric, held in zip(rows, self.problem.metrics, others.costs, strict=True):
            points, costs = metric.points_within(site, held[-1].max())
            row[points] = costs
            self.work += CALL_WORK + len(points)
        return rows
