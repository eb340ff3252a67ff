"""Prices on the witnesses that bound the cover, from its linear relaxation.

Any prices give a true bound, so the relaxation is solved only roughly: by coordinate descent on
an augmented Lagrangian, which starts from the last prices however the columns have changed.
"""

from dataclasses import dataclass

import numpy as np

from facplan.arrays import Floats, Ints, kernel
from facplan.solvers.allowed import worthiest
from facplan.solvers.effort import Effort
from facplan.solvers.exact.witness.cover import Cover

MARGIN = 1e-9
"""A proof must hold by this share, which is far more than rounding can give."""
_ROUNDS = 10
_UPDATES = 8
_SWEEPS = 4
"""A round has so many updates of the prices, each after so many sweeps over the columns."""


@dataclass(frozen=True, eq=False)
class Prices:
    """What the relaxation says of a cover. The heaviest column reaches a price of 1.

    Attributes
    ----------
    of_witnesses, opened
        A price for each witness, and a fraction of a station for each column.
    regret
        How much less each column reaches than the least of the best k.
    slack
        How much more the best k reach than is required. No cover has a column with more regret,
        and below zero there is no cover.
    is_certificate
        Whether slack stays below zero among all sites, however many equal the heaviest column.
    """

    of_witnesses: Floats
    opened: Floats
    regret: Floats
    slack: float
    is_certificate: bool


def price(cover: Cover, prices: Floats, opened: Floats, effort: Effort) -> Prices:
    """Improve on `prices` and `opened` until it is clear whether the relaxation needs over k."""
    matrix, needs = cover.constraints
    witnesses, columns = len(cover.points), len(cover.sites)
    duals = np.append(prices, np.zeros(len(needs) - witnesses))
    x, most = np.append(opened, np.zeros(matrix.shape[1] - columns)), np.ones(matrix.shape[1])
    if cover.problem.due == 1:  # a limit that never binds would only let prices drift
        most[:columns][~cover.problem.is_existing[cover.sites]] = np.inf
    entries = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
    penalty = 4 * cover.k / witnesses
    tried = []
    for seed in range(_ROUNDS):
        lacking = _descend(*entries, needs, most, columns, penalty, seed, x, duals)
        tried.append(_judged(cover, duals[:witnesses], x[:columns]))
        stations, slack = x[:columns].sum() + lacking, tried[-1].slack
        if tried[-1].is_certificate or stations + abs(slack) / 2 < cover.k or effort.is_spent:
            break
    return min(tried, key=lambda found: (not found.is_certificate, found.slack))


def _judged(cover: Cover, prices: Floats, opened: Floats) -> Prices:
    reach, keep = prices @ cover.matrix, cover.problem.keep
    scale = reach.max() or 1.0
    prices, reach = prices / scale, reach / scale
    best = reach[worthiest(reach, cover.problem.is_existing[cover.sites], cover.k, keep)]
    required = cover.required(prices) - MARGIN * prices.sum()
    is_certificate = best[:keep].sum() + cover.k - keep < required
    return Prices(prices, opened, best.min() - reach, best.sum() - required, is_certificate)


@kernel
def _descend(
    start: Ints, row: Ints, entry: Floats, needs: Floats, most: Floats, paid: int,
    penalty: float, seed: int, x: Floats, duals: Floats,
) -> float:  # fmt: skip
    """Minimise the sum of the first `paid` of `x`, for one round; update `x` and `duals`.

    Returns the price of what `x` still leaves uncovered.
    """
    pressure = np.empty(len(duals))  # a row's price is the positive part of this
    for i in range(len(duals)):
        pressure[i] = duals[i] + penalty * needs[i]
    active = np.zeros(len(x), np.int64)
    for column in range(len(x)):
        for i in range(start[column], start[column + 1]):
            pressure[row[i]] -= penalty * entry[i] * x[column]
    lacking = 0.0
    for _ in range(_UPDATES):
        count = len(x)
        for column in range(count):  # shuffled, since neighbouring columns are nearly alike
            seed = (seed * 1103515245 + 12345) % 2**31
            other = seed * (column + 1) >> 31
            active[column], active[other] = active[other], column
        for _ in range(_SWEEPS):
            visited, count = count, 0
            for column in active[:visited]:
                slope, curve = 1.0 if column < paid else 0.0, 1.0
                for i in range(start[column], start[column + 1]):
                    slope -= entry[i] * max(pressure[row[i]], 0.0)
                    curve += entry[i] * entry[i] * (1.0 if pressure[row[i]] > 0 else 0.2)
                moved = min(max(x[column] - slope / (penalty * curve), 0.0), most[column])
                if moved != x[column]:
                    for i in range(start[column], start[column + 1]):
                        pressure[row[i]] -= penalty * entry[i] * (moved - x[column])
                    x[column] = moved
                active[count] = column
                count += moved > 0 or slope < 0.02
        lacking = 0.0
        for i in range(len(duals)):
            missing = pressure[i] - duals[i]
            duals[i] = max(pressure[i], 0.0)
            pressure[i] = duals[i] + missing
            lacking += duals[i] * max(missing, 0.0) / penalty
    return lacking
