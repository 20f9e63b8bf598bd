"""Grades a JSON answer.

Content and format are checked separately. A field that could be guessed, such as a yes or no, earns credit only
together with the numbers that it rests on.
"""

import math
import reprlib
from dataclasses import dataclass, replace
from typing import Any

from .fields import ListOf, OneOf, Record, Shape
from .json_objects import object_spans, read_strictly
from .verdict import Outcome, Verdict

#: The share of its content's score that an answer in the wrong format keeps.
FORMAT_PENALTY = 0.5

_ABSENT = object()
_JSON_SPACE = " \t\r\n"


@dataclass(frozen=True)
class _Check:
    path: str
    weight: float
    passed: bool
    guessable: bool
    credited: bool
    remark: str


def grade_answer(reply: str, shape: Shape, reference: Any, *, bare: bool = False) -> Verdict:
    """Grades the one JSON object in a reply. With `bare`, anything around the object is a fault of format."""
    if not shape.fits(reference):
        raise ValueError(f"the reference does not fit its own shape: {reference!r}")
    try:
        answer, stands_alone = find_answer(reply, merge_identical=not bare)
    except ValueError as fault:
        checks = {"content_correct": 0.0, "format_ok": 0.0}
        return Verdict("bad_format", 0.0, checks, f"No answer was read: {fault}.")

    fields = _check(shape, answer, reference, "")
    content_correct = all(field.passed for field in fields)
    fits = shape.fits(answer)
    format_ok = fits and (stands_alone or not bare)
    content = sum(field.weight for field in fields if field.credited) / sum(field.weight for field in fields)
    if not content_correct:  # only success earns 1, even if the wrong field has no weight
        content = min(content, math.nextafter(1, 0))

    remarks = [field.remark for field in fields if not field.passed][:12]
    if not fits:
        remarks.insert(0, "The object's keys or types differ from the schema.")
    elif not format_ok:
        remarks.insert(0, "The reply must be the JSON object alone.")

    outcome: Outcome = "bad_format"
    if content_correct and format_ok:
        outcome = "success"
    elif fits and not content_correct:
        outcome = "wrong_answer"
    checks = {"content_correct": float(content_correct), "format_ok": float(format_ok)}
    checks |= {field.path: float(field.passed) for field in fields}
    score = content if format_ok else content * FORMAT_PENALTY
    return Verdict(outcome, score, checks, " ".join(remarks) or "Every field is right.")


def find_answer(reply: str, *, merge_identical: bool) -> tuple[dict[str, Any], bool]:
    """Returns the reply's one JSON object, and whether it is the whole reply. A ValueError says why there is none."""
    reply = reply.removeprefix("\ufeff").strip(_JSON_SPACE)
    spans = list(object_spans(reply))
    if not spans:
        raise ValueError("the reply holds no JSON object")
    first, *others = (read_strictly(reply[start:end]) for start, end in spans)
    if others and not (merge_identical and all(_identical(first, other) for other in others)):
        raise ValueError("the reply holds more than one JSON object")
    return first, spans[0] == (0, len(reply))


def _identical(one: Any, other: Any) -> bool:
    """Compares two JSON values. Unlike Python's `==`, it does not take `true` for 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_identical(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_identical, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and bool(one == other)


def _check(shape: Shape, value: Any, reference: Any, path: str) -> list[_Check]:
    """Returns one check for each field.

    It looks into records and ordered lists of records; any other list is one field.
    """
    if reference is not None and isinstance(shape, OneOf):
        return _check(shape.taken_by(reference), value, reference, path)
    if reference is not None and isinstance(shape, Record):
        given = value if isinstance(value, dict) else {}
        checks = []
        for name, field in shape.fields.items():
            checks += _check(field, given.get(name, _ABSENT), reference[name], f"{path}.{name}" if path else name)
        return _withhold_guesses(checks, at_root=not path)
    if reference and isinstance(shape, ListOf) and shape.ordered and isinstance(shape.item, Record):
        rows = value if isinstance(value, list) and len(value) == len(reference) else [_ABSENT] * len(reference)
        checks = []
        for index, (row, expected) in enumerate(zip(rows, reference, strict=True)):
            checks += _check(shape.item, row, expected, f"{path}[{index}]")
        return checks

    passed = shape.matches(value, reference)
    # Zero, null and the empty list are what doing nothing would answer.
    guessable = shape.guessable or not reference or reference == "0"
    shown = "missing" if value is _ABSENT else reprlib.repr(value)
    return [_Check(path, shape.weight, passed, guessable, passed, f"{path} is {shown}, not {reference!r}.")]


def _withhold_guesses(checks: list[_Check], *, at_root: bool) -> list[_Check]:
    """Takes the credit from guessable fields, unless all the calculated fields of the records around them pass."""
    worked = [check for check in checks if not check.guessable] or (checks if at_root else [])
    if all(check.passed for check in worked):
        return checks
    return [replace(check, credited=False) if check.guessable else check for check in checks]
