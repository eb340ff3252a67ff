"""Records as rows of numbers, two columns of which may say where each one is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facplan.arrays import Floats
from facplan.network.points import on_sphere


@dataclass(frozen=True, eq=False)
class Records:
    """`place` holds the columns that run east and north, if there are any."""

    names: tuple[str, ...]
    values: Floats
    place: tuple[int, ...] = ()
    is_degrees: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_on_earth(self) -> bool:
        """Whether there is nothing but longitude and latitude, so that distances are metres."""
        return self.is_degrees and len(self.names) == 2

    def positions(self, values: Floats) -> Floats:
        """The places among some `values`, with degrees as metres in space."""
        pair = values[:, self.place]
        return on_sphere(pair) if self.is_degrees else pair

    def standardised(self, values: Floats) -> Floats:
        """Rows in which every column of the records has the same variance.

        Longitude and latitude keep their shape, and together weigh as two columns.
        """
        middle, spread = self._scale
        return (self._unfolded(values) - middle) / spread

    def _unfolded(self, values: Floats) -> Floats:
        if not self.is_degrees:
            return values
        return np.hstack([self.positions(values), np.delete(values, self.place, axis=1)])

    @cached_property
    def _scale(self) -> tuple[Floats, Floats]:
        rows = self._unfolded(self.values)
        spread = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 0)
        if self.is_degrees:
            spread[:3] = 1 if self.is_on_earth else np.sqrt(np.square(spread[:3]).sum() / 2)
        return rows.mean(axis=0), np.where(spread > 0, spread, 1)
