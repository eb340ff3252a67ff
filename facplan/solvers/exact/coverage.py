"""Cover the most weight within a standard (Church and ReVelle, 1974)."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from facplan.arrays import Ints
from facplan.errors import OutOfTimeError
from facplan.model.problem import Problem
from facplan.model.selection import Selection
from facplan.solvers.disks import TooManyRunsError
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
    except TooManyRunsError as error:
        return _from_sample(arranged, plan, radius, error, effort)
    except OutOfTimeError:
        return Selection(arranged.selected(plan), float(problem.weight.sum()) / total)
    search = Search(cover, improved(cover, plan, effort), effort)
    while search.is_open and not effort.is_done(search.covered / total, search.bound / total):
        search.advance()
    proves = float(min(cover.ceilings(search.prices)[cover.k], cover.weight.sum())) / total
    certificate = arranged.certificate(search.prices, radius, proves)
    return Selection(arranged.selected(search.plan), min(search.bound / total, proves), certificate)


def _from_sample(
    arranged: Arranged, plan: Ints, radius: float, error: TooManyRunsError, effort: Effort
) -> Selection:
    """Solve on as many sites as fit, and price the others in passing for a true bound."""
    total, sample = arranged.problem.total_weight, arranged.sample(error.fitting, plan)
    bound, certificate = float(arranged.weight.sum()) / total, None
    with suppress(OutOfTimeError):
        cover = arranged.cover(radius, effort, sample)
        search = Search(cover, np.searchsorted(sample, plan), replace(effort, gap=0))
        plan = sample[search.plan]
        sample = arranged.with_worthiest(sample, search.prices, radius, effort)
        cover = arranged.cover(radius, effort, sample)
        bound = min(bound, float(cover.ceilings(search.prices)[cover.k]) / total)
        certificate = arranged.certificate(search.prices, radius, bound)
    return Selection(arranged.selected(plan), bound, certificate, notes=(error.note,))
