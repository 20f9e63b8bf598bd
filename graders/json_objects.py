"""Finds JSON objects in free text, and reads them strictly.

Nothing is evaluated, and the time grows only linearly with the length of the text.
"""

import json
import math
import re
import sys
from collections.abc import Iterator
from typing import Any

MAX_DEPTH = 64

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
# An object needs a key to be a candidate: LaTeX has `{}` and `{4}`.
_OPENING = re.compile(rf"\{{\s*+{_STRING}\s*+:", re.DOTALL)
# NaN and Infinity are let through here so that the object is refused whole, not searched for inner ones.
_TO_NEXT_BRACE = re.compile(rf"(?:{_STRING}|[\s0-9,:\[\]+\-.eE]++|true|false|null|NaN|Infinity)*+", re.DOTALL)
_SYNTAX_ONLY = json.JSONDecoder(parse_int=str, parse_float=str)


def object_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each outermost object. A sketch such as `{"x": ...}` is not JSON, and is skipped."""
    return (span for span in _balanced_spans(text) if _has_json_syntax(text[slice(*span)]))


def _has_json_syntax(text: str) -> bool:
    try:
        _SYNTAX_ONLY.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        return isinstance(error, RecursionError)
    return True


def _balanced_spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while opening := _OPENING.search(text, position):
        position, depth = opening.start(), 0
        while (brace := text[position : position + 1]) in ("{", "}"):
            depth += 1 if brace == "{" else -1
            if depth == 0:
                position += 1
                yield opening.start(), position
                break
            tokens = _TO_NEXT_BRACE.match(text, position + 1)
            assert tokens is not None
            position = tokens.end()


def last_object(text: str) -> str | None:
    """Returns the text of the last object that a program printed, even if an earlier one was cut off and left open."""
    spans, line = list(object_spans(text)), text.rfind("\n{")
    if line >= (spans[-1][1] if spans else 0):
        spans += [(line + start, line + end) for start, end in object_spans(text[line:])]
    return text[slice(*spans[-1])] if spans else None


def read_strictly(text: str) -> Any:
    """Reads JSON, and raises ValueError for a repeated key, a number that is not finite, or very deep nesting."""
    try:
        value = json.loads(text, object_pairs_hook=unique_keys, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    require_shallow(value)
    return value


def require_shallow(value: object) -> None:
    """Refuses nesting so deep that it could overflow the stack of whatever walks the value next."""
    layer = [value]
    for _ in range(MAX_DEPTH):
        nested = {id(item): item for item in layer if isinstance(item, dict | list | tuple)}.values()
        layer = [inner for item in nested for inner in (item.values() if isinstance(item, dict) else item)]
        if not layer:
            return
    raise ValueError("it is nested too deeply")


def is_finite(value: object) -> bool:
    """Tells whether every number in the JSON data fits a finite float. Call `require_shallow` on it first."""
    if isinstance(value, dict | list):
        return all(map(is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, int | float) or abs(value) <= sys.float_info.max


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(f"{literal[:20]} is not a finite number")
    return number
