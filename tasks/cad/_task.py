"""What all CAD tasks share, generated or real: the contract in the prompt, the tools, and the worked episodes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...graders import Verdict
from ...sandbox import Files
from ..family import Options
from ..mistakes import Mistake
from ..programs import Function, assemble, method_of
from ..task import Attachment, Attempt, Private, ProgramSpec, Public, Task, ToolSpec
from ..tier import CHOSEN_TIER, on_tier
from . import _edits
from ._judge import TESTS_ALLOWED, Judge
from ._workshop import Part, run_job

OPTIONS = {"inventory": (False, True), "picture": (False, True)}
EXTRA = ("cad", "cadquery")
#: OpenCascade links against this, although nothing here draws with it.
SYSTEM_LIBRARIES = {"libGL.so.1": "libgl1"}
MAX_TURNS = 10

_PROGRAM = ProgramSpec("a program that defines `edit(shape, value)`", r"(?m)^def[ \t]+edit[ \t]*\(")
_TEST = ToolSpec(
    "test",
    "Runs the program's `edit` at the nominal value only, and says where the result differs from the required solid. "
    f"It can be called {TESTS_ALLOWED} times.",
    parameter="code",
    parameter_schema={"type": "string", "description": "A complete program that defines edit(shape, value)."},
    runs_code=True,
    tries_submission=True,
)
_CONTRACT = """\
Write a Python program that defines `edit(shape, value)`. `shape` is the original part as a `cadquery.Solid`, just as \
it imports from `part.step`, and is passed afresh on every call. Return one valid solid (or a Compound or Workplane \
that holds it and nothing else) in the same coordinate frame. All geometry that the order does not change must stay \
as it is. The surface must be right to 0.0001 mm; how it is divided into faces does not matter. \
Booleans and `clean()` can give an invalid solid without raising an error.

The nominal value is {nominal:g}. The program must also be right at three hidden values from {low:g} to {high:g}, \
none of which is the present one."""


@dataclass(frozen=True)
class EditProgram:
    """An `edit` function with the facts that it takes from the prompt, and with any steps swapped for others."""

    edit: Function
    constants: Mapping[str, object]
    swap: Mapping[Function, Function] = field(default_factory=dict)

    def mistaken(self, mistake: Mistake) -> "EditProgram":
        """A mistake swaps one of this program's steps, or else gives another program."""
        return replace(self, swap={**self.swap, **mistake.swap}) if mistake.swap else mistake.work()

    def source(self) -> str:
        return assemble(self.edit, constants=self.constants, swap=self.swap)


@dataclass(frozen=True)
class ChangeOrder:
    """`values` starts with the nominal one, and all lie within `limits`. With `must_find`, `text` has no places."""

    text: str
    values: tuple[float, ...]
    limits: tuple[float, float]
    solution: EditProgram
    mistakes: tuple[Mistake, ...]
    must_find: bool = False
    method: str = ""  # how the solution works, in a sentence or two; by default, the docstring of its `edit`
    shifted_frame: Mistake = _edits.shifted_frame  # every order has this mistake, in a form that moves its part


def make_task(order: ChangeOrder, part: Part, options: Options, unit: str) -> Task:
    from . import _picture

    low, high = order.limits
    paragraphs = [order.text, _CONTRACT.format(nominal=order.values[0], low=low, high=high)]
    if options["inventory"]:
        paragraphs.append("The faces of the original part, rounded:\n" + run_job("inventory", part.brep).decode())
    attachments = (Attachment("part.png", "image/png", _picture.png_of(part.brep)),) if options["picture"] else ()
    files = Files({"part.step": part.step})
    judge = Judge(part, files, order.values, order.must_find)
    targets = {f"target-{value:g}.bin": target.brep for value, target in zip(order.values, part.targets, strict=True)}
    public = Public(
        "\n\n".join(paragraphs),
        program=_PROGRAM,
        files=files,
        attachments=attachments,
        libraries="cadquery",
        tools=(_TEST,),
    )
    tier = CHOSEN_TIER.get()

    def render(verdict: Verdict | None) -> Any:
        with on_tier(tier):
            return _picture.render(part.brep, verdict)

    private = Private(
        grade=judge.grade,
        solution=lambda: _attempt(order.solution.source(), order.method or method_of(order.solution.edit)),
        mistakes=_mistakes(order),
        reference={"nominal": order.values[0], "hidden": list(order.values[1:])},
        reference_files=lambda: targets,
        start_tools=judge.start_tools,
        render=render,
        held_bytes=len(part.brep) + sum(len(target.brep) + len(target.witnesses) for target in part.targets),
    )
    return Task(public, private, unit)


def _mistakes(order: ChangeOrder) -> Callable[[], Mapping[str, Attempt]]:
    def attempts() -> Mapping[str, Attempt]:
        head, signature, body = order.solution.source().rpartition("def edit(shape, value):")
        fixed = head + signature + re.sub(r"\bvalue\b", f"{order.values[0]:g}", body)
        return {
            item.name: _attempt(order.solution.mistaken(item).source(), item.explanation)
            for item in (*order.mistakes, order.shifted_frame)
        } | {"nominal-only": _attempt(fixed, "Hard-codes the nominal value, so it is wrong at every other.")}

    return attempts


def _attempt(program: str, explanation: str = "") -> Attempt:
    survey = assemble(_edits.survey, last_line="survey('part.step')")
    return Attempt(program=program, calls=(("python", survey), ("test", program)), explanation=explanation)
