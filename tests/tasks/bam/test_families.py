import importlib
import json
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import assaygym
from assaygym.tasks.bam import _family
from assaygym.tasks.bam._family import Case
from assaygym.tasks.draws import Draws
from assaygym.tasks.hashing import split_of
from assaygym.tasks.mistakes import mistakes_in

SINGLE_PASS = ["joint-statistics", "gas-volume", "path-geometry", "cadence-audit"]
LEDGERS = ["electrical-ledger", "gas-ledger"]
FAMILIES = SINGLE_PASS + LEDGERS


def family(name):
    return importlib.import_module(f"assaygym.tasks.bam.{name.replace('-', '_')}").FAMILY


def task_of(name, seed, **options):
    env = gym.make(f"bam/{name}-v0", **options)
    env.reset(seed=seed)
    return env.unwrapped.task


def built(name, case, level=1):
    return family(name).build(case, level, {"size": "compact"})


def play(env, actions):
    return [env.step(action) for action in actions][-1][1]


@pytest.mark.parametrize("name", FAMILIES)
def test_the_solutions_program_earns_the_reward_in_the_sandbox(name):
    env = gym.make(f"bam/{name}-v0", level=3, max_turns=1)
    env.reset(seed=0)
    assert play(env, env.unwrapped.solution()) == 1.0


def test_the_gas_ledgers_named_mistakes_earn_nothing():
    env = gym.make("bam/gas-ledger-v0")
    env.reset(seed=0)
    mistakes = env.unwrapped.mistakes()
    for name in ("right-row-hold", "no-gating", "wrong-time-unit", "wrong-order", "wrong-evidence"):
        env.reset(seed=0)
        assert play(env, mistakes[name]) == 0.0


def test_the_gas_ledger_passes_gymnasiums_checker():
    check_env(gym.make("bam/gas-ledger-v0").unwrapped, skip_render_check=True)


@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize("name", FAMILIES)
def test_the_solution_agrees_with_the_reference_and_no_mistake_does(name, level, verdict_of):
    for seed in range(1 if name in LEDGERS else 3):
        task = task_of(name, seed, level=level)
        assert verdict_of(task, task.private.solution().program).success
        for label, mistake in task.private.mistakes().items():
            assert verdict_of(task, mistake.program).outcome == "wrong_answer", (seed, label)


@pytest.mark.slow
def test_every_declared_mistake_turns_up_and_is_the_longer_program_half_the_time():
    modules = ["cadence", "electrical_table", "gas", "joint", "path", "ranking", "reading", "response", "window"]
    declared = mistakes_in(*(importlib.import_module(f"assaygym.tasks.bam._programs.{name}") for name in modules))
    seen, longer = set(), []
    for name in FAMILIES:
        for seed in range(90):
            task = task_of(name, seed, level=seed % 3 + 1)
            right = task.private.solution().program
            for label, mistake in task.private.mistakes().items():
                seen.add((label, mistake.explanation))
                longer.append(len(mistake.program) > len(right))
                assert f"def {label}(" not in mistake.program
    assert seen == {(mistake.name, mistake.explanation) for mistake in declared}
    assert 0.4 < np.mean(longer) < 0.6


@pytest.mark.slow
@pytest.mark.parametrize("name", FAMILIES)
def test_full_size_tasks_are_solved_within_the_default_limits(name):
    env = gym.make(f"bam/{name}-v0", size="full", level=3, max_turns=1)
    env.reset(seed=1)
    assert play(env, env.unwrapped.solution()) == 1.0


def test_only_the_file_list_gives_a_withheld_twin_away(verdict_of):
    complete = built("joint-statistics", Case("WID123456", 5, (3,)))
    twin = built("joint-statistics", Case("WID123456", 5, (3,), file_withheld=True))
    assert (twin.public.text, twin.public.answer) == (complete.public.text, complete.public.answer)
    robot = "WID123456_L3_T1_robot.nc"
    assert twin.public.files.contents == {robot: complete.public.files.contents[robot]}

    absent = ["voltage_trailing", "current_leading", "voltage_leading", "current_trailing"]
    reply = {"status": "insufficient_evidence", "answer": {"missing_variables": absent}, "evidence_files": []}
    assert twin.private.grade(json.dumps(reply), None).success
    assert complete.private.grade(json.dumps(reply), None).score == 0
    assert verdict_of(twin, twin.private.solution().program).success
    assert not any(verdict_of(twin, each.program).success for each in twin.private.mistakes().values())


