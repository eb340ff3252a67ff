"""Partitioned Parquet on two real Dask worker processes."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import facplan
from tests.cluster import cluster, killing_a_worker  # noqa: F401

K, PARTS = 5, 12


@pytest.fixture
def points(tmp_path):
    """Five rings of radius 1, far apart, each with its middle: the best radius is exactly 1."""
    rng = np.random.default_rng(0)
    angle, middles = rng.random(60_000) * 2 * np.pi, np.arange(K)[:, None] * [10.0, 0.0]
    rings = np.column_stack([np.cos(angle), np.sin(angle)]) + middles[rng.integers(K, size=60_000)]
    points = np.vstack([rings, middles])
    for place, part in enumerate(np.array_split(points[np.argsort(points[:, 1])], PARTS)):
        pd.DataFrame(part, columns=["x", "y"]).to_parquet(tmp_path / f"part-{place}.parquet")
    return points


def test_bounds_stay_true_when_a_worker_is_killed(cluster, points, tmp_path):  # noqa: F811
    options = {"k": K, "scheduler": cluster.scheduler_address, "measure": True}
    calm = facplan.stream(tmp_path, **options)
    with killing_a_worker(cluster, after=3):
        found = facplan.stream(tmp_path, **options)
    assert found.to_dict() == calm.to_dict()
    assert found.points == len(points)
    radius = cdist(found.centers, points).min(axis=0).max()
    assert found.bound <= 1 <= radius == found.measured.radius <= found.value <= 5 * found.bound


def test_a_bad_row_on_a_worker_can_be_resumed(cluster, points, tmp_path):  # noqa: F811
    pd.DataFrame({"x": [0, None, 0], "y": 0.5}).to_parquet(tmp_path / "part-3b.parquet")
    options = {"k": K, "outliers": 2, "state": tmp_path / "state.json"}
    options["scheduler"] = cluster.scheduler_address
    with pytest.raises(facplan.InputError, match=r'part-3b\.parquet, row 2: "x" is blank'):
        facplan.stream(tmp_path, **options)
    found = facplan.stream(tmp_path, skip_bad_rows=True, **options)
    assert (found.points, found.skipped) == (len(points) + 2, 1)
    assert found.bound <= 1
    assert np.sort(cdist(found.centers, points).min(axis=0))[-3] <= found.value
