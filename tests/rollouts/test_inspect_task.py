import json
import subprocess
import sys

import gymnasium as gym
import pytest

import assaygym
from assaygym import sandbox

pytestmark = pytest.mark.slow

ENV = "nasa/correlated-replicates-v0"
LOOK = "```python\nprint(6 * 7)\n```"
#: The `inspect` command. Its mock model would download a tokenizer to count tokens.
INSPECT = """
import inspect_ai.model._providers.mockllm as mock
async def count(self, text): return len(text)
mock.MockLLM.count_text_tokens = count
from inspect_ai._cli.main import main
main()
"""


def right(env_id=ENV, **options):
    env = gym.make(env_id, **options)
    env.reset(seed=0)
    return env.solution()


@pytest.fixture
def evaluate(tmp_path):
    """evaluate(*replies, ...) gives the log. A reply is text, (text, stop reason), or {tool: arguments}."""
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    def output_of(reply):
        if isinstance(reply, dict):
            output = ModelOutput.for_tool_call("mockllm", *next(iter(reply.items())))
        else:
            output = ModelOutput.from_content("mockllm", *([reply] if isinstance(reply, str) else reply))
        output.usage = ModelUsage(input_tokens=10, output_tokens=10, total_tokens=20)
        return output

    def run(*replies, limits=None, **options):
        model = get_model("mockllm/model", custom_outputs=map(output_of, replies), memoize=False)
        settings = {"log_dir": str(tmp_path), "display": "none", "max_samples": 1, **(limits or {})}
        task_args = {"env": ENV, "episodes": 1, **options}
        (log,) = inspect_ai.eval("assaygym/assay", model, task_args=task_args, **settings)
        assert log.status == "success", log.error.traceback
        return log

    return run


def outcomes(log):
    return [sample.scores["reward"].metadata["outcome"] for sample in log.samples]


def mean(log):
    return log.results.scores[0].metrics["mean"].value


def test_the_inspect_command_finds_the_task_and_passes_it_options(tmp_path):
    from inspect_ai.log import read_eval_log

    flags = ["--model", "mockllm/model", "-T", f"env={ENV},stem/bonnor-ebert-v0", "-T", "episodes=1", "-T", "level=2"]
    subprocess.run([sys.executable, "-c", INSPECT, "eval", "assaygym/assay", *flags], cwd=tmp_path, check=True)
    log = read_eval_log(next(tmp_path.glob("logs/*.eval")))
    assert [sample.id for sample in log.samples] == [f"{ENV}:train:2:0", "stem/bonnor-ebert-v0:train:2:0"]
    assert (outcomes(log), mean(log)) == (["bad_format"] * 2, 0)


def test_right_wrong_and_cut_off_replies_get_their_rewards(evaluate):
    (answer,) = right()
    log = evaluate(answer, answer, (answer, "max_tokens"), (answer, "content_filter"), episodes=4)
    assert outcomes(log) == ["success", "wrong_answer", "token_limit", "provider_error"]
    assert mean(log) == pytest.approx(1 / 3)


def test_a_multi_turn_episode_shows_the_model_its_programs_output(evaluate):
    log = evaluate(LOOK, *right("bam/gas-volume-v0"), env="bam/gas-volume-v0")
    assert [(message.role, message.text) for message in log.samples[0].messages[1:3]] == [
        ("assistant", LOOK),
        ("user", "42\n"),
    ]
    assert mean(log) == 1


def test_native_tools_are_offered_and_called(evaluate):
    answer = json.loads(right()[-1])
    log = evaluate({"python": {"code": "6 * 7"}}, {"submit": {"answer": answer}}, protocol="native", max_turns=3)
    (sample,) = log.samples
    offered = {tool.name: tool for event in sample.events if event.event == "model" for tool in event.tools}
    assert offered.keys() == {"python", "submit"}
    assert offered["submit"].parameters.properties["answer"].properties.keys() == answer.keys()
    assert (sample.messages[2].role, sample.messages[2].text, mean(log)) == ("tool", "42\n", 1)


def test_a_picture_reaches_the_model(evaluate):
    log = evaluate("no idea", env="biogas/specified-v0", modality="image", max_turns=1)
    assert [part.type for part in log.samples[0].messages[0].content] == ["text", "image"]


def test_an_episode_that_inspects_own_limit_ends_earns_nothing(evaluate):
    assert mean(evaluate(LOOK, LOOK, *right(), max_turns=3, limits={"token_limit": 30})) == 0


def test_our_own_fault_is_unscored(evaluate, monkeypatch):
    def broken(*args):
        raise assaygym.SandboxError("it cannot start")

    monkeypatch.setattr(sandbox, "run", broken)
    log = evaluate(*right(), LOOK, episodes=2)
    assert (outcomes(log), mean(log)) == (["success", "infrastructure_error"], 1)


def test_a_tool_from_another_package_is_offered_and_its_picture_is_shown(evaluate, outside_suite):
    answer = json.loads(right("bench/scales-v0")[-1])
    log = evaluate(
        {"weigh": {"pan": "right"}}, {"submit": {"answer": answer}}, env="bench/scales-v0", protocol="native"
    )
    assert (mean(log), log.samples[0].messages[3].content[1].type) == (1, "image")


def test_a_real_provider_gets_the_runners_verdicts(server, tmp_path, monkeypatch):
    import inspect_ai

    broken = {"id": "1", "type": "function", "function": {"name": "python", "arguments": '{"code": '}}
    server.script = [
        (400, {"error": {"message": "bad request"}}),
        {"content": "x", "finish_reason": "abort"},
        (400, {"error": {"code": "context_length_exceeded", "message": "maximum context length"}}),
        {"tool_calls": [broken], "finish_reason": "tool_calls"},
        {"content": None, "reasoning_content": "Hm."},
    ]
    monkeypatch.setenv("MOCK_API_KEY", "none")
    task_args = {"env": ENV, "episodes": 4, "protocol": "native", "max_turns": 2}
    settings = {"model_base_url": server.url, "log_dir": str(tmp_path), "display": "none", "max_samples": 1}
    (log,) = inspect_ai.eval("assaygym/assay", "openai-api/mock/tiny", task_args=task_args, **settings)
    scored = [sample.scores["reward"].metadata["outcome"] for sample in log.samples if not sample.error]
    assert (log.status, sorted(scored)) == ("success", ["provider_error", "provider_error", "turn_limit"])
    assert "not valid JSON" in server.requests[-1]["messages"][-1]["content"]
    assert not any(tool["function"].get("strict") for tool in server.requests[0]["tools"])
