"""How a layout serves its town with one station fewer."""

from collections.abc import Iterator

import numpy as np

from facplan.arrays import Ints
from facplan.model.evaluate import Service
from facplan.model.problem import Problem


def without_each(problem: Problem, sites: Ints) -> Iterator[Service]:
    """The service with each of `sites` out in turn, from one ranking. Loads are not limited."""
    rankings = [metric.ranking(sites, problem.due + 1) for metric in problem.metrics]
    points, first = np.arange(len(problem.demand)), rankings[0][1]
    for out in range(len(sites)):
        costs = [np.where((who[:-1] == out).any(axis=0), at[-1], at[-2]) for at, who in rankings]
        station = np.where(first[0] == out, first[1], first[0])
        station -= station > out
        yield Service(
            problem, np.delete(sites, out), points, station, problem.weight, np.array(costs)
        )
