"""Writes a task's solution, a mistake or an expert's turn as actions, in a form that the episode's rules accept."""

import json
from collections.abc import Mapping
from typing import Any

from ..graders.json_objects import last_object
from ..graders.runner import Runner
from ..sandbox import Tier
from ..tasks._deriving.layout import as_comment
from ..tasks.expert import Turn
from ..tasks.hashing import digest_of
from ..tasks.task import Attempt
from ..tasks.tools import ToolSpec
from .episode import program_call
from .replies import Action, fenced, tagged_call
from .rules import Rules

_Call = tuple[str, Mapping[str, Any]]


def actions(attempt: Attempt, rules: Rules, tier: Tier) -> list[str]:
    """Returns the actions of an attempt. The last is a plain submission: bare JSON, or one fenced program."""
    calls = [_call(name, argument, rules) for name, argument in attempt.calls if name in rules.tools]
    if attempt.program is None:
        submission = json.dumps(attempt.answer)
    elif rules.public.program or (rules.one_step and rules.code_tools):
        submission = fenced(attempt.program)
    else:
        if "python" in rules.tools:
            calls.append(("python", {"code": attempt.program}))
        submission = _printed(attempt.program, rules, tier) if attempt.answer is None else json.dumps(attempt.answer)
    replies = [*(_written(turn, rules) for turn in _turns(calls, rules)), submission]
    return [(rules.open_reasoning or "") + reply for reply in replies]


def can_demonstrate(rules: Rules) -> bool:
    """Tells whether a worked program can be played. Where no code is run, it cannot work an answer out."""
    return rules.code_tools or rules.public.program is not None


def demonstrated(attempt: Attempt, method: str, rules: Rules, tier: Tier) -> list[Action]:
    """Returns the actions of an attempt, with its `method` just before its program.

    It submits what the program prints.
    """
    program = attempt.program
    assert program
    if rules.one_step and not rules.public.program:
        # `submit` takes only the answer here, so the program is a fenced block under either protocol.
        reply = fenced(as_comment(method) + program) if rules.public.bare_answer else f"{method}\n\n{fenced(program)}"
        return [(rules.open_reasoning or "") + reply]
    calls = [_call(name, argument, rules) for name, argument in attempt.calls if name in rules.tools]
    submission: Mapping[str, Any] = {"code": program}
    if not rules.public.program:
        calls.append(("python", submission))
        submission = {"answer": attempt.answer or json.loads(_printed(program, rules, tier))}
    turns = [*_turns(calls, rules), [("submit", submission)]]
    first = next(turn for turn in turns if any(program in arguments.values() for _, arguments in turn))
    return [expert_action(Turn(method if turn is first else "", tuple(turn)), rules) for turn in turns]


def expert_action(turn: Turn, rules: Rules) -> Action:
    """Writes an expert's turn as an action. In a one-step env, it submits the program that would have been run."""
    calls = [("submit" if rules.one_step else name, arguments) for name, arguments in turn.calls]
    remark = (rules.open_reasoning or "") + turn.remark
    if rules.protocol == "text":
        bare = rules.public.bare_answer and "answer" in calls[0][1]
        return ((rules.open_reasoning or "") if bare or not turn.remark else f"{remark}\n\n") + _written(calls, rules)
    functions = [{"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)} for name, arguments in calls]
    native = [
        {"id": f"call_{digest_of(number, function)[:9]}", "type": "function", "function": function}
        for number, function in enumerate(functions)
    ]
    return {"role": "assistant", "content": remark, "tool_calls": native}


def _call(name: str, argument: Any, rules: Rules) -> _Call:
    tool = rules.tools[name]
    return name, {tool.parameter: argument} if isinstance(tool, ToolSpec) else argument


def _turns(calls: list[_Call], rules: Rules) -> list[list[_Call]]:
    """Gives each call its own turn.

    If turns are short, the earliest calls that only run code are dropped, and others share.
    """
    room, calls = rules.max_turns - 1, list(calls)
    for call in [call for call in calls if rules.tools[call[0]].runs_code][: max(len(calls) - room, 0)]:
        calls.remove(call)
    if len(calls) > room * rules.limits.calls_per_turn:
        raise ValueError(f"this worked episode needs {len(calls)} tool calls; raise max_turns or calls_per_turn")
    each = -(-len(calls) // room) if calls else 1
    return [calls[start : start + each] for start in range(0, len(calls), each)]


def _written(calls: list[_Call], rules: Rules) -> str:
    """Writes calls as text: a lone call in its plain form if that will be read rightly, and otherwise in tags."""
    if rules.protocol == "text" and len(calls) == 1 and (plain := _plain(*calls[0], rules)):
        implied = rules.implied_call(plain)
        if implied and implied.name == calls[0][0]:
            return plain
    return "\n".join(tagged_call(*call) for call in calls)


def _plain(name: str, arguments: Mapping[str, Any], rules: Rules) -> str | None:
    if name in ("python", "submit"):
        return fenced(arguments["code"]) if "code" in arguments else json.dumps(arguments["answer"])
    for tool, shorthand in rules.shorthands:
        if tool.name == name:
            return json.dumps({shorthand.key: arguments[tool.parameter]}, ensure_ascii=False)
    return None


def _printed(program: str, rules: Rules, tier: Tier) -> str:
    result = Runner(tier=tier).run(program_call(rules, program))
    answer = last_object(result.stdout)
    if answer is None:
        raise RuntimeError(f"a worked program printed no answer:\n{result.output}")
    return answer
