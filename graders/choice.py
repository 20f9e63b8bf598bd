"""Grades a multiple-choice answer, and never guesses a label out of prose."""

import json
from collections.abc import Sequence

from .answer import FORMAT_PENALTY, grade_answer
from .fields import Record, Text
from .verdict import Verdict


def choice_shape(labels: Sequence[str]) -> Record:
    return Record(fields={"answer": Text("the label of the chosen option", choices=tuple(labels))})


def grade_choice(reply: str, labels: Sequence[str], right: str, *, bare: bool = True) -> Verdict:
    """Grades a reply of the form `{"answer": "C"}`.

    A lone `C` is right in content but wrong in format. If `bare` is False, the right content is enough to pass.
    """
    label = reply.removeprefix("\ufeff").strip()
    if label not in labels:
        return grade_answer(reply, choice_shape(labels), {"answer": right}, bare=bare)
    if not bare:
        return grade_answer(json.dumps({"answer": label}), choice_shape(labels), {"answer": right})
    correct = float(label == right)
    checks = {"content_correct": correct, "format_ok": 0.0, "answer": correct}
    feedback = f"A bare label is not the JSON object asked for. The answer is {right}."
    return Verdict("bad_format", correct * FORMAT_PENALTY, checks, feedback)
