"""Divides one turn of an episode into the parts that the page shows. Nothing that the model wrote is left out."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ...envs.call_forms import ToolCall, located_calls
from ...envs.replies import all_reasoning, python_blocks, tool_calls, visible_text
from ...envs.rules import Rules
from ...graders.json_objects import object_spans, read_strictly
from ..format import StepRecord, replies_of
from ..proposals import answered_calls

_LINE_WIDTH = 100
#: What is left of a call's tags, or of the fence around a JSON answer, once its content is shown apart.
_WRAPPING = re.compile(r"\A\s*+(?:</tool_call>|```(?=\s*+(?:\n|\Z)))|```(?:json)?\s*+\Z")


@dataclass(frozen=True)
class Part:
    """The text of a picture is its data URL. "reasoning" and "raw" parts start folded."""

    kind: Literal["prose", "reasoning", "code", "raw", "output", "picture"]
    title: str
    text: str


def parts_of(step: StepRecord, open_reasoning: str | None, rules: Rules | None) -> list[Part]:
    """Returns the reply's parts in their order, and then what the environment answered.

    The episode's `rules`, if its task could be rebuilt, tell exactly which fenced block was run or submitted.
    """
    action = step["action"]
    text = visible_text(action, open_reasoning)
    native = action.get("tool_calls") if isinstance(action, dict) else None
    parts = [Part("reasoning", "reasoning", all_reasoning(action, open_reasoning))]
    position = 0
    for start, end, calls in [] if native else located_calls(text):
        if calls and not any(call.fault for call in calls):
            parts += _text_parts(text[position:start], None, is_known=True)
            parts += (part for call in calls for part in _call_parts(call))
            position = end
    if native or position:
        parts += _text_parts(text[position:], None, is_known=True)
    else:
        implied = rules.calls_in(action)[0] if rules else answered_calls(step)
        parts += _text_parts(text, next(iter(implied), None), is_known=bool(rules or implied))
    for call in tool_calls(action, "", len(native)) if isinstance(native, list) else []:
        parts += _call_parts(call)
    parts = [part for part in parts if part.text.strip()]
    if not isinstance(action, str) or position or any(part.title == "JSON" for part in parts):
        parts.append(Part("raw", "the reply as it was sent", action if isinstance(action, str) else laid_out(action)))

    for reply in list(replies_of(step)) or [{"content": step["observation"]}]:
        if reply["content"].strip():
            parts.append(Part("output", f"{reply.get('name', '')} output".strip(), reply["content"]))
        for item in reply.get("pictures", []):
            parts.append(Part("picture", item["name"], f"data:{item['media_type']};base64,{item['data']}"))
    return parts


def laid_out(value: Any, indent: str = "") -> str:
    """Returns JSON with one member on each line, except where a value is short or is a flat list."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if isinstance(value, dict) and value and (not indent or len(line) > _LINE_WIDTH):
        members = (f"{inner}{json.dumps(key, ensure_ascii=False)}: {laid_out(value[key], inner)}" for key in value)
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(value, list) and len(line) > _LINE_WIDTH and any(isinstance(item, dict | list) for item in value):
        return "[\n" + ",\n".join(inner + laid_out(item, inner) for item in value) + f"\n{indent}]"
    return line


def _call_parts(call: ToolCall) -> Iterator[Part]:
    if call.fault:
        yield Part("code", f"{call.name or 'a call'}: not readable", call.fault)
    elif not call.arguments:
        yield Part("code", f"{call.name}()", "{}")
    elif len(call.arguments) == 1 and isinstance(value := next(iter(call.arguments.values())), str) and value.strip():
        yield Part("code", f"{call.name}({next(iter(call.arguments))})", value)
    else:
        yield Part("code", f"{call.name}({', '.join(call.arguments)})", laid_out(dict(call.arguments)))


def _text_parts(text: str, implied: ToolCall | None, *, is_known: bool) -> Iterator[Part]:
    """Divides text into prose, JSON and fenced blocks. If `is_known`, only the block that `implied` holds was used."""
    blocks, position = python_blocks(text), 0
    code = (implied.arguments or {}).get("code") if implied else None
    used = next((block for block in reversed(blocks) if block.code == code), None)
    for block in blocks:
        yield from _prose_parts(text[position : block.start])
        fate = "not run" if block is not used else "submitted" if implied and implied.name == "submit" else "run"
        yield Part("code", f"python block: {fate}" if is_known else "python block", block.code)
        position = block.end
    yield from _prose_parts(text[position:])


def _prose_parts(text: str) -> Iterator[Part]:
    position = 0
    for start, end in object_spans(text):
        try:
            value = read_strictly(text[start:end])
        except ValueError:  # it stays in the prose, where a repeated key can be seen
            continue
        yield Part("prose", "", _WRAPPING.sub("", text[position:start]))
        yield Part("code", "JSON", laid_out(value))
        position = end
    yield Part("prose", "", _WRAPPING.sub("", text[position:]))
