"""Close the gap on a town with cuts, for the objectives that ask who is within a radius."""

import math
import os
import time

import numpy as np

from facplan.arrays import Ints
from facplan.solvers.exact.balance.by_search import late_at
from facplan.solvers.exact.balance.cuts import Reach
from facplan.solvers.exact.balance.layout import BY_RADIUS, radius_of
from facplan.solvers.exact.balance.master import Master
from facplan.solvers.exact.balance.standing import CLOSE, Standing
from facplan.solvers.threshold import LONGEST


def say(*a):
    if os.environ.get("LV"):
        print(round(time.process_time(), 1), *a, flush=True)


_ROUNDS = 60


def close_by_cuts(standing: Standing, witnesses: Ints) -> None:
    """Raise the bound as far as fractional stations allow, and then ask for whole ones."""
    trials = _Trials(standing, witnesses)
    is_total = standing.drafter.problem.objective in ("average", "cost")
    if standing.best is None and trials.is_impossible(LONGEST):
        standing.raise_bound(np.inf)
    if is_total or standing.best is None:
        return
    ceiling = standing.loss
    while not standing.is_done and ceiling - standing.bound > CLOSE * abs(ceiling):
        level = (standing.bound + ceiling) / 2
        if trials.relaxed(level) is None:
            standing.rule_out(level)
        else:
            ceiling = level
    standing.narrow(trials.is_impossible)


class _Trials:
    """Asks whether a loss can be had. Cuts and promising sites carry over between questions."""

    def __init__(self, standing: Standing, witnesses: Ints) -> None:
        self.standing, self.reach = standing, Reach(standing.drafter)
        self.first = self.reach.first_cuts(witnesses)
        self.cuts = self.first
        self.sites = np.zeros(1, np.int64) if standing.best is None else standing.best.sites

    def relaxed(self, loss: float) -> Master | None:
        """The cuts that fractional stations meet with this loss; None if none can."""
        problem, limits = self.standing.drafter.problem, self.standing.drafter.limits
        radius = loss if problem.objective in BY_RADIUS else radius_of(problem)
        k = math.floor(min(loss, problem.k)) if problem.objective == "fewest" else problem.k
        late = limits.late
        if problem.objective == "coverage":
            late = late_at(self.standing, min(loss, 0))
        if k < max(1, problem.keep):
            return None
        self.reach.move_to(radius, limits.outliers + late)
        say("disks")
        master = Master(self.reach, k, self.cuts, self.sites)
        is_open = master.tighten(_ROUNDS)
        self._remember(master)
        say(
            "lp",
            loss,
            is_open,
            master.rows.shape,
            len(master.sites),
            len(self.cuts),
            (master.units > 1e-6).sum(),
            master._profits()[1],
            len(master.survivors()),
            self.standing.loss,
        )
        return master if is_open else None

    def is_impossible(self, loss: float) -> bool:
        if (master := self.relaxed(loss)) is None:
            return True
        for is_complete in (False, True):
            while True:
                sites = master.branch(master.survivors() if is_complete else np.sort(master.sites))
                say("mip", is_complete, sites is not None, master.rows.shape, len(master.sites))
                if sites is None:
                    break
                point = np.unique(sites, return_counts=True)
                if not master.add(self.reach.broken_by(*point), point):
                    self.standing.offer_sites(sites)
                    return False
                if not master.relax():
                    return True
        return True

    def _remember(self, master: Master) -> None:
        self.cuts = list(dict.fromkeys([*self.first[:2], *master.binding()]))
        self.sites = master.sites[master.units > 0]
