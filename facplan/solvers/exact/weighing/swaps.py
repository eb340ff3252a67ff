"""Good plans: fill greedily, then give each station in turn its best replacement."""

import numpy as np

from facplan.arrays import Bools, Floats, Ints, kernel
from facplan.solvers.effort import Effort
from facplan.solvers.exact.weighing.cover import Cover

BATCH_STEPS = 3 * 10**7
"""How many points and edges to go through between looks at the clock."""
_EMPTY = -1


def improved(cover: Cover, sites: Ints, effort: Effort) -> Ints:
    """An allowed plan that starts from `sites`, and that no single replacement betters."""
    sites = np.unique(sites)
    new = sites[~cover.is_existing[sites]][: cover.k - cover.keep]
    sites = np.concatenate([sites[cover.is_existing[sites]], new])[: cover.k]
    plan = np.full(min(cover.k, len(cover.disks)), _EMPTY)
    plan[: len(sites)] = sites
    disks, calm = cover.disks, 0
    batch = BATCH_STEPS // (disks.points + len(disks.edges)) + 1
    slots = np.roll(np.arange(len(plan)), -len(sites))
    while calm < len(plan) and not effort.is_spent:
        turns = np.resize(slots, min(batch, 4 * len(plan)))
        calm = _replace(
            disks.start, disks.edges, cover.weight, cover.due, cover.is_existing, cover.keep,
            disks.depth(plan[plan != _EMPTY]).reshape(cover.layers, -1), plan, turns, calm,
        )  # fmt: skip
        slots = np.roll(slots, -len(turns))
    return _padded(cover, plan[plan != _EMPTY])


def _padded(cover: Cover, plan: Ints) -> Ints:
    """Add the existing stations that a plan cut short may lack."""
    if (lacking := cover.keep - cover.is_existing[plan].sum()) <= 0:
        return plan
    return np.append(plan, np.setdiff1d(np.flatnonzero(cover.is_existing), plan)[:lacking])


@kernel
def _replace(
    start: Ints, edges: Ints, weight: Floats, due: int, is_existing: Bools, keep: int,
    depth: Floats, plan: Ints, slots: Ints, calm: int,
) -> int:  # fmt: skip
    """Refill `slots` of `plan`; return how many slots in a row, `calm` included, stayed put."""
    is_open, before = np.zeros(len(is_existing), np.bool_), np.zeros(depth.size + 1)
    kept = 0
    for site in plan:
        if site != _EMPTY:
            is_open[site] = True
            kept += is_existing[site]
    covered = _covered(weight, depth, due)
    for slot in slots:
        if calm >= len(plan):
            break
        old = plan[slot]
        calm += 1
        if old != _EMPTY:
            _shift(edges[start[old] : start[old + 1]], depth, -1.0)
            is_open[old] = False
            kept -= is_existing[old]
        _gains(weight, depth, due, 0.5 if old == _EMPTY else 1e-3, before)
        new, most = old, -np.inf
        for site in range(len(is_open)):
            if not is_open[site] and (is_existing[site] or kept >= keep):
                own, gain = edges[start[site] : start[site + 1]], 0.0
                for run in range(len(own) // 2):
                    gain += before[own[2 * run + 1]] - before[own[2 * run]]
                if gain > most or (gain == most and is_existing[site]):
                    new, most = site, gain
        _shift(edges[start[new] : start[new + 1]], depth, 1.0)
        if new != old:
            # The gains are only estimates where a point lacks more than one disk.
            now = _covered(weight, depth, due)
            if now > covered or old == _EMPTY:
                plan[slot], covered, calm = new, now, 0 if old == _EMPTY else 1
            else:
                _shift(edges[start[new] : start[new + 1]], depth, -1.0)
                _shift(edges[start[old] : start[old + 1]], depth, 1.0)
        is_open[plan[slot]] = True
        kept += is_existing[plan[slot]]
    return calm


@kernel
def _shift(edges: Ints, depth: Floats, step: float) -> None:
    flat = depth.reshape(-1)
    for run in range(len(edges) // 2):
        for point in range(edges[2 * run], edges[2 * run + 1]):
            flat[point] += step


@kernel
def _covered(weight: Floats, depth: Floats, due: int) -> float:
    total = 0.0
    for point in range(len(weight)):
        total += weight[point] * (min(depth[0, point], depth[-1, point]) >= due)
    return total


@kernel
def _gains(weight: Floats, depth: Floats, due: int, lure: float, before: Floats) -> None:
    """Fill `before` with prefix sums of what one more disk is worth to each point.

    A point that would still lack a disk counts for the share `lure` of its weight.
    """
    layers, points = depth.shape
    total = 0.0
    for layer in range(layers):
        own, other, sums = depth[layer], depth[layers - 1 - layer], before[layer * points + 1 :]
        for point in range(points):
            share = 1.0 if min(own[point], other[point]) >= due - 1 else lure
            share *= 0.5 if layers > 1 and other[point] < due else 1.0
            total += weight[point] * share * (own[point] < due)
            sums[point] = total
