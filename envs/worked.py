"""A task's solution or mistake as the actions of an episode, under the episode's rules."""

import json
from typing import Any

from ..graders.json_objects import last_object
from ..graders.runner import Runner
from ..sandbox import Tier
from ..tasks.task import Attempt
from .episode import program_call
from .replies import fenced, tagged_call
from .rules import Rules


def actions(attempt: Attempt, rules: Rules, tier: Tier) -> list[str]:
    """The last action is a plain submission. With too few turns, the earliest calls are left out."""
    calls = [(name, argument) for name, argument in attempt.calls if name in rules.tools]
    if attempt.program is None:
        submission = json.dumps(attempt.answer)
    elif rules.public.program or (rules.one_step and rules.code_tools):
        submission = fenced(attempt.program)
    else:
        calls += [("python", attempt.program)] * ("python" in rules.tools)
        submission = _printed(attempt.program, rules, tier) if attempt.answer is None else json.dumps(attempt.answer)
    turns = [_written(name, argument, rules) for name, argument in calls]
    return [*turns, submission][-rules.max_turns :]


def _written(name: str, argument: Any, rules: Rules) -> str:
    """The plain form of a call where the text protocol reads it as that call, and the tagged form otherwise."""
    arguments = {rules.tools[name].parameter: argument}
    if rules.protocol == "text" and name in ("python", "ask"):
        plain = fenced(argument) if name == "python" else json.dumps({"open_questions": argument}, ensure_ascii=False)
        implied = rules.implied_call(plain)
        if implied and implied.name == name:
            return plain
    return tagged_call(name, arguments)


def _printed(program: str, rules: Rules, tier: Tier) -> str:
    result = Runner(tier=tier).run(program_call(rules, program))
    answer = last_object(result.stdout)
    if answer is None:
        raise RuntimeError(f"a worked program printed no answer:\n{result.output}")
    return answer
