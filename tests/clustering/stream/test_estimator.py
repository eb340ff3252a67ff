import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from facplan import InputError, StreamingKCenter

POINTS = np.random.default_rng(0).normal(size=(400, 2))


def test_it_has_the_habits_of_scikit_learn():
    model = StreamingKCenter(k=3)
    assert not hasattr(model, "cluster_centers_")
    with pytest.raises(NotFittedError):
        model.predict(POINTS)
    labels = make_pipeline(StandardScaler(), clone(model)).fit_predict(POINTS)
    assert set(labels) <= {0, 1, 2}
    assert model.partial_fit(POINTS).fit(POINTS[:9]).n_samples_seen_ == 9
    assert model.predict(model.cluster_centers_).tolist() == [*range(len(model.cluster_centers_))]


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "doubling"}, {"outliers": 3}, {"min_size": 30}, {"lon_lat": True}],
    ids=str,
)
@pytest.mark.parametrize("cut", [2, 150])
def test_a_saved_state_carries_on_as_if_never_stopped(tmp_path, options, cut):
    StreamingKCenter(k=4, **options).partial_fit(POINTS[:cut]).save(tmp_path / "state.json")
    resumed = StreamingKCenter.load(tmp_path / "state.json").partial_fit(POINTS[cut:])
    whole = StreamingKCenter(k=4, **options).fit(POINTS)
    assert resumed.result_.to_dict() == whole.result_.to_dict()


def test_a_bad_batch_changes_nothing():
    model = StreamingKCenter(k=2).partial_fit(POINTS)
    with pytest.raises(InputError, match="row 1: "):
        model.partial_fit([[50, 50], [np.nan, 0]])
    with pytest.raises(InputError, match="has 3 columns"):
        model.partial_fit([[1, 2, 3]])
    with pytest.raises(InputError, match="row 8: "):
        model.partial_fit(pd.DataFrame({"1": [5, None], "2": [5, 5]}, [7, 8]))
    assert model.n_samples_seen_ == len(POINTS)
    labels = model.set_params(skip_bad_rows=True).predict([[np.nan, 0], model.cluster_centers_[0]])
    assert labels.tolist() == [-1, 0]


def test_a_reused_buffer_does_not_change_the_summary():
    for options in ({}, {"outliers": 3}):
        buffer = POINTS.copy()
        model = StreamingKCenter(k=4, **options).partial_fit(buffer)
        buffer[:] = 0
        assert model.result_.to_dict() == clone(model).fit(POINTS).result_.to_dict()


def test_unlike_summaries_do_not_mix(tmp_path):
    model = StreamingKCenter(k=2).fit(POINTS)
    for other in (StreamingKCenter(k=3), StreamingKCenter(k=2, lon_lat=True)):
        with pytest.raises(InputError, match="The other estimator"):
            model.merge(other.fit(POINTS))
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(InputError, match="Not replacing"):
        model.save(tmp_path / "notes.json")
    with pytest.raises(InputError, match="parameters have changed"):
        model.set_params(k=5).partial_fit(POINTS)
