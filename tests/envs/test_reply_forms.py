"""A reply earns the same in any model's form of reasoning, tool call and end mark. The forms follow their templates."""

import json

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assaygym.envs import call_forms, reasoning

STRICT = "nasa/correlated-replicates-v0"
DRAFT = 'Try {"x": 1}, or\n```python\nprint({"x": 2})\n```\n'
REASONING = [
    "",
    f"<think>\n{DRAFT}</think>\n\n",
    f"{DRAFT}</think>",
    f"<thinking>{DRAFT}</thinking>",
    f"[THINK]{DRAFT}[/THINK]",
    f"◁think▷{DRAFT}◁/think▷",
    f"<seed:think>{DRAFT}</seed:think>",
    f"<thought>{DRAFT}</thought>",
    f"<|channel>thought\n{DRAFT}<channel|>",
    f"<|START_THINKING|>{DRAFT}<|END_THINKING|><|START_RESPONSE|>",
    f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>",
    f"analysis{DRAFT}assistantfinal",
]
END_MARKS = ["", "<|im_end|>\n", "</s>", "<|eot_id|>", "<|return|>", "<|end|>", "<end_of_turn>\n<eos><pad><pad>"]
END_MARKS += ["<｜end▁of▁sentence｜>", "<|im_end|><|endoftext|>", "<|observation|>", "<turn|>"]


def tags(template, arguments):
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in arguments.items()}
    return "".join(template.format(*item) for item in texts.items())


def written(name, arguments):
    text = json.dumps(arguments)
    whole = json.dumps({"name": name, "arguments": arguments})
    llama = json.dumps({"name": name, "parameters": arguments})
    qwen = tags("<parameter={}>\n{}\n</parameter>\n", arguments)
    glm = tags("<arg_key>{}</arg_key>\n<arg_value>{}</arg_value>\n", arguments)
    dsml = tags('<｜DSML｜parameter name="{}" string="false">{}</｜DSML｜parameter>\n', arguments)
    deepseek = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
    return [
        f"<tool_call>\n{whole}\n</tool_call>",
        f"<tool_call>{json.dumps({'name': name, 'arguments': json.dumps(text)})}</tool_call>",
        f"<function={name}>{text}</function>",
        f"<tool_call>\n<function={name}>\n{qwen}</function>\n</tool_call>",
        f"<tool_call>{name}\n{glm}</tool_call>",
        f"<|python_tag|>{llama}",
        f"[TOOL_CALLS]{name}[ARGS]{text}",
        f"[TOOL_CALLS] [{whole}]",
        deepseek.format(f"function<｜tool▁sep｜>{name}\n```json\n{text}\n```"),
        deepseek.format(f"{name}<｜tool▁sep｜>{text}"),
        f'<｜DSML｜function_calls>\n<｜DSML｜invoke name="{name}">\n{dsml}</｜DSML｜invoke>\n</｜DSML｜function_calls>',
        f"<|tool_calls_section_begin|><|tool_call_begin|>functions.{name}:0<|tool_call_argument_begin|>{text}<|tool_call_end|>",
        f"<|channel|>commentary to=functions.{name} <|constrain|>json<|message|>{text}<|call|>",
        f"commentary to=functions.{name} json{text}",
        whole,
        llama,
        f"I will call it.\n```json\n{whole}\n```",
        json.dumps({"type": "function", "function": {"arguments": text, "name": name}}),
    ]


def started(env_id=STRICT, **options):
    env = gym.make(env_id, **options)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("max_turns", [1, 3])
@pytest.mark.parametrize("env_id", [STRICT, "stem/bonnor-ebert-v0", "bam/gas-volume-v0"])
def test_an_answer_earns_the_same_in_every_form(env_id, max_turns):
    env = started(env_id, max_turns=max_turns, reward="partial")
    right = env.task.private.reference
    wrong = {**right, next(iter(right)): None}

    @settings(max_examples=150)
    @given(st.sampled_from([right, wrong]), st.sampled_from(REASONING), st.sampled_from(END_MARKS), st.data())
    def check(answer, thought, end, data):
        forms = [json.dumps(answer), *written("submit", {"answer": answer}), *written("submit", answer)]
        rewards = []
        for reply in (json.dumps(answer), thought + data.draw(st.sampled_from(forms)) + end):
            env.reset(seed=0)
            rewards.append(env.step(reply)[1:3])
        assert rewards[0] == rewards[1] and (rewards[0][0] == 1) == (answer is right)

    check()


