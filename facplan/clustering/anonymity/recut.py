"""Lay the groups end to end along a path, and cut the path again where that loses least.

This makes, dissolves and resizes groups, which moves of single records cannot.
"""

import numpy as np

from facplan.arrays import Floats, Ints, grouped, kernel
from facplan.clustering.anonymity.loss import means


def recut(
    rows: Floats,
    labels: Ints,
    partners: Ints,
    min_size: int,
    cap: float,
    random: np.random.Generator,
) -> Ints:
    """Labels that lose no more, in which no new group has a squared radius above `cap`."""
    centers = means(rows, labels)
    start, order = grouped(labels, len(centers))
    path = _walk(centers, labels, start, order, partners, random.random(len(centers)))
    along = centers[path]
    heading = np.empty_like(centers)
    heading[path] = np.vstack([along[1:], along[-1:]]) - np.vstack([along[:1], along[:-1]])
    progress = np.einsum("ij,ij->i", rows, heading.take(labels, axis=0))
    line = _line_up(path, start, order, progress)
    finer = np.empty_like(labels)
    finer[line] = _cut_line(rows.take(line, axis=0), np.diff(start)[labels[line]], min_size, cap)
    return labels if finer[0] < 0 else finer  # rounding may put even the old runs past the cap


@kernel
def _walk(
    centers: Floats, labels: Ints, start: Ints, order: Ints, partners: Ints, luck: Floats
) -> Ints:
    """The groups, each followed by a near one that holds a partner of one of its records."""
    count = len(centers)
    path, is_visited, length = np.empty(count, np.int64), np.zeros(count, np.bool_), 0
    for first in range(count):
        group = (first + int(luck[0] * count)) % count
        while not is_visited[group]:
            path[length], is_visited[group], length = group, True, length + 1
            nearest, least = group, np.inf
            for place in range(start[group], start[group + 1]):
                for rank in range(partners.shape[1]):
                    other = labels[partners[order[place], rank]]
                    if not is_visited[other] and other != nearest:
                        gap = 0.0
                        for axis in range(centers.shape[1]):
                            gap += (centers[other, axis] - centers[group, axis]) ** 2
                        if gap * (1 + luck[other]) < least:
                            nearest, least = other, gap * (1 + luck[other])
            group = nearest
    return path


@kernel
def _line_up(path: Ints, start: Ints, order: Ints, progress: Floats) -> Ints:
    """The records group by group along `path`, and by `progress` within a group."""
    line, length = np.empty_like(order), 0
    for group in path:
        first = length
        for place in range(start[group], start[group + 1]):
            at, length = length, length + 1
            while at > first and progress[line[at - 1]] > progress[order[place]]:
                line[at], at = line[at - 1], at - 1
            line[at] = order[place]
    return line


@kernel
def _cut_line(rows: Floats, old_size: Ints, min_size: int, cap: float) -> Ints:
    """The best labels for runs of rows, as a shortest path. The old runs are among those tried."""
    count, axes = rows.shape
    lost, size, total = np.full(count + 1, np.inf), np.zeros(count + 1, np.int64), np.zeros(axes)
    lost[0] = 0
    for stop in range(min_size, count + 1):
        total[:], squares = 0, 0.0
        for length in range(1, min(stop, max(2 * min_size - 1, old_size[stop - 1])) + 1):
            drift = 0.0
            for axis in range(axes):
                offset = rows[stop - length, axis] - rows[stop - 1, axis]
                total[axis] += offset
                squares += offset**2
                drift += total[axis] ** 2
            error = squares - drift / length
            if length < min_size or lost[stop - length] + error >= lost[stop]:
                continue
            farthest = 0.0
            for row in range(stop - length if error > cap else stop, stop):
                gap = 0.0
                for axis in range(axes):
                    gap += (rows[row, axis] - rows[stop - 1, axis] - total[axis] / length) ** 2
                farthest = max(farthest, gap)
            if farthest <= cap * (1 + 1e-9):
                lost[stop], size[stop] = lost[stop - length] + error, length
    labels, stop, label = np.zeros(count, np.int64), count, 0
    while size[stop]:
        labels[stop - size[stop] : stop] = label
        stop, label = stop - size[stop], label + 1
    return label - 1 - labels
