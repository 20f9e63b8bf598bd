"""How a piece of ground work becomes a family. Level 1 states the governing relations; level 2 leaves them out."""

import inspect
import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

from ...sandbox import Files
from .._deriving.layout import laid_out
from ..calculation import Answer, Fields, calculation_task, solver_inputs, topic_of
from ..calculation_programs import demonstration_of, worked_case
from ..draws import Draws
from ..family import Family, Options, Setup
from ..mistakes import Mistake
from ..programs import assemble
from ..screening import screened
from ..task import Attempt, Task

Collection = Literal["work", "challenge"]

#: "strict" is the source's rule, that the reply is the JSON object alone. "content" allows prose and fences around it.
OPTIONS = {"grading": ("strict", "content")}


def is_strict(options: Options) -> bool:
    return options.get("grading") != "content"


def ground_family(
    collection: Collection,
    *,
    draw: Callable[[Draws], Any],
    solve: Callable[[Any], Answer],
    pose: Callable[[Any, int], str],
    fields: Fields,
    mistakes: Sequence[Mistake],
) -> Family:
    """A family whose data are all in the prompt. The docstring of `solve` is the method that the expert states."""

    def build(case: Any, level: int, options: Options) -> Task:
        right = Attempt(solve(case))
        wrong, later = screened(
            draw.__module__, level, mistakes, lambda item: Attempt(item.work(case), explanation=item.explanation)
        )
        text, shown = pose(case, level), partial(worked_case, solve, mistakes, case, fields)
        return calculation_task(text, fields, right, wrong, bare=is_strict(options), later=later, demonstration=shown)

    return _family(collection, draw, build)


def data_family(
    collection: Collection,
    *,
    draw: Callable[[Draws], Any],
    file_name: str,
    write: Callable[[Any], bytes],
    analyse: Callable[..., Answer],
    pose: Callable[[Any, int], str],
    fields: Fields,
    mistakes: Sequence[Mistake],
) -> Family:
    """A family that hands over the file that `write(case)` makes, and whose solution is a program.

    `analyse(file, ...)` reads the open binary file and returns exactly the fields, as plain Python values. Its other
    parameters are the case's fields of the same names, which the prompt states. Each mistake replaces one of its steps.
    Its docstring is the method that the expert states.
    """
    parameters = list(inspect.signature(analyse).parameters)[1:]

    def program(case: Any, swap: Mapping[Any, Any]) -> str:
        arguments = "".join(f", {name}={getattr(case, name)!r}" for name in parameters)
        last_line = f"print(json.dumps({analyse.__name__}(open({file_name!r}, 'rb'){arguments})))"
        return f"import json\n{assemble(analyse, swap=swap)}\n\n{last_line}\n"

    def attempt(case: Any, data: bytes, swap: Mapping[Any, Any], explanation: str = "") -> Attempt:
        given = {name: getattr(case, name) for name in parameters}
        namespace: dict[str, Any] = {}
        exec(assemble(analyse, swap=swap), namespace)  # our own steps, so a program and its answer cannot drift apart
        answer = namespace[analyse.__name__](io.BytesIO(data), **given)
        return Attempt(answer, program(case, swap), explanation=explanation)

    def build(case: Any, level: int, options: Options) -> Task:
        data = write(case)
        right = attempt(case, data, {})
        wrong, later = screened(
            draw.__module__, level, mistakes, lambda item: attempt(case, data, item.swap, item.explanation)
        )
        text, files = pose(case, level), Files({file_name: data})
        shown = partial(
            demonstration_of, analyse, lambda item: laid_out(program(case, item.swap if item else {})), mistakes
        )
        return calculation_task(
            text, fields, right, wrong, bare=is_strict(options), files=files, later=later, demonstration=shown
        )

    def unsolvable(setup: Setup) -> str | None:
        return None if setup.tools else "its data file can be read by a program only; leave tools on"

    return _family(collection, draw, build, unsolvable=unsolvable)


def _family(
    collection: Collection, draw: Callable[[Draws], Any], build: Callable[[Any, int, Options], Task], **more: Any
) -> Family:
    tags = {"topic": topic_of(draw), "collection": collection}
    return Family(
        draw=lambda rng, level: draw(rng),
        build=build,
        unit=solver_inputs,
        levels=(1, 2),
        options=OPTIONS,
        tags=tags,
        **more,
    )
