"""Families whose task is a calculation: a drawn case, a solver, a few answer fields and some named mistakes."""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Annotated, Any, TypeVar

from ..graders import Boolean, Integer, ListOf, Number, Rational, Record, Shape, Text, grade_answer
from ..sandbox import NO_FILES, Files
from .draws import Redraw, require
from .mistakes import Mistake as Mistake
from .mistakes import at_level as at_level
from .mistakes import mistake as mistake
from .task import Attempt, Demonstration, Private, Public, Task

T = TypeVar("T")
_SPARE = "not needed"
#: The type of a case's field that is data the solver does not need.
Spare = Annotated[T, _SPARE]

#: A solver's results by name. It may hold more than the task asks for.
Answer = Mapping[str, Any]
Fields = Mapping[str, Shape]

#: A draw is kept only if every mistake misses by this many tolerances.
MISTAKE_MARGIN = 3


def require_margin(value: float, threshold: float, share: float = 0.01) -> None:
    """Rejects the drawn case if a value and its threshold differ by less than this share of the larger one."""
    require(abs(value - threshold) > share * max(abs(value), abs(threshold)), "a decision is too close to call")


def asked(fields: Fields, results: Answer) -> dict[str, Any]:
    """Returns the fields that the task asks for, as JSON data."""
    return {name: _plain(shape, results[name]) for name, shape in fields.items()}


def tolerances_apart(fields: Fields, results: Answer, reference: Answer) -> float:
    """Returns the largest difference between two results, counted in tolerances.

    It is infinite if exact fields differ.
    """
    given, expected = asked(fields, results), asked(fields, reference)
    return max(_distance(shape, given[name], expected[name]) for name, shape in fields.items())


def calculation_task(
    text: str,
    fields: Fields,
    right: Attempt,
    wrong: Mapping[str, Attempt],
    *,
    bare: bool,
    files: Files = NO_FILES,
    later: Mapping[str, Callable[[], Attempt]] | None = None,
    demonstration: Callable[[], Demonstration] | None = None,
) -> Task:
    """Makes the task from a right attempt and wrong ones, whose answers are the results of solvers.

    The case is rejected if a mistake in `wrong` would come close to passing. `later` holds mistakes that were added
    after the family's release. They never change which task a seed gives, so one that would come close is just left
    out.
    """
    shape = Record(fields=fields)
    reference = asked(fields, right.answer)
    require(shape.fits(reference), f"the reference is not finite, or not of its fields' types: {reference}")

    def clearly_wrong(name: str, attempt: Attempt) -> Attempt:
        require(shape.fits(asked(fields, attempt.answer)), f"the mistake {name} gives no well-formed answer")
        require(tolerances_apart(fields, attempt.answer, reference) > MISTAKE_MARGIN, f"the mistake {name} would pass")
        return attempt

    for name, attempt in wrong.items():
        clearly_wrong(name, attempt)

    def mistakes() -> dict[str, Attempt]:
        attempts = dict(wrong)
        for name, work in (later or {}).items():
            with suppress(Redraw):
                attempts[name] = clearly_wrong(name, work())
        return {name: written(attempt) for name, attempt in attempts.items()}

    def written(attempt: Attempt) -> Attempt:
        answer = json.loads(json.dumps(asked(fields, attempt.answer)), parse_float=lambda x: float(f"{float(x):.6e}"))
        return Attempt(answer, attempt.program, explanation=attempt.explanation)

    listing = "\n".join(f"- `{name}` ({_kind(field)}): {field.description}" for name, field in fields.items())
    public = Public(
        f"{text.strip()}\n\nThe answer is a JSON object with exactly these keys:\n{listing}",
        answer=shape,
        describes_answer=True,
        bare_answer=bare,
        files=files,
        libraries="scipy",
    )
    private = Private(
        grade=lambda reply, runner: grade_answer(reply, shape, reference, bare=bare),
        solution=lambda: written(right),
        mistakes=mistakes,
        reference=reference,
        demonstration=demonstration,
    )
    return Task(public, private)


def solver_inputs(case: Any) -> dict[str, Any]:
    """Returns the case without its spare fields.

    Two cases that differ only in those are one problem, and share a split.
    """
    kinds = type(case).__annotations__
    return {name: getattr(case, name) for name in kinds if _SPARE not in getattr(kinds[name], "__metadata__", ())}


def topic_of(function: Callable[..., Any]) -> str:
    """Returns a family's topic, which is the folder of the file that defines this function."""
    return function.__module__.split(".")[-2].replace("_", "-")


def _plain(shape: Shape, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(shape, ListOf):
        return [_plain(shape.item, item) for item in value]
    if isinstance(shape, Rational):
        return str(Fraction(value))
    if isinstance(shape, Number):
        return float(value) + 0.0  # no negative zero
    return value.item() if hasattr(value, "item") else value


def _distance(shape: Shape, value: Any, reference: Any) -> float:
    if value == reference:
        return 0.0
    if isinstance(shape, Number) and value is not None and reference is not None:
        allowance = shape.allowance(reference)
        return abs(value - reference) / allowance if allowance and math.isfinite(value) else math.inf
    if isinstance(shape, ListOf) and shape.ordered and value and reference and len(value) == len(reference):
        return max(_distance(shape.item, *pair) for pair in zip(value, reference, strict=True))
    return 0.0 if shape.matches(value, reference) else math.inf


def _kind(shape: Shape) -> str:
    if isinstance(shape, Number):
        bounds = [f"{shape.relative * 100:g}%"] * bool(shape.relative) + [f"±{shape.absolute:g}"] * bool(shape.absolute)
        kind = f"number, within {' or '.join(bounds)}"
    elif isinstance(shape, ListOf):
        kind = f"list{'' if shape.ordered else ' in any order'}; each item: {_kind(shape.item)}"
    elif isinstance(shape, Text):
        kind = f"one of {', '.join(map(json.dumps, shape.choices))}" if shape.choices else "string"
    else:
        kind = {Integer: "integer", Boolean: "true or false", Rational: 'exact fraction, as "p/q"'}[type(shape)]
    return f"{kind}, or null" if shape.nullable else kind


# An earlier name, kept for programs that import it.
needed = solver_inputs
