"""The table of actions, row by row, and what no action may do."""

import json

import gymnasium as gym
import pytest
from gymnasium.error import ResetNeeded
from hypothesis import given, settings
from hypothesis import strategies as st

import assaygym
from assaygym import sandbox

ENV = "stem/bonnor-ebert-v0"


def started(env_id=ENV, **options):
    env = gym.make(env_id, **options)
    env.reset(seed=0)
    return env


def call(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


def native(*calls):
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    tool_calls = [{"id": f"c{n}", "type": "function", "function": function} for n, function in enumerate(functions)]
    return {"role": "assistant", "content": None, "tool_calls": tool_calls}


@pytest.fixture
def answer():
    return started().solution()[-1]


@pytest.mark.parametrize(
    "reply",
    [
        "```python\nprint(6 * 7)\n```",
        "Let me see.\r\n```py\r\n6 * 7\r\n```\r\n",
        "```\n6 * 7\n```",
        "1. Run:\n   ```Python\n   if True:\n       print(42)\n   ```",
        "```python\nprint(42)\n```<|im_end|>",
        '```python\nprint(42)\n``` Then I will answer {"x": ...}.',
        "Here: ```python\nprint(42)```",
        "```python\nprint(1)\n```\nNo, rather:\n```python\nprint({'a': 42}['a'])\n```\nOutput:\n```\n7\n```",
        'I expect {"x": 1}.\n```python\nx = {"a": 42}\nx["a"]\n```',
        "<think>```python\nprint(1)\n```</think>```python\nprint(42)",
        call("python", code="print(42)"),
        'I use <tool_call> tags.\n<tool_call>\n{"name": "python", "arguments": {"code": "x = 42\nx"}}\n</tool_call>',
        '<tool_call>{"name": "python", "arguments": "{\\"code\\": \\"print(42)\\"}"}',
        call("python", code="print('</tool_call>'.count('>') * 42)"),
        native(("python", {"code": "42"})),
    ],
)
def test_a_program_runs_as_models_really_write_it(reply):
    assert started(max_turns=3).step(reply)[:4] == ("42\n", 0.0, False, False)


@pytest.mark.parametrize("max_turns", [1, 3])
def test_an_answer_is_submitted_in_every_form(answer, max_turns):
    data = json.loads(answer)
    forms = [answer, data, answer.encode(), f"So:\n```\n{answer}\n```", f"```\nM = a b\n```\n```json\n{answer}\n```"]
    forms += [call("submit", answer=data), call("submit", answer=answer), native(("submit", {"answer": data}))]
    forms += [f'The form is {{"mass_msun": ...}}, so {answer}']
    forms += [{"role": "assistant", "content": [{"type": "text", "text": answer}]}]
    assert [started(max_turns=max_turns).step(form)[1:3] for form in forms] == [(1.0, True)] * len(forms)


def test_an_answer_after_a_program_is_submitted_and_a_dict_in_the_program_is_not_a_second(answer):
    assert started(max_turns=3).step(f'```python\nx = {{"a": 1}}\n```\nThis gave {answer}')[1] == 1.0


@pytest.mark.parametrize(
    ("program", "outcome"),
    [
        ("print('{{\"step\": 1}}'); print({!r}); import sys; print('{{\"late\": 1}}', file=sys.stderr)", "success"),
        ("print({!r}); raise ValueError", "execution_error"),
        ("answer = {!r}", "bad_format"),
        ("print({!r}); 9**9**9**9", "resource_limit"),
        ("print({!r}); bytearray(1 << 32)", "resource_limit"),
    ],
)
def test_in_one_step_what_a_program_prints_last_is_the_answer(answer, program, outcome):
    env = started(limits=assaygym.Limits(seconds=0.5))
    _, reward, terminated, _, info = env.step(f"```python\n{program.format(answer)}\n```")
    assert (info["outcome"], reward, terminated) == (outcome, float(outcome == "success"), True)


def test_in_one_step_a_python_call_runs_and_uses_up_the_turn():
    observation, _, _, truncated, info = started().step(call("python", code="6 * 7"))
    assert (observation, truncated, info["outcome"]) == ("42\n", True, "turn_limit")


def test_reasoning_holds_no_answer(answer):
    for reply in (f"<think>{answer}</think>I give up.", f"<think>{answer}", f"</think>{answer}<think>"):
        assert started().step(reply)[4]["outcome"] == "bad_format"


def test_the_first_submission_is_final(answer):
    env = started(max_turns=3)
    info = env.step(call("submit", answer={"mass_msun": 1}) + call("submit", answer=answer))[4]
    assert not info["success"]
    with pytest.raises(ResetNeeded):
        env.step(answer)


def test_calls_run_in_order_up_to_the_limit_and_each_has_a_message():
    env = started(max_turns=3, limits=assaygym.Limits(calls_per_turn=2))
    reply = native(*[("python", {"code": f"print({n})"}) for n in range(3)])
    env.step(reply)
    _, said, *results = env.messages()
    assert said == reply
    assert [(item["role"], item["tool_call_id"], item["content"][:7]) for item in results] == [
        ("tool", "c0", "0\n"),
        ("tool", "c1", "1\n"),
        ("tool", "c2", "Not run"),
    ]


def test_an_idle_reply_spends_a_turn_until_the_turns_run_out():
    env = started(max_turns=2, reward="partial")
    observation, reward, terminated, truncated, info = env.step("Hmm.")
    assert "\n" not in observation and "JSON" in observation
    assert (reward, terminated, truncated, "outcome" in info) == (0.0, False, False, False)
    before = env.messages()
    _, reward, terminated, truncated, info = env.step("Hmm.")
    assert (reward, terminated, truncated, info["outcome"]) == (0.0, False, True, "turn_limit")
    assert env.messages()[: len(before)] == before


def test_without_tools_no_code_is_run(answer, monkeypatch):
    monkeypatch.setattr(sandbox, "run", lambda *args: pytest.fail("code was run"))
    program = f"print({answer!r})"
    for max_turns in (1, 3):
        for reply in (f"```python\n{program}\n```", call("python", code=program), call("submit", code=program)):
            assert started(tools=False, max_turns=max_turns).step(reply)[1] == 0.0


def test_an_episode_ends_when_its_cpu_time_is_used_up():
    env = started(max_turns=9, limits=assaygym.Limits(seconds=0.2, episode_seconds=0.3))
    assert not env.step("```python\nwhile True: pass\n```")[2]
    assert env.step("```python\nwhile True: pass\n```")[4]["outcome"] == "resource_limit"


def test_a_reply_past_the_size_limit_is_not_read(answer):
    assert started().step(answer + "é" * 2**19)[4]["outcome"] == "resource_limit"


def test_a_sandbox_fault_raises_and_leaves_the_episode_unscored(answer, monkeypatch, tmp_path):
    def broken(*args):
        raise assaygym.SandboxError("no tier works")

    monkeypatch.setattr(sandbox, "run", broken)
    env = assaygym.RecordTrajectory(started(), tmp_path / "run.jsonl")
    with pytest.raises(assaygym.SandboxError):
        env.step(f"```python\nprint({answer!r})\n```")
    env.reset(seed=0)
    assert env.step(answer)[1] == 1.0
    first, _ = assaygym.read(tmp_path / "run.jsonl")
    assert (first["verdict"]["outcome"], first["steps"][0]["reward"]) == ("infrastructure_error", None)


@pytest.mark.parametrize(("outcome", "reward"), [("token_limit", 0.0), ("provider_error", None)])
def test_abort_ends_an_episode_without_reading_the_reply(answer, outcome, reward):
    _, given_reward, terminated, truncated, info = started().abort(outcome, answer)
    assert (given_reward, terminated, truncated, info["outcome"]) == (reward, False, True, outcome)
    with pytest.raises(ValueError, match="outcome"):
        started().abort("success")


PIECES = [
    "<tool_call>",
    "</tool_call>",
    "<think>",
    "</think>",
    "```",
    "```python\n",
    "\n",
    "{",
    "}",
    "[",
    '"',
    ":",
    ",",
]
PIECES += ['{"name": "python", "arguments": ', '{"name": "submit", "arguments": ', '{"name": "ask", "arguments": ']
PIECES += ['{"code": ', '{"answer": ', '{"questions": ', '{"open_questions": ', "null", "1e999", "NaN", "\0", "\ud800"]
PIECES += ["import pyadm1\n", "plant = 1\n", "exit()\n", "9" * 5000, "\\"]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join)
KEYS = st.sampled_from(
    ["role", "content", "tool_calls", "function", "name", "arguments", "id", "code", "answer", "field"]
)
DATA = st.recursive(
    st.none() | st.floats() | st.integers() | st.binary(max_size=4) | st.sampled_from(["assistant", "submit"]) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
CALLS = st.builds(
    lambda name, key, value: {"tool_calls": [{"function": {"name": name, "arguments": {key: value}}}]},
    st.sampled_from(["python", "submit", "ask", "test"]),
    st.sampled_from(["code", "answer", "questions"]),
    DATA,
)
FUZZED = [ENV, "bam/gas-ledger-v0", "biogas/underspecified-v0", "biogas/specified-v0"]


@pytest.mark.parametrize("env_id", FUZZED)
def test_no_action_raises_or_earns_a_reward_and_each_is_recorded(env_id, tmp_path):
    env = assaygym.RecordTrajectory(gym.make(env_id), tmp_path / "run.jsonl")

    @settings(max_examples=150)
    @given(TEXT | DATA | CALLS)
    def check(action):
        env.reset(seed=0)
        observation, reward, terminated, truncated, _ = env.step(action)
        assert (type(observation), reward) == (str, 0.0)
        if not (terminated or truncated):
            env.unwrapped.abort("token_limit")

    check()
    assert {result.status for result in assaygym.replay(tmp_path / "run.jsonl")} == {"match"}
    assert assaygym.export(tmp_path / "run.jsonl", "kto", tmp_path / "kto.jsonl").rows
    assert assaygym.view(tmp_path / "run.jsonl", tmp_path / "page.html", pictures=False)


@pytest.mark.parametrize(
    "piece", [*PIECES[:17], "`", " ", "~", "```\n", "<tool_call>{", "<tool_call> </tool_call>", "a"]
)
def test_a_megabyte_of_any_one_piece_is_answered(piece):
    flood = piece * ((2**20 - 40) // len(piece))
    for env_id in ("bam/gas-ledger-v0", "biogas/underspecified-v0"):
        assert started(env_id).step(flood)[1] == 0.0
    assert started("bam/gas-ledger-v0").step(f"<tool_call>{flood}</tool_call>")[1] == 0.0


def test_a_dict_that_holds_itself_is_no_answer():
    loop = {}
    loop["a"] = loop["b"] = loop
    assert started().step(loop)[4]["outcome"] == "bad_format"
