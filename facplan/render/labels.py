"""Finding room on a map, so that no symbol or label covers another."""

import numpy as np

from facplan.arrays import Floats

_BEARINGS = np.radians([0, 180, 90, 270, 40, 140, 320, 220])
_AROUND = np.column_stack([np.cos(_BEARINGS), np.sin(_BEARINGS)])


class Room:
    """The free space in a rectangle whose corner is the origin. Lengths are in points."""

    def __init__(self, size: Floats) -> None:
        self._size = size
        self._centres = np.empty((0, 2))
        self._halves = np.empty((0, 2))

    def take(self, centre: Floats, size: Floats) -> None:
        if np.isfinite(centre).all():
            self._centres = np.vstack([self._centres, centre])
            self._halves = np.vstack([self._halves, size / 2])

    def on(self, spot: Floats, size: Floats) -> Floats:
        """Take room for a symbol on its spot or, if that is taken, near it. Give the offset."""
        rings = [_AROUND * size * reach for reach in (1.25, 2.0, 2.8)]
        offset = self._first_free(spot, size, np.vstack([[0, 0], *rings]))
        return np.zeros(2) if offset is None else offset

    def beside(self, spot: Floats, size: Floats, gaps: tuple[float, ...]) -> Floats | None:
        """Take room for a label at one of `gaps` from a spot. Give its offset, if it fits."""
        sides = np.sign(_AROUND.round(3)) * size / 2
        return self._first_free(spot, size, np.vstack([sides + _AROUND * gap for gap in gaps]))

    def _first_free(self, spot: Floats, size: Floats, offsets: Floats) -> Floats | None:
        centres = spot + offsets
        apart = np.abs(centres[:, None] - self._centres) >= self._halves + size / 2
        inside = (centres >= size / 2) & (centres <= self._size - size / 2)
        free = (apart[..., 0] | apart[..., 1]).all(axis=1) & inside.all(axis=1)
        if not free.any():
            return None
        self.take(centres[free.argmax()], size)
        return offsets[free.argmax()]
