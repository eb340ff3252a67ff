"""Files stored by each released format must open, whole. Never edit them: add a folder."""

import json
from pathlib import Path

import facplan

FIRST = Path(__file__).parent / "1"


def test_a_plan_of_format_1_keeps_every_field_and_passes_verification():
    stored, plan = json.loads((FIRST / "plan.json").read_text()), facplan.load_plan(FIRST)
    assert plan.to_dict() == {field: stored[field] for field in plan.to_dict()}
    assert (plan.served.value, plan.options) == (200, stored["options"])
    assert facplan.verify(FIRST)


def test_a_scenario_of_format_1_runs(tmp_path):
    study = facplan.run(FIRST / "scenario.toml", out=tmp_path)
    assert [plan.score.worst for plan in study.plans] == [950, 200]
    assert list(study["sweep"].value) == [950, 200, 100]


def test_a_stream_state_of_format_1_carries_on():
    stream = facplan.StreamingKCenter.load(FIRST / "stream.json").partial_fit([[10.5, 0]])
    assert stream.cluster_centers_.tolist() == [[0, 0], [10, 0]]
    assert stream.bound_ <= 1 <= stream.value_
