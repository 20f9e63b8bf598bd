import json
import os
import subprocess
import sys
from collections import Counter

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

import assaygym
from assaygym.tasks import building

ENV = "stem/bonnor-ebert-v0"


@pytest.mark.parametrize(
    "env_id",
    [ENV, "bam/gas-ledger-v0", "biogas/underspecified-v0", "cad/bore-resize-v0", "nasa/all-v0", "assay/mix-v0"],
)
@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasiums_checker_passes(env_id):
    check_env(gym.make(env_id).unwrapped)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (ENV, {"colour": "red"}, "no option 'colour'"),
        (ENV, {"level": 4}, "one of 1, 2, 3"),
        (ENV, {"level": True}, "whole number"),
        (ENV, {"split": "dev"}, "split must be"),
        (ENV, {"reward": "dense"}, "reward must be"),
        (ENV, {"max_turns": 0}, "max_turns"),
        (ENV, {"sandbox": "none"}, "sandbox must be"),
        (ENV, {"tools": "no"}, "tools must be"),
        (ENV, {"source": "."}, "takes no source"),
        (ENV, {"limits": {"seconds": -1}}, "positive"),
        ("nasa/all-v0", {"level": 3}, "one of 1, 2"),
        ("nasa/all-v0", {"topic": "astrology"}, "topic must be"),
        ("bam/gas-ledger-v0", {"size": "huge"}, "size must be"),
        ("biogas/underspecified-v0", {"max_turns": 1}, "cannot be solved"),
        ("nasa/detection-limit-log-v0", {"tools": False}, "cannot be solved"),
        ("assay/mix-v0", {"envs": {"geo/*": 1}}, "no environment matches"),
        ("assay/mix-v0", {"envs": {"bam/*": -1}}, "weight"),
    ],
)
def test_an_option_that_cannot_work_raises_at_make(env_id, options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **options)


def test_a_task_id_rebuilds_the_task_of_an_unseeded_reset_with_its_options():
    prompt, info = gym.make("biogas/all-v0", split="test", level=2, language="de").reset()
    building.CACHE.clear()
    assert gym.make("biogas/all-v0").reset(options={"task": info["task_id"]}) == (prompt, info)
    assert info["task_id"].split(":")[3] not in prompt
    with pytest.raises(ValueError, match="not a task of"):
        gym.make(ENV).reset(options={"task": info["task_id"]})


def test_unseeded_resets_follow_from_the_last_seed():
    def sequence():
        env = gym.make(ENV)
        return [env.reset(seed=seed)[1]["task_id"] for seed in (3, None, None)]

    assert sequence() == sequence()
    assert len(set(sequence())) == 3


def test_a_salt_gives_other_tasks_and_is_needed_to_rebuild_them():
    prompts = [gym.make(ENV, salt=salt).reset(seed=0)[0] for salt in (None, "a", "b", "a")]
    assert len(set(prompts)) == 3


def test_no_unit_is_in_two_splits_whatever_the_salt_or_level():
    def small_family_cases(split, salt, level):
        seen = []
        family = assaygym.Family(
            draw=lambda rng, level: rng.integer(0, 60),
            build=lambda case, level, options: seen.append(case) or gym.make(ENV).supply.build(first).task,
        )
        for seed in range(60):
            building.generate(family, type(first)("toy/x-v0", split, level, seed), salt)
        return set(seen)

    first = gym.make(ENV).supply.pick(0)
    train, validation, test = map(small_family_cases, ("train", "validation", "test"), "abc", (1, 2, 3))
    assert len(train | validation | test) == len(train) + len(validation) + len(test)


def test_resetting_to_the_same_task_generates_nothing(monkeypatch):
    _, info = gym.make(ENV).reset(seed=77)
    monkeypatch.setattr("assaygym.tasks.supply.generate", lambda *args: pytest.fail("generated again"))
    assert gym.make("stem/all-v0").reset(options={"task": info["task_id"]})[1] == info


def test_the_task_cache_keeps_within_its_bytes():
    built = gym.make(ENV).supply.build(gym.make(ENV).supply.pick(0))
    cache, builds = building.TaskCache(max_bytes=2 * built.size_bytes), []
    for key in "abacab":
        cache.get(key, lambda key=key: builds.append(key) or built)
    assert builds == list("abcb")


def test_a_suites_mix_goes_through_its_families_evenly_and_filters_by_label():
    families = Counter(task_id.split(":")[0] for task_id in assaygym.task_ids("stem/all-v0", 10, topic="Astronomy"))
    assert list(families.values()) == [2] * 5


def test_the_mix_follows_its_weights():
    task_ids = assaygym.task_ids("assay/mix-v0", 1500, envs={"bam/*": 2, ENV: 1, "nasa/*": 0})
    suites = Counter(task_id.split("/")[0] for task_id in task_ids)
    assert suites.keys() == {"bam", "stem"}
    assert suites["bam"] / 1500 == pytest.approx(2 / 3, abs=0.04)


@pytest.mark.parametrize(
    "env_id", [ENV, "bam/gas-ledger-v0", "biogas/underspecified-v0", "nasa/detection-limit-log-v0"]
)
@pytest.mark.parametrize("options", [{}, {"protocol": "native", "max_turns": 4}, {"max_turns": 2}])
def test_the_solution_succeeds_and_ends_in_a_plain_submission(env_id, options):
    env = gym.make(env_id, **options)
    prompt, _ = env.reset(seed=1)
    actions = env.solution()
    assert [env.step(action)[1] for action in actions] == [0.0] * (len(actions) - 1) + [1.0]
    assert actions[-1].startswith(("{", "```python\n"))
    assert ("To submit" in prompt) == ("protocol" not in options)


def test_tool_schemas_follow_the_options():
    def names(env_id, **options):
        return [schema["function"]["name"] for schema in gym.make(env_id, **options).tool_schemas()]

    assert names(ENV) == ["submit"]
    assert names(ENV, max_turns=2) == ["python", "submit"]
    assert names("biogas/underspecified-v0", tools=False) == ["ask", "submit"]


def test_partial_reward_is_the_score():
    env = gym.make(ENV, reward="partial")
    env.reset(seed=0)
    assert env.step(json.loads(env.solution()[0]) | {"flux_jy": -1})[1] == 0.75


def test_import_is_light_and_a_seed_gives_one_task_under_any_hash_seed():
    program = """
import sys, gymnasium as gym, assaygym
print([m for m in sys.modules if m.startswith(("scipy", "h5py", "matplotlib", "cadquery", "assaygym.tasks.bam"))])
print(ascii(gym.make("assaygym:assay/mix-v0").reset(seed=5)))
"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}, text=True)
        for seed in "12"
    }
    assert [output[:3] for output in outputs] == ["[]\n"]


def test_a_glob_leaves_out_what_the_options_rule_out_but_hides_no_bad_source(tmp_path):
    assert assaygym.task_ids("biogas/*", 1, max_turns=1) == ["biogas/specified-v0:train:1:0"]
    (tmp_path / "questions.jsonl").write_text("{}")
    with pytest.raises(ValueError, match="question: Field required"):
        assaygym.task_ids("nasa/*", source=tmp_path / "questions.jsonl")
