"""The response that every family asks for: a status, an answer and the files that bear it out."""

from typing import Any

from ...graders import Integer, ListOf, Number, OneOf, Record, Text

#: A count follows from a file's shape or from a round rate, so it earns credit only with the values beside it.
COUNT = Integer(guessable=True)

#: Below this, a result is the rounding noise of a difference that is truly zero.
_NOISE = 1e-6


def quantity(*, nullable: bool = False, guessable: bool = False) -> Number:
    return Number(relative=1e-6, absolute=1e-4, nullable=nullable, guessable=guessable)


def response_shape(answer: Record) -> OneOf:
    """Both alternatives are always offered, so the schema does not tell whether evidence is withheld."""
    missing = Record(fields={"missing_variables": ListOf(item=Text(), ordered=False)})
    files = ListOf(item=Text(), ordered=False, guessable=True)
    return OneOf(
        alternatives=tuple(
            Record(fields={"status": Text(choices=(status,)), "answer": shape, "evidence_files": files})
            for status, shape in (("ok", answer), ("insufficient_evidence", missing))
        )
    )


def answered(answer: dict[str, Any], files: list[str]) -> dict[str, Any]:
    return {"status": "ok", "answer": _without_noise(answer), "evidence_files": files}


def insufficient(variables: list[str]) -> dict[str, Any]:
    return {"status": "insufficient_evidence", "answer": {"missing_variables": variables}, "evidence_files": []}


def _without_noise(value: Any) -> Any:
    """The grader holds a tiny non-zero reference to half its size, which no other order of summing would meet."""
    if isinstance(value, dict):
        return {name: _without_noise(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_noise(item) for item in value]
    return 0.0 if isinstance(value, float) and abs(value) < _NOISE else value
