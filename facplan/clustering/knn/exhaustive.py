"""Every clustering of a few points, and the best of them."""

from dataclasses import dataclass

import numpy as np

from facplan.arrays import Ints
from facplan.clustering.knn.votes import Votes
from facplan.errors import InfeasibleError, InputError

MOST_CLUSTERINGS = 600_000
MOST_POINTS = 64
_BATCH = 2**12


@dataclass(frozen=True)
class Configuration:
    """A clustering with one of its counts of violations.

    Its `survivability` is the number of neighbourhood sizes at which it has no more.
    """

    labels: tuple[int, ...]
    violations: int
    survivability: int


@dataclass(frozen=True, eq=False)
class Census:
    """A row for each clustering: its labels, and its number of violations at each size."""

    labels: Ints
    violations: Ints

    @classmethod
    def of(cls, votes: Votes, clusters: int, min_size: int) -> "Census":
        labels = _partitions(len(votes.near), clusters)
        for cluster in range(clusters):
            labels = labels[(labels == cluster).sum(axis=1) >= min_size]
        if not len(labels):
            raise InfeasibleError(f"There are too few points for {clusters} of {min_size} each.")
        batches = np.array_split(labels, len(labels) // _BATCH + 1)
        return cls(labels, np.concatenate([votes.violations(b).sum(axis=1) for b in batches]))

    def promising(self) -> list[Configuration]:
        """The configurations with the fewest violations of any clustering at any size."""
        least = int(self.violations.min(initial=self.labels.shape[1]))
        survived = (self.violations <= least).sum(axis=1)
        return [
            Configuration(tuple(self.labels[row].tolist()), least, int(survived[row]))
            for row in np.flatnonzero(survived)
        ]

    def optimal(self) -> list[Configuration]:
        """The promising configurations of greatest survivability."""
        promising = self.promising()
        most = max((each.survivability for each in promising), default=0)
        return [each for each in promising if each.survivability == most]

    def least_volatile(self) -> Ints:
        """The labels of the clusterings with the least volatility, a row for each."""
        volatility = self.violations.sum(axis=1)
        return self.labels[volatility == volatility.min()].astype(np.int64)


def check_size(count: int, clusters: int) -> None:
    """Refuse where there are too many ways to split `count` points."""
    ways = [1] + [0] * min(clusters, MOST_POINTS)
    for _ in range(min(count, MOST_POINTS)):
        ways = [0, *(used * ways[used] + ways[used - 1] for used in range(1, len(ways)))]
    if count > MOST_POINTS or ways[-1] > MOST_CLUSTERINGS:
        raise InputError(
            f"Exhaustive search tries at most {MOST_CLUSTERINGS:,} clusterings of at most "
            f"{MOST_POINTS} points, such as 20 in 2 clusters or 13 in 3. "
            f"Use another method for {count:,} in {clusters:,}."
        )


def _partitions(count: int, clusters: int) -> Ints:
    """Each partition once, with clusters numbered by first appearance."""
    labels = np.zeros((1, 1), np.int8)
    for left in range(count - 2, -1, -1):
        used, choices = labels.max(axis=1, keepdims=True) + 1, np.arange(clusters, dtype=np.int8)
        can_finish = np.maximum(used, choices + 1) + left >= clusters
        rows, label = np.nonzero((choices <= used) & can_finish)
        labels = np.column_stack([labels[rows], choices[label]])
    return labels
