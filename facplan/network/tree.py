"""Sort points into the leaves of a spatial tree, so that searches can skip whole leaves."""

from typing import NamedTuple

import numpy as np

from facplan.arrays import Bools, Floats, Ints, kernel

MOST_HALVINGS = 12
"""A node has at most 2**12 children, so that sorting into them stays in the cache."""


class Leaves(NamedTuple):
    """Leaf ``i`` holds places ``start[i]:start[i + 1]``, inside the box from `low` to `high`.

    `order` gives the point at each place. Coordinates have a row for each axis, which lets
    the loops over places and over leaves run in vector lanes.
    """

    axes: Floats
    order: Ints
    start: Ints
    low: Floats
    high: Floats


def leaves_of(points: Floats, size: int) -> Leaves:
    """Split until each leaf has at most `size` points, or only one location."""
    axes, order = np.array(points.T, np.float64, order="C"), np.arange(len(points))
    begins = np.zeros(len(points) + 1, np.bool_)
    begins[[0, -1]] = True
    _split(axes, order, begins, size)
    start = np.flatnonzero(begins)
    low, high = (extreme.reduceat(axes, start[:-1], axis=1) for extreme in (np.minimum, np.maximum))
    return Leaves(axes, order, start.astype(np.uint64), low, high)


@kernel
def _split(axes: Floats, order: Ints, begins: Bools, size: int) -> None:
    """Reorder `axes` and `order` in place, and mark in `begins` where each leaf starts."""
    cells, places = np.empty(len(order), np.uint32), np.empty(len(order), np.uint32)
    spare = np.empty(len(order), np.int64)
    first = 0
    while first < len(order):
        last = first + 1
        while not begins[last]:
            last += 1
        count = _grid(axes, first, last, size, cells) if last - first > size else 1
        if count == 1:
            first = last
            continue
        ends = _rank(cells[: last - first], count, places)
        for axis in range(len(axes)):
            _permute(axes[axis].view(np.int64)[first:last], places, spare)
        _permute(order[first:last], places, spare)
        opened = 0
        for cell in range(1, count):  # small neighbours share a leaf
            if ends[cell] - opened > size:
                opened = ends[cell - 1]
                begins[first + opened] = True


@kernel
def _grid(axes: Floats, first: int, last: int, size: int, cells: Ints) -> int:
    """Lay squarish cells over a node; fill in each point's, and return how many there are."""
    low, width, across = np.empty(len(axes)), np.empty(len(axes)), np.empty(len(axes))
    for axis in range(len(axes)):
        values = axes[axis, first:last]
        least = most = values[0]
        for i in range(len(values)):
            least, most = min(least, values[i]), max(most, values[i])
        low[axis], width[axis], across[axis] = least, most - least, 1
    count = 1
    while count * size < 2 * (last - first) and count < 2**MOST_HALVINGS:
        widest = 0
        for axis in range(len(axes)):
            widest = axis if width[axis] > width[widest] else widest
        if not 1e-300 < width[widest] < np.inf:
            break
        width[widest] /= 2
        across[widest] *= 2
        count *= 2
    for i in range(last - first):
        cells[i] = 0
    for axis in range(len(axes)):
        if across[axis] > 1:
            values, least = axes[axis, first:last], low[axis]
            scale, steps = 1 / width[axis], np.int32(across[axis])
            for i in range(len(values)):
                cells[i] = cells[i] * steps + min(np.int32((values[i] - least) * scale), steps - 1)
    return count


@kernel
def _rank(cells: Ints, count: int, places: Ints) -> Ints:
    """Fill in where each point goes when sorted by cell; return where each cell ends."""
    ends = np.zeros(count + 1, np.int64)
    for i in range(len(cells)):
        ends[cells[i] + np.uint32(1)] += 1
    for cell in range(count):
        ends[cell + 1] += ends[cell]
    for i in range(len(cells)):
        places[i] = ends[cells[i]]
        ends[cells[i]] += 1
    return ends


@kernel
def _permute(values: Ints, places: Ints, spare: Ints) -> None:
    for i in range(len(values)):
        spare[places[i]] = values[i]
    for i in range(len(values)):
        values[i] = spare[i]
