"""Settle a cover by branch and cut, where prices and swaps have both failed.

Neighbouring sites are nearly alike, so forbidding one achieves little. The search branches instead
on whether two witnesses share a station, which needs a small fraction of the nodes.
"""

from collections.abc import Generator
from typing import Literal

import numpy as np
from scipy.sparse import csr_array, vstack

from facplan.arrays import Bools, Floats, Ints
from facplan.solvers.effort import Effort
from facplan.solvers.exact.witness.cover import Cover
from facplan.solvers.exact.witness.cuts import zero_half
from facplan.solvers.highs import Model, Outcome
from facplan.solvers.race import Runner

_TOLERANCE = 1e-4
"""A relaxation must pass k by this much to be trusted; the solver's own errors are near 1e-7."""
_LEAST_PAIR_DOUBT = 0.05
"""If no pair of witnesses is less settled than this, the branch is on a single column."""


def branch_and_cut(cover: Cover, effort: Effort) -> Runner[Ints | Literal[False]]:
    """The sites of a cover, or False if there is no cover."""
    cover = cover.reduced()
    tree = _Tree(cover, effort)
    # Each entry is a node: its allowed columns, its parent's rows, and columns it needs one of.
    pending: list[tuple[Bools, int, Ints | None]] = [
        (np.ones(tree.matrix.shape[1], bool), len(tree.needs), None)
    ]
    is_root = True
    while pending:
        is_allowed, inherited, wanted = pending.pop()
        tree.enter(is_allowed, inherited, wanted)
        relaxed = yield from tree.tighten(rounds=20 if is_root else 1, most=50 if is_root else 20)
        is_root = False
        if relaxed.status == "infeasible":
            continue
        if relaxed.status != "optimal":
            return None
        is_allowed = is_allowed & (relaxed.reduced_costs <= cover.k + _TOLERANCE - relaxed.value)
        group = _undecided(cover, relaxed)
        if group is None:
            return cover.sites[relaxed.x[: len(cover.sites)] > 0.5]
        without = is_allowed.copy()
        without[group] = False
        pending += [(without, len(tree.needs), None), (is_allowed, len(tree.needs), group)]
    return False


class _Tree:
    """The linear program of the node in hand. A node's rows follow those of its parent."""

    def __init__(self, cover: Cover, effort: Effort) -> None:
        matrix, self.needs = cover.constraints
        self.matrix, self._effort, self._solves = csr_array(matrix), effort, 0
        self._budget_row = [len(self.needs) - 1] if cover.problem.outliers else []
        self._model = Model(presolve="off", objective_bound=cover.k + _TOLERANCE)
        self._model.add_columns(np.arange(matrix.shape[1]) < len(cover.sites))
        self._model.add_rows(self.matrix, lower=self.needs)

    def enter(self, is_allowed: Bools, inherited: int, wanted: Ints | None) -> None:
        self._delete(np.arange(inherited, len(self.needs)))
        self._model.limit_columns(np.arange(len(is_allowed)), 0.0, is_allowed)
        if wanted is not None:
            entries = np.ones(len(wanted)), wanted, [0, len(wanted)]
            self._add(csr_array(entries, shape=(1, len(is_allowed))), np.ones(1))

    def tighten(self, rounds: int, most: int) -> Generator[float, None, Outcome]:
        """Solve, and add `most` cuts a round while they help."""
        own, before = len(self.needs), -np.inf
        while True:
            yield 2e-3 + 2e-7 * len(self.needs) * self.matrix.nnz**0.5
            self._solves += 1
            relaxed = self._model.solve(self._effort)
            if relaxed.status != "optimal":
                return relaxed
            is_slack = self.matrix @ relaxed.x > self.needs + 1e-3
            self._delete(own + np.flatnonzero(is_slack[own:]))
            if not rounds or relaxed.value < before + 0.01:
                return relaxed
            whole = np.delete(np.arange(len(self.needs)), self._budget_row)
            cuts = zero_half(self.matrix[whole], self.needs[whole], relaxed.x, most, self._solves)
            if not len(cuts[1]):
                return relaxed
            self._add(*cuts)
            rounds, before = rounds - 1, relaxed.value

    def _add(self, rows: csr_array, needs: Floats) -> None:
        self._model.add_rows(rows, lower=needs)
        self.matrix = vstack([self.matrix, rows], format="csr")
        self.needs = np.append(self.needs, needs)

    def _delete(self, rows: Ints) -> None:
        if len(rows):
            self._model.delete_rows(rows)
            kept = np.delete(np.arange(len(self.needs)), rows)
            self.matrix, self.needs = self.matrix[kept], self.needs[kept]


def _undecided(cover: Cover, relaxed: Outcome) -> Ints | None:
    """Columns that together hold about half a station; None if the solution is whole."""
    x = relaxed.x
    doubt = x * (1 - x)
    if doubt.max() < 1e-7:
        return None
    used = np.flatnonzero(x[: len(cover.sites)] > 1e-7)
    reach = cover.matrix[:, used]
    shared = ((reach * x[used]) @ reach.T).tocoo()
    prices = relaxed.duals[: len(cover.points)]
    stake = prices + 0.3 * np.abs(prices).mean() + 1e-9
    pair_doubt = shared.data * (1 - shared.data)
    if pair_doubt.max(initial=0) < _LEAST_PAIR_DOUBT:
        return np.array([doubt.argmax()])
    pair_stake = np.sqrt(stake[shared.row] * stake[shared.col])
    pair = np.argmax(pair_doubt * (pair_doubt >= _LEAST_PAIR_DOUBT) * pair_stake)
    chosen = np.zeros(len(cover.points))
    chosen[[shared.row[pair], shared.col[pair]]] = 1
    return np.flatnonzero(chosen @ cover.matrix == chosen.sum())
