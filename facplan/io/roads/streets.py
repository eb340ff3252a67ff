"""Cut ways into streets at their junctions and barriers."""

from dataclasses import dataclass

import numpy as np

from facplan.arrays import Bools, Floats, Ints, members, offsets
from facplan.io.roads.ways import Ways
from facplan.network.graph import Shapes

FIRST_NEW_NODE = 10**15
"""The nodes added on each side of a barrier are numbered from here, far above any map's."""


@dataclass(frozen=True, eq=False)
class Streets:
    """The streets of each way, in order. A barrier has a street of no length on each side.

    Attributes
    ----------
    ids, xy
        The nodes, by rising identifier.
    is_way_end
        The nodes at which a street way ends in its own right, and not at the map's edge.
    delay
        The seconds lost at signals and gates.
    """

    ids: Ints
    xy: Floats
    is_way_end: Bools
    tail: Ints
    head: Ints
    way: Ints
    shapes: Shapes
    length_m: Floats
    delay: Floats
    at_barrier: Bools
    at_private_gate: Bools


def cut_streets(ways: Ways) -> Streets:
    """Keep what can be driven. Nothing spans a missing vertex or a closed barrier."""
    way = np.repeat(np.arange(len(ways.rule)), np.diff(ways.start))
    is_open = np.array([road.forward + road.backward > 0 for road in ways.roads], bool)
    usable = is_open[ways.rule][way] & ~np.isnan(ways.xy[:, 0])
    at = _Passages(ways)

    # A barrier's vertex becomes three in one place, so that only the middle one is the barrier.
    vertex = np.flatnonzero(usable)
    vertex = vertex.repeat(np.where(at.is_barrier[vertex], 3, 1))
    stays = vertex[1:] == vertex[:-1]
    is_middle = np.append(stays, False) & np.append(False, stays)
    is_side = at.is_barrier[vertex] & ~is_middle
    node = np.where(is_side, FIRST_NEW_NODE + np.cumsum(is_side) - 1, ways.node[vertex])

    goes_on = np.append(usable[:-1] & usable[1:] & (way[:-1] == way[1:]), False)
    comes_in = np.roll(goes_on, 1)
    is_step = goes_on[vertex]
    is_step[is_middle] &= ~at.is_closed[vertex[is_middle]]
    before = np.flatnonzero(is_middle) - 1
    is_step[before] = comes_in[vertex[before]] & ~at.is_closed[vertex[before]]
    was_step = np.roll(is_step, 1)

    # A node repeated in a row is one visit.
    is_repeat = was_step & (node == np.roll(node, 1))
    ids, node = np.unique(node, return_inverse=True)
    visits = np.bincount(node[(is_step | was_step) & ~is_repeat], minlength=len(ids))
    is_cut = ((visits[node] > 1) & ~is_repeat) | (is_step != was_step) | is_side | is_middle
    cuts = np.flatnonzero(is_cut)
    begins = np.flatnonzero(is_step[cuts])
    first, last = cuts[begins], cuts[begins + 1]

    length_m = _sums(
        np.where(is_step & np.append(~stays, False), ways.step_m[vertex], 0), first, last
    )
    is_real = (node[first] != node[last]) | (length_m > 0)
    first, last, length_m = first[is_real], last[is_real], length_m[is_real]
    seconds = np.where(is_side, 0, at.seconds[vertex])
    delay = _sums((seconds + np.roll(seconds, -1)) / 2, first, last)

    ends = np.concatenate([first, last])
    used, end_node = np.unique(node[ends], return_inverse=True)
    xy = np.empty((len(used), 2))
    xy[end_node] = ways.xy[vertex[ends]]
    is_street = np.array([road.is_street for road in ways.roads], bool)[ways.rule]
    is_way_end = np.zeros(len(ids), bool)
    is_terminal = np.append(way[:-1] != way[1:], True)
    is_way_end[node[((is_terminal | np.roll(is_terminal, 1)) & is_street[way])[vertex]]] = True
    # A private gate on a junction is meant for the side road, which is not known.
    is_two_ended = np.bincount(end_node) == 2
    is_gate = is_middle[ends] & at.is_private[vertex[ends]] & is_two_ended[end_node]
    return Streets(
        ids[used],
        xy,
        is_way_end[used],
        *np.split(end_node, 2),
        way[vertex[first]],
        _shapes(ways.xy, vertex, first, last),
        length_m,
        delay,
        at_barrier=is_middle[first] | is_middle[last],
        at_private_gate=np.logical_or(*np.split(is_gate, 2)),
    )


class _Passages:
    """The passages of a map, with a value for each vertex."""

    def __init__(self, ways: Ways) -> None:
        self.seconds = np.zeros(len(ways.node))
        self.is_barrier, self.is_closed, self.is_private = np.zeros((3, len(ways.node)), bool)
        marked = np.flatnonzero(np.isin(ways.node, list(ways.passages), kind="sort"))
        passages = [ways.passages[node] for node in ways.node[marked].tolist()]
        self.seconds[marked] = [passage.seconds for passage in passages]
        self.is_barrier[marked] = [passage.is_barrier for passage in passages]
        self.is_closed[marked] = [passage.access == "closed" for passage in passages]
        self.is_private[marked] = [passage.access == "private" for passage in passages]


def _sums(steps: Floats, first: Ints, last: Ints) -> Floats:
    """Add up ``steps[first:last]`` for each street."""
    return np.add.reduceat(steps, np.column_stack([first, last]).ravel())[::2]


def _shapes(xy: Floats, vertex: Ints, first: Ints, last: Ints) -> Shapes:
    bounds = np.column_stack([first, last + 1]).ravel()
    _, positions = members(bounds, np.arange(0, len(bounds), 2))
    return Shapes(offsets(last + 1 - first), xy[vertex[positions]])
