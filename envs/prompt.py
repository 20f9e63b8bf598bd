"""Writes the first observation: the problem, then the files and libraries at hand, the limits, and how to act."""

import json

from ..sandbox import IMPORTABLE
from ..tasks.tools import AnyTool, ToolSpec
from .rules import Rules

_NO_STATE_IS_KEPT = "Each runs in a fresh interpreter: no state is kept between calls."
_STATE_IS_KEPT = (
    "The python tool keeps its variables and files between calls, as a notebook does, unless a call times out or "
    "crashes. Its matplotlib figures come back as pictures. A submitted program starts clean."
)


def prompt(rules: Rules) -> str:
    sections = [rules.public.text.strip(), _materials(rules), _schema(rules), _runtime(rules), _turns(rules)]
    if rules.protocol == "text":
        sections.append(_how_to_act(rules))
    return "\n\n".join(filter(None, sections))


def reminder(rules: Rules) -> str:
    """Returns the line that answers a reply in which no action was found."""
    ways = ["send a fenced python block to run it"] if "python" in rules.tools else []
    ways += [shorthand.reminder for _, shorthand in rules.shorthands]
    program = rules.public.program
    ways.append(f"to finish, send {f'a fenced python block with {program.noun}' if program else 'the JSON answer'}")
    if rules.protocol == "native":
        return f"The reply held no action: call one of the tools ({', '.join(rules.tools)})."
    return f"The reply held no action: {'; '.join(ways)}."


def _materials(rules: Rules) -> str:
    public, lines = rules.public, []
    if public.files.contents:
        lines += ["Files, read-only, in the working directory:", *(f"- {name}" for name in public.files.contents)]
    if public.attachments:
        lines.append(f"Attached: {', '.join(attachment.name for attachment in public.attachments)}")
    return "\n".join(lines)


def _schema(rules: Rules) -> str:
    public = rules.public
    if public.answer is None or public.describes_answer:
        return ""
    return f"The answer is a JSON object with this schema:\n{json.dumps(public.answer.schema(), ensure_ascii=False)}"


def _runtime(rules: Rules) -> str:
    public, limits = rules.public, rules.limits
    if not rules.code_tools and not public.program:
        return "No code is run in this episode."
    packages = dict.fromkeys(path.partition("/")[0].removesuffix(".py") for path in public.modules)
    return (
        f"Programs are Python 3 with the standard library, {', '.join([*IMPORTABLE[public.libraries], *packages])}. "
        f"{_STATE_IS_KEPT if rules.persistent else _NO_STATE_IS_KEPT} There is no network, and there are no "
        f"threads or subprocesses. A program may use {limits.seconds:g} CPU seconds, {limits.memory_mb} MB of memory "
        f"and {limits.scratch_mb} MB of scratch files, and {limits.output_bytes} bytes of its output are kept."
    )


def _turns(rules: Rules) -> str:
    if rules.one_step:
        return "You have one reply."
    budget = f", and {rules.limits.episode_seconds:g} CPU seconds in all" if rules.code_tools else ""
    return (
        f"You have {rules.max_turns} replies, of at most {rules.limits.calls_per_turn} tool calls each{budget}. "
        "The first submission is final."
    )


def _how_to_act(rules: Rules) -> str:
    public, lines = rules.public, []
    if "python" in rules.tools:
        lines.append("To run a program, end your reply with it in a ```python block; its output comes back to you.")
    lines += [shorthand.instruction for _, shorthand in rules.shorthands]

    if public.program:
        lines.append(f"To submit, reply with a ```python block that holds {public.program.noun}.")
        if not rules.one_step:
            lines[-1] += " Any such block is a submission."
    elif public.bare_answer:
        lines.append("To submit, reply with the JSON object alone: no prose and no code fence.")
    else:
        lines.append("To submit, reply with the JSON answer, and put no other JSON object in that reply.")
    if rules.one_step and rules.code_tools and not public.program:
        lines.append(
            "Or reply with a program in a ```python block: it is run, and the last JSON object that it prints is the "
            "answer. If a reply holds a program, only what the program prints counts."
        )

    if not rules.one_step:
        lines.append('A tool can also be called as <tool_call>{"name": "...", "arguments": {...}}</tool_call>:')
        lines += map(described, rules.tools.values())
    return "\n".join(lines)


def described(tool: AnyTool) -> str:
    """Returns a tool's line in the prompt."""
    line = f"- {tool.name}({', '.join(tool.parameters.get('properties', ()))}): {tool.description}"
    if isinstance(tool, ToolSpec):
        return line
    return f"{line} Its arguments have this schema: {json.dumps(tool.parameters, ensure_ascii=False)}"
