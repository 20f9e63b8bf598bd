import json

import gymnasium as gym
import pytest
from typer.testing import CliRunner

from assaygym.cli.bam import app


def assay_bam(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture
def predictions(tmp_path):
    env = gym.make("bam/gas-volume-v0")
    task_id = env.reset(seed=0)[1]["task_id"]
    row = {"task_id": task_id, "response": json.loads(env.unwrapped.solution()[-1]), "execution_status": "answered"}
    path = tmp_path / "predictions.jsonl"
    path.write_text(json.dumps(row))
    return path


def test_score_prints_a_line_for_each_group(predictions):
    lines = [line.split() for line in assay_bam("score", predictions).splitlines()[2:]]
    assert [line[:3] for line in lines] == [[name, "1", "1.000"] for name in ("all", "answerable", "bam/gas-volume-v0")]


def test_score_counts_expected_tasks_without_a_row_as_failures(predictions):
    scores = json.loads(assay_bam("score", predictions, "--env", "bam/gas-volume-v0", "--episodes", 4, "--json"))
    assert (scores["tasks"], scores["task_success"]) == (4, 0.25)


def test_scores_are_not_overwritten_without_force(predictions, tmp_path):
    out = tmp_path / "scores.json"
    out.write_text("kept")
    with pytest.raises(FileExistsError, match="--force"):
        assay_bam("score", predictions, "--out", out)
    assert out.read_text() == "kept"
    assay_bam("score", predictions, "--out", out, "--force")
    assert json.loads(out.read_text())["task_success"] == 1


def test_sft_writes_chat_messages(tmp_path):
    assay_bam("sft", "--episodes", 1, "--out", tmp_path / "sft.jsonl")
    examples = [json.loads(line) for line in (tmp_path / "sft.jsonl").read_text().splitlines()]
    assert [[message["role"] for message in each["messages"]] for each in examples] == [["user", "assistant"]] * 16


def test_sft_leaves_an_existing_file_alone_when_it_cannot_run(tmp_path):
    out = tmp_path / "sft.jsonl"
    out.write_text("kept")
    with pytest.raises(ValueError, match="holds no recordings"):
        assay_bam("sft", "--source", tmp_path, "--out", out, "--force")
    assert out.read_text() == "kept"
