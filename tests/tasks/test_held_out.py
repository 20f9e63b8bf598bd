import json
from collections import Counter

import gymnasium as gym
import pytest
from typer.testing import CliRunner

import assaygym
from assaygym.cli.main import app
from assaygym.tasks import catalogue
from assaygym.tasks.hashing import digest_of
from assaygym.tasks.held_out import family_split_of


def drawn_families(env_id, count, **options):
    return {task_id.partition(":")[0] for task_id in assaygym.task_ids(env_id, count, **options)}


@pytest.mark.parametrize(("suite", "topics"), [("stem", 8), ("nasa", 20)])
def test_one_family_of_each_topic_is_held_out_and_the_rest_are_held_in(suite, topics):
    held_out = drawn_families(f"{suite}/all-v0", 100, families="held-out")
    held_in = drawn_families(f"{suite}/all-v0", 100, families="held-in")
    assert list(Counter(catalogue.family(name).tags["topic"] for name in held_out).values()) == [1] * topics
    assert sorted([*held_in, *held_out]) == sorted(catalogue.members(f"{suite}/all-v0"))


def test_no_family_ever_changes_sides():
    held_out = [name for name in catalogue.family_ids() if family_split_of(name) == "held-out" and name.endswith("-v0")]
    assert (len(held_out), digest_of(held_out)[:16]) == (33, "3dd6029f32aa5a02")
    assert family_split_of("bam/path-geometry-v7") == "held-out"
    assert family_split_of("not-installed/anything-v0") == "held-in"


def test_globs_and_weighted_mixes_leave_out_the_other_side():
    assert drawn_families("bam/*", 1, families="held-out") == {"bam/path-geometry-v0"}
    weights = {"bam/*": 1, "biogas/*": 5}
    assert drawn_families("assay/mix-v0", 20, envs=weights, families="held-out") == {"bam/path-geometry-v0"}
    own_levels = {"bam/*": {"level": 2}, "stem/*": 1}
    assert "bam/path-geometry-v0" not in drawn_families("assay/mix-v0", 60, envs=own_levels, families="held-in")


def test_a_family_of_the_other_side_is_refused_by_id_and_by_task():
    with pytest.raises(ValueError, match="bam/path-geometry-v0 has no held-in family"):
        gym.make("bam/path-geometry-v0", families="held-in")
    with pytest.raises(ValueError, match="is not a task of bam/all-v0 with these options"):
        gym.make("bam/all-v0", families="held-in").reset(options={"task": "bam/path-geometry-v0:train:1:0"})
    with pytest.raises(ValueError, match="held-out"):
        gym.make("bam/all-v0", families="unseen")


def test_held_out_runs_replay_report_by_side_and_stay_out_of_training_data(tmp_path):
    files = [tmp_path / "held-in.jsonl", tmp_path / "held-out.jsonl"]
    for file in files:
        flags = ["--families", file.stem, "--policy", "reference", "--episodes", "2", "--out", str(file)]
        assert CliRunner().invoke(app, ["run", "nasa/all-v0", *flags]).exit_code == 0
    assert CliRunner().invoke(app, ["replay", *map(str, files)]).exit_code == 0
    rows = json.loads(CliRunner().invoke(app, ["report", *map(str, files), "--by", "families", "--json"]).stdout)
    assert [(row["group"]["families"], row["correct"]) for row in rows] == [("held-in", 2), ("held-out", 2)]
    with pytest.raises(ValueError, match="is a test episode"):
        assaygym.export(files[1], "sft", tmp_path / "sft.jsonl")
