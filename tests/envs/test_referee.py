"""A task's own tools and grader, from another package: their state, their files and whose failure it is."""

import copy
import gc
import json
import pickle
import sys

import gymnasium as gym
import pytest

import assaygym
from assaygym.envs.replies import fenced
from assaygym.envs.replies import tagged_call as call
from assaygym.envs.worked import actions

pytestmark = pytest.mark.usefixtures("outside_suite")
ENV = "bench/scales-v0"
WEIGH = call("weigh", {"pan": "left"})


def started(**options):
    env = gym.make(ENV, **options)
    env.reset(seed=0)
    return env, env.unwrapped.task.private.reference


def scales():
    return sys.modules["bench_tasks.scales"]


def test_the_grade_depends_on_the_calls_of_this_episode_alone():
    env, answer = started()
    assert env.step(call("weigh", {"pan": "left", "times": 2}))[0] == f"{2 * answer['grams']} g"
    assert env.step(answer)[1] == 1
    env.reset(seed=0)
    assert env.step(answer)[1] == 0


@pytest.mark.parametrize(
    ("arguments", "named"),
    [({}, "'pan'"), ({"pan": "top"}, "pan"), ({"pan": "left", "times": 0}, "times"), ({"pan": "x" * 9999}, "pan")]
    + [({"pan": "left", "times": number}, "times") for number in (float("nan"), 10**400)],
)
def test_a_call_that_does_not_fit_the_schema_names_the_argument_and_never_reaches_the_referee(arguments, named):
    env, answer = started()
    observation = env.step(call("weigh", arguments))[0]
    assert observation.startswith("The call was not run") and named in observation and len(observation) < 400
    assert env.step(answer)[4]["feedback"] == "Nothing was weighed."


def test_a_referee_can_refuse_a_call():
    env, _ = started()
    env.step(WEIGH * 8)
    assert env.step(WEIGH * 5)[0].endswith(" g\nThe battery is flat.")


@pytest.mark.parametrize("persistent", [False, True])
def test_a_tools_files_reach_later_programs_and_the_submitted_one(persistent):
    env, answer = started(persistent=persistent)
    read = fenced("print(open('log.txt').read())")
    assert "FileNotFoundError" in env.step(read)[0]
    for number in (1, 2):
        assert (
            f"{answer['grams']} g, weighing {number}"
            in env.step(WEIGH + call("python", {"code": "open('log.txt').read()"}))[0]
        )
    assert env.step(call("submit", {"code": "print('{\"grams\": %s}' % open('log.txt').read().split()[0])"}))[1] == 1


def test_a_tools_picture_is_in_the_info_the_messages_and_the_record(tmp_path):
    env, answer = started()
    env = assaygym.RecordTrajectory(env, tmp_path / "run.jsonl")
    (picture,) = env.step(WEIGH + call("weigh", {"pan": "right"}))[4]["attachments"]
    plain, shown = (message["content"] for message in env.unwrapped.messages()[2:])
    assert shown == [
        {"type": "text", "text": plain},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{picture['data']}"}},
    ]
    env.step(answer)
    assert next(assaygym.read(tmp_path / "run.jsonl"))["steps"][0]["replies"][1]["pictures"] == [picture]
    assert assaygym.replay(tmp_path / "run.jsonl")[0].matches
    assaygym.export(tmp_path / "run.jsonl", "atif", tmp_path / "atif")
    (image,) = (tmp_path / "atif" / "images").iterdir()
    assert f"images/{image.name}" in (tmp_path / "atif" / "trajectory-000001.json").read_text()


