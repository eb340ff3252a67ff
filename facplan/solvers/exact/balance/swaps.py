"""Look for whole stations that meet a pool of cuts, with growing weights on the broken ones."""

from collections.abc import Iterator

import numpy as np

from facplan.arrays import Bools, Floats, Ints, kernel
from facplan.solvers.exact.balance.master import MARGIN, Master

_BREACH = 0.25
"""What breaking a row costs at all, where lacking a whole station's worth costs 1 more."""
_TABU_STEPS = 3
_MOST_SITES = 1500
_BATCH_CELLS = 2**29


def swapped_plans(
    master: Master, plan: Ints, steps: int, rng: np.random.Generator
) -> Iterator[Ints]:
    """From `plan`, yield whole stations that meet the rows, which may grow in between."""
    problem, some = master.problem, rng.permutation(master.survivors())[:_MOST_SITES]
    sites = np.unique(np.concatenate([some, master.sites, plan]))
    places, is_existing = np.searchsorted(sites, plan), problem.is_existing[sites]
    rows, least, urgency = np.empty((0, len(sites)), np.float32), np.empty(0), np.empty(0)
    while steps > 0 and not master.effort.is_spent:
        if (known := len(least)) < len(master.least):
            scale = master.reach_of_rows(known)
            rows = np.vstack([rows, master.rows[known:, sites] / scale[:, None]])
            least = np.append(least, (master.least[known:] - 5 * MARGIN) / scale)
            urgency = np.append(urgency, np.ones(len(scale)))
        draws = rng.random(min(steps, 1 + _BATCH_CELLS // (1 + rows.size * len(plan))))
        rules = is_existing, problem.keep, problem.share_sites
        taken = _swap(np.ascontiguousarray(rows), least, urgency, places, *rules, draws)
        steps -= len(draws) if taken < 0 else taken + 1
        if taken >= 0:
            yield sites[places]
        if taken >= 0 and len(least) == len(master.least):  # nothing was learnt, so move on
            unused = rng.permutation(np.setdiff1d(np.arange(len(sites)), places))
            loose = rng.permutation(np.flatnonzero(~is_existing[places]))
            count = min(len(unused), len(loose), 1 + len(plan) // 3)
            places[loose[:count]] = unused[:count]


@kernel
def _swap(
    rows: Floats, least: Floats, urgency: Floats, plan: Ints, is_existing: Bools, keep: int,
    may_share: bool, draws: Floats,
) -> int:  # fmt: skip
    """Change the columns in `plan` until they meet every row; give the steps taken, or -1.

    Each step takes one of `draws` to pick a broken row, and makes the best swap that helps it.
    Rows are scaled so that one station gives at most 1. `urgency` is updated in place.
    """
    count, columns = rows.shape
    lack, penalty = np.empty(count, np.float32), np.empty(columns, np.float32)
    free_at, broken = np.zeros(columns, np.int64), np.empty(count, np.int64)
    for step in range(len(draws)):
        breaches, before, kept = 0, 0.0, 0
        for row in range(count):
            lack[row] = least[row]
            for column in plan:
                lack[row] -= rows[row, column]
            if lack[row] > 0:
                broken[breaches] = row
                breaches += 1
                before += urgency[row] * (lack[row] + _BREACH)
        if not breaches:
            return step
        for column in plan:
            kept += is_existing[column] and free_at[column] != -1 - step
            free_at[column] = -1 - step  # marks the open columns
        target = rows[broken[int(draws[step] * breaches)]]
        best, best_place, best_column = np.inf, -1, -1
        for place in range(len(plan)):
            leaving = plan[place]
            _penalties(rows, lack, urgency, leaving, penalty)
            is_needed = is_existing[leaving] and kept <= keep and _units(plan, leaving) == 1
            for turn in range(columns):
                column = turn + step if turn + step < columns else (turn + step) % columns
                if penalty[column] < best and target[column] > target[leaving]:
                    is_open = free_at[column] == -1 - step
                    is_free = may_share if is_open else free_at[column] <= step
                    if is_free and (not is_needed or (is_existing[column] and not is_open)):
                        best, best_place, best_column = penalty[column], place, column
        if best_place >= 0:
            free_at[plan[best_place]] = step + _TABU_STEPS
            plan[best_place] = best_column
        if best >= before:
            for i in range(breaches):
                urgency[broken[i]] += 1
    return -1


@kernel
def _penalties(rows: Floats, lack: Floats, urgency: Floats, leaving: int, penalty: Floats) -> None:
    """Fill in what the broken rows would cost with each column in the place of `leaving`."""
    zero, breach = np.float32(0), np.float32(_BREACH)
    for column in range(len(penalty)):
        penalty[column] = zero
    for row in range(len(rows)):
        needed, given, weight = lack[row] + rows[row, leaving], rows[row], np.float32(urgency[row])
        if needed > 0 or given[leaving] < 0:
            for column in range(len(penalty)):
                rest = needed - given[column]
                penalty[column] += weight * (rest + breach) if rest > zero else zero


@kernel
def _units(plan: Ints, column: int) -> int:
    units = 0
    for each in plan:
        units += each == column
    return units
