"""Facility location within a factor of 3, with or without outliers.

Jain and Vazirani (2001); with outliers, Charikar, Khuller, Mount and Narasimhan (2001).
"""

from contextlib import suppress

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.errors import InfeasibleError, InputError, OutOfTimeError
from facplan.model.evaluate import serve
from facplan.model.problem import Problem
from facplan.model.selection import Certificate, Selection
from facplan.solvers.approx.ascent import ascend
from facplan.solvers.approx.guarantee import concluded
from facplan.solvers.effort import Effort
from facplan.solvers.exact.service.table import opening_costs

MOST_PAIRS = 25_000_000
"""The whole matrix is held, at 8 bytes a pair."""

MOST_GUESSED_PAIRS = 1_000_000_000
"""With outliers there is an ascent for each site, so sites times pairs are limited too."""


def facility_location(problem: Problem, effort: Effort) -> Selection:
    """Open the sites that a dual ascent pays for. The factor is 3 where costs are a metric."""
    costs, prices = whole_matrix(problem), opening_costs(problem)
    if problem.outliers:
        return concluded(problem, _best_guess(problem, costs, prices, effort))
    ascent = ascend(prices, costs, effort, problem.weight)
    sites, _ = _in_use(problem, ascent.prune(ascent.tight)[0])
    paid = ascent.bids * problem.weight
    bound = float(paid.sum())
    certificate = Certificate("service", bound, np.arange(len(paid)), paid)
    return concluded(problem, Selection(sites, bound, certificate, factor=3))


def whole_matrix(problem: Problem) -> Floats:
    """Every cost, or a refusal if there are too many."""
    sites, points = problem.distances.shape
    most = min(MOST_PAIRS, MOST_GUESSED_PAIRS // sites) if problem.outliers else MOST_PAIRS
    if sites * points > most:
        raise InputError(
            f"{sites:,} sites by {points:,} points is more than the {most:,} pairs that this "
            "method takes. Give fewer --sites, or use --method exact, the default."
        )
    return problem.distances.rows(np.arange(sites))


def _best_guess(problem: Problem, costs: Floats, prices: Floats, effort: Effort) -> Selection:
    """Take each site in turn for the dearest of an optimal plan, and keep the cheapest result."""
    best: Ints = np.empty(0, np.int64)
    least = bound = np.inf
    for guess in np.argsort(prices, kind="stable"):
        dearest = float(prices[guess])
        if dearest >= least:  # neither this guess nor a later one can do better
            break
        allowed = np.where(prices <= dearest, prices, np.inf)
        allowed[guess] = 0
        try:
            with suppress(InfeasibleError):
                ascent = ascend(allowed, costs, effort, problem.weight, problem.spare_weight)
                paid = (ascent.bids * problem.weight).sum() - problem.outliers * ascent.clock
                bound = min(bound, dearest + float(paid))
                sites, value = _in_use(problem, ascent.prune(ascent.tight)[0])
                if value < least or not len(best):
                    best, least = sites, value
        except OutOfTimeError:
            if not len(best):
                raise
            bound = min(bound, dearest)
            break
    return Selection(best, min(bound, least), factor=3)


def _in_use(problem: Problem, sites: Ints) -> tuple[Ints, float]:
    """The sites that serve someone, and the true cost of opening only those."""
    sites = np.sort(sites)
    sites = sites[serve(problem, sites).loads > 0]
    return sites, serve(problem, sites).value
