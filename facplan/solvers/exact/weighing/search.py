"""Branch and bound for the most weight that a plan covers at one radius."""

import heapq
import math
from dataclasses import replace
from itertools import count

import numpy as np

from facplan.arrays import Floats, Ints, totals
from facplan.solvers.effort import Effort
from facplan.solvers.exact.weighing.cover import Cover
from facplan.solvers.exact.weighing.relaxation import Branch, narrowed, relax
from facplan.solvers.exact.weighing.splits import split
from facplan.solvers.exact.weighing.swaps import improved

ROUNDINGS = 12
"""How many plans to draw from the fractional plan of the whole problem."""
POLISH = 0.5
"""A drawn plan is worth trying every site on if it trails the best by this share of the gap."""
MOST_HELD = 2**25
"""Once waiting branches hold this many numbers, go depth first, which adds no more."""
LEAST_SHARED = 3000
"""With fewer points, the steps are too short to share among workers."""
PATIENCE, MANY_STATIONS, MOST_ENTRIES = 100, 40, 100_000
"""After so many splits, HiGHS gets a problem with so many stations and so few entries."""
NESTED_PAIRS = 4 * 10**6
"""How many pairs of disks to compare for one inside the other."""
_GOLDEN = (math.sqrt(5) - 1) / 2


