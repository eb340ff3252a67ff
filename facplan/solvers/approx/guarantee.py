"""What a guaranteed algorithm may claim, given the costs that it ran on."""

import math
from dataclasses import replace

import numpy as np

from facplan.arrays import Ints
from facplan.errors import InputError
from facplan.model.evaluate import ROUNDING, serve
from facplan.model.problem import Problem
from facplan.model.selection import Certificate, Selection

NO_ROUTE = (
    "This method left some demand without a route, which it can do where routes go "
    "only one way. Use --method exact, the default."
)


def guaranteed(problem: Problem, factor: float) -> float | None:
    """`factor`, if costs are known to be a metric. One-way roads void every factor."""
    return factor if all(metric.is_metric for metric in problem.metrics) else None


def center_factor(problem: Problem) -> int:
    """2 where a site stands on every point, and 3 where one may have to serve from afar."""
    return 3 if problem.metrics[0].nearest(np.arange(len(problem.sites)))[0].any() else 2


def witnesses(points: Ints, bound: float, metrics: Ints | None = None) -> Certificate | None:
    """The claim that no plan brings all of `points` nearer than `bound`."""
    if not bound:
        return None
    return Certificate("witnesses", bound, points, radius=math.nextafter(bound, 0), metrics=metrics)


def concluded(problem: Problem, selection: Selection, value: float | None = None) -> Selection:
    """Keep a worst-case selection's factor only where it holds, or say what was proved instead."""
    if value is None:
        value = serve(problem, selection.sites, selection.assignment).value
    if value == np.inf:
        raise InputError(NO_ROUTE)
    bound, factor = selection.bound or 0.0, selection.factor or 0.0
    if guaranteed(problem, factor) and value <= factor * bound * (1 + ROUNDING):
        return selection
    cause = "The search stopped early"
    if not guaranteed(problem, 1):
        cause = "Costs are not known to be a symmetric metric (one-way roads, say)"
    ratio = ""
    if bound:
        most = math.ceil(100 * value / bound) / 100
        ratio = f" On this input only, the value is at most {most:g} times the optimum."
    note = f"{cause}, so no factor is guaranteed.{ratio}"
    return replace(selection, factor=None, notes=(*selection.notes, note))