def test_a_variable_withheld_in_one_of_six_files_makes_the_evidence_insufficient(verdict_of):
    case = Case("WID123456", 5, (1, 2, 3, 4, 5, 6), variables_withheld=("gas_flow_trailing",))
    task = built("gas-ledger", case, level=3)
    assert task.private.reference["answer"] == {"missing_variables": ["gas_flow_trailing"]}
    assert verdict_of(task, task.private.solution().program).success
    mistakes = task.private.mistakes()
    assert set(mistakes) == {"cites-distractors", "names-every-variable", "checks-files-only"}
    assert not any(verdict_of(task, each.program).success for each in mistakes.values())


@pytest.mark.parametrize(
    ("name", "level", "share"),
    [("joint-statistics", 1, 0.1), ("joint-statistics", 3, 0.1), ("gas-volume", 2, 0), ("gas-volume", 3, 0.1)],
)
def test_one_task_in_ten_withholds_evidence_where_any_does(name, level, share):
    cases = [family(name).draw(Draws(seed), level) for seed in range(3000)]
    withheld = [bool(case.file_withheld or case.variables_withheld) for case in cases]
    assert np.mean(withheld) == pytest.approx(share, rel=0.15)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_prompt_does_not_tell_the_level(name):
    case = Case("WID123456", 5, (1, 2, 3, 4, 5, 6) if name in LEDGERS else (2,))
    assert built(name, case, level=1).public.text == built(name, case, level=3).public.text


@pytest.mark.parametrize("split", ["train", "validation", "test"])
def test_the_workpiece_in_the_file_names_decides_the_split(split):
    env = gym.make("bam/all-v0", split=split)
    for seed in range(6):
        (workpiece,) = {re.match(r"WID\d+", name)[0] for name in env.reset(seed=seed)[1]["files"]}
        assert (env.unwrapped.task.unit, split_of(workpiece)) == (workpiece, split)


@pytest.mark.parametrize("name", LEDGERS)
def test_level_two_brings_two_passes_within_a_thousandth(name):
    field = "total_volume_l" if name == "gas-ledger" else "leading_minus_trailing_av"
    closest = []
    for key in range(5):
        rows = built(name, Case("WID123456", key, (1, 2, 3, 4, 5, 6)), level=2).private.reference["answer"]["rows"]
        closest.append(np.diff(sorted(row[field] for row in rows if row[field])).min())
    assert sum(2e-4 < gap < 8e-4 for gap in closest) >= 2


def test_resetting_to_the_same_task_generates_nothing(monkeypatch):
    first = task_of("gas-ledger", 11)
    monkeypatch.setattr(_family, "draft_recording", None)
    assert task_of("gas-ledger", 11) is first


def test_copied_and_guessed_fields_earn_nothing_without_the_work():
    task = task_of("gas-ledger", 0)
    reply = json.loads(json.dumps(task.private.reference))
    reply["answer"] |= {"workpiece_volume_l": 1.0, "ranking": []}
    for row in reply["answer"]["rows"]:
        row |= {"active_duration_s": 1.0, "total_volume_l": 1.0}
        row["leading"]["volume_l"] = row["trailing"]["volume_l"] = 1.0
    assert task.private.grade(json.dumps(reply), None).score == 0


def test_the_control_without_tools_is_allowed():
    prompt, _ = gym.make("bam/all-v0", tools=False).reset(seed=0)
    assert "No code is run" in prompt


@pytest.mark.parametrize("name", ["joint-statistics", "path-geometry", "gas-ledger"])
def test_render_draws_both_sides_signals(name):
    env = gym.make(f"bam/{name}-v0", level=3, render_mode="rgb_array")
    env.reset(seed=0)
    red, _, blue = env.render().astype(int).transpose(2, 0, 1)
    assert (blue > red + 80).sum() > 300
    assert (red > blue + 80).sum() > 300


def test_the_suite_mixes_its_six_families():
    mixed = {task_id.partition(":")[0] for task_id in assaygym.task_ids("bam/all-v0", 6)}
    assert mixed == {f"bam/{name}-v0" for name in FAMILIES}


@pytest.mark.parametrize("name", ["joint-statistics", "gas-ledger"])
def test_right_and_wrong_episodes_alike_submit_what_their_program_printed(name):
    env = gym.make(f"bam/{name}-v0").unwrapped
    for seed in range(3):
        env.reset(seed=seed)
        for program, submission in (env.solution(), next(iter(env.mistakes().values()))):
            env.reset(seed=seed)
            assert env.step(program)[0].strip() == submission
