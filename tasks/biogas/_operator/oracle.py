"""The plant's operator, who answers what is asked and no more, up to a budget of facts."""

import re
from collections.abc import Iterator
from itertools import islice

from ...tools import Shorthand, ToolSpec
from .._datapoint import DataPoint, FactValue
from .quantities import QUANTITIES
from .questions import Interpreter

MAX_QUESTIONS = 100
MAX_QUESTION_CHARACTERS = 400

_QUESTION = {"type": "object", "properties": {"field": {"type": "string"}, "question": {"type": "string"}}}
ASK = ToolSpec(
    "ask",
    "Asks the plant's operator. Each question is a field key such as F1.T_ad, or a plain question in English or "
    "German.",
    "questions",
    {"type": "array", "items": {"anyOf": [{"type": "string"}, _QUESTION]}, "maxItems": MAX_QUESTIONS},
    shorthand=Shorthand(
        "open_questions",
        'To ask, reply with {"open_questions": [{"field": "...", "question": "..."}]} and no code.',
        'send {"open_questions": [...]} to ask',
    ),
)


class Oracle:
    """One episode's questions. A fact that was revealed before is repeated at no cost."""

    def __init__(self, point: DataPoint) -> None:
        self._facts, self._budget = point.facts, point.budget
        self._interpreter = Interpreter(point.facts, point.reference.parts)
        self._revealed: set[str] = set()

    def __call__(self, asked: object) -> str:
        questions = list(islice(_questions(asked), MAX_QUESTIONS + 1))
        if not questions:
            return 'There was no question. Send a list of strings, or of {"field": ..., "question": ...} objects.'
        if len(questions) > MAX_QUESTIONS:
            return f"Nothing was answered: ask at most {MAX_QUESTIONS} questions at a time."
        lines = [line for number, question in enumerate(questions, 1) for line in self._answer(number, *question)]
        return "\n".join([*dict.fromkeys(lines), f"The operator will reveal {self._left} more facts."])

    @property
    def _left(self) -> int:
        return self._budget - len(self._revealed)

    def _answer(self, number: int, field: str, question: str) -> list[str]:
        if max(len(field), len(question)) > MAX_QUESTION_CHARACTERS:
            return [f"Question {number} was not answered: keep it within {MAX_QUESTION_CHARACTERS} characters."]
        keys = self._interpreter.keys_for(field, question)
        if not keys:
            return [f"Question {number}: the operator does not know. Name a component and a quantity, or a route."]
        cost = len(set(keys) - self._revealed)
        if cost > self._left:
            return [f"Question {number} was not answered: it asks for {cost} facts, and the budget has {self._left}."]
        self._revealed.update(keys)
        return [f"- {key}: {_with_unit(key, self._facts[key])}" for key in keys]


def _questions(asked: object) -> Iterator[tuple[str, str]]:
    """Each as (field, question). One string may hold several, a line or a sentence each."""
    if isinstance(asked, str):
        asked = [match[0] for match in islice(re.finditer(r"[^\n?;\s][^\n?;]*", asked), MAX_QUESTIONS + 1)]
    for entry in asked if isinstance(asked, list) else [asked]:
        texts = (entry.get("field"), entry.get("question")) if isinstance(entry, dict) else (entry, "")
        field, question = (text.strip() if isinstance(text, str) else "" for text in texts)
        if field or question:
            yield (field, question) if field else (question, "")


def _with_unit(key: str, value: FactValue) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    quantity = QUANTITIES.get(key.rpartition(".")[2])
    return f"{value:.10g} {quantity.unit if quantity else ''}".rstrip()
