"""The means of groups, and how much is lost by publishing them."""

import numpy as np

from facplan.arrays import Floats, Ints


def means(rows: Floats, labels: Ints) -> Floats:
    """A row for each label."""
    sizes = np.maximum(np.bincount(labels), 1)
    return np.column_stack([np.bincount(labels, column) / sizes for column in rows.T])


def squared_errors(rows: Floats, labels: Ints) -> Floats:
    """Each row's squared distance from the mean of its group."""
    offsets = rows - means(rows, labels).take(labels, axis=0)
    return np.einsum("ij,ij->i", offsets, offsets)


def loss(rows: Floats, published: Floats) -> float:
    """The per cent of the variance of `rows` that is lost: 100 × SSE / SST."""
    total = np.square(rows - rows.mean(axis=0)).sum()
    return float(100 * np.square(rows - published).sum() / total) if total else 0.0
