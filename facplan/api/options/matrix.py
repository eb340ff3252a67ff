"""The options of `matrix`."""

from pathlib import Path

from pydantic import Field

from facplan.api.options.base import Source, Whole, Words
from facplan.api.options.problem import TravelOptions


class MatrixOptions(TravelOptions):
    from_: Source = None
    """Where trips start: a table, a GIS layer or osm:stations. Default: every junction."""
    to: Source = None
    """Where trips end: a table, a GIS layer or osm:buildings. Default: every junction."""
    metric: Words = ()
    """time, distance or a column."""
    workers: Whole | None = Field(None, ge=1)
    """How many cores to use. Default: all."""
    out: Path | None = None
    """The CSV file to write."""
