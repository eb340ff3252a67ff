"""The best layout so far and the bound, and a way to close in on the optimum between them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facplan.arrays import Ints
from facplan.errors import InfeasibleError
from facplan.model.evaluate import ROUNDING
from facplan.solvers.exact.balance.draft import Drafter
from facplan.solvers.exact.balance.layout import BY_RADIUS, Layout, best_layout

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
        if bound == np.inf and self.best is None:
            raise InfeasibleError
        if (step := self._step) and math.isfinite(bound):
            bound = step * math.ceil(bound / step - 1e-6)
        self.bound = max(self.bound, bound)

    def rule_out(self, loss: float) -> None:
        """Record that no plan has this loss or less."""
        self.raise_bound(self._above(loss))

    def narrow(self, is_impossible: Callable[[float], bool]) -> None:
        """Close in with a test that refutes a loss, offers a plan that has it, or gives up."""
        floor = self.bound
        while not self.is_done and (floor := max(floor, self.bound)) < self.loss < np.inf:
            level = self.loss - self._step if self._step else math.nextafter(self.loss, -np.inf)
            if self.loss - floor > CLOSE * abs(self.loss):
                level = min(level, (floor + self.loss) / 2)
            if is_impossible(level):
                self.rule_out(level)
            elif self.loss > level:
                floor = self._above(level)

    def _above(self, loss: float) -> float:
        if step := self._step:
            return step * (math.floor(loss / step + 1e-6) + 1)
        return math.nextafter(loss, np.inf)

    @property
    def _step(self) -> float:
        """What every loss is a whole multiple of, or zero."""
        problem = self.drafter.problem
        if problem.objective == "coverage":
            return (self.drafter.limits.unit or 0) / problem.total_weight
        return float(problem.objective == "fewest")
