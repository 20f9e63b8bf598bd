from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import assaygym
from assaygym import sandbox

ENV = "stem/bonnor-ebert-v0"


def printing(text):
    return f"```python\nprint({text!r})\n```"


@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_unicode_comes_back_intact(mode):
    envs = gym.make_vec(ENV, 2, vectorization_mode=mode, max_turns=3)
    prompts, _ = envs.reset(seed=4)
    assert list(prompts) == [gym.make(ENV, max_turns=3).reset(seed=seed)[0] for seed in (4, 5)]
    first = envs.step([printing("CH₄ at 35 °C"), printing("🧪")])[0]
    second = envs.step((printing(""), printing("µ")))[0]
    envs.close()
    assert (first, second) == (("CH₄ at 35 °C\n", "🧪\n"), ("\n", "µ\n"))


@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_every_action_of_a_one_step_env_is_graded(mode):
    kwargs = {"autoreset_mode": AutoresetMode.SAME_STEP} if mode else None
    envs = gym.make_vec(ENV, 2, vectorization_mode=mode, vector_kwargs=kwargs)
    envs.reset(seed=0)
    for _ in range(3):
        _, rewards, terminated, _, info = envs.step(["no idea", envs.call("solution")[1][-1]])
        assert (list(rewards), list(terminated)) == ([0, 1], [True, True])
        assert list(info["final_info"]["outcome"]) == ["bad_format", "success"]
        assert list(info["final_info"]["score"]) == [0, 1]
    envs.close()


def test_256_envs_run_code_and_are_recorded(tmp_path):
    envs = assaygym.RecordVectorTrajectory(gym.make_vec(ENV, 256, group_size=8), tmp_path / "run.jsonl")
    prompts, _ = envs.reset(seed=0)
    rewards = envs.step([printing(actions[-1]) for actions in envs.unwrapped.call("solution")])[1]
    assert (len(set(prompts)), rewards.sum()) == (32, 256)
    assert len(list(assaygym.read(tmp_path / "run.jsonl"))) == 256


def test_a_group_shares_a_task_and_moves_on_when_all_have_ended():
    envs = gym.make_vec(ENV, 4, group_size=2, max_turns=3)
    _, info = envs.reset(seed=0)
    first = list(info["task_id"])
    assert first[0] == first[1] != first[2] == first[3]
    right = [actions[-1] for actions in envs.call("solution")]

    _, rewards, terminated, _, info = envs.step([right[0], "wait", right[2], right[3]])
    assert (list(rewards), list(info["waiting"])) == ([1, 0, 1, 1], [True, False, False, False])
    assert info["task_id"][2] == info["task_id"][3] != first[2]

    prompts, rewards, terminated, _, info = envs.step([right[0], right[1], "wait", "wait"])
    assert (list(rewards), list(terminated)) == ([0, 1, 0, 0], [False, True, False, False])
    assert prompts[0] == prompts[1] and info["task_id"][0] == info["task_id"][1] != first[0]


def test_a_slots_infrastructure_fault_is_flagged_and_the_batch_goes_on(monkeypatch):
    def broken(*args):
        raise assaygym.SandboxError("the zygote will not start")

    monkeypatch.setattr(sandbox, "run", broken)
    envs = gym.make_vec(ENV, 2)
    envs.reset(seed=0)
    _, rewards, _, truncated, info = envs.step([printing("x"), envs.call("solution")[1][-1]])
    assert (rewards[1], list(truncated), list(info["unscored"])) == (1, [True, False], [True, False])
    assert info["final_info"]["outcome"][0] == "infrastructure_error"


def test_the_right_program_from_eight_threads_is_always_right():
    def play(seed):
        env = gym.make(ENV)
        env.reset(seed=seed % 3)
        return env.step(printing(env.solution()[-1]))[1]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(play, range(32))) == [1.0] * 32


def test_a_tool_from_another_package_keeps_its_state_in_each_slot(outside_suite):
    envs = gym.make_vec("bench/scales-v0", 2, group_size=2)
    envs.reset(seed=0)
    weigh, answer = envs.call("solution")[0]
    envs.step([weigh, "Hm."])
    _, rewards, _, _, info = envs.step([answer, answer])
    assert list(rewards) == [1, 0]
    assert [message["content"] for message in info["final_info"]["messages"][0][1::2]] == [weigh, answer]


def test_a_step_limit_ends_an_episode_that_is_recorded_and_replays(tmp_path):
    path = tmp_path / "run.jsonl"
    env = assaygym.RecordTrajectory(gym.make(ENV, max_turns=9, max_episode_steps=2), path)
    envs = assaygym.RecordVectorTrajectory(gym.make_vec(ENV, 1, max_turns=9, max_episode_steps=2), path)
    env.reset(seed=0), envs.reset(seed=0)
    for _ in range(2):
        info, infos = env.step("Hm.")[4], envs.step(["Hm."])[4]
    assert info["outcome"] == infos["final_info"]["outcome"][0] == "turn_limit"
    assert [[step["truncated"] for step in episode["steps"]] for episode in assaygym.read(path)] == [[False, True]] * 2
    assert all(result.matches for mode in ("full", "regrade") for result in assaygym.replay(path, mode=mode))
    assert envs.call("env_id") == (ENV,)


def test_episode_statistics_leave_out_the_steps_that_a_slot_waits():
    envs = assaygym.RecordEpisodeStatistics(gym.make_vec(ENV, 2, group_size=2, max_turns=3))
    envs.reset(seed=0)
    for _ in range(6):
        envs.step(['{"x": 1}', "Hm."])
    assert list(envs.length_queue) == [1, 3, 1, 3]


def test_observation_wrappers_work_when_a_slot_is_reset_in_the_next_step():
    inner = gym.make_vec(ENV, 2, autoreset_mode=AutoresetMode.NEXT_STEP)
    envs = gym.wrappers.vector.TransformObservation(inner, lambda texts: tuple(text[:10] for text in texts))
    envs.reset(seed=0)
    assert envs.step(["x", "x"])[0] == ("Submitted.",) * 2
    prompts, _, terminated, _, _ = envs.step(["x", "x"])
    assert not terminated.any() and prompts[0] == inner.envs[0].episode.prompt[:10]


def test_a_reset_mask_resets_only_its_slots():
    envs = gym.make_vec(ENV, 2, max_turns=3, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.step([printing("kept"), '{"x": 1}'])
    observations, info = envs.reset(options={"reset_mask": np.array([False, True])})
    assert (observations[0], list(info["_task_id"])) == ("kept\n", [False, True])
    envs.set_attr("label", ["a", "b"])
    assert envs.get_attr("label") == ("a", "b")
