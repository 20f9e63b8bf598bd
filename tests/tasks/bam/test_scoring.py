import json

import gymnasium as gym
import pytest
from pytest import approx

import assaygym
from assaygym.tasks.bam import score_predictions

ABSTAINING = {
    "status": "insufficient_evidence",
    "answer": {"missing_variables": ["current_leading", "current_trailing", "voltage_leading", "voltage_trailing"]},
    "evidence_files": [],
}


def row(task_id, response, status="answered"):
    return {"task_id": task_id, "response": response, "execution_status": status}


def geometry(**changes):
    answer = {"vertex_count": 75, "included_segments": 74, "excluded_segments": 0}
    answer |= {"polyline_length_mm": 3.7, "endpoint_displacement_mm": 3.7}
    return {"status": "ok", "answer": answer | changes, "evidence_files": ["WID632_L1_T1_robot.nc"]}


@pytest.fixture
def saved(tmp_path):
    def save(*rows, ending="\n", encoding="utf-8"):
        path = tmp_path / "predictions.jsonl"
        path.write_bytes("".join(json.dumps(each) + ending for each in rows).encode(encoding))
        return path

    return save


def test_always_abstaining_scores_6_of_32_as_the_published_control_did(recordings, saved):
    task_ids = assaygym.task_ids("bam/all-v0", source=recordings, split="test")
    scores = score_predictions(saved(*(row(each, ABSTAINING) for each in task_ids)), source=recordings)
    assert (scores["tasks"], scores["task_success"], scores["invalid_or_missing"]) == (32, 6 / 32, 0)
    groups = {name: (group["tasks"], group["task_success"]) for name, group in scores["by_evidence"].items()}
    assert groups == {"answerable": (26, 0), "withheld": (6, 1)}
    assert scores["by_family"]["bam/joint-statistics-v0"]["task_success"] == 0.5
    assert list(scores["by_workpiece"]) == ["WID632"]


def test_tasks_without_a_row_fail(recordings, saved):
    scores = score_predictions(saved(row("WID632_L1_path-geometry", geometry())), source=recordings, split="test")
    assert (scores["task_success"], scores["invalid_or_missing"]) == (1 / 32, 31 / 32)
    assert scores["execution_statuses"] == {"answered": 1, "missing": 31}


@pytest.mark.parametrize(
    ("response", "status", "success", "accuracy", "invalid"),
    [
        (geometry(polyline_length_mm=3.70009), "Answered", 1, 1, 0),
        (geometry(polyline_length_mm=3.70011), "answered", 0, 0.8, 0),
        (geometry() | {"evidence_files": []}, "answered", 0, 1, 0),
        (geometry() | {"notes": ""}, "answered", 0, 1, 1),
        (geometry(), "timeout", 0, 0, 1),
        (None, "answered", 0, 0, 1),
    ],
)
def test_success_field_accuracy_and_shape_are_separate(recordings, saved, response, status, success, accuracy, invalid):
    name = "WID632_L1_path-geometry"
    scores = score_predictions(saved(row(name, response, status)), [name], source=recordings)
    measures = [scores[key] for key in ("task_success", "field_accuracy", "invalid_or_missing")]
    assert measures == approx([success, accuracy, invalid])


def test_generated_tasks_are_rebuilt_from_their_ids_and_the_salt(saved):
    env = gym.make("bam/path-geometry-v0", level=2, split="test", salt="ours")
    task_id = env.reset(seed=3)[1]["task_id"]
    path = saved(row(task_id, json.loads(env.unwrapped.solution()[-1])), ending="\r\n\r\n", encoding="utf-8-sig")
    assert score_predictions(path, salt="ours")["task_success"] == 1
    assert score_predictions(path)["task_success"] == 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "holds no predictions"),
        ([[1]], "line 1: a row needs"),
        ([{"task_id": "WID632_gas-ledger", "execution_status": "answered"}], "line 1: an answered row needs"),
        ([row("WID632_gas-ledger", {})] * 2, "line 2: .* has a prediction already"),
        ([row("WID999_gas-ledger", {})], "line 1: the source has no task"),
        ([row("WID615_gas-ledger", {})], "other than those to score, such as WID615_gas-ledger"),
    ],
)
def test_a_file_that_cannot_be_scored_says_where_and_why(recordings, saved, rows, message):
    with pytest.raises(ValueError, match=message):
        score_predictions(saved(*rows), source=recordings, split="test")
