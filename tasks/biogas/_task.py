"""A data point as a task."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...graders import Verdict
from ...graders.plant import Plant, Reference
from ..mistakes import Mistake
from ..task import Attempt, Private, ProgramSpec, Public, Task
from ._benchmark.export import reference_as_json
from ._datapoint import UNDERSPECIFIED, DataPoint
from ._grading.running import BUILDER, grade_program
from ._operator.oracle import ASK, Oracle
from ._prompt import prompt_for
from ._solving.mistakes import COMMON_MISTAKES, guesses_defaults
from ._solving.programs import program_for

_PROGRAM = ProgramSpec("a program that builds the plant with `BiogasPlant(...)`", r"\bBiogasPlant(?: ?\(| as )")
_METHOD = (
    "Add each tank and unit with its values in the builder's units; a tank's liquid volume is its floor area times its "
    "filled height. Then connect the digestate, gas and heat lines."
)


@dataclass(frozen=True, kw_only=True)
class PlantTask(Task):
    point: DataPoint


def task_for(point: DataPoint, own_mistakes: Callable[[], Iterable[tuple[Mistake, Plant | None]]] = tuple) -> Task:
    """`own_mistakes` are those that rest on how the plant was told, and not on its reference alone."""
    may_ask = point.regime == UNDERSPECIFIED
    calls = (("ask", list(point.missing)),) if may_ask and point.missing else ()

    def mistakes() -> Mapping[str, Attempt]:
        return {
            item.name: Attempt(None, program_for(plant), () if item is guesses_defaults else calls, item.explanation)
            for item, plant in (*((item, item.work(point)) for item in COMMON_MISTAKES), *own_mistakes())
            if plant
        }

    public = Public(
        prompt_for(point),
        program=_PROGRAM,
        attachments=point.attachments,
        modules=BUILDER,
        tools=(ASK,) if may_ask else (),
    )
    private = Private(
        grade=partial(grade_program, point),
        solution=lambda: Attempt(program=program_for(point.reference.plant()), calls=calls, explanation=_METHOD),
        mistakes=mistakes,
        start_tools=lambda runner: {"ask": Oracle(point)} if may_ask else {},
        reference=reference_as_json(point.reference),
        render=partial(_render, point.reference),
    )
    return PlantTask(
        public, private, point.plant_name, {"language": point.language, "modality": point.modality}, point=point
    )


def _render(reference: Reference, verdict: Verdict | None) -> NDArray[np.uint8]:
    from ._grading.render import render  # brings in matplotlib

    return render(reference, verdict)
