"""From records to what may be published of them."""

from dataclasses import dataclass, replace

import numpy as np

from facplan.arrays import Floats, Ints
from facplan.clustering import kdtree
from facplan.clustering.anonymity.cellular import r_cellular
from facplan.clustering.anonymity.gather import r_gather
from facplan.clustering.anonymity.grouping import Cover, Grouping
from facplan.clustering.anonymity.loss import loss, means
from facplan.clustering.anonymity.outliers import r_gather_with_outliers
from facplan.clustering.anonymity.polish import polish
from facplan.clustering.neighbours import neighbours_of_rows
from facplan.clustering.records import Records
from facplan.errors import InfeasibleError
from facplan.model.units import counted
from facplan.network.points import PointDistances, arc_of
from facplan.solvers.effort import Effort


@dataclass(frozen=True)
class Request:
    """`same_within` is how near two records are when they count as one; None if none do."""

    min_size: int
    k: int | None = None
    outliers: int = 0
    method: str = "local-search"
    same_within: float | None = None


@dataclass(frozen=True, eq=False)
class Release:
    """The groups, in the order of their means, which owes nothing to that of the records.

    Attributes
    ----------
    labels
        Each record's group, or -1.
    radius, bound, moved
        The largest radius; what no grouping beats; and the farthest that a record moved.
    repeats
        How many records did not count towards the size of their group.
    unchanged
        How many records equal the mean that is published for them.
    """

    means: Floats
    labels: Ints
    radius: float
    bound: float
    moved: float
    loss: float
    repeats: int
    unchanged: int


def publish(records: Records, request: Request, effort: Effort) -> Release:
    """Group the records, and measure what publishing the means would lose."""
    order = np.lexsort(records.values.T[::-1])
    records = replace(records, values=records.values.take(order, axis=0))
    rows = records.standardised(records.values)
    unit = _units(records, request, effort)
    # With neighbours close in memory, everything after this is several times quicker.
    unit = np.argsort(kdtree.build(means(rows, unit)).order)[unit]
    groups, guaranteed = _group(means(rows, unit), np.bincount(unit), request, effort)

    published, labels = _published(records, unit, groups)
    kept = labels >= 0
    shown = records.standardised(published).take(labels[kept], axis=0)
    radius = moved = _farthest(rows[kept], shown)
    if request.method == "r-gather":
        centers = means(rows, unit)[guaranteed.centers[groups[unit][kept]]]
        radius = min(moved, _farthest(rows[kept], centers))
    lengths = np.array([radius, 2 * guaranteed.bound, moved])
    radius, diameter, moved = (arc_of(lengths) if records.is_on_earth else lengths).tolist()
    as_given = np.empty_like(labels)
    as_given[order] = labels
    return Release(
        published,
        as_given,
        radius,
        min(radius, diameter / 2),
        moved,
        loss(rows[kept], shown),
        repeats=int(kept.sum() - (groups >= 0).sum()),
        unchanged=int((rows[kept] == shown).all(axis=1).sum()),
    )


def _units(records: Records, request: Request, effort: Effort) -> Ints:
    """A label for each record, shared by those that count as one, such as a household's calls."""
    if request.same_within is None:
        return np.arange(len(records))
    rows = records.positions(records.values) if records.place else records.values
    rows, unit = _distinct(rows)
    if request.same_within and len(rows) > 1:
        space = neighbours_of_rows(rows, effort)
        is_crowded = space.others(1)[0][:, 0] <= request.same_within
        cover = Cover(space, request.same_within).scan(np.flatnonzero(is_crowded).tolist())
        apart = len(cover.centers) + np.cumsum(cover.labels < 0) - 1
        unit = np.where(cover.labels < 0, apart, cover.labels)[unit]
    if (count := int(unit.max()) + 1) < request.min_size <= len(records):
        raise InfeasibleError(
            f"The {len(records):,} records are at only {counted(count, 'distinct place')}, so a "
            f"mean would give them away. Groups of {request.min_size:,} need at least that many."
        )
    return unit


def _group(rows: Floats, weights: Ints, request: Request, effort: Effort) -> tuple[Ints, Grouping]:
    """A label for each row, and the guaranteed grouping that bounds the radius."""
    size, k = request.min_size, request.k
    if request.method == "r-cellular":
        cells = r_cellular(PointDistances(rows, rows), size, 0.0, effort)
        return cells.labels, r_gather(rows, size, effort=effort)
    if request.outliers:
        grouping = r_gather_with_outliers(rows, size, request.outliers, k, weights, effort)
    else:
        grouping = r_gather(rows, size, k, effort=effort)
    labels = grouping.labels.copy()
    if request.method == "local-search":
        kept, promised = labels >= 0, (4 if request.outliers else 2) * grouping.bound
        labels[kept] = polish(rows[kept], labels[kept], size, k, promised, effort)
    if np.bincount(labels[labels >= 0]).min() < size:
        raise RuntimeError("A group came out too small, so nothing is published.")
    return labels, grouping


def _published(records: Records, unit: Ints, groups: Ints) -> tuple[Floats, Ints]:
    """The distinct means, and each record's place among them.

    Each unit counts once in its mean, or one with many records would pull the mean onto itself.
    """
    kept = groups >= 0

    def averaged(rows: Floats) -> Floats:
        return means(means(rows, unit)[kept], groups[kept])

    published = averaged(records.values)
    if records.is_degrees:
        x, y, z = averaged(records.positions(records.values)).T
        lon, lat = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        published[:, records.place] = np.column_stack([lon, lat])
    published, rank = _distinct(published)
    return published, np.where(kept, rank[groups], -1)[unit]


def _distinct(rows: Floats) -> tuple[Floats, Ints]:
    """As `numpy.unique` by rows, with the inverse, but many times faster."""
    order = np.lexsort(rows.T[::-1])
    rows = rows.take(order, axis=0)
    is_new = np.append(True, (rows[1:] != rows[:-1]).any(axis=1))
    rank = np.empty_like(order)
    rank[order] = is_new.cumsum() - 1
    return rows[is_new], rank


def _farthest(rows: Floats, centers: Floats) -> float:
    return float(np.sqrt(np.square(rows - centers).sum(axis=1).max()))
