"""A calculation's solver, or one of its mistakes, as a program that works from the numbers in the prompt."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..graders import Rational, Shape
from ._deriving.layout import as_comment, laid_out
from ._deriving.specialising import specialised
from .hashing import digest_of
from .mistakes import Mistake
from .programs import Function, assemble, method_of
from .task import Attempt, Demonstration


@dataclass(frozen=True)
class Search:
    """How a program recovers the input `unknown`: `code` sets that name, and leaves the other results in `results`.

    It may call `solve`, which then also gives the result `observed`, and the function `observe`.
    """

    unknown: str
    observed: str
    observe: Function | None
    code: str


def demonstration_of(
    solver: Function, program: Callable[[Mistake | None], str], mistakes: Sequence[Mistake]
) -> Demonstration:
    """`program` writes a mistake's program or, given None, the right one."""
    by_name = {item.name: item for item in mistakes}
    return Demonstration(
        method_of(solver), lambda: Attempt(program=program(None)), lambda name: Attempt(program=program(by_name[name]))
    )


def worked_case(
    solve: Function, mistakes: Sequence[Mistake], case: Any, fields: Mapping[str, Shape], search: Search | None = None
) -> Demonstration:
    """The demonstration of a task whose data are all in its prompt.

    Most mistakes leave something out, so the shorter program would usually be the wrong one. So that length tells
    nothing, a comment on the results goes into either the right program or the wrong ones, as the case's hash falls.
    """
    right_is_commented = int(digest_of(case), 16) % 2 == 0
    legend = "".join(as_comment(f"{name}: {shape.description}") for name, shape in fields.items())

    def program(item: Mistake | None) -> str:
        source = _program(item.work if item else solve, case, fields, search)
        is_commented = right_is_commented == (item is None)
        return source.replace("\nprint(", f"\n{legend}print(") if is_commented else source

    return demonstration_of(solve, program, mistakes)


def _program(solver: Function, case: Any, fields: Mapping[str, Shape], search: Search | None) -> str:
    """The inputs that the solver reads, the solver, and a print of the `fields`. The unknown's value is left out.

    A property of the case is an input too, for a quantity that the prompt states in place of the fields behind it.
    """
    stated = [name for name, member in vars(type(case)).items() if isinstance(member, property)]
    values = {name: getattr(case, name) for name in (*vars(case), *stated) if not search or name != search.unknown}
    records = tuple(dict.fromkeys(_record_types(tuple(values.values()))))
    observe = (search.observe,) if search and search.observe else ()
    results = (*fields, search.observed) if search else tuple(fields)
    *steps, solve = _solver_source(solver, results, (*records, *observe))
    code = "\n".join([*steps, solve])

    read = re.findall(r"\bcase\.(\w+)", code)
    inputs = [f"{search.unknown}: {_type_name(getattr(case, search.unknown))}"] if search else []
    inputs += [f"{name}: {_type_name(value)} = {value!r}" for name, value in values.items() if name in read]
    declaration = "@dataclass\nclass Case:\n" + "\n".join(f"    {line}" for line in inputs)
    names = {record.__name__ for record in records}
    place = max((index + 1 for index, step in enumerate(steps) if _comes_first(step, names)), default=0)

    answer = f"{{{search.unknown!r}: {search.unknown}, **results}}" if search else "solve(Case())"
    if any(isinstance(shape, Rational) for shape in fields.values()):
        answer += ", default=str"
    elif re.search(r"\b(numpy|scipy)\b", code):
        answer += ", default=lambda value: value.tolist()"
    parts = [*steps[:place], declaration, *steps[place:], solve, search.code if search else ""]
    source = "\n".join(["import json", "from dataclasses import dataclass", *parts, f"print(json.dumps({answer}))"])
    return _with_notes(laid_out(source), type(case))


@lru_cache(maxsize=1024)  # a few kilobytes each
def _solver_source(solver: Function, results: tuple[str, ...], also: tuple[Function, ...]) -> tuple[str, ...]:
    module = specialised(assemble(solver, also=also), solver.__name__, results, [each.__name__ for each in also])
    return tuple(map(ast.unparse, module.body))


def _comes_first(step: str, records: set[str]) -> bool:
    """The inputs follow the records that they are made of."""
    return any(step.startswith(f"class {name}(") for name in records) or bool(
        re.match(r"[A-Z_0-9, ]+ = [^A-Za-z]*\d", step)
    )


def _record_types(value: Any) -> Iterator[type]:
    if isinstance(value, tuple):
        if type(value) is not tuple:
            yield type(value)
        for item in value:
            yield from _record_types(item)


def _type_name(value: Any) -> str:
    return type(value).__name__


def _with_notes(program: str, case_type: type) -> str:
    """Carries over the comments on the case's fields, which give the units that their names do not."""
    for name, note in _notes(case_type):
        if line := re.search(rf"(?m)^    {name}: (?!object).*[^(\n]$", program):
            program = f"{program[: line.end()]}  # {note}{program[line.end() :]}"
    return program


@lru_cache(maxsize=256)
def _notes(case_type: type) -> list[tuple[str, str]]:
    return re.findall(r"(?m)^    (\w+): .*?  # (.*)$", inspect.getsource(case_type))
