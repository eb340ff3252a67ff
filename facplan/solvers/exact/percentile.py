"""Leave at most `problem.spare_weight` uncovered: in the least radius, or with fewest stations.

Both are searches over the coverage problem. Each plan found lowers the value, and each proof
that too little can be covered raises the bound.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.errors import InfeasibleError, OutOfTimeError
from facplan.model.evaluate import serve
from facplan.model.problem import Problem
from facplan.model.selection import Certificate, Selection
from facplan.solvers.disks import TooManyRunsError
from facplan.solvers.effort import Effort
from facplan.solvers.exact.weighing.arranged import Arranged
from facplan.solvers.exact.weighing.cover import Cover
from facplan.solvers.exact.weighing.search import Search
from facplan.solvers.exact.weighing.swaps import improved

SAMPLE, SAMPLE_PER_STATION = 800, 20
"""How many sites, and how many more for each station, serve to find the radius roughly."""
NEAR = 0.01
"""A bound this close to the value is worth having before any closer one is tried."""


def least_percentile(problem: Problem, effort: Effort) -> Selection:
    """Choose the sites that reach all but the spare weight within the least radius.

    Raises
    ------
    InfeasibleError
        On proof that no plan has a route to enough of the weight.
    """
    descent = _Descent(Arranged(problem, effort), effort)
    notes: tuple[str, ...] = ()
    with suppress(OutOfTimeError):
        try:
            descent.approach()
            while not effort.is_done(descent.value, descent.bound) and descent.tighten():
                pass
        except TooManyRunsError as error:
            if descent.value == np.inf:
                raise
            notes = (error.note,)
            descent.bound_from_sample(error.fitting)
    if descent.value == np.inf:
        raise InfeasibleError if descent.bound == np.inf else OutOfTimeError
    sites = descent.arranged.selected(descent.plan)
    return Selection(sites, descent.bound, descent.certificate, notes=notes)


class _Descent:
    """The best plan and bound so far. A *mark* is a value that a search tries to get under."""

    def __init__(self, arranged: Arranged, effort: Effort) -> None:
        self.arranged, self.effort = arranged, effort
        self.plan = arranged.first_plan(effort)
        self.value, self._costs = self._measure(self.plan)
        self.bound = 0.0
        self.certificate: Certificate | None = None
        self._prices: Floats | None = None

    def approach(self) -> None:
        """Get near the best value with only a sample of the sites, which can prove nothing."""
        arranged, floor = self.arranged, 0.0
        k = min(arranged.problem.k, len(arranged.sites))
        sample = arranged.sample(SAMPLE + SAMPLE_PER_STATION * k, self.plan)
        while floor < 0.9 * self.value:
            radius = max(0.7 * self.value, (floor + self.value) / 2)
            cover = arranged.cover(radius, self.effort, sample)
            self._offer(sample[improved(cover, sample[:0], self.effort)])
            floor = radius if self.value >= radius else floor
        while len(sample) < len(arranged.sites) and 0 < self.value < np.inf:
            before = self.value
            self._search_among(sample, 0.98 * self.value)
            if self.value >= (1 - NEAR) * before:
                if 16 * len(sample) > len(arranged.sites):
                    return
                sample = arranged.sample(4 * len(sample), self.plan)

    def bound_from_sample(self, count: int) -> None:
        """Step down until a sample's multipliers hold against every site, priced in passing."""
        arranged, step = self.arranged, max(self.effort.gap, NEAR)
        sample = arranged.sample(count, self.plan)
        while (mark := self._cost_under(self.value * (1 - step))) > self.bound:
            radius, step = math.nextafter(mark, -math.inf), 2 * step
            search = self._search_among(sample, radius)
            if search.bound < arranged.need:
                sample = arranged.with_worthiest(sample, search.prices, radius, self.effort)
                self._certify(arranged.cover(radius, self.effort, sample), search.prices, mark)

    def _search_among(self, sample: Ints, radius: float) -> Search:
        cover, plan = self.arranged.cover(radius, self.effort, sample), self.plan
        effort = replace(self.effort, gap=0)
        search = Search(cover, np.searchsorted(sample, plan), effort, prices=self._prices)
        self._prices = search.prices
        self._offer(sample[search.plan])
        return search

    def tighten(self) -> bool:
        """Find a better plan, or else raise the bound; say whether either came about."""
        slack = (1 - self.bound / self.value) / 2 if self.bound else NEAR
        slack = max(self.effort.gap * (1 - 1e-9), slack if slack > NEAR / 10 else 0)
        mark = float(self._costs[np.searchsorted(self._costs, self.value * (1 - slack))])
        before, search = self.value, self._weigh(mark)
        if self.value == before and self.bound < mark:
            self._certify_under(mark)
        while self.value == before and search.is_open:
            plan = search.plan
            search.advance()
            if search.plan is not plan:
                self._offer(search.plan)
        if search.is_exhausted:
            self.bound = max(self.bound, mark)
        return self.value < before or self.bound >= mark

    def _weigh(self, mark: float) -> Search:
        """Start a search for a plan under `mark`, and keep what it finds or proves at once."""
        arranged, radius = self.arranged, math.nextafter(mark, -math.inf)
        cover = arranged.cover(radius, self.effort)
        search = Search(cover, self.plan, self.effort, arranged.need, self._prices)
        self._prices = search.prices
        if search.plan is not self.plan:
            self._offer(search.plan)
        if search.is_exhausted:
            self.bound = max(self.bound, mark)
        self._certify(cover, search.prices, mark)
        return search

    def _certify(self, cover: Cover, prices: Floats, mark: float) -> None:
        if cover.ceilings(prices)[cover.k] < self.arranged.need:
            self.bound = max(self.bound, mark)
            self.certificate = self.arranged.certificate(prices, math.nextafter(mark, 0), mark)

    def _certify_under(self, failed: float) -> None:
        """Step down to a mark that multipliers alone can prove, before any branching."""
        step = NEAR / 2
        while self.bound < (1 - NEAR) * failed:
            mark = self._cost_under(max(failed * (1 - step), (self.bound + failed) / 2))
            if not self.bound < mark < failed:
                return
            self._weigh(mark)
            if self.bound < mark:
                failed, step = mark, 2 * step

    def _cost_under(self, limit: float) -> float:
        """The highest of the plan's own costs up to `limit`: these make tidy bounds."""
        return float(self._costs[self._costs <= limit].max(initial=0))

    def _offer(self, plan: Ints) -> None:
        if len(plan) and (found := self._measure(plan))[0] < self.value:
            self.plan, (self.value, self._costs) = plan, found

    def _measure(self, plan: Ints) -> tuple[float, Floats]:
        service = serve(self.arranged.problem, self.arranged.selected(plan))
        return service.value, np.sort(np.append(service.judged, service.value))


