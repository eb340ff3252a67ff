"""Local search on a table: open, close or move one station while that lowers the total.

One pass over a site's row prices its swap with every station (Whitaker, 1983).
"""

import numpy as np

from facplan.arrays import Bools, Floats, Ints, kernel
from facplan.solvers.effort import Effort
from facplan.solvers.exact.service.table import Table

_BATCH_WORK = 20_000_000
_NOISE = 1e-12
"""A change of this share of the total may be rounding."""


def arrivals(table: Table, rows: Ints) -> Floats:
    """Each point's capped costs from the nearest of `rows`, down to one past the due one."""
    costs, places = _ranking_arrays(table)
    _rank(*table.entries, table.caps, np.asarray(rows, np.int64), costs, places)
    return costs[:, 1:].T


def descend(table: Table, rows: Ints, weight: Floats, candidates: Ints, effort: Effort) -> Ints:
    """Improve the plan `rows` with `candidates` until no single change helps.

    A change that leaves the total alone is made if it keeps a station of today's or saves one.
    """
    problem = table.problem
    plan = np.empty(min(problem.k, len(table.sites)), np.int64)
    plan[: len(rows)] = rows
    size, turn, idle = len(rows), 0, 0
    while idle < len(candidates) and not effort.is_spent:
        size, turn, idle = _descend(
            *table.entries, table.caps, weight, table.opening, table.is_existing, problem.keep,
            candidates, plan, size, turn, idle, *_ranking_arrays(table),
        )  # fmt: skip
    return plan[:size]


def _ranking_arrays(table: Table) -> tuple[Floats, Ints]:
    """Column ``r`` is for the ``r``-th station to arrive, and column 0 costs nothing."""
    shape = len(table.caps), table.problem.due + 2
    return np.zeros(shape), np.zeros(shape, np.uint32)


@kernel
def _rank(
    start: Ints, point: Ints, cost: Floats, caps: Floats, plan: Ints, costs: Floats, places: Ints
) -> None:
    """Fill `costs` and `places`; a cap has the place just past the plan's end."""
    last = costs.shape[1] - 1
    for j in range(len(caps)):
        for rank in range(1, last + 1):
            costs[j, rank], places[j, rank] = caps[j], len(plan)
    for place in range(len(plan)):
        for entry in range(np.uint64(start[plan[place]]), np.uint64(start[plan[place] + 1])):
            j, rank = point[entry], last
            if cost[entry] < costs[j, last]:
                while cost[entry] < costs[j, rank - 1]:
                    costs[j, rank], places[j, rank] = costs[j, rank - 1], places[j, rank - 1]
                    rank -= 1
                costs[j, rank], places[j, rank] = cost[entry], place


@kernel
def _descend(
    start: Ints, point: Ints, cost: Floats, caps: Floats, weight: Floats, opening: Floats,
    is_existing: Bools, keep: int, candidates: Ints, plan: Ints, size: int, turn: int, idle: int,
    costs: Floats, places: Ints,
) -> tuple[int, int, int]:  # fmt: skip
    """Change ``plan[:size]`` for one batch; `idle` counts the candidates tried in vain."""
    due, work = costs.shape[1] - 2, 0
    loss, regained = np.zeros(len(plan) + 1), np.zeros(len(plan) + 1)
    while idle < len(candidates) and work < _BATCH_WORK:
        _rank(start, point, cost, caps, plan[:size], costs, places)
        work += 8 * len(caps)
        is_open, total, kept = np.zeros(len(opening), np.bool_), 1e-200, 0
        for place in range(size):
            is_open[plan[place]], loss[place] = True, 0
            total += opening[plan[place]]
            kept += is_existing[plan[place]]
        for j in range(len(caps)):
            total += weight[j] * costs[j, due]
            for rank in range(1, due + 1):
                loss[places[j, rank]] += weight[j] * (costs[j, due + 1] - costs[j, due])
        noise, closing = _NOISE * total, -1
        for place in range(size):
            row = plan[place]
            loss[place] += 1e-13 * loss[place] - opening[row] - noise * (3 - 6 * is_existing[row])
            if loss[place] < -noise and size > due and kept - is_existing[row] >= keep:
                closing = place if closing < 0 or loss[place] < loss[closing] else closing
        if closing >= 0:
            size, idle = size - 1, 0
            plan[closing] = plan[size]
            continue

        while idle < len(candidates) and work < _BATCH_WORK:
            row = candidates[turn]
            turn, idle = (turn + 1) % len(candidates), idle + 1
            if is_open[row]:
                continue
            change = opening[row] + noise * (3 - 6 * is_existing[row])
            for place in range(size):
                regained[place] = 0
            for entry in range(np.uint64(start[row]), np.uint64(start[row + 1])):
                j, offered = point[entry], cost[entry]
                now, then = costs[j, due], costs[j, due + 1]
                saved = now - min(now, max(offered, costs[j, due - 1]))
                change -= weight[j] * saved
                for rank in range(1, due + 1):
                    floor = costs[j, due - 1] if rank == due else now
                    without = then - min(then, max(offered, floor))
                    regained[places[j, rank]] += weight[j] * (without - saved)
            work += start[row + 1] - start[row] + size
            least, leaving = (0.0, size) if size < len(plan) else (np.inf, -1)
            for place in range(size):
                is_allowed = kept + is_existing[row] - is_existing[plan[place]] >= keep
                if is_allowed and loss[place] - regained[place] < least:
                    least, leaving = loss[place] - regained[place], place
            if change + least < -noise:
                plan[leaving] = row
                size, idle = max(size, leaving + 1), 0
                break
    return size, turn, idle
