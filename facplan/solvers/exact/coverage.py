"""Cover the most weight within a standard (Church and ReVelle, 1974)."""

import numpy as np

from facplan.errors import OutOfTimeError
from facplan.model.problem import Problem
from facplan.model.selection import Selection
from facplan.solvers.effort import Effort
from facplan.solvers.exact.weighing.arranged import Arranged
from facplan.solvers.exact.weighing.search import Search
from facplan.solvers.exact.weighing.swaps import improved


def most_coverage(problem: Problem, effort: Effort) -> Selection:
    """Choose the sites that bring the largest share of weight within `problem.within`.

    Returns
    -------
    Selection
        Its bound is a share that no plan exceeds, and its certificate the multipliers of the
        linear program. Branching closes what gap they leave.
    """
    arranged, total = Arranged(problem, effort), problem.total_weight
    radius = np.inf if problem.within is None else problem.within
    plan = arranged.first_plan(effort)
    try:
        cover = arranged.cover(radius, effort)
    except OutOfTimeError:
        return Selection(arranged.selected(plan), float(problem.weight.sum()) / total)
    search = Search(cover, improved(cover, plan, effort), effort)
    while search.is_open and not effort.is_done(search.covered / total, search.bound / total):
        search.advance()
    proves = float(min(cover.ceilings(search.prices)[cover.k], cover.weight.sum())) / total
    certificate = arranged.certificate(search.prices, radius, proves)
    return Selection(arranged.selected(search.plan), min(search.bound / total, proves), certificate)
