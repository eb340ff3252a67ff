"""The least average (k-median) or total cost (facility location), with a Lagrangian bound.

Each turn tabulates the most promising sites, improves the plan and the bids on that table, and
then prices the other sites at those bids, which gives a bound and picks the next table. Once the
bound stops rising, branching on the sites that it has not ruled out closes the rest of the gap.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from facplan.arrays import Floats, Ints, distinct
from facplan.errors import InfeasibleError, InputError, OutOfTimeError
from facplan.model.evaluate import ROUNDING
from facplan.model.problem import Problem
from facplan.model.selection import Certificate, Selection
from facplan.solvers.dispatch import solve_exactly
from facplan.solvers.effort import Effort
from facplan.solvers.exact.service.bids import Climb, Relaxed, first_state
from facplan.solvers.exact.service.branch import branch
from facplan.solvers.exact.service.caps import Caps
from facplan.solvers.exact.service.prospects import Prospects
from facplan.solvers.exact.service.record import Record, allowed_plan, rounded_up
from facplan.solvers.exact.service.swaps import arrivals
from facplan.solvers.exact.service.table import Table, hard_limit, opening_costs, tabulate

FIRST_ROOM = 1_000_000
ROOM_PER_POINT = 40
"""The first table holds the greater of these many costs, and each later one 30% more."""

MOST_ROOM = 20_000_000
"""The costs in the largest table, at 12 bytes each."""

STEPS = 10
"""The subgradient steps between looks at the clock."""
STALLED, MOST_CAPPED_TURNS = 0.8, 8
"""Branching starts once a turn leaves this share of the gap, unless an early turn's caps bind."""


def least_total(problem: Problem, effort: Effort) -> Selection:
    """Minimise the weighted average cost, or opening costs plus weight times cost.

    The certificate holds the Lagrange multipliers. Ties go to plans that keep more of today's
    stations, and no station opens that helps nobody.
    """
    if len(problem.metrics) > 1:
        raise InputError(f"--objective {problem.objective} cannot honour a second --metric.")
    k = min(problem.k, len(problem.sites))
    if k < max(problem.due, problem.keep):
        raise InfeasibleError
    weight = np.require(problem.weight, np.float64, ["C", "W"])
    flat = replace(problem, metrics=problem.judged, priority=None, targets=None, k=k, weight=weight)
    search = _Search(flat, effort)
    with suppress(OutOfTimeError):
        search.run()
    return search.selection()