@pytest.mark.parametrize(
    ("method", "broken"),
    [
        ("call", lambda *args: 1 / 0),
        ("call", lambda *args: None),
        ("call", lambda *args: sys.exit(1)),
        ("call", lambda *args: assaygym.ToolResult("", {"log.txt": "text"})),
        ("call", lambda *args: assaygym.ToolResult("", {"../log.txt": b""})),
        ("grade", lambda *args: 1 / 0),
        ("grade", lambda *args: 1.0),
        ("grade", lambda *args: assaygym.Verdict("wrong_answer", 1.2)),
        ("grade", lambda *args: assaygym.Verdict("wrong_answer", float("nan"))),
        ("grade", lambda *args: assaygym.Verdict("success", 1.0, {"error": float("inf")})),
    ],
)
def test_a_failure_of_the_tasks_own_code_is_recorded_as_ours(method, broken, monkeypatch, tmp_path):
    env, answer = started()
    env = assaygym.RecordTrajectory(env, tmp_path / "run.jsonl")
    monkeypatch.setattr(scales().Scales, method, broken)
    with pytest.raises(assaygym.SandboxError, match=ENV):
        env.step(WEIGH + call("submit", {"answer": answer}))
    (episode,) = assaygym.read(tmp_path / "run.jsonl")
    assert (episode["verdict"]["outcome"], episode["steps"][-1]["reward"]) == ("infrastructure_error", None)


@pytest.mark.parametrize("ending", ["submit", "abort", "reset", "close", "drop"])
def test_a_referee_is_closed_once_however_its_episode_ends(ending):
    env, answer = started()
    assert scales().CLOSED == []
    if ending == "drop":
        del env
        gc.collect()
    else:
        {
            "submit": lambda: env.step(answer),
            "abort": lambda: env.abort("token_limit"),
            "reset": lambda: env.reset(seed=1),
        }.get(ending, env.close)()
        assert [answer["grams"]] == scales().CLOSED
        env.close()
    assert scales().CLOSED.count(answer["grams"]) == 1


def test_grading_has_a_cpu_budget_of_its_own():
    env, answer = started(limits=assaygym.Limits(seconds=2, episode_seconds=2))
    env.step(WEIGH)
    env.episode.workbench.runner.spent_seconds = 1.99
    slow = f"import time\nwhile time.process_time() < 0.2: pass\nprint({json.dumps(answer)!r})"
    assert env.step(call("submit", {"code": slow}))[1] == 1


@pytest.mark.parametrize("protocol", ["text", "native"])
@pytest.mark.parametrize("policy", ["reference", "expert"])
def test_worked_episodes_succeed_and_regrade_with_their_calls(policy, protocol, tmp_path):
    summary = assaygym.run(ENV, policy, out=tmp_path / "run.jsonl", episodes=2, protocol=protocol)
    assert summary.mean_reward == 1
    assert [result.status for result in assaygym.replay(tmp_path / "run.jsonl", mode="regrade")] == ["match"] * 2


def test_the_audit_visits_every_level_and_plays_a_mistakes_calls(monkeypatch):
    assert [(row.level, row.faults) for row in assaygym.audit(ENV, 1, workers=1)] == [(1, []), (2, []), (7, [])]
    monkeypatch.setattr(scales(), "grade_answer", lambda *args: assaygym.Verdict("success", 1.0))
    assert "off-by-one passes" in assaygym.audit(ENV, 1, level=1)[0].faults[0]


def test_a_long_solution_shares_turns_and_is_never_cut():
    env, answer = started(max_turns=3)
    weighings = [("weigh", {"pan": "left"})]
    written = actions(assaygym.Attempt(answer, calls=weighings * 11), env.episode.rules, "auto")
    assert [action.count("weigh") for action in written] == [6, 5, 0]
    with pytest.raises(ValueError, match="max_turns"):
        actions(assaygym.Attempt(answer, calls=weighings * 17), env.episode.rules, "auto")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_started_env_goes_on_by_itself(duplicate, tmp_path):
    env, answer = started(persistent=True)
    env = assaygym.RecordTrajectory(env, tmp_path / "run.jsonl")
    env.step(WEIGH + call("python", {"code": "x = 6"}))
    twin = duplicate(env)
    assert [one.step(fenced("x *= 7\nx"))[0][:3] for one in (env, twin)] == ["42\n"] * 2
    assert [twin.step(answer)[1], env.step({"grams": 0})[1]] == [1, 0]
    assert len(list(assaygym.read(tmp_path / "run.jsonl"))) == 2


def test_a_broken_family_is_left_out_with_a_warning(outside_suite):
    (outside_suite / "broken.py").write_text("import nosuchmodule")
    assaygym.tasks.catalogue._index.cache_clear()
    with pytest.warns(UserWarning, match="bench/broken-v0 .*nosuchmodule"):
        assert assaygym.task_ids("bench/*", 1) == [f"{ENV}:train:1:0"]
