"""Where a task has marks, exports, reports and the curriculum go by the score."""

import json
import math

import gymnasium as gym
import pytest

import assaygym
from assaygym import Marks

ENV = "design/optical-coating-v0"


def thickened(env, nm):
    first, *others = env.unwrapped.task.private.reference["layers"]
    return {"layers": [first | {"thickness_nm": first["thickness_nm"] + nm}, *others]}


def rows(path, format):
    assaygym.export(path, format, out := path.with_name("out.jsonl"), force=True)
    return [json.loads(line) for line in out.read_text().splitlines()]


def test_the_score_is_logarithmic_between_the_marks_and_par_is_a_success():
    marks = Marks(baseline=1, par=0.01, limit=0.0001)
    verdicts = [marks.verdict(measure) for measure in (5, 1, 0.1, 0.01, 0.001, 0.0001, 0)]
    assert [verdict.score for verdict in verdicts] == pytest.approx([0, 0, 0.25, 0.5, 0.75, 1, 1])
    assert [verdict.success for verdict in verdicts] == [False] * 3 + [True] * 4
    with pytest.raises(ValueError, match="finite"):
        marks.verdict(math.nan)


def test_in_a_mix_each_family_has_its_own_reward_and_state():
    mix = gym.make("assay/mix-v0", envs={ENV: 1, "bam/gas-volume-v0": 1})
    for family, kept in [(ENV, True), ("bam/gas-volume-v0", False)]:
        prompt, _ = mix.reset(options={"task": f"{family}:train:1:0"})
        assert ("keeps its variables" in prompt, mix.step(mix.solution()[-1])[1] < 1) == (kept, kept)
    strict = gym.make(ENV, reward="success")
    strict.reset(seed=0)
    assert strict.step(strict.solution()[-1])[1] == 1


def test_the_witness_is_privileged_and_the_expert_is_the_demonstration(tmp_path):
    for policy in ("reference", "mistakes", "expert"):
        assaygym.run(ENV, policy, episodes=1, out=tmp_path / f"{policy}.jsonl")
    (witness,) = assaygym.read(tmp_path / "reference.jsonl")
    assert witness["provenance"]["privileged"]
    for format in ("sft", "kto", "atif"):
        with pytest.raises(ValueError, match="1 left out as privileged"):
            rows(tmp_path / "reference.jsonl", format)
    (shown,) = rows(tmp_path / "expert.jsonl", "sft")
    pairs = rows(tmp_path / "mistakes.jsonl", "dpo")
    assert pairs and all(pair["chosen"][0] == shown["messages"][1] for pair in pairs)


def test_failures_are_paired_and_reported_by_their_scores(tmp_path):
    env = assaygym.RecordTrajectory(gym.make(ENV), path := tmp_path / "run.jsonl")
    scores = []
    for seed, nm in [(0, 1), (0, 3), (1, 1), (1, 1.001)]:
        env.reset(seed=seed)
        scores.append(env.step(thickened(env, nm))[1])
    (pair,) = rows(path, "dpo")
    assert (pair["chosen_outcome"], pair["chosen_score"], pair["rejected_score"]) == ("wrong_answer", *scores[:2])
    (row,) = assaygym.report(path)
    assert row.correct == 0 and row.score_interval[0] < row.mean_score < row.score_interval[1]
    assert row.score_spread == pytest.approx((scores[0] - scores[1]) / 2**0.5 / 2, abs=1e-3)
    assaygym.view(path, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("data:image/png") == 4


def test_the_curriculum_rises_on_scores_past_level_3():
    env = assaygym.Curriculum(gym.make(ENV, level=3), window=1, low=0, high=0.05)
    for _ in range(2):
        env.reset(seed=0)
        assert not env.step(thickened(env, 2))[4]["success"]
    assert env.levels == {ENV: 5}


@pytest.mark.parametrize(("limit", "status"), [(1e-9, "verdict_differs"), (1.0, "match")])
def test_a_replay_compares_a_measure_only_above_the_limit(play, edit, limit, status):
    def change(episode):
        episode["marks"]["limit"] = limit
        episode["verdict"]["checks"]["measure"] *= 1.01

    assert assaygym.replay(edit(play("RIGHT", env=ENV), change))[0].status == status