def fewest_for_share(problem: Problem, effort: Effort) -> Selection:
    """Choose the fewest sites that reach all but the spare weight within `problem.within`.

    Raises
    ------
    InfeasibleError
        On proof that `problem.k` stations are too few.
    """
    arranged = Arranged(problem, effort)
    radius = np.inf if problem.within is None else problem.within
    thinning = _Thinning(arranged.cover(radius, effort), arranged.need, effort)
    thinning.run(arranged.first_plan(effort) if effort.hint else arranged.every_site[:0])
    if thinning.plan is None:
        raise InfeasibleError if thinning.bound > thinning.cover.k else OutOfTimeError
    prices, proves = thinning.proof
    certificate = None if prices is None else arranged.certificate(prices, radius, proves)
    return Selection(arranged.selected(thinning.plan), float(thinning.bound), certificate)


class _Thinning:
    """The smallest plan so far that covers `need`, and the bound on its size."""

    def __init__(self, cover: Cover, need: float, effort: Effort) -> None:
        self.cover, self.need, self.effort = cover, need, effort
        self.plan: Ints | None = None
        self.bound = max(1, cover.keep)
        self.proof: tuple[Floats | None, int] = None, 0
        self._latest: Ints = np.arange(0)
        self._prices: Floats | None = None

    @property
    def count(self) -> int:
        return self.cover.k + 1 if self.plan is None else len(self.plan)

    def run(self, start: Ints) -> None:
        """Bisect without branching, then push the multipliers as far as they go, then branch."""
        if self.cover.covered(np.arange(len(self.cover.disks))) < self.need:
            raise InfeasibleError
        self._grow(start)
        low = self.bound
        while low < self.count and not self._is_done():
            k = (low + self.count - 1) // 2 if self.plan is not None else self.cover.k
            low = max(low if self._weigh(k).is_met else k + 1, self.bound)
        while self.bound < self.count - 1 and not self._is_done():
            if not self._weigh(self.bound).is_exhausted:
                break
        while not self._is_done():
            search = self._weigh(self.count - 1)
            while search.is_open:
                search.advance()
            self._keep(search)

    def _grow(self, plan: Ints) -> None:
        k = max(self.bound, len(plan))
        while True:
            self._latest = plan = improved(replace(self.cover, k=k), plan, self.effort)
            if len(plan) and self.cover.covered(plan) >= self.need:
                self.plan = plan
            if self.plan is not None or k == self.cover.k or self.effort.is_spent:
                return
            k = min(k + k // 2 + 1, self.cover.k)

    def _weigh(self, k: int) -> Search:
        cover = replace(self.cover, k=k)
        start = improved(cover, self._latest, self.effort)
        search = Search(cover, start, self.effort, self.need, self._prices)
        self._latest, self._prices = search.plan, search.prices
        proves = int(np.searchsorted(cover.ceilings(search.prices), self.need))
        if proves > self.proof[1]:
            self.proof, self.bound = (search.prices, proves), max(self.bound, proves)
        self._keep(search)
        return search

    def _keep(self, search: Search) -> None:
        if search.is_met and len(search.plan):
            self.plan = search.plan
        elif search.is_exhausted:
            self.bound = max(self.bound, search.cover.k + 1)

    def _is_done(self) -> bool:
        if self.plan is None:
            return self.bound > self.cover.k or self.effort.is_spent
        return self.effort.is_done(len(self.plan), self.bound)
