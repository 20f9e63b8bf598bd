import asyncio
import json
import signal
import subprocess
import sys
import threading

import gymnasium as gym
import pytest

import assaygym
from assaygym.rollouts.backend import Job, LocalBackend
from assaygym.trajectories import store

ENV = "nasa/correlated-replicates-v0"
LOOK = "```python\nprint(6 * 7)\n```"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture
def hosted(server, out):
    """hosted(*script, ...) runs the scripted model, and returns the episodes."""

    def run(*script, env=ENV, episodes=1, client=None, **options):
        server.script = list(script)
        model = assaygym.HostedModel("tiny", server.url, **{"retries": 2, **(client or {})})
        assaygym.run(env, model, out=out, episodes=episodes, **options)
        return list(assaygym.read(out))

    return run


def right():
    env = gym.make(ENV)
    env.reset(seed=0)
    return env.solution()[-1]


def jobs(path):
    return sorted((episode["task_id"], episode["provenance"]["sample"]) for episode in assaygym.read(path))


def test_any_callable_plays_each_sample_of_each_task(out):
    def looks_then_guesses(messages):
        return LOOK if messages[-1]["role"] == "user" else {"mean_variance": float(messages[-1]["content"])}

    summary = assaygym.run(ENV, looks_then_guesses, out=out, episodes=2, seed=5, samples=3, workers=4, max_turns=2)
    assert jobs(out) == [(f"{ENV}:train:1:{seed}", sample) for seed in (5, 6) for sample in range(3)]
    assert (summary.outcomes, summary.mean_reward) == ({"bad_format": 6}, 0)
    assert next(assaygym.read(out))["provenance"]["policy"] == "looks_then_guesses"


def test_the_mistakes_policy_resumes_within_a_task(out):
    assaygym.run(ENV, "mistakes", out=out, episodes=2, workers=1)
    whole = out.read_text()
    out.write_text(whole.splitlines(keepends=True)[0])
    assert assaygym.run(ENV, "mistakes", out=out, episodes=2, workers=1).resumed == 1
    assert out.read_text() == whole


@pytest.mark.parametrize("change", [{"level": 2}, {"salt": "x"}, {"system_prompt": "Be brief."}, {"name": "other"}])
def test_other_settings_are_not_mixed_into_a_run(out, change):
    assaygym.run(ENV, str, out=out, episodes=1)
    before = out.read_text()
    with pytest.raises(ValueError, match="played with another"):
        assaygym.run(ENV, str, out=out, episodes=2, **change)
    assert out.read_text() == before
    assert assaygym.run(ENV, str, out=out, episodes=1, force=True, **change).resumed == 0


def test_an_async_policy_plays_its_episodes_at_once_on_one_loop(out):
    everyone, answer = asyncio.Barrier(12), right()

    async def policy(messages):
        await asyncio.wait_for(everyone.wait(), 60)
        return answer

    assert assaygym.run(ENV, policy, out=out, episodes=1, samples=12).outcomes == {"success": 12}


def test_a_run_can_be_awaited_and_its_policy_runs_on_the_callers_loop(out):
    async def main():
        loop = asyncio.get_running_loop()

        async def policy(messages):
            return right() if asyncio.get_running_loop() is loop else ""

        return await assaygym.run_async(ENV, policy, out=out, episodes=1)

    assert asyncio.run(main()).mean_reward == 1


def test_each_sample_has_its_own_seed_and_logprobs_are_recorded(hosted, server):
    logprobs = {"content": [{"token": "x", "logprob": -0.5}]}
    reply = (200, {"choices": [{"finish_reason": "stop", "message": {"content": "x"}, "logprobs": logprobs}]})
    episodes = hosted(reply, samples=3, client={"sampling": {"seed": 7, "logprobs": True}})
    assert sorted(request["seed"] for request in server.requests) == [7, 8, 9]
    assert [episode["steps"][0]["logprobs"] for episode in episodes] == [logprobs] * 3


def test_two_runs_cannot_share_a_file(out):
    with store.reserved(out), pytest.raises(ValueError, match="another run"):
        assaygym.run(ENV, out=out, episodes=1)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on_with_nothing_lost_or_played_twice(server, out, ending):
    arrived = threading.Semaphore(0)
    server.script = ["no idea"] * 5 + [lambda: arrived.release() or server.hang()]
    program = "import signal; signal.signal(2, signal.default_int_handler); from assaygym.cli.main import main; main()"
    command = [sys.executable, "-c", program, "run", ENV, "--episodes", "4", "--samples", "2", "--workers", "2"]
    command += ["--model", "tiny", "--base-url", server.url, "--out", out]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    assert arrived.acquire(timeout=50) and arrived.acquire(timeout=50)
    process.send_signal(ending)
    assert process.wait(30) != 0
    assert len(jobs(out)) == 5

    server.script, server.requests = ["no idea"], []
    subprocess.run(command, check=True, capture_output=True)
    assert len(server.requests) == 3
    assert jobs(out) == [(f"{ENV}:train:1:{seed}", sample) for seed in range(4) for sample in range(2)]


