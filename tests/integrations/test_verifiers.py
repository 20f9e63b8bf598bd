"""`verifiers` with its own loader, proxy and traces, on a scripted server. Nothing is uploaded."""

import asyncio
import json
import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import verifiers.v1 as vf
from verifiers.v1.configs.client import EvalClientConfig
from verifiers.v1.utils.loaders import load_environment, resolve_env_config

import assaygym

FULL = (400, {"error": {"message": "This model's maximum context length is 100 tokens."}})


@pytest.fixture
def play(root, server, scales, monkeypatch, tmp_path):
    """play(*replies, ...): the episode of the outside suite's first task, taken from a list."""
    monkeypatch.syspath_prepend(root / "examples")
    monkeypatch.setenv("HOME", str(tmp_path))
    client = EvalClientConfig(base_url=server.url, api_key_var="NO_KEY")

    async def episode(agent, pictures, options):
        taskset = {"id": "assay-taskset", "pictures": pictures, "options": options}
        env = load_environment(resolve_env_config({"taskset": taskset, "agent": agent}))
        (task,) = env.taskset
        before = scales.closed
        async with env.serving():
            played = await env.run_episode(task, vf.ModelContext(client=client, model="tiny", sampling=vf.Sampling()))
        assert scales.closed - before == 1
        assert played.traces[0].agent.config.runtime.type == "subprocess"
        return played

    def run(*replies, agent=None, pictures=False, **options):
        server.script, server.requests = replies, []
        return asyncio.run(episode(agent or {}, pictures, {"tasks": assaygym.task_ids(scales.env, 1), **options}))

    return run


def result(episode):
    (trace,) = episode.traces
    assert episode.ok == bool(trace.rewards)
    return trace.info["outcome"], trace.reward if episode.ok else None


def call(name, arguments):
    return {"tool_calls": [{"id": name, "type": "function", "function": {"name": name, "arguments": arguments}}]}


def test_the_examples_command_runs(root, server, right_answer, tmp_path):
    server.script = [right_answer()]
    text = runpy.run_path(str(root / "examples" / "assay_taskset.py"))["__doc__"].partition("\n\n")[2]
    program, *arguments = shlex.split(text.replace("http://127.0.0.1:8000/v1", server.url))
    variables = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PYTHONPATH": str(root / "examples")}
    subprocess.run([Path(sys.executable).with_name(program), *arguments], cwd=tmp_path, env=variables, check=True)
    (saved,) = tmp_path.rglob("traces.jsonl")
    traces = [json.loads(line)["traces"][0] for line in saved.read_text().splitlines()]
    assert sorted(trace["rewards"]["assay"]["score"] for trace in traces) == [0, 1]


def test_a_text_episode_is_one_branch_and_the_model_sees_only_the_task(play, server, scales):
    episode = play(scales.weigh, scales.right)
    assert (result(episode), len(episode.traces[0].branches)) == (("success", 1), 1)
    assert server.requests[1]["messages"][2:] == [{"role": "user", "content": f"{scales.grams} g"}]
    assert "tools" not in server.requests[0]
    assert scales.env not in json.dumps(server.requests)


def test_a_salt_reaches_the_episode(play, scales, right_answer):
    assert result(play(scales.weigh, right_answer(scales.env, salt="ours"), salt="ours")) == ("success", 1)


def test_native_calls_and_pictures(play, server, scales):
    replies = call("weigh", "{"), call("weigh", '{"pan": "right"}'), call("submit", f'{{"answer": {scales.right}}}')
    assert result(play(*replies, protocol="native", pictures=True)) == ("success", 1)
    assert "weigh" in [tool["function"]["name"] for tool in server.requests[0]["tools"]]
    _, broken, _, _, reading, dial = server.requests[2]["messages"]
    assert broken["tool_calls"][0]["function"]["arguments"] == "{}"
    assert reading == {"role": "tool", "tool_call_id": "weigh", "content": f"{scales.grams} g"}
    assert dial["content"][1]["type"] == "image_url"


@pytest.mark.parametrize(("reason", "expected"), [("length", ("token_limit", 0)), ("abort", ("provider_error", None))])
def test_an_unfinished_reply_is_not_read(play, scales, reason, expected):
    assert result(play(scales.weigh, {"content": scales.right, "finish_reason": reason})) == expected


def test_a_full_context_is_the_models_failure_but_for_the_first_prompt(play, server, scales):
    assert result(play(scales.weigh, FULL)) == ("token_limit", 0)
    assert result(play(FULL)) == ("provider_error", None)


@pytest.mark.parametrize(("cap", "outcome"), [("max_turns", "turn_limit"), ("max_output_tokens", "token_limit")])
def test_the_agents_own_caps_earn_nothing(play, scales, cap, outcome):
    assert result(play(scales.weigh, scales.right, agent={cap: 1})) == (outcome, 0)


def test_a_failure_that_is_not_the_models_has_no_reward(play, server, scales):
    scales.break_grading()
    assert result(play(scales.weigh, '{"grams": 1}')) == ("infrastructure_error", None)
    assert result(play((500, {"error": {"message": "down"}}))) == ("provider_error", None)
