"""Price the sites outside a table, and learn which belong in the next one."""

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.model.problem import Problem
from facplan.solvers.effort import Effort
from facplan.solvers.exact.service.bids import Climb, Relaxed, gains
from facplan.solvers.exact.service.table import (
    BLOCK_SITES,
    Table,
    hard_limit,
    opening_costs,
    scanner,
    site_ranks,
)

SITES_PER_ROW = 32
"""Pricing pauses to take stock after this many sites for each that the table holds."""


class Prospects:
    """How promising each site looked when it was last priced.

    Attributes
    ----------
    wanted
        Every site, the likeliest first. At the start the order is random.
    """

    def __init__(self, problem: Problem, effort: Effort) -> None:
        self.problem, self.effort = problem, effort
        self.wanted: Ints = np.random.default_rng(effort.seed).permutation(len(problem.sites))
        self._lead = np.full(len(problem.sites), np.nan)
        self._since_full = 0

    def price(self, climb: Climb, goal: float, total: float) -> Relaxed | None:
        """What the table's bids prove about all the sites.

        Gives up, with None, once that is sure to be below `goal`. But it does not give up time
        after time, since some bound is better than none.
        """
        problem, table, relaxed = self.problem, climb.table, climb.best
        bids = relaxed.bids
        profit = np.full(len(problem.sites), -np.inf)
        profit[table.sites] = relaxed.profit
        if table.is_complete:
            return Relaxed.of(problem, bids, profit)
        chosen = relaxed.profit[relaxed.chosen & ~table.is_existing]
        level = np.median(chosen) if len(chosen) and relaxed.chosen.sum() == problem.k else 0
        self._lead[table.sites] = relaxed.profit - level
        scan = scanner(problem, np.minimum(bids, hard_limit(problem)), self.effort)
        earned = climb.shares.earned(np.arange(len(bids), dtype=np.uint32), bids)

        def digest(sizes: Ints, point: Ints, cost: Floats) -> Floats:
            return gains(sizes, point, climb.shares.earned(point, cost), problem.weight, earned)

        rest = self._in_blocks(table)
        step = BLOCK_SITES * (1 + SITES_PER_ROW * len(table.sites) // BLOCK_SITES)
        for first in range(0, len(rest), step):
            some = rest[first : first + step]
            profit[some] = np.concatenate(scan(some, digest)) - opening_costs(problem)[some]
            self._lead[some] = profit[some] - level
            priced = Relaxed.of(problem, bids, profit)
            if priced.bound < goal and self._since_full < len(profit):
                break
        self._sort(table, (total - priced.bound) / (1 + 2 * priced.chosen.sum()))
        if np.isfinite(profit).all():
            self._since_full = 0
            return priced
        self._since_full += int(np.isfinite(profit).sum())
        return None

    def _in_blocks(self, table: Table) -> Ints:
        """The sites outside the table in blocks of neighbours, the likeliest block first."""
        rest = self._outside(table)
        block = np.arange(len(rest)) // BLOCK_SITES
        best = np.maximum.reduceat(self._guessed()[rest], np.arange(0, len(rest), BLOCK_SITES))
        return rest[np.argsort(-best[block], kind="stable")]

    def _sort(self, table: Table, blur: float) -> None:
        """Take turns between the table's best sites and the best of the rest.

        A site loses `blur` for each better neighbour, so that one good spot cannot fill a table.
        """
        lead, rest = self._guessed(), self._outside(table)
        place = np.arange(len(rest))
        rest = rest[np.lexsort((-lead[rest], place // BLOCK_SITES))]
        rest = rest[np.argsort(blur * (place % BLOCK_SITES) - lead[rest], kind="stable")]
        held = table.sites[np.argsort(-lead[table.sites], kind="stable")]
        turns = np.concatenate([np.arange(len(held)), place])
        self.wanted = np.concatenate([held, rest])[np.argsort(turns, kind="stable")]

    def _outside(self, table: Table) -> Ints:
        order = np.argsort(site_ranks(self.problem))
        return order[table.rows_of(order) < 0]

    def _guessed(self) -> Floats:
        """Each site's lead in profit over a chosen one; from its neighbours if never priced."""
        ranks = site_ranks(self.problem)
        known = np.flatnonzero(~np.isnan(self._lead))
        known = known[np.argsort(ranks[known])]
        return np.interp(ranks, ranks[known], self._lead[known])
