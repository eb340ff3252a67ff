"""A bound on the plans of one branch, from the linear program over a core of its sites."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from facplan.arrays import Bools, Floats, Ints
from facplan.solvers.effort import Effort
from facplan.solvers.exact.weighing.cover import Cover
from facplan.solvers.exact.weighing.saddle import approach

STEPS = 40
"""How many steps to take on the core before pricing every site again."""
MOST_ROUNDS = 60
NEWCOMERS = 4
"""How many sites for each station may join the core in a round."""
ROW_WEIGHT = 0.1
"""How fast tolls move, as a share of a usual disk's weight."""
SETTLED = 0.25
"""Stop once the bound can fall by only this share of its lead over the target."""


@dataclass(frozen=True, eq=False)
class Branch:
    """The plans among `sites` that open the forced ones and meet ``rows @ opened >= least``.

    Attributes
    ----------
    opened
        How far each site is open, in the best fractional plan so far.
    prices, tolls
        Multipliers on the points, as in `Cover.worth`, and on the rows.
    bound
        None of the plans covers more.
    """

    sites: Ints
    is_forced: Bools
    rows: Floats
    least: Floats
    opened: Floats
    prices: Floats
    tolls: Floats
    bound: float = np.inf

    @classmethod
    def whole(cls, cover: Cover, plan: Ints, prices: Floats | None = None) -> Self:
        """Every allowed plan, starting from one of them."""
        count = len(cover.disks)
        if prices is None:
            share = np.interp(cover.depth(plan) - cover.due, [-1, 0, 1], [1, 0.3, 0])
            prices = np.tile(share / cover.layers, (cover.layers, 1))
        opened, none = np.bincount(plan, minlength=count).astype(float), np.empty(0)
        whole = cls(
            np.arange(count), cover.is_fixed, np.empty((0, count)), none, opened, prices, none
        )
        is_choice = 0 < cover.keep < cover.is_existing.sum()
        return whole.requiring(cover.is_existing, cover.keep) if is_choice else whole

    def requiring(self, row: Floats | Bools, least: float) -> Self:
        return replace(
            self,
            rows=np.vstack([self.rows, row]),
            least=np.append(self.least, least),
            tolls=np.append(self.tolls, 0),
        )

    def among(self, kept: Bools) -> Self:
        return replace(
            self,
            sites=self.sites[kept],
            is_forced=self.is_forced[kept],
            rows=self.rows.compress(kept, axis=1),
            opened=self.opened[kept],
        )

    def is_empty(self, k: int) -> bool:
        """Whether the forced sites, or any one row, plainly leave no plan."""
        free = k - self.is_forced.sum()
        room = np.minimum((self.rows[:, ~self.is_forced] > 0).sum(axis=1), free)
        return bool(free < 0 or (self.rows @ self.is_forced + room < self.least).any())


def relax(cover: Cover, branch: Branch, target: float, effort: Effort) -> Branch:
    """Lower the bound until it is under `target`, or until it is plain that it never will be."""
    own, group = cover.among(branch.sites).merged()
    prices = (
        np.array([np.bincount(group, cover.weight * row) for row in branch.prices]) / own.weight
    )
    now = best = replace(branch, prices=prices, bound=np.inf)
    sizes = own.disks.weigh(np.tile(own.weight, own.layers))
    recent, reached = now.opened > 0, -np.inf
    for _ in range(MOST_ROUNDS):
        bound, worth, _ = _priced(own, now)
        best = replace(now, bound=bound) if bound < best.bound else best
        lead = best.bound - target
        if lead < 0 or best.bound - reached < SETTLED * lead or effort.is_spent:
            break
        joining = _newcomers(worth, NEWCOMERS * cover.k) | (now.opened > 0) | now.is_forced
        now = _stepped(own, now, np.flatnonzero(joining | recent), sizes)
        recent, reached = joining, _reached(own, now)
    return replace(best, opened=now.opened, prices=best.prices[:, group])


def narrowed(cover: Cover, branch: Branch, target: float) -> Branch:
    """Drop the sites that no plan reaching `target` opens, and force those that all such do."""
    bound, worth, (last_in, first_out) = _priced(cover.among(branch.sites), branch)
    is_forced = branch.is_forced | (bound - (worth - first_out) < target)
    is_possible = branch.is_forced | (bound - (last_in - worth) >= target)
    return replace(branch, is_forced=is_forced).among(is_possible)


def _priced(own: Cover, branch: Branch) -> tuple[float, Floats, tuple[float, float]]:
    """The bound that the multipliers give, each site's worth, and the two worths at the cut."""
    unpriced, worth = own.worth(branch.prices)
    if len(branch.tolls):
        worth += np.einsum("i,ij->j", branch.tolls, branch.rows)
    free = own.k - int(branch.is_forced.sum())
    offers = np.append(worth[~branch.is_forced], np.zeros(free + 1))
    top = np.sort(np.partition(offers, -free - 1)[-free - 1 :])
    bound = unpriced + worth[branch.is_forced].sum() + top[1:].sum() - branch.tolls @ branch.least
    return float(bound) + own.margin, worth, (top[1] if free else np.inf, top[0])


def _newcomers(worth: Floats, count: int) -> Bools:
    """The most valuable sites, but only one from each stretch of near neighbours."""
    stretch = max(1, len(worth) // (4 * count))
    padded = np.append(worth, np.full(-len(worth) % stretch, -np.inf)).reshape(-1, stretch)
    best = padded.argmax(axis=1) + stretch * np.arange(len(padded))
    chosen = np.zeros(len(worth), bool)
    chosen[best[np.argsort(-worth[best])[:count]]] = True
    return chosen


def _stepped(own: Cover, branch: Branch, core: Ints, sizes: Floats) -> Branch:
    disks, rows = own.disks[core], branch.rows.take(core, axis=1)
    usual = max(float(sizes[core].mean()), own.margin) / own.due
    pull = np.maximum(sizes[core] / own.due, usual / 4) + usual * ROW_WEIGHT * abs(rows).sum(axis=0)
    crowd = disks.depth(np.arange(len(core))).reshape(own.layers, -1).max(axis=0)
    row_step = usual * ROW_WEIGHT / np.maximum(abs(rows).sum(axis=1), 1)
    moved, prices, tolls = branch.opened[core], branch.prices.copy(), branch.tolls.copy()
    approach(
        disks.start, disks.edges, own.weight, own.due, own.k, branch.is_forced[core],
        rows, branch.least, 1 / pull, own.due / np.maximum(crowd, 1), row_step,
        moved, prices, tolls, STEPS,
    )  # fmt: skip
    opened = np.zeros(len(branch.sites))
    opened[core] = moved
    return replace(branch, opened=opened, prices=prices, tolls=tolls)


def _reached(own: Cover, branch: Branch) -> float:
    """About what the fractional plan covers: the bound will not fall below it."""
    used = np.flatnonzero(branch.opened)
    cover = np.minimum(own.depth(used, branch.opened[used]) / own.due, 1)
    short = np.maximum(branch.least - branch.rows[:, used] @ branch.opened[used], 0)
    return float((own.weight * cover).sum() - short.sum() * own.weight.sum() / own.k)