def test_the_examples_cover_both_tables():
    matched = {call_forms._OPENING.search(form) for form in written("submit", {"code": "1"})}
    readable = [number for number, row in enumerate(call_forms.FORMS, 1) if row[2] is not call_forms._not_read]
    assert sorted({opening.lastindex for opening in matched if opening}) == readable
    assert len(REASONING) == len(reasoning.MARKS) + 2


@pytest.mark.parametrize("reply", written("python", {"code": "if True:\n    print(6 * 7)"}))
def test_a_program_runs_in_every_form(reply):
    assert started("bam/gas-volume-v0").step(reply)[:3] == ("42\n", 0.0, False)


@pytest.mark.parametrize(
    "reply",
    [
        "[python(code='print({\"x\": 1})')]",
        '<|python_tag|>print({"x": 1})',
        '<|tool_call>call:python{code:<|"|>print({"x": 1})<|"|>}<tool_call|>',
        '<|channel|>analysis to=python code<|message|>print({"x": 1})<|call|>',
        '{"name": "python", "arguments": {"code": "print("42")"}}',
        '{"name": "calculator", "arguments": {"x": 1}}',
        '<tool_call><function=python><parameter=code>print({"x": 1})',
    ],
)
def test_a_call_that_cannot_run_is_never_submitted(reply):
    observation, _, terminated, _, _ = started("bam/gas-volume-v0").step(reply)
    assert not terminated and "\n" not in observation and ("not run" in observation or "no tool" in observation)


def test_a_dict_in_a_program_is_no_call():
    reply = '```python\nx = {"name": "F1", "parameters": {"volume": 42}}\nx["parameters"]["volume"]\n```'
    assert started(max_turns=3).step(reply)[0] == "42\n"


def test_an_empty_argument_beside_the_answer_is_ignored():
    env = started()
    assert env.step(written("submit", {"answer": env.task.private.reference, "code": ""})[0])[1] == 1


@pytest.mark.parametrize("opening", ["<think>", "[THINK]", "<|channel|>analysis<|message|>", "analysis", "◁think▷"])
def test_a_draft_that_was_cut_off_is_no_answer(opening):
    env = started("stem/bonnor-ebert-v0")
    assert env.step(f"{opening}Draft: {env.solution()[-1]} but wait, I should check whe")[1] == 0


@pytest.mark.parametrize("mark", ["</think>", "END OF THOUGHT"])
def test_reasoning_that_the_template_opens_is_no_answer_until_it_closes(mark):
    answer = started("stem/bonnor-ebert-v0").solution()[-1]
    env = started("stem/bonnor-ebert-v0", open_reasoning=mark)
    parsed = {"role": "assistant", "reasoning_content": "Hm.", "content": answer}
    for reply, reward in [
        (f"Draft: {answer} but wait", 0),
        (f"{DRAFT}{mark}{answer}", 1),
        (parsed, 1),
        (env.solution()[-1], 1),
    ]:
        env.reset(seed=0)
        assert env.step(reply)[1] == reward


def test_ten_thousand_native_calls_get_a_bounded_answer():
    env = started(max_turns=3)
    calls = [{"id": str(n), "function": {"name": "nothing", "arguments": "{}"}} for n in range(10_000)]
    assert len(env.step({"role": "assistant", "tool_calls": calls})[0]) < 1000
    assert len(env.messages()) == 2 + 9


@pytest.mark.parametrize(
    "piece",
    [
        '{"name":',
        "<function=a>",
        "<function=a><parameter=b>",
        "[TOOL_CALLS]",
        "to=functions.a ",
        "<|a|>",
        "<",
        "[THINK]",
        "<|end|> ",
    ],
)
def test_a_megabyte_of_any_mark_is_answered(piece):
    assert started("bam/gas-volume-v0").step(piece * (2**20 // len(piece)))[1] == 0
