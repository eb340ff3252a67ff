"""Branch and bound for the most weight that a plan covers at one radius."""

import heapq
import math
from itertools import count

import numpy as np

from facplan.arrays import Floats, Ints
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
NESTED_PAIRS = 4 * 10**6
"""How many pairs of disks to compare for one inside the other."""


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
        self._is_whole = True
        whole = self._weigh(Branch.whole(cover, plan, prices))
        self.prices, self._whole_bound = whole.prices, whole.bound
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
        bound = min(max(bounds, default=self._good_enough), self._whole_bound)
        grain = self.cover.grain
        return max(self.covered, grain * math.floor(bound / grain) if grain else bound)

    def advance(self) -> None:
        """Split the most promising branch, and bound its halves."""
        cover, branch = self.cover, heapq.heappop(self._waiting)[2]
        branch = narrowed(cover, branch, self._target)
        if self._is_whole:
            branch, self._is_whole = self._without_nested(branch), False
        if not self._is_settled(branch):
            for half in split(cover, branch):
                if not self._is_settled(half):
                    half = relax(cover, half, self._target, self._effort)
                    if half.bound >= self._target:
                        self._round(half, 1)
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
        """Bound and round in turn, for as long as the plan improves."""
        while True:
            # A certificate has to stand without the rounding of the target to whole weights.
            target = self._target if self.need is None else self.need
            whole, before = relax(self.cover, whole, target, self._effort), self.covered
            if whole.bound >= target or self.need is not None:
                self._round(whole, ROUNDINGS if len(whole.sites) > 50 else 1)
            if self.covered == before or self.need is not None:
                return whole

    def _round(self, branch: Branch, tries: int) -> None:
        """Draw plans at even steps along the fractional one, and improve the best."""
        cover = self.cover
        used = np.union1d(branch.sites[branch.opened > 0], np.flatnonzero(cover.is_existing))
        core = cover.among(used).merged()[0]
        mass = np.cumsum(np.bincount(branch.sites, branch.opened, len(cover.disks))[used])
        plans = []
        for shift in self._rng.random(tries):
            drawn = np.searchsorted(mass, shift + np.arange(cover.k))
            plans.append(improved(core, drawn[drawn < len(used)], self._effort))
        plan = used[max(plans, key=core.covered)]
        if self._is_whole or cover.covered(plan) >= self.covered - POLISH * (
            branch.bound - self.covered
        ):
            sites = np.union1d(branch.sites, used)
            self._offer(
                sites[improved(cover.among(sites), np.searchsorted(sites, plan), self._effort)]
            )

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
        nested = self.cover.disks[branch.sites].nested(
            NESTED_PAIRS // max(1, len(branch.sites)) + 16
        )
        return branch.among(~nested | branch.is_forced | self.cover.is_existing[branch.sites])

    def _wait(self, branch: Branch) -> None:
        size = branch.prices.size + branch.rows.size + 3 * len(branch.sites) + 200
        urgency = np.inf if size * len(self._waiting) > MOST_HELD else branch.bound
        heapq.heappush(self._waiting, (-urgency, -next(self._turn), branch))
