import asyncio
import importlib.util
import inspect
import subprocess
import sys

import gymnasium as gym
import pytest

import assaygym
from assaygym import sandbox
from assaygym.rollouts import trl, verl


def solution(row_task_id, **options):
    env = gym.make(row_task_id.split(":")[0], **options)
    env.reset(options={"task": row_task_id})
    return env.solution()


@pytest.fixture
def break_sandbox(monkeypatch):
    def broken(*args):
        raise assaygym.SandboxError("it cannot start")

    return lambda: monkeypatch.setattr(sandbox, "run", broken)


def test_trls_reward_function_grades_strings_and_messages_and_masks_our_faults(break_sandbox):
    (row,) = trl.task_rows("bam/gas-volume-v0", 1, salt="ours")
    (program,) = solution(row["task_id"], salt="ours", max_turns=1)
    reward = trl.reward_function(salt="ours")
    completions = [program, [{"role": "assistant", "content": program}], "no idea"]
    columns = {"task": [row["task"]] * 3, "task_id": [row["task_id"]] * 3, "trainer_state": None}
    assert reward(prompts=[row["prompt"]] * 3, completions=completions, **columns) == [1.0, 1.0, 0.0]
    break_sandbox()
    with pytest.warns(UserWarning, match="unscored"):
        assert reward(prompts=None, completions=completions, **columns) == [None, None, 0.0]


def test_a_trl_environment_has_its_tasks_tools_and_is_reused():
    (row,) = trl.task_rows("biogas/underspecified-v0", 1, multi_turn=True)
    rollout = trl.environment_factory([row])()
    public = [name for name, _ in inspect.getmembers(type(rollout), inspect.isfunction) if not name.startswith("_")]
    assert public == ["ask", "get_reward", "python", "reset", "submit"]
    program = solution(row["task_id"])[-1].removeprefix("```python").removesuffix("```")

    async def in_one_reply(*programs):
        return await asyncio.gather(*(rollout.submit(code=code) for code in programs))

    loop = asyncio.Runner()
    for first, reward in ((program, 1.0), ("pass", 0.0)):
        assert rollout.reset(**row) is None
        assert (loop.run(rollout.python("6 * 7")), rollout.get_reward()) == ("42\n", 0.0)
        assert loop.run(in_one_reply(first, program)) == ["Submitted.", "The episode has ended."]
        assert rollout.get_reward() == reward
    loop.close()


def test_under_trl_a_reply_is_one_turn_and_each_task_has_its_own_tools(outside_suite):
    rows = trl.task_rows(["bench/scales-v0", "biogas/specified-v0"], 1, multi_turn=True, max_turns=3)
    factories = trl.environment_factory(rows, pictures=True)
    scales, plant = (factories[row["environment"]]() for row in rows)
    assert list(inspect.signature(scales.weigh).parameters) == ["pan", "times"] and not hasattr(plant, "weigh")
    assert [list(inspect.signature(one.submit).parameters) for one in (scales, plant, factories())] == [
        ["answer"],
        ["code"],
        ["answer", "code"],
    ]

    async def play():
        for _ in range(2):
            *readings, shown = await asyncio.gather(
                *(scales.weigh(pan="left", times=n) for n in range(1, 5)), scales.weigh(pan="right")
            )
        grams = int(readings[0].split()[0])
        assert (readings[3], shown[1]["image"].size) == (f"{4 * grams} g", (8, 8))
        await scales.submit(answer={"grams": grams}, code="")

    assert '"enum": ["left", "right"]' in scales.reset(**rows[0])
    asyncio.run(play())
    assert scales.get_reward() == 1


def test_a_trainers_rows_know_that_the_template_opens_reasoning():
    (row,) = verl.task_rows("stem/bonnor-ebert-v0", 1, open_reasoning="</think>")
    answer, truth = solution(row["extra_info"]["task_id"])[-1], row["reward_model"]["ground_truth"]
    replies = [f"Draft: {answer} but wait, I should check whe", f"Draft: {{}}</think>{answer}"]
    assert [verl.compute_score("", reply, truth)["score"] for reply in replies] == [0, 1]


def test_verl_loads_compute_score_by_path_and_our_faults_raise(break_sandbox):
    spec = importlib.util.spec_from_file_location("custom_module", verl.__file__)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    (row,) = verl.task_rows("stem/bonnor-ebert-v0", 1, level=2)

    def score(reply):
        return module.compute_score(row["data_source"], reply, row["reward_model"]["ground_truth"], row["extra_info"])

    assert score(solution(row["extra_info"]["task_id"])[-1]) == {"score": 1.0, "acc": 1.0, "partial_score": 1.0}
    assert score("```python\nraise SystemExit\n```") == {"score": 0.0, "acc": 0.0, "partial_score": 0.0}
    break_sandbox()
    with pytest.raises(assaygym.SandboxError):
        score("```python\npass\n```")


def test_no_adapter_imports_its_framework():
    program = "import sys, assaygym.cli.main, assaygym.rollouts.trl, assaygym.rollouts.verl; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"trl", "datasets", "verl", "inspect_ai", "ray", "openai", "torch"} & set(loaded)
