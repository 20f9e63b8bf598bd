"""Finds the tool calls that models write into their text.

Each line of models has its own syntax for a call, and `FORMS` lists those that we read. The time that reading takes
grows only linearly with the length of the text.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ..graders.json_objects import require_shallow, unique_keys

DECODER = json.JSONDecoder(strict=False, object_pairs_hook=unique_keys)
#: A failed reading costs a pass over the text, so only so many objects are tried as calls without a mark.
_MOST_UNMARKED = 32
_MOST_ENCODINGS = 3


@dataclass(frozen=True)
class ToolCall:
    """One call of a tool. If the call could not be read, `fault` says why, in words for the model."""

    name: str = ""
    arguments: Mapping[str, Any] | None = None
    id: str | None = None
    fault: str = ""


#: Reads what follows a form's opening: (text, position, the tool's name if the opening has it) -> (calls, their end).
_Reader = Callable[[str, int, str], tuple[list[ToolCall], int]]


def _json(text: str, position: int, name: str) -> tuple[list[ToolCall], int]:
    """Reads JSON.

    If the tool's name is known, that is its arguments; otherwise it is a whole call or a list of calls.
    """
    try:
        value, end = DECODER.raw_decode(text, position)
    except (ValueError, RecursionError) as error:
        return [ToolCall(name, fault=_json_fault(error))], position
    calls = [{"name": name, "arguments": value}] if name else value if isinstance(value, list) else [value]
    return [read_call(call) for call in calls], end


def _tagged(opening: str, closing: str) -> _Reader:
    """Makes a reader for arguments that stand as raw text between tags. It drops a line break just inside a tag."""
    tag = re.compile(rf"\s*+{opening}\r?\n?")
    end_tag = re.compile(closing)

    def read(text: str, position: int, name: str) -> tuple[list[ToolCall], int]:
        arguments: dict[str, str] = {}
        while key := tag.match(text, position):
            end = end_tag.search(text, key.end())
            if end is None or key[1].strip() in arguments:
                return [ToolCall(name, fault="an argument is repeated, or its tag is not closed")], len(text)
            arguments[key[1].strip()] = text[key.end() : end.start()].removesuffix("\n")
            position = end.end()
        return [ToolCall(name, arguments)], position

    return read


def _not_read(text: str, position: int, name: str) -> tuple[list[ToolCall], int]:
    """Refuses a call whose syntax we recognise but do not read, so that it is never mistaken for an answer."""
    form = '<tool_call>{"name": "...", "arguments": {...}}</tool_call>'
    return [ToolCall(name, fault=f"a tool call must be a JSON object, as in {form}")], position


_NAME = r"([\w.-]{1,64}+)"
_FENCE = r"\s*+(?:```(?:json)?\s*+)?"
_QWEN = _tagged(r"<parameter=([^<>]{1,80})>", "</parameter>")
_GLM = _tagged(r"<arg_key>([^<>]{1,80})</arg_key>\s*+<arg_value>", "</arg_value>")
_INVOKE = _tagged(r'<(?:｜DSML｜)?parameter name="([^"]{1,80})"[^<>]{0,40}>', "</(?:｜DSML｜)?parameter>")

#: Who writes it, how it opens, and what reads the rest. The earliest opening applies, and of those the first row.
FORMS: tuple[tuple[str, str, _Reader], ...] = (
    ("Hermes, Qwen 2.5 and 3", rf"<tool_call>{_FENCE}()(?=\{{|\[\s*+\{{)", _json),
    ("Llama 3 custom", rf"(?:<tool_call>\s*+)?<function={_NAME}>\s*+(?=\{{)", _json),
    ("Qwen3-Coder and 3.5", rf"(?:<tool_call>\s*+)?<function={_NAME}>", _QWEN),
    ("GLM", rf"<tool_call>\s*+{_NAME}(?=\s*+(?:<arg_key>|</tool_call>))", _GLM),
    ("Llama 3, Granite", r"<\|(?:python_tag|tool_call)\|>\s*+()(?=\{|\[\s*+\{)", _json),
    ("Mistral", rf"\[TOOL_CALLS\]\s*+{_NAME}(?:\[CALL_ID\]\w*+)?(?:\[ARGS\])?\s*+(?=\{{)", _json),
    ("Mistral, older", r"\[TOOL_CALLS\]\s*+()(?=\{|\[\s*+\{)", _json),
    ("DeepSeek V3", rf"<｜tool▁call▁begin｜>function<｜tool▁sep｜>{_NAME}{_FENCE}", _json),
    ("DeepSeek V3.1", rf"<｜tool▁call▁begin｜>{_NAME}<｜tool▁sep｜>{_FENCE}", _json),
    ("DeepSeek V3.2, MiniMax", rf'<(?:｜DSML｜)?invoke name="{_NAME}">', _INVOKE),
    ("Kimi", rf"<\|tool_call_begin\|>\s*+(?:functions\.)?{_NAME}:\d++\s*+<\|tool_call_argument_begin\|>\s*+", _json),
    ("gpt-oss", r"to=functions\.([\w-]{1,64}+)[^{\n]{0,80}+\s*+(?=\{)", _json),
    ("Llama 4, and others as Python", rf"\A\s*+(?:<\|python_start\|>)?\[{_NAME}\(\w++=", _not_read),
    (
        "Any other",
        r"()(?:\[TOOL_CALLS\]|<\|(?:python_tag\|>|tool_call_begin\|>|tool_call>)|<｜tool▁call▁begin｜>"
        r"|<\|channel\|>\w++ to=(?!functions\.)|<tool_call>(?=(?:(?!</?tool_call>)[\s\S])*+</tool_call>))",
        _not_read,
    ),
)
_OPENING = re.compile("|".join(opening for _, opening, _ in FORMS))
_UNMARKED = re.compile(r'\{\s*+"(?:name|arguments|parameters|type|id|function|tool_calls)"\s*+:')
_PLAINLY_A_CALL = re.compile(r'\{\s*+"name"\s*+:\s*+"[\w.-]++"\s*+,\s*+"(?:arguments|parameters)"\s*+:')


def marked_calls(text: str) -> Iterator[ToolCall]:
    """Yields the calls that begin with one of the openings in `FORMS`."""
    return (call for _, _, calls in located_calls(text) for call in calls)


def located_calls(text: str) -> Iterator[tuple[int, int, list[ToolCall]]]:
    """Yields the start and the end of each stretch of text that holds calls, and those calls."""
    position = 0
    while opening := _OPENING.search(text, position):
        assert opening.lastindex  # each opening has exactly one group, so the group's number tells the form
        calls, position = FORMS[opening.lastindex - 1][2](text, opening.end(), opening[opening.lastindex])
        yield opening.start(), position, calls


def unmarked_calls(prose: str, is_answer: Callable[[Any], bool]) -> Iterator[ToolCall]:
    """Yields the bare JSON objects that look like calls.

    Llama 3 writes calls in this way, and so does any model whose special tokens the server has stripped.
    """
    end = 0
    for opening in islice(_UNMARKED.finditer(prose), _MOST_UNMARKED):
        if opening.start() < end:
            continue
        try:
            value, end = DECODER.raw_decode(prose, opening.start())
        except (ValueError, RecursionError) as error:
            if _PLAINLY_A_CALL.match(prose, opening.start()):
                yield ToolCall(fault=_json_fault(error))
            continue
        listed = value.get("tool_calls")
        if not is_answer(value):
            yield from map(read_call, filter(_is_call, listed if isinstance(listed, list) else [value]))


def read_call(call: object, call_id: str | None = None) -> ToolCall:
    """Reads a call from JSON data, with or without OpenAI's `function` wrapper.

    The arguments may be an object or JSON text, and some models encode that text twice.
    """
    call = call.get("function", call) if isinstance(call, dict) else call
    if not isinstance(call, dict) or not isinstance(name := call.get("name"), str):
        return ToolCall(id=call_id, fault='a tool call needs a "name"')
    arguments = call.get("arguments", call.get("parameters", {}))
    try:
        for _ in range(_MOST_ENCODINGS):
            arguments = DECODER.decode(arguments or "{}") if isinstance(arguments, str) else arguments
        require_shallow(arguments)
    except (ValueError, RecursionError) as error:
        return ToolCall(name, id=call_id, fault=_json_fault(error))
    if not isinstance(arguments, dict):
        return ToolCall(name, id=call_id, fault='"arguments" must be a JSON object')
    return ToolCall(name.removeprefix("functions."), arguments, call_id)


def _is_call(value: object) -> bool:
    call = value.get("function", value) if isinstance(value, dict) else None
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        return False
    return call.keys() - {"type", "id"} in ({"name", "arguments"}, {"name", "parameters"})


def _json_fault(error: Exception) -> str:
    """Describes a JSON error in our own words, because Python's messages differ between its versions."""
    repeated = "repeated" in str(error)
    return "its JSON repeats a key" if repeated else "it is not valid JSON; check its quotes, escapes and braces"