class _Search:
    """The best plan, the best bids for all the sites (`proof`), and the best bound."""

    def __init__(self, problem: Problem, effort: Effort) -> None:
        self.problem, self.effort = problem, effort
        self.prospects = Prospects(problem, effort)
        self.record = Record(problem, self._first_plan(), effort)
        self.caps = Caps(self.record)
        self.proof = Relaxed.of(problem, np.zeros(len(problem.demand)), -opening_costs(problem))
        self.bound = self.proof.bound

    def selection(self) -> Selection:
        record, weight = self.record, self.problem.weight
        if record.total == np.inf:
            raise OutOfTimeError
        bound = record.total if self.bound >= record.total * (1 - ROUNDING) else self.bound
        proves = min(self.proof.bound, bound) / record.unit
        proof = Certificate("service", proves, np.arange(len(weight)), self.proof.bids * weight)
        return Selection(np.sort(record.sites), bound / record.unit, proof)

    def run(self) -> None:
        record = self.record
        self.problem.distances.expect_rows(len(self.problem.sites), self.effort.check)
        room = min(max(FIRST_ROOM, ROOM_PER_POINT * len(self.problem.demand)), MOST_ROOM)
        table = self._improved(room, self.caps.first())
        if record.total == np.inf:
            self._meet_request()
            table = self._improved(room, self.caps.first())
        bids: Floats = np.zeros(len(self.problem.demand))
        gap = np.inf
        for turn in count():
            if self._is_done():
                return
            room = min(room * 13 // 10, MOST_ROOM)
            table = self._improved(room, self.caps.after(table, bids))
            bids, left, is_priced = self._raise_bound(table, bids, turn)
            has_stalled = left > STALLED * gap and (
                turn > MOST_CAPPED_TURNS or not self.caps.bind(table, bids)
            )
            if is_priced and has_stalled and not self._is_done() and self._branch(table, bids):
                return
            gap = left

    def _is_done(self) -> bool:
        record = self.record
        is_done = self.effort.is_done(record.total / record.unit, self.bound / record.unit)
        return is_done or self.bound >= record.enough()

    def _first_plan(self) -> Ints:
        """The hint and today's stations, made up with sites at random."""
        problem, hint = self.problem, self.effort.hint
        hinted = np.empty(0, np.int64) if hint is None else np.asarray(hint.sites, np.int64)
        known = distinct(hinted[hinted < len(problem.sites)], problem.existing)
        size = problem.k if problem.objective == "average" else max(len(known), problem.due)
        wanted = distinct(known, self.prospects.wanted)
        return allowed_plan(problem, wanted, problem.is_existing, size)

    def _meet_request(self) -> None:
        """Find any plan that reaches the demand in time, or prove that there is none."""
        covering = replace(self.problem, objective="fewest", within=hard_limit(self.problem))
        self.record.offer(solve_exactly(covering, replace(self.effort, gap=1.0, hint=None)).sites)

    def _table(self, wanted: Ints, room: int, caps: Floats) -> Table:
        needed = distinct(self.record.sites, self.problem.existing)
        sites = distinct(needed, wanted)
        return tabulate(self.problem, sites, len(needed), room, caps, self.effort)

    def _improved(self, room: int, caps: Floats) -> Table:
        """Tabulate the likeliest sites, and improve the plan with them."""
        table = self._table(self.prospects.wanted, room, caps)
        self.record.improve(table, table.rows_of(self.record.sites))
        return table

    def _first_bids(self, table: Table) -> Floats:
        """The best of a few blends of each point's cost with its cost from the next station."""
        service, state = self.record.service, first_state(table)
        most = service.worst(service.judged) if self.problem.outliers else table.cost.max(initial=0)
        near, far = np.minimum(arrivals(table, table.rows_of(service.sites))[-2:], most)
        climbs = (Climb(table, state, near + share * (far - near)) for share in (0.25, 0.5, 1))
        tried = (climb.advance(1, self.record.total, 0) for climb in climbs)
        return max(tried, key=lambda relaxed: relaxed.bound).bids

    def _raise_bound(self, table: Table, bids: Floats, turn: int) -> tuple[Floats, float, bool]:
        """Give better bids, the gap that they leave on the table, and whether it holds beyond."""
        record = self.record
        climb = Climb(table, first_state(table), bids if turn else self._first_bids(table))
        is_whole = table.is_complete and table.is_whole
        # Sites outside the table will take back some of the bound, so leave a margin for them.
        margin = 1 if table.is_complete else 0.3
        # Steps shrink as a climb goes on. Each turn's climb is longer, and starts more boldly.
        size = min(1.6 ** min(turn, 4), 6)
        for batch, pace in enumerate(np.geomspace(min(1.5 * size, 5), 0.2, int(8 * size))):
            gap = record.total - climb.advance(STEPS, record.total, pace).bound
            if gap <= margin * (record.total - record.enough(is_whole)) or self.effort.is_spent:
                break
            if batch % 3 == 2:
                record.follow(climb)
        gap = record.total - climb.best.bound
        goal = min(record.enough(), climb.best.bound - gap / 4)
        priced = self.prospects.price(climb, goal, record.total)
        if priced is not None and priced.bound > self.proof.bound:
            self.proof = priced
            self.bound = max(self.bound, rounded_up(priced.bound) if is_whole else priced.bound)
        return climb.best.bids, gap, self.proof.bound >= goal - ROUNDING * record.total

    def _branch(self, last: Table, bids: Floats) -> bool:
        """Branch on the sites that the bound leaves in doubt, if a table can hold them."""
        problem, proof, record = self.problem, self.proof, self.record
        regrets = proof.regrets(problem, problem.is_existing, np.ones(len(problem.sites), bool))
        if_open = proof.bound + np.where(proof.chosen, 0, regrets)
        doubtful = np.flatnonzero(if_open < record.enough())
        if len(doubtful) * len(last.cost) > MOST_ROOM * len(last.sites):
            return False
        table = self._table(doubtful, MOST_ROOM, self.caps.after(last, bids, 1.2))
        if (table.rows_of(doubtful) < 0).any():
            return False
        outside = np.delete(if_open, table.sites).min(initial=np.inf)
        self.bound = max(self.bound, min(outside, branch(table, proof, record)))
        return True
