"""The best layout so far and the bound, and a way to close in on the optimum between them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.errors import InfeasibleError
from facplan.model.evaluate import ROUNDING
from facplan.solvers.exact.balance.draft import Drafter
from facplan.solvers.exact.balance.layout import BY_RADIUS, Layout, best_layout

MOST_PAIRS = 2_000_000
"""Up to this many pairs of a site and a point, all their costs may be held at once."""
CLOSE = 0.004
"""Within this share of the best loss, ask for anything better instead of bisecting."""


@dataclass(eq=False)
class Standing:
    """`bound` is a loss that no plan goes below."""

    drafter: Drafter
    bound: float
    best: Layout | None = None

    @property
    def loss(self) -> float:
        return np.inf if self.best is None else self.best.loss

    @property
    def is_done(self) -> bool:
        effort = self.drafter.effort
        if self.best is None:
            return effort.is_spent
        return effort.is_done(abs(self.loss), abs(self.proven))

    @property
    def proven(self) -> float:
        """The bound, or the best loss where only rounding in a sum parts them."""
        slack = 0 if self.drafter.problem.objective in BY_RADIUS else ROUNDING * abs(self.bound)
        return self.loss if self.loss <= self.bound + slack else self.bound

    def offer(self, layout: Layout | None) -> bool:
        """Keep a layout if it is the best yet, and say whether it lowered the loss."""
        before = self.loss
        if layout is not None and layout.beats(self.best):
            self.best = layout
        return self.loss < before

    def offer_sites(self, sites: Ints) -> bool:
        return self.offer(best_layout(self.drafter, sites, self.loss))

    def raise_bound(self, bound: float) -> None:
        """Take a proven bound, rounded up to a loss that a plan can have."""
        if (step := self._step) and math.isfinite(bound):
            bound = step * math.ceil(bound / step - 1e-6)
        elif self._costs is not None:
            bound = float(self._costs[np.searchsorted(self._costs, bound)])
        if bound == np.inf and self.best is None:
            raise InfeasibleError
        self.bound = max(self.bound, bound)

    def rule_out(self, loss: float) -> None:
        """Record that no plan has this loss or less."""
        self.raise_bound(self._above(loss))

    def narrow(self, is_impossible: Callable[[float], bool], close: float = 0.0) -> None:
        """Close in with a test that refutes a loss, offers a plan that has it, or gives up.

        Unlike a threshold search, it starts from a plan and carries on where a test gives up.
        It ends once what is left to ask about is within the share `close` of the best loss.
        """
        floor = self.bound
        while not self.is_done and self.best:
            floor = max(floor, self.bound)
            if self.loss - floor <= max(close * abs(self.loss), self._step / 2):
                return
            level = self.loss - self._step if self._step else math.nextafter(self.loss, -np.inf)
            if self.loss - floor > CLOSE * abs(self.loss):
                level = min(level, (floor + self.loss) / 2)
            if is_impossible(level := self.at_most(level)):
                self.rule_out(level)
            elif self.loss > level + self._step / 2:
                floor = self._above(level)

    def at_most(self, loss: float) -> float:
        """The largest loss up to this one that a plan can have."""
        if step := self._step:
            return step * math.floor(loss / step + 1e-6)
        if self._costs is None:
            return loss
        return float(self._costs[np.searchsorted(self._costs, loss, side="right") - 1])

    def _above(self, loss: float) -> float:
        if self._step:
            return self.at_most(loss) + self._step
        if self._costs is None:
            return math.nextafter(loss, np.inf)
        return float(self._costs[np.searchsorted(self._costs, loss, side="right")])

    @property
    def _step(self) -> float:
        """What every loss is a whole multiple of, or zero."""
        problem = self.drafter.problem
        if problem.objective == "coverage":
            return (self.drafter.limits.unit or 0) / problem.total_weight
        return float(problem.objective == "fewest")

    @cached_property
    def _costs(self) -> Floats | None:
        """Every radius that a plan can have, where they are few enough to list."""
        drafter, problem = self.drafter, self.drafter.problem
        sites = np.arange(len(problem.sites))
        if problem.objective not in BY_RADIUS or len(sites) * len(problem.demand) > MOST_PAIRS:
            return None
        return np.union1d(drafter.judged(drafter.rows(sites)), [0, np.inf])
