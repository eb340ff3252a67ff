"""Judge a layout by a line of a standard: so many units or people, within a cost, for a share."""

from dataclasses import replace

import numpy as np

from facplan.arrays import Bools, Floats, Ints
from facplan.model.evaluate import Service
from facplan.model.problem import Problem


def gathering(problem: Problem, sites: Ints, held: Floats, needed: float, zone: Bools) -> Service:
    """The trips that bring the last of what is `needed`, to the points of a `zone`.

    `held` is how much of it each of `sites` sends.
    """
    sites, held = sites[held > 0], held[held > 0]
    points = np.flatnonzero(zone)
    costs, station = np.full(len(zone), np.inf), np.full(len(zone), -1)
    if held.sum() >= needed:
        depth = int(np.searchsorted(np.cumsum(np.sort(held)), needed)) + 1
        ranked, places = problem.metrics[0].ranking(sites, min(depth, len(sites)))
        last = (np.cumsum(held[places], axis=0) >= needed).argmax(axis=0), np.arange(len(zone))
        costs, station = ranked[last], places[last]
    zoned = replace(problem.for_points(points), lost_weight=0.0)
    return Service(
        zoned, sites, np.arange(len(points)), station[points], zoned.weight, costs[None, points]
    )
