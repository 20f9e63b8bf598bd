"""The graders, which decide what is right: JSON answers, choices, solids, plant graphs and measures with marks."""

from .answer import grade_answer
from .choice import grade_choice
from .fields import Boolean, Integer, ListOf, Number, OneOf, Rational, Record, Shape, Text
from .marks import Marks
from .verdict import Outcome, Verdict

__all__ = [
    "Boolean",
    "Integer",
    "ListOf",
    "Marks",
    "Number",
    "OneOf",
    "Outcome",
    "Rational",
    "Record",
    "Shape",
    "Text",
    "Verdict",
    "grade_answer",
    "grade_choice",
]
