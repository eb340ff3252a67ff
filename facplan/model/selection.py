"""What a solver hands back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from facplan.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Certificate:
    """Evidence for a bound that can be rechecked without the solver.

    Attributes
    ----------
    kind
        ``witnesses``: no allowed plan brings all of `points` (outliers aside) within `radius`.
        With `weights`, no allowed plan reaches `due` times their sum, counting a point once for
        each station that reaches it; without, rechecking solves that small cover again.
        ``coverage``: with `weights` as multipliers, no plan covers more within `radius` than the
        sum of (weight - multiplier) plus the heaviest allowed disks under the multipliers.
        ``service``: `weights` are Lagrange multipliers on serving each point, in units of
        weight times cost, which bound the total.
    proves
        The bound that this evidence supports. Branching may have proved a tighter one.
    points
        Positions from a solver; the user's identifiers in a plan.
    metrics
        The metric of each witness, where there are two.
    """

    kind: Literal["witnesses", "coverage", "service"]
    proves: float
    points: NDArray[Any]
    weights: Floats | None = None
    radius: float | None = None
    metrics: Ints | None = None


@dataclass(frozen=True, eq=False)
class Assignment:
    """Entry ``i`` sends `share` of `point` to the station at place `station` in the sites.

    Points, or shares of them, that appear nowhere are left out.
    """

    point: Ints
    station: Ints
    share: Floats


@dataclass(frozen=True, eq=False)
class Selection:
    """Chosen sites, and what is known about how good they are.

    Attributes
    ----------
    bound
        No plan beats it. It is in the objective's own terms, so for ``coverage`` it is a share
        and an upper bound. None only for a method that loosens a limit by design.
    assignment
        Who serves whom, where loads are limited.
    factor
        The guaranteed ratio of value to optimum, only where its conditions hold.
    details
        The algorithm's own structures, such as the tree of centers.
    """

    sites: Ints
    bound: float | None
    certificate: Certificate | None = None
    assignment: Assignment | None = None
    factor: float | None = None
    details: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
