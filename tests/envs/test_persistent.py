"""`persistent=True`, as the model sees it. The guards of a long-lived process are tested with the sandbox."""

import base64
import gc
import os

import gymnasium as gym
import pytest

import assaygym
from assaygym.envs.replies import fenced, tagged_call
from assaygym.sandbox import pool

SPIN = fenced("while True: pass")


def started(env_id="bam/gas-volume-v0", **options):
    env = gym.make(env_id, persistent=True, **options)
    env.reset(seed=0)
    return env


def test_variables_and_files_last_for_the_episode_and_no_longer():
    env = started()
    assert "keeps its variables and files" in env.episode.prompt
    env.step(fenced("x = 42\nopen('kept.txt', 'w').write('kept');"))
    assert (
        env.step(fenced("print(x, open('kept.txt').read())"))[0]
        == "42 kept\n[Between 108 and 120 CPU seconds are left.]"
    )
    env.reset(seed=0)
    assert env.step(fenced("import os\n'x' in globals(), os.path.exists('kept.txt')"))[0].startswith("(False, False)")


def test_the_model_is_told_that_a_block_beside_a_call_was_not_run():
    call = tagged_call("python", {"code": "1"})
    assert ["was not run" in started().step(reply)[0] for reply in (f"{call}\n{SPIN}", call)] == [True, False]


def test_a_submitted_program_starts_clean():
    env = started()
    env.step(fenced(f"answer = {env.solution()[-1]!r}"))
    observation, reward, _, _, info = env.step(tagged_call("submit", {"code": "print(answer)"}))
    assert ("NameError" in observation, reward, info["outcome"]) == (True, 0, "execution_error")


def test_a_figure_comes_back_once_as_a_picture():
    env = started()
    (figure,) = env.step(fenced("import matplotlib.pyplot as plt\nplt.plot([1, 2]);"))[4]["attachments"]
    assert base64.b64decode(figure["data"]).startswith(b"\x89PNG")
    assert env.messages()[-1]["content"][1]["image_url"]["url"].endswith(figure["data"])
    assert env.step(fenced("1"))[4]["attachments"] == []


def test_when_the_time_is_used_up_the_model_is_told_and_may_only_submit():
    limits = assaygym.Limits(seconds=0.2, episode_seconds=0.2)
    for submits in (True, False):
        env = started(limits=limits)
        observation, _, terminated, _, _ = env.step(SPIN)
        assert "variables" in observation and "No CPU time is left" in observation and not terminated
        assert env.step(env.solution()[-1] if submits else SPIN)[4]["outcome"] == (
            "success" if submits else "resource_limit"
        )


def test_a_replay_does_not_compare_the_time_left(tmp_path):
    env = assaygym.RecordTrajectory(started(), path := tmp_path / "run.jsonl")
    for action in [fenced("x = 1"), fenced("x"), env.unwrapped.solution()[-1]]:
        env.step(action)
    path.write_text(path.read_text().replace("108 and 120", "96 and 108"))
    assert assaygym.replay(path)[0].matches


def descriptors():
    """Leaves out the five of each forker and its spare, since another forker may start at any call."""
    forkers = sum(len(zygote.forkers) for zygote in pool.current()._site.zygotes.values())
    return len(os.listdir("/proc/self/fd")) - 5 * forkers


@pytest.mark.parametrize("ending", ["close", "reset", "submit", "drop"])
def test_an_episode_that_is_over_lets_go_of_its_process(ending):
    started().step(fenced("1"))
    gc.collect()
    before = descriptors()
    env = started()
    env.step(fenced("1"))
    assert descriptors() > before
    if ending == "drop":
        del env
    else:
        {"close": env.close, "reset": env.reset, "submit": lambda: env.step({"x": 1})}[ending]()
    assert descriptors() == before
