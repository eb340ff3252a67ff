"""The local search that lowers information loss, and keeps every group large enough."""

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.clustering.anonymity.anneal import anneal
from facplan.clustering.anonymity.loss import means, squared_errors
from facplan.clustering.anonymity.recut import recut
from facplan.clustering.anonymity.split import split
from facplan.clustering.neighbours import neighbours_of_rows
from facplan.solvers.effort import Effort, progress

_WORK = 5e8
"""Roughly the arithmetic to spend. It is a count, so that a run can be repeated."""
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 400
_SWEEPS = 4
_HEAT = 0.8
_MOST_PARTNERS = 30
_MOST_LEAVES = 24
_MOST_RECUT = 200
"""Recutting takes time in proportion to the size of a group."""


def polish(
    rows: Floats, labels: Ints, min_size: int, most: int | None, radius: float, effort: Effort
) -> Ints:
    """Labels that lose less, in at most `most` groups of at least `min_size`, which is over 1.

    The groups are first split. After that, the farthest that any row lies from the mean of its
    group never grows past `radius`.
    """
    most, random = most or len(rows), np.random.default_rng(effort.seed)
    best = labels = split(rows, labels, min_size, most)
    errors = squared_errors(rows, labels)
    least = errors.sum()
    if not labels.any() or not least:
        return labels
    count = min(2 * min_size + 4, _MOST_PARTNERS, len(rows) - 1)
    near = neighbours_of_rows(rows, effort).others(count, _MOST_LEAVES)[1]
    rounds = _WORK // (_SWEEPS * near.size * (rows.shape[1] + 10))
    rounds = int(np.clip(rounds, _FEWEST_ROUNDS, min(_MOST_ROUNDS, len(rows))))
    for heats in np.linspace(_HEAT * rounds / (rounds + 20), 0, rounds * _SWEEPS).reshape(
        rounds, -1
    ):
        if effort.is_spent:
            break
        progress.info("Lowering the loss: squared error %.6g", least)
        cap, largest = max(radius**2, errors.max()), np.bincount(labels).max()
        finer = (
            recut(rows, labels, near, min_size, cap, random) if largest <= _MOST_RECUT else labels
        )
        labels = (finer if finer.max() < most else labels).copy()
        partners = near if largest < 2 * count else _with_rivals(rows, labels, near, random, effort)
        anneal(rows, labels, partners, min_size, cap, heats, random, effort)
        errors = squared_errors(rows, labels)
        if errors.sum() < least:
            best, least = labels, errors.sum()
    return best


def _with_rivals(
    rows: Floats, labels: Ints, near: Ints, random: np.random.Generator, effort: Effort
) -> Ints:
    """Add a record from each of the nearest groups, since neighbours only reach across a rim."""
    centers = means(rows, labels)
    spokesman, order = np.empty(len(centers), np.int32), random.permutation(len(rows))
    spokesman[labels[order]] = order
    rivals = neighbours_of_rows(centers, effort).nearest_to(
        rows, min(3, len(centers)), _MOST_LEAVES
    )
    return np.hstack([near, spokesman[rivals[1]]])
