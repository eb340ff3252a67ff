"""The options of `demo`, `audit` and `calibrate`."""

from pydantic import Field

from facplan.api.options.base import Whole
from facplan.api.options.solve import EffortOptions


class DemoOptions(EffortOptions):
    k: Whole = Field(10, ge=1)
    """Most stations in total."""
