"""Lines with their driving rules: what every road format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facplan.arrays import Floats, Ints
from facplan.errors import InputError
from facplan.io.roads.rules import Passage, Road
from facplan.network.points import arc_of

LON_LAT = "EPSG:4326"
OSM_CREDIT = "© OpenStreetMap contributors"
MOST_VERTICES = 50_000_000
"""Well above the roads of a state or a province."""

_WGS84_RADIUS_M = 6_378_137.0
_WGS84_ECCENTRICITY_SQUARED = 6.69437999014e-3


class Restriction(NamedTuple):
    """A banned or compulsory turn, by the identifiers of its ways and of its node, if it has one."""

    is_only: bool
    origins: list[int]
    via_node: int | None
    via_ways: list[int]
    targets: list[int]


@dataclass(frozen=True, eq=False)
class Ways:
    """Way ``i`` has the vertices ``start[i]:start[i + 1]``. Ways meet where they share a node.

    Attributes
    ----------
    node, xy
        Each vertex's node and position. A vertex that the map lacks is at NaN.
    step_m
        The length from each vertex to the next.
    ids, names
        Each way's identifier and street name.
    rule, roads
        Way ``i`` is driven as ``roads[rule[i]]``.
    passages
        The nodes that delay or stop a vehicle.
    """

    start: Ints
    node: Ints
    xy: Floats
    step_m: Floats
    ids: NDArray[Any]
    names: NDArray[Any]
    rule: Ints
    roads: Sequence[Road]
    crs: str = LON_LAT
    passages: dict[int, Passage] = field(default_factory=dict)
    restrictions: Sequence[Restriction] = ()


def check_size(vertices: int, where: object) -> None:
    if vertices > MOST_VERTICES:
        raise InputError(
            f"{where} has more than {MOST_VERTICES:,} road vertices, which is the limit. "
            "Cut out the region that you are planning, with a margin."
        )


def steps_m(xy: Floats, crs: str = LON_LAT) -> Floats:
    """The length on the WGS84 ellipsoid from each position to the next; zero for the last.

    The chord is exact, and bending it adds an error of under a millimetre in ten kilometres.

    >>> steps_m(np.array([[0.0, 0.0], [0.0, 0.01]])).round(2)
    array([1105.74,    0.  ])
    """
    lon, lat = np.radians(lon_lat(xy, crs)).T
    height = np.sin(lat)
    radius = _WGS84_RADIUS_M / np.sqrt(1 - _WGS84_ECCENTRICITY_SQUARED * height**2)
    flat = radius * np.cos(lat)
    space = (
        flat * np.cos(lon),
        flat * np.sin(lon),
        radius * (1 - _WGS84_ECCENTRICITY_SQUARED) * height,
    )
    return arc_of(np.sqrt(sum(np.diff(axis, append=axis[-1:]) ** 2 for axis in space)))


def lon_lat(xy: Floats, crs: str) -> Floats:
    if crs == LON_LAT:
        return xy
    from pyproj import Transformer

    return np.column_stack(Transformer.from_crs(crs, LON_LAT, always_xy=True).transform(*xy.T))
