"""The options of `solve` and `score`."""

from pathlib import Path

from pydantic import Field, field_validator

from facplan.api.options.base import Number, Options, Seconds, Source, Whole
from facplan.api.options.problem import ProblemOptions, ServiceOptions


class EffortOptions(Options):
    method: str = "exact"
    """exact; approx, the best guaranteed algorithm that fits; or an algorithm by name."""
    time_limit: Seconds = Field(60.0, gt=0)
    """Return the best plan so far after this long."""
    gap: Number | None = Field(None, ge=0, lt=1)
    """Stop this close to the bound, as 1% or 0.01. Default: 0 for worst and fewest, else 1%."""
    seed: Whole = Field(0, ge=0)
    """A run that finishes gives the same plan for the same seed."""
    workers: Whole | None = Field(None, ge=1)
    """How many cores to use. Default: all."""

    @field_validator("gap", mode="before")
    @classmethod
    def _from_percent(cls, gap: object) -> object:
        return float(gap[:-1]) / 100 if isinstance(gap, str) and gap.endswith("%") else gap


class OutOptions(Options):
    out: Path | None = None
    """A folder for the plan, maps, tables and report."""


class SolveOptions(OutOptions, EffortOptions, ProblemOptions):
    pass


class ScoreOptions(OutOptions, ServiceOptions):
    stations: Source
    """The layout to measure: a file, or osm:stations."""
    standard: Source = None
    """A named standard, such as nfpa-1710, or a TOML file: gives a pass or shortfall a line."""
