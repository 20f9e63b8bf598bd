"""Finds the best answer that ignores the task.

Each task is given the answer that does best on the other tasks, so that no answer is fitted to the task it is tried on.
"""

from collections.abc import Sequence
from typing import Any

from ..graders import ListOf, OneOf, Record, Shape


def best_constants(shape: Shape, references: Sequence[Any]) -> list[Any]:
    """Returns, for each reference, the answer whose fields pass most often on the other references."""
    first = references[0]
    if isinstance(shape, OneOf) and (taken := shape.taken_by(first)) and all(map(taken.fits, references)):
        return best_constants(taken, references)
    if isinstance(shape, Record) and all(references):
        if any(item.keys() != shape.fields.keys() for item in references):  # the fields are drawn, so none is constant
            return [*references[1:], first]
        columns = [best_constants(field, [item[name] for item in references]) for name, field in shape.fields.items()]
        return [dict(zip(shape.fields, row, strict=True)) for row in zip(*columns, strict=True)]
    ledger = isinstance(shape, ListOf) and isinstance(shape.item, Record)
    if isinstance(shape, ListOf) and ledger and all(item and len(item) == len(first) for item in references):
        columns = [best_constants(shape.item, column) for column in zip(*references, strict=True)]
        return [list(row) for row in zip(*columns, strict=True)]

    indices = range(len(references))
    passes = [[shape.matches(candidate, reference) for reference in references] for candidate in references]
    totals = [sum(row) for row in passes]
    best = [max((i for i in indices if i != left), key=lambda i: totals[i] - passes[i][left]) for left in indices]
    return [references[index] for index in best]
