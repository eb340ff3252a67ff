"""How to divide a branch in two.

Closing one site achieves nothing where the next door is as good. So a split counts the stations
in a *district*: all the sites whose disks are much like a chosen one.
"""

from dataclasses import replace

import numpy as np

from facplan.arrays import Bools, Floats, Ints
from facplan.solvers.exact.weighing.cover import Cover
from facplan.solvers.exact.weighing.relaxation import Branch

CENTERS = 24
"""How many sites to try as the middle of a district."""
MOST_ROWS = 100
"""Deeper than this, splits are on single sites, which must come to an end."""


def split(cover: Cover, branch: Branch) -> tuple[Branch, Branch]:
    """Two branches that between them hold every plan of this one."""
    district = _district(cover, branch) if len(branch.least) < MOST_ROWS else None
    if district is None or district.sum() == 1:
        doubt = np.where(branch.is_forced, -1, np.minimum(branch.opened, 1.01 - branch.opened))
        site = np.arange(len(doubt)) == doubt.argmax() if district is None else district
        return branch.among(~site), replace(branch, is_forced=branch.is_forced | site)
    most = int(branch.opened[district].sum())
    fewer = branch.requiring(-1.0 * district, -most) if most else branch.among(~district)
    return fewer, branch.requiring(district, most + 1)


def _district(cover: Cover, branch: Branch) -> Bools | None:
    """A wide set of sites with a far from whole count of stations, and no open site nearby."""
    used = np.flatnonzero((branch.opened > 0.02) & ~branch.is_forced)
    opened = branch.opened[used]
    centers = np.argsort(-np.minimum(opened, 1 - opened))[:CENTERS]
    if len(used) < 2:
        return None
    likeness = _likeness(cover.among(branch.sites[used]).merged()[0], centers)
    order = np.argsort(-likeness, axis=1)
    ranked = np.take_along_axis(likeness, order, axis=1)
    part = np.cumsum(opened[order], axis=1) % 1
    moat = -np.diff(ranked, append=0)
    doubt = np.minimum(part, 1 - part)
    width = 1.2 - ranked + moat / 2
    merit = doubt * moat * width * (doubt > 0.05)
    best = np.unravel_index(merit.argmax(), merit.shape)
    if merit[best] <= 1e-6:
        return None
    alike = _likeness(cover.among(branch.sites), used[centers[[best[0]]]])[0]
    district = (alike > ranked[best] - moat[best] / 2) & ~branch.is_forced
    return district if district.any() else None


def _likeness(cover: Cover, centers: Ints) -> Floats:
    """For each center and disk, the weight in both over the weight in either."""
    weight, disks = np.tile(cover.weight, cover.layers), cover.disks
    sizes = disks.weigh(weight)
    shared = np.array([disks.weigh(weight * disks.depth(center)) for center in centers[:, None]])
    return shared / np.maximum(sizes + sizes[centers, None] - shared, cover.margin)
