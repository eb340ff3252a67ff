"""Which columns of a table are the coordinates of its rows, and how distance is measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from facplan.arrays import Floats
from facplan.errors import InputError, listed
from facplan.io.headings import is_label, plain, words
from facplan.io.places import LATITUDE, LONGITUDE, X, Y, coordinate_columns
from facplan.io.reference import LON_LAT, moved
from facplan.io.table import Table

_SERIAL_WORDS = frozenset({"no", "nr", "num", "number", "ref", "row", "serial"})


@dataclass(frozen=True)
class Coordinates:
    """Headings, and what stands under them: ``plane`` axes, degrees, or a node.

    Two axes with a `crs` are places on the Earth too.
    """

    names: tuple[str, ...]
    kind: Literal["plane", "lon-lat", "node"] = "plane"
    crs: str | None = None

    def __str__(self) -> str:
        return f"{listed(self.names)} ({self.system or self.kind})"

    @property
    def system(self) -> str | None:
        """The reference system, if the points are known to be on the Earth."""
        return LON_LAT if self.kind == "lon-lat" else self.crs

    def xy(self, points: Floats, crs: str | None) -> Floats:
        """Points with two coordinates as eastings and northings in another system."""
        is_reversed = _among(self.names[:1], LATITUDE + Y) or _among(self.names[1:], LONGITUDE + X)
        return moved(np.asarray(points, float)[:, :: -1 if is_reversed else 1], self.system, crs)


def coordinates_in(
    table: Table, columns: Sequence[str] = (), lon_lat: bool | None = None, id: str | None = None
) -> Coordinates:
    """The given `columns`; else longitude and latitude; else x, y and z; else all the numbers.

    Each of `columns` may list several, with commas. Unless `lon_lat` decides it, the headings
    say whether the coordinates are degrees.
    """
    names = named_columns(table, columns) or _usual(table, id and table.column(id))
    lon, lat = (_among(names, headings) for headings in (LONGITUDE, LATITUDE))
    if not (bool(lon and lat) if lon_lat is None else lon_lat):
        return Coordinates(names)
    if len(names) != 2:
        raise InputError(
            f"Great circles need a longitude and a latitude alone, but the columns are "
            f"{listed(names)}. Name two with --columns, or give --no-lon-lat for straight lines."
        )
    return Coordinates(names, "lon-lat")


def named_columns(table: Table, columns: Sequence[str]) -> tuple[str, ...]:
    """The headings that `columns` ask for, as the table spells them."""
    lists = ([typed] if typed in table.columns else typed.split(",") for typed in columns)
    names = tuple(table.column(name.strip()) for several in lists for name in several)
    if len(set(names)) < len(names):
        raise InputError(f"--columns names a column twice: {listed(names)}.")
    return names


def _usual(table: Table, id: str | None) -> tuple[str, ...]:
    # The first of many partitions may be empty, and its headings may still settle the matter.
    filled = table if len(table) else Table(table.name, pd.DataFrame(0, [0], table.columns))
    if (pair := coordinate_columns(filled)) and id not in pair:
        height = None if pair[2] else table.find("z")
        return (*pair[:2], height) if height and filled.is_numeric(height) else pair[:2]
    numeric = (column for column in table.columns if column != id and table.is_numeric(column))
    if names := tuple(column for column in numeric if not _identifies(table, column)):
        return names
    if not len(table):
        raise InputError(f"{table.name} has headings but no rows.")
    raise InputError(
        f"{table.name} has no coordinates among {listed(table.columns)}. Name them with --columns."
    )


def _identifies(table: Table, column: str) -> bool:
    """Whether a column names its rows. Where the heading only hints so, the cells must agree."""
    said = words(column)
    if is_label(column) or column.startswith("__index_level"):  # as pandas writes to Parquet
        return True
    if not (said[-1].endswith("id") or "id" in said or _SERIAL_WORDS.intersection(said)):
        return False
    cells = table.cells(column)
    cells = cells[cells != ""]
    return bool(cells.str.isdigit().all()) and 2 * cells.nunique() > len(cells)


def _among(names: Sequence[str], headings: Sequence[str]) -> str | None:
    return next((name for name in names if plain(name) in map(plain, headings)), None)