class Search:
    """Seek a plan that covers `need`, or without one, a plan within the effort's gap of the best.

    Making a search weighs the whole problem. Each `advance` then settles one more branch.

    Attributes
    ----------
    plan, covered
        The best plan so far, and its weight.
    prices
        Multipliers for `Cover.ceilings`, which hold for the whole problem.
    """

    def __init__(
        self,
        cover: Cover,
        plan: Ints,
        effort: Effort,
        need: float | None = None,
        prices: Floats | None = None,
    ) -> None:
        self.cover, self.need, self._effort = cover, need, effort
        self.plan, self.covered = plan, cover.covered(plan)
        self._rng, self._turn = np.random.default_rng(effort.seed), count()
        self._waiting: list[tuple[float, int, Branch]] = []
        self._splits = 0
        workers = effort.workers if cover.disks.points > LEAST_SHARED else 1
        self._map = replace(effort, workers=workers).map
        whole = self._weigh(Branch.whole(cover, plan, prices))
        self.prices, self._whole = whole.prices, whole
        self._wait(whole)

    @property
    def is_met(self) -> bool:
        return self.need is not None and self.covered >= self.need

    @property
    def is_exhausted(self) -> bool:
        """Whether it is proven that no plan reaches the target."""
        while self._waiting and self._waiting[0][2].bound < self._target:
            heapq.heappop(self._waiting)
        return not self._waiting and not self.is_met

    @property
    def is_open(self) -> bool:
        """Whether there is both cause and time to `advance`."""
        return not (self.is_met or self.is_exhausted or self._effort.is_spent)

    @property
    def bound(self) -> float:
        """No plan covers more. Only for a search without a `need`."""
        bounds = (branch.bound for _, _, branch in self._waiting if branch.bound >= self._target)
        bound = min(max(bounds, default=self._good_enough), self._whole.bound)
        grain = self.cover.grain
        return max(self.covered, grain * math.floor(bound / grain) if grain else bound)

    def advance(self) -> None:
        """Split the most promising branch, and bound its halves."""
        self._splits += 1
        if self._splits == PATIENCE and self.cover.k >= MANY_STATIONS:
            self._hand_over()
            return
        branch = narrowed(self.cover, heapq.heappop(self._waiting)[2], self._target)
        if self._splits == 1:
            branch = self._without_nested(branch)
        if self._is_settled(branch):
            return
        halves = [half for half in split(self.cover, branch) if not self._is_settled(half)]
        for half, plan in self._map(self._explore, halves):
            self._offer(plan)
            self._wait(half)

    @property
    def _good_enough(self) -> float:
        return self.covered * (1 + self._effort.gap * (1 - 1e-9))

    @property
    def _target(self) -> float:
        """A branch whose bound is under this holds nothing worth finding."""
        grain = self.cover.grain
        if self.need is not None:
            return grain * math.ceil(self.need / grain) if grain else self.need
        if grain:
            return grain * (math.floor(self._good_enough / grain) + 1)
        return self._good_enough + 10 * self.cover.margin

    def _weigh(self, whole: Branch) -> Branch:
        """Bound and round in turn, for as long as that raises the target."""
        # A certificate has to stand without the rounding of a need to whole weights.
        target = -np.inf
        while target < (target := self._target if self.need is None else self.need):
            whole = relax(self.cover, replace(whole, bound=np.inf), target, self._effort)
            if whole.bound >= target or self.need is not None:
                tries = min(ROUNDINGS, len(whole.sites) // 10 + 1)
                self._offer(self._polished(whole, self._drawn(whole, self._rng.random(tries))))
        return whole

    def _explore(self, half: Branch) -> tuple[Branch, Ints]:
        half = relax(self.cover, half, self._target, self._effort)
        if half.bound < self._target:
            return half, self.plan
        plan = self._drawn(half, np.array([self._splits * _GOLDEN % 1]))
        if self.covered - self.cover.covered(plan) <= POLISH * (half.bound - self.covered):
            plan = self._polished(half, plan)
        return half, plan

    def _drawn(self, branch: Branch, shifts: Floats) -> Ints:
        """The best of some plans drawn at even steps along the fractional one, and improved."""
        cover = self.cover
        used = np.union1d(branch.sites[branch.opened > 0], np.flatnonzero(cover.is_existing))
        if not len(used):
            return self.plan
        core = cover.among(used).merged()[0]
        mass = np.cumsum(totals(branch.sites, branch.opened, len(cover.disks))[used])

        def draw(shift: float) -> Ints:
            drawn = np.searchsorted(mass, shift + np.arange(cover.k))
            return improved(core, drawn[drawn < len(used)], self._effort)

        plans = self._map(draw, shifts) if len(shifts) > 1 else [draw(shifts[0])]
        return used[max(plans, key=core.covered)]

    def _polished(self, branch: Branch, plan: Ints) -> Ints:
        """Improve a plan with every site of the branch."""
        sites = np.union1d(branch.sites, np.append(plan, np.flatnonzero(self.cover.is_existing)))
        return sites[improved(self.cover.among(sites), np.searchsorted(sites, plan), self._effort)]

    def _hand_over(self) -> None:
        sites = self._without_nested(narrowed(self.cover, self._whole, self._target)).sites
        own = self.cover.among(sites).merged()[0]
        if own.disks.weigh(np.ones(own.disks.points)).sum() > MOST_ENTRIES:
            return
        from facplan.solvers.exact.weighing.program import solve_whole

        plan, bound = solve_whole(own, self._target, self.need is not None, self._effort)
        self._offer(sites[plan])
        self._waiting = [
            (urgency, turn, replace(branch, bound=min(branch.bound, bound)))
            for urgency, turn, branch in self._waiting
        ]

    def _offer(self, plan: Ints) -> None:
        if self.cover.allows(plan) and (covered := self.cover.covered(plan)) > self.covered:
            self.plan, self.covered = plan, covered

    def _is_settled(self, branch: Branch) -> bool:
        """Deal with a branch that leaves no choice."""
        if branch.is_empty(self.cover.k):
            return True
        if len(branch.sites) <= self.cover.k:
            self._offer(branch.sites)
        elif branch.is_forced.sum() == self.cover.k:
            self._offer(branch.sites[branch.is_forced])
        else:
            return False
        return True

    def _without_nested(self, branch: Branch) -> Branch:
        if self.cover.due > 1:
            return branch
        reach = NESTED_PAIRS // max(1, len(branch.sites)) + 16
        nested = self.cover.disks[branch.sites].nested(reach)
        return branch.among(~nested | branch.is_forced | self.cover.is_existing[branch.sites])

    def _wait(self, branch: Branch) -> None:
        if branch.bound < self._target:
            return
        size = branch.prices.size + branch.rows.size + 3 * len(branch.sites) + 200
        urgency = np.inf if size * len(self._waiting) > MOST_HELD else branch.bound
        heapq.heappush(self._waiting, (-urgency, -next(self._turn), branch))
