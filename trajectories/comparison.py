"""Compares what an episode shows now with what was recorded, allowing for what differs between CPUs."""

import math
import re
from itertools import zip_longest

from ..envs.workbench import TIME_LEFT

#: Results of the same arithmetic agree this well on another CPU, even after an iterative solver.
RELATIVE_TOLERANCE = 1e-6
#: A residual that should be zero is rounding noise, in all its digits.
_NOISE = 1e-12
#: The spaces that align an array's columns depend on its digits, so they count as part of a number.
_FLOAT = re.compile(r" {0,24}+(-?+(?<![\w.])(?:\d++\.\d*+(?:e[+-]?\d++)?|\d++e[+-]?\d++)) *+")


def value_difference(what: str, recorded: object, replayed: object) -> str:
    """Describes how two values differ, or returns an empty string if they agree."""
    if isinstance(recorded, float) and isinstance(replayed, float):
        same = math.isclose(recorded, replayed, rel_tol=RELATIVE_TOLERANCE, abs_tol=_NOISE)
    else:
        same = recorded == replayed
    return "" if same else f"{what} was recorded as {recorded!r} and is now {replayed!r}"


def without_time_left(text: str) -> str:
    return TIME_LEFT.sub("", text)


def text_difference(what: str, recorded: str, replayed: str) -> str:
    """Describes the first difference between two texts, ignoring the last digits of floats and the CPU time left."""
    recorded, replayed = without_time_left(recorded), without_time_left(replayed)
    if recorded == replayed:
        return ""
    old_at = new_at = 0
    for old, new in zip(_FLOAT.finditer(recorded), _FLOAT.finditer(replayed), strict=False):
        if recorded[old_at : old.start()] != replayed[new_at : new.start()] or value_difference(
            "", float(old[1]), float(new[1])
        ):
            break
        old_at, new_at = old.end(), new.end()
    pairs = enumerate(zip_longest(recorded[old_at:], replayed[new_at:]))
    offset = next((offset for offset, (old, new) in pairs if old != new), None)
    if offset is None:
        return ""
    line = recorded.count("\n", 0, old_at + offset) + 1
    around = [
        text[max(at + offset - 30, 0) : at + offset + 50] for text, at in [(recorded, old_at), (replayed, new_at)]
    ]
    return value_difference(f"{what}, at line {line},", *around)
