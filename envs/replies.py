"""Takes a model's reply apart into its reasoning, tool calls and fenced blocks.

It accepts replies as real models write them, and its time grows only linearly with their length.
"""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..graders.json_objects import require_shallow
from .call_forms import ToolCall, marked_calls, read_call
from .reasoning import after_reasoning, reasoning_in

#: An action as it is kept: the reply's text, or an OpenAI assistant message as JSON data.
Action = str | dict[str, Any]

_FENCE_OPENING = re.compile(r"\s*+(`{3,}+|~{3,}+)[ \t]*+([^\s`]*+)[^`]*+")
_FENCE_AFTER_PROSE = re.compile(r"(?<!`)(```)([A-Za-z0-9]++)\s*+$")
_PYTHON_LABELS = frozenset({"python", "py", "python3", "py3", "ipython"})
_READS_AS_CODE = re.compile(r"^[ \t]*+(?:import \w|from [\w.]++ import |def \w++\()|\bprint\(", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """A fenced block that may be Python, with its place in the reply.

    It is `certain` if it is labelled as Python or plainly reads as code.
    """

    code: str
    start: int
    end: int
    certain: bool


def as_action(value: object) -> Action:
    """Converts whatever was handed to `step` into text or an assistant message.

    A dict that is not a message is taken as a JSON answer. Anything that cannot be converted is an empty reply.
    """
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    try:
        if hasattr(value, "model_dump"):
            value = value.model_dump(exclude_none=True)
        if not isinstance(value, Mapping):
            return ""
        require_shallow(value := dict(value))
        text = json.dumps(value, default=lambda array: array.tolist())
        if value.get("role") != "assistant" and "tool_calls" not in value:
            return text
        return {**json.loads(text, parse_constant=str), "role": "assistant"}
    except (TypeError, ValueError, AttributeError, RecursionError):
        return ""


def exceeds(action: Action, max_bytes: int) -> bool:
    """Tells whether the action is longer than this many bytes of UTF-8."""
    text = action if isinstance(action, str) else json.dumps(action, ensure_ascii=False)
    return len(text) > max_bytes or len(text.encode(errors="surrogatepass")) > max_bytes


def content_text(action: Action) -> str:
    """Returns the text of a message, whether its content is a string or a list of parts."""
    content = action if isinstance(action, str) else action.get("content")
    if isinstance(content, list):
        parts = [part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text"]
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def reasoning_of(action: Action) -> str:
    """Returns the reasoning that a server sent in a field of its own, if it did."""
    fields = [action.get(name) for name in ("reasoning_content", "reasoning", "thinking") if isinstance(action, dict)]
    return next((text for text in fields if text and isinstance(text, str)), "")


def visible_text(action: Action, open_reasoning: str | None = None) -> str:
    """Returns the reply's text after its reasoning.

    If the server has sent the reasoning in a field of its own, `open_reasoning` does not apply.
    """
    return after_reasoning(content_text(action), None if reasoning_of(action) else open_reasoning)


def all_reasoning(action: Action, open_reasoning: str | None = None) -> str:
    """Returns the reply's reasoning, whether it came in a field of its own or stands in the text."""
    apart = reasoning_of(action)
    return "\n".join(filter(None, [apart, reasoning_in(content_text(action), None if apart else open_reasoning)]))


def tool_calls(action: Action, text: str, most: int) -> list[ToolCall]:
    """Returns up to `most` calls: the message's native ones if it has any, and otherwise those marked in its text."""
    native = action.get("tool_calls") if isinstance(action, dict) else None
    calls = map(_native_call, native) if isinstance(native, list) and native else marked_calls(text)
    return list(islice(calls, most))


def python_blocks(text: str) -> list[Block]:
    """Returns the blocks that are labelled as Python, and the unlabelled ones that do not hold JSON."""
    blocks = []
    for label, code, start, end in _fences(text):
        if label in _PYTHON_LABELS:
            blocks.append(Block(code, start, end, certain=True))
        elif not label and code.strip() and not re.match(r'\s*+(?:\[\s*+)?\{\s*+"', code):
            blocks.append(Block(code, start, end, certain=bool(_READS_AS_CODE.search(code))))
    return blocks


def block_to_run(blocks: list[Block]) -> Block | None:
    """Picks the last block that is certainly Python or, if none is, the last block."""
    return max(reversed(blocks), key=lambda block: block.certain, default=None)


def fenced(code: str) -> str:
    """Writes a program as a reply, in a fence that is longer than any within it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", code))])
    return f"{fence}python\n{code.rstrip()}\n{fence}"


def tagged_call(name: str, arguments: Mapping[str, Any]) -> str:
    """Writes a tool call as a reply."""
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments}, ensure_ascii=False)}</tool_call>"


def _native_call(call: object) -> ToolCall:
    if not isinstance(call, dict):
        return ToolCall(fault="a tool call must be an object")
    call_id = call.get("id")
    return read_call(call, call_id if isinstance(call_id, str) else None)


def _fences(text: str) -> Iterator[tuple[str, str, int, int]]:
    """Yields each fenced block as (label, content, start, end). A block that is never closed runs to the end."""
    fence, label, start, position = "", "", 0, 0
    lines: list[str] = []
    for line in text.split("\n"):
        stripped = line.rstrip()
        if not fence:
            if opening := _FENCE_OPENING.fullmatch(line) or _FENCE_AFTER_PROSE.search(line):
                fence, label, start, lines = opening[1], opening[2].lower(), position + opening.start(1), []
        elif stripped.lstrip().startswith(fence):
            yield label, textwrap.dedent("\n".join([*lines, ""])), start, position + line.index(fence) + len(fence)
            fence = ""
        elif stripped.endswith(fence) and not stripped.lstrip().startswith("#"):
            lines.append(stripped.rstrip(fence[0]))
            yield label, textwrap.dedent("\n".join(lines)), start, position + len(line)
            fence = ""
        else:
            lines.append(line.removesuffix("\r"))
        position += len(line) + 1
    if fence:
        yield label, textwrap.dedent("\n".join(lines)), start, len(text)