def test_settings_reach_the_server_and_the_record_and_the_key_only_the_server(hosted, server, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canary")
    sampling = {"temperature": 0.3, "top_k": 20}
    probe = "```python\nimport os\nprint(dict(os.environ))\n```"
    quoted = (400, {"error": {"message": "bad request with sk-canary"}})
    (episode,) = hosted(probe, quoted, client={"sampling": sampling}, system_prompt="Be brief.", max_turns=3)
    assert sampling.items() <= server.requests[0].items()
    assert [message["role"] for message in server.requests[1]["messages"]] == ["system", "user", "assistant", "user"]
    assert (episode["provenance"]["sampling"], episode["provenance"]["system_prompt"]) == (sampling, "Be brief.")
    assert server.keys == {"Bearer sk-canary"}
    assert "bad request" in out.read_text() and "sk-canary" not in out.read_text()


def test_native_tool_calls_go_round_and_replay(hosted, server, out):
    def calling(name, **arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {"tool_calls": [{"id": name, "type": "function", "function": function}], "finish_reason": "tool_calls"}

    script = calling("python", code="6 * 7"), calling("submit", answer=json.loads(right()))
    (episode,) = hosted(*script, protocol="native", max_turns=3)
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["python", "submit"]
    assert server.requests[1]["messages"][-1] == {"role": "tool", "tool_call_id": "python", "content": "42\n"}
    assert (episode["verdict"]["success"], episode["provenance"]["usage"]["input_tokens"]) == (True, 2000)
    assert assaygym.replay(out)[0].matches


def test_a_picture_reaches_the_server(hosted, server):
    hosted("no idea", env="biogas/specified-v0", modality="image")
    _, picture = server.requests[0]["messages"][0]["content"]
    assert picture["image_url"]["url"].startswith("data:image/png;base64,iVBOR")


@pytest.mark.parametrize(
    ("script", "outcome", "reward", "requests"),
    [
        ([(429, {}), (503, {}), right], "success", 1.0, 3),
        ([(500, {})], "provider_error", None, 3),
        ([""], "bad_format", 0.0, 1),
        ([{"content": None, "reasoning_content": "Hm."}], "bad_format", 0.0, 1),
        ([(403, {})], "provider_error", None, 1),
        ([{"content": "x", "finish_reason": "server_interrupted"}], "provider_error", None, 1),
        ([(200, {"choices": []})], "provider_error", None, 1),
        ([(200, "<html>")], "provider_error", None, 1),
        ([{"content": "x", "finish_reason": "content_filter"}], "provider_error", None, 1),
        ([lambda: {"content": right(), "finish_reason": "length"}], "token_limit", 0.0, 1),
        ([(400, {"error": {"code": "context_length_exceeded"}})], "provider_error", None, 1),
        ([{"content": None, "refusal": "I will not."}], "bad_format", 0.0, 1),
    ],
)
def test_a_servers_faults_stay_apart_from_wrong_answers(hosted, server, script, outcome, reward, requests):
    (episode,) = hosted(*script)
    assert (episode["verdict"]["outcome"], episode["steps"][-1]["reward"]) == (outcome, reward)
    assert len(server.requests) == requests


def test_a_time_out_is_unscored_and_can_be_played_again(hosted, server):
    (episode,) = hosted(server.hang, client={"timeout_seconds": 0.1, "retries": 0})
    assert "Timeout" in episode["provenance"]["error"]
    assert len(hosted(right)) == 1
    assert [item["verdict"]["outcome"] for item in hosted(right, retry_unscored=True)] == ["provider_error", "success"]


def test_a_refused_key_or_a_dead_server_stops_the_run(hosted):
    with pytest.raises(ValueError, match="refuses to run tiny"):
        hosted((401, {}), episodes=50)
    assert len(hosted((500, {}), episodes=50, workers=1, client={"retries": 0})) == 10


def test_the_spending_ceiling_holds_across_workers_and_restarts(hosted):
    # An episode costs (1000 · 2 + 100 · 10) / 1e6 = 0.003.
    for _ in range(2):
        assert len(hosted("no idea", episodes=50, workers=8, max_cost=0.02, client={"prices": (2, 10)})) == 6


def test_a_table_that_lost_an_episode_reaches_the_same_position():
    job, moves = Job(ENV, f"{ENV}:train:1:0", 0), [assaygym.Reply(LOOK), assaygym.Reply(right())]
    steady = LocalBackend({"max_turns": 3})
    steady.advance(job, moves[:1])
    assert steady.advance(job, moves) == LocalBackend({"max_turns": 3}).advance(job, moves)


@pytest.mark.parametrize(
    "message",
    [
        "prompt is too long: 9100 tokens > 8192 maximum",
        "The decoder prompt (length 9100) is longer than the maximum model length of 8192.",
        "Requested token count exceeds the model's maximum context length of 8192 tokens.",
        "the request exceeds the available context size, try increasing it",
    ],
)
def test_a_full_context_is_the_models_failure_only_after_its_first_reply(hosted, server, message):
    full = (400, {"error": {"message": message}})
    (episode,) = hosted(LOOK, full, max_turns=3)
    assert (episode["verdict"]["outcome"], episode["steps"][-1]["reward"]) == ("token_limit", 0.0)
    server.requests.clear()
    (episode,) = hosted(full, force=True)
    assert episode["verdict"]["outcome"] == "provider_error" and "do not fit" in episode["provenance"]["error"]


def test_a_conversation_that_fits_without_the_cap_goes_on(hosted, server):
    full = (400, {"error": {"message": "maximum context length"}})
    (episode,) = hosted(LOOK, full, right, max_turns=3, client={"sampling": {"max_tokens": 8000}})
    assert episode["verdict"]["success"]
    assert [request.get("max_tokens") for request in server.requests] == [8000, 8000, None]


def test_the_cap_takes_its_newer_name_where_the_server_asks_for_that(hosted, server):
    refusal = (400, {"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens' instead."}})
    assert len(hosted(refusal, "no idea", episodes=2, workers=1, client={"sampling": {"max_tokens": 9}})) == 2
    assert [request.get("max_completion_tokens") for request in server.requests] == [None, 9, 9]


def test_a_long_retry_after_is_waited_for(hosted, server, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    server.retry_headers = {"Retry-After": 300}
    (episode,) = hosted((429, {}), right)
    assert (episode["verdict"]["success"], waits) == (True, [300])


def test_what_a_model_got_wrong_is_recorded_verbatim_and_never_sent_back(hosted, server):
    calls = [
        {"id": str(n), "type": "function", "function": {"name": "python", "arguments": '{"code": '}} for n in range(20)
    ]
    details = [{"type": "reasoning.encrypted", "data": "abc"}]
    reply = {"content": "\ud83e", "tool_calls": calls, "reasoning_details": details}
    (episode,) = hosted(reply, right, protocol="native", max_turns=3)
    _, said, *results = server.requests[1]["messages"]
    assert [(call["id"], call["function"]["arguments"]) for call in said["tool_calls"]] == [
        (r["tool_call_id"], "{}") for r in results
    ]
    assert (said["content"], said["reasoning_details"]) == ("?", details)
    assert episode["verdict"]["success"] and episode["steps"][0]["action"] == {"role": "assistant", **reply}


def test_a_reply_of_no_tokens_is_the_servers_failure(hosted):
    choice = {"finish_reason": "stop", "message": {"content": ""}}
    (episode,) = hosted((200, {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 0}}))
    assert episode["verdict"]["outcome"] == "provider_error"


def test_a_placeholder_key_does_not_spoil_the_servers_message(hosted, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    assert "maximum context length" in hosted((400, {"error": "maximum context length"}))[0]["provenance"]["error"]


def test_a_tools_picture_reaches_the_server_from_the_user(hosted, server, outside_suite):
    weigh = {"id": "w", "type": "function", "function": {"name": "weigh", "arguments": '{"pan": "right"}'}}
    hosted({"tool_calls": [weigh]}, "no idea", env="bench/scales-v0", protocol="native", max_turns=2)
    assert server.requests[0]["tools"][1]["function"]["parameters"]["properties"].keys() == {"pan", "times"}
    *_, result, shown = server.requests[1]["messages"]
    assert (result["role"], result["content"][-2:], shown["role"], shown["content"][1]["type"]) == (
        "tool",
        " g",
        "user",
        "image_url",
    )


def test_a_symlink_does_not_let_a_second_run_share_a_file(out):
    (link := out.with_name("link.jsonl")).symlink_to(out)
    with store.reserved(out), pytest.raises(ValueError, match="another run"):
        assaygym.run(ENV, out=link, episodes=1)


def test_a_report_warns_of_samples_that_a_file_holds_twice(out, recwarn):
    assaygym.run(ENV, out=out, episodes=2, samples=2)
    assaygym.report(out)
    assert not recwarn.list
    out.write_text(out.read_text() * 2)
    with pytest.warns(UserWarning, match="4 episodes repeat"):
        assaygym.report(out)
