"""Sort points into large leaves, for searches that each touch a good part of the points.

Only the leaves are kept, so building is a few counting sorts and a search is two flat loops.
A search for a handful of neighbours needs the deeper tree of `clustering.kdtree`.
"""

import math
from typing import NamedTuple

import numpy as np

from facplan.arrays import Floats, Ints, kernel

MOST_HALVINGS = 12
"""A node has at most 2**12 children, so that sorting into them stays in the cache."""
SAMPLE = 256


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

    def weights(self, by_point: Ints) -> tuple[Ints, Ints]:
        """The weight at each place, and in each leaf."""
        placed = by_point[self.order]
        return placed, np.add.reduceat(placed, self.start[:-1].astype(np.intp))


def leaves_of(points: Floats, size: int | None = None) -> Leaves:
    """Split until each leaf has at most `size` points, or only one location.

    The default size balances the time spent on boxes against that spent on points.
    """
    size = size or 32 + 3 * math.isqrt(len(points)) // 2
    axes, order = np.array(points.T, np.float64, order="C"), np.arange(len(points))
    start = _split(axes, order, size)
    low, high = (extreme.reduceat(axes, start[:-1], axis=1) for extreme in (np.minimum, np.maximum))
    return Leaves(axes, order, start.astype(np.uint64), low, high)


@kernel
def _split(axes: Floats, order: Ints, size: int) -> Ints:
    """Reorder `axes` and `order` in place, and give where each leaf starts."""
    cells, places = np.empty(len(order), np.uint32), np.empty(len(order), np.uint32)
    spare = np.empty(len(order), np.int64)
    # Finished leaves grow from the front; the ends of the nodes still to do, from the back.
    marks, done, waiting = np.empty(len(order) + 2, np.int64), 0, len(order) + 1
    marks[done], marks[waiting] = 0, len(order)
    while marks[done] < len(order):
        first, last, count = marks[done], marks[waiting], 1
        for step in ((last - first) // SAMPLE + 1, 1):  # a sample may hold only one location
            if count == 1 and last - first > size:
                count = _grid(axes, first, last, step, size, cells)
        if count == 1:
            done, waiting = done + 1, waiting + 1
            marks[done] = last
            continue
        ends = _rank(cells[: last - first], count, places)
        for axis in range(len(axes)):
            _permute(axes[axis].view(np.int64)[first:last], places, spare)
        _permute(order[first:last], places, spare)
        for cell in range(count - 1, 0, -1):  # small neighbours share a leaf
            begins = first + (ends[cell - 2] if cell > 1 else 0)
            cut = first + ends[cell - 1]
            if marks[waiting] - begins > size and begins < cut < marks[waiting]:
                waiting -= 1
                marks[waiting] = cut
    return marks[: done + 1]


@kernel
def _grid(axes: Floats, first: int, last: int, step: int, size: int, cells: Ints) -> int:
    """Lay squarish cells over a node; fill in each point's, and return how many there are.

    The grid spans every `step`-th point. Any beyond it fall in the cells at its edge.
    """
    low, width, across = np.empty(len(axes)), np.empty(len(axes)), np.empty(len(axes))
    for axis in range(len(axes)):
        least = most = axes[axis, first]
        for place in range(first, last, step):
            least, most = min(least, axes[axis, place]), max(most, axes[axis, place])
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
                along = min(max((values[i] - least) * scale, 0.0), steps - 1.0)
                cells[i] = cells[i] * steps + np.int32(along)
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
