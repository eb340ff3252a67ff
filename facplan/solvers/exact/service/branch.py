"""Close the last of the gap by deciding sites one at a time."""

import heapq
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.solvers.exact.service.bids import FREE, OPEN, SHUT, Climb, Relaxed, first_state
from facplan.solvers.exact.service.record import Record, rounded_up
from facplan.solvers.exact.service.table import Table

STEPS = 12
"""The subgradient steps between attempts to decide sites."""

OVERSHOOT = 1.002
"""Steps aim a little past the best total, or they would dwindle as the bound neared it."""

MOST_BYTES = 2**28
"""Once the waiting nodes take this much memory, the search goes depth first."""


@dataclass(order=True)
class _Node:
    """The plans that respect `state`, none of which beats `bound`."""

    bound: float
    serial: int
    state: Ints = field(compare=False)
    bids: Floats = field(compare=False)


def branch(table: Table, root: Relaxed, record: Record) -> float:
    """Search the table's plans until `record` is near enough the best; return a bound on them."""
    return _Tree(table, record).search(root)


class _Tree:
    def __init__(self, table: Table, record: Record) -> None:
        self.table, self.record = table, record
        self.serials = count()
        self.discarded = np.inf
        """No plan that has been set aside beats this."""

    def search(self, root: Relaxed) -> float:
        table, record = self.table, self.record
        waiting = [_Node(root.bound, next(self.serials), first_state(table), root.bids)]
        urgent: list[_Node] = []
        most = MOST_BYTES // (len(table.sites) + root.bids.nbytes + 500)
        while True:
            bound = min([self.discarded, record.total, *(n.bound for n in waiting[:1] + urgent)])
            bound = rounded_up(bound) if table.is_whole else bound
            is_done = record.effort.is_done(record.total / record.unit, bound / record.unit)
            if is_done or not (waiting or urgent):
                return bound
            for child in self._split(urgent.pop() if urgent else heapq.heappop(waiting)):
                if len(waiting) < most:
                    heapq.heappush(waiting, child)
                else:
                    urgent.append(child)

    def _split(self, node: _Node) -> list[_Node]:
        """Raise a node's bound while that goes quickly, and then give its two halves."""
        table, record, state, bound = self.table, self.record, node.state, node.bound
        if self._is_closed(bound, state):
            return []
        climb, pace, slow = Climb(table, state, node.bids), 4.5, 0
        while slow < 3 and not record.effort.is_spent:
            before, enough = climb.best.bound, record.enough(table.is_whole)
            relaxed = climb.advance(STEPS, record.total * OVERSHOOT, pace)
            bound = max(bound, relaxed.bound)
            if bound < enough:
                self._fix(relaxed, state, enough)
            if self._is_closed(bound, state):
                return []
            slow += relaxed.bound - before < 0.1 * (enough - relaxed.bound)
            pace *= 0.7
        if node.serial < 20 or node.serial % 8 == 0:
            record.follow(climb)
        free = np.flatnonzero(state == FREE)
        row = free[np.abs(climb.usage[free] - 0.5).argmin()]
        halves = [_Node(bound, next(self.serials), state.copy(), climb.best.bids) for _ in range(2)]
        halves[0].state[row], halves[1].state[row] = SHUT, OPEN
        return halves

    def _is_closed(self, bound: float, state: Ints) -> bool:
        if bound < self.record.enough(self.table.is_whole):
            return self._is_settled(state)
        self.discarded = min(self.discarded, bound)
        return True

    def _fix(self, relaxed: Relaxed, state: Ints, enough: float) -> None:
        """Decide each site whose other choice the bids already rule out."""
        other = relaxed.bound + relaxed.regrets(
            self.table.problem, self.table.is_existing, state == FREE
        )
        sure = (state == FREE) & (other >= enough)
        self.discarded = other.min(where=sure, initial=self.discarded)
        state[sure] = np.where(relaxed.chosen[sure], OPEN, SHUT)

    def _is_settled(self, state: Ints) -> bool:
        """Whether at most one plan remains, which is then offered."""
        problem, rows = self.table.problem, np.flatnonzero(state == OPEN)
        if len(rows) < problem.k and (state == FREE).any():
            return False
        if 0 < len(rows) <= problem.k and self.table.is_existing[rows].sum() >= problem.keep:
            before = self.record.total
            self.record.consider(self.table, rows)
            if self.record.total < before:
                self.record.improve(self.table, rows)
        return True
