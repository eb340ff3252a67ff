"""Turn a draft's few split points into whole ones without breaking a load."""

import numpy as np
from scipy.sparse import csr_array

from facplan.arrays import Floats, Ints, totals
from facplan.solvers.effort import Effort
from facplan.solvers.exact.balance.draft import Draft
from facplan.solvers.exact.balance.limits import NOISE
from facplan.solvers.highs import Model

_CHOICES = 8
_FREE_AT_BORDER = 12
_FEW_POINTS = 500
_MOST_NODES = 200


def whole_amounts(draft: Draft, weight: Floats, dearest: float, effort: Effort) -> Floats | None:
    """Give each point to one row at a cost below `dearest`, if a short search finds a way."""
    station = draft.transport.amount.argmax(axis=0)
    if not _fits(draft, weight, station):
        station = _repaired(draft, weight, station, dearest, effort)
        if not _fits(draft, weight, station):
            return None
    amount = np.zeros(draft.costs.shape)
    amount[station, np.arange(len(station))] = weight
    return amount


def _fits(draft: Draft, weight: Floats, station: Ints) -> bool:
    load = totals(station, weight, len(draft.most))
    return bool(((draft.least * (1 - NOISE) <= load) & (load <= draft.most * (1 + NOISE))).all())


def _repaired(draft: Draft, weight: Floats, station: Ints, dearest: float, effort: Effort) -> Ints:
    """Reassign the points along the borders between stations by an integer program."""
    priced = draft.costs + draft.transport.prices[:, None]
    priced[(draft.costs >= dearest) | (draft.most[:, None] < weight * (1 - NOISE))] = np.inf
    free = _at_borders(draft, priced, station)
    choices = np.argsort(priced[:, free], axis=0, kind="stable")[:_CHOICES]
    rank, place = np.nonzero(np.isfinite(priced[choices, free]))
    row, point, column = choices[rank, place], free[place], np.arange(len(place))
    if len(np.unique(place)) < len(free):
        return station
    unit = weight.mean()
    settled = totals(np.delete(station, free), np.delete(weight, free), len(priced))
    model = Model(mip_max_nodes=_MOST_NODES, mip_rel_gap=0.01, mip_feasibility_tolerance=1e-8)
    cost = draft.costs[row, point] * weight[point]
    model.add_columns(cost / (draft.tariff.longest * unit), integer=True)
    model.add_rows(csr_array((np.ones(len(place)), (place, column))), 1, 1)
    loads = csr_array((weight[point] / unit, (row, column)), shape=(len(priced), len(column)))
    model.add_rows(loads, (draft.least - settled) / unit, (draft.most - settled) / unit)
    chosen = np.flatnonzero(model.solve(effort).x > 0.5)
    station = station.copy()
    station[point[chosen]] = row[chosen]
    return station


def _at_borders(draft: Draft, priced: Floats, station: Ints) -> Ints:
    """The split points, and for each pair of stations those that are cheapest to hand over."""
    points = np.arange(len(station))
    if len(points) <= _FEW_POINTS:
        return points
    others = priced.copy()
    others[station, points] = np.inf
    border = station * len(priced) + others.argmin(axis=0)
    own = draft.costs[station, points] + draft.transport.prices[station]
    order = np.lexsort((others.min(axis=0) - own, border))
    is_near = points - np.searchsorted(border[order], border[order]) < _FREE_AT_BORDER
    is_split = np.count_nonzero(draft.transport.amount, axis=0) > 1
    return np.union1d(order[is_near], points[is_split])
