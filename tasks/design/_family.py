"""What all design tasks share: a simulator that the model can read and run, and a score between three marks."""

import inspect
import json
from collections.abc import Callable, Mapping
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ...graders import Marks, Shape, Verdict
from ...graders.answer import find_answer
from ...sandbox import Files
from ..draws import Draws
from ..expert import Expert
from ..family import Family, Setup, family_with_marks
from ..figures import picture
from ..hashing import digest_of
from ..task import Attempt, Private, Public, Task
from . import _design_rules
from ._design_rules import Infeasible

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: A design and a requirement are JSON data, as the model and the simulator see them.
Design = dict[str, Any]
Requirement = dict[str, Any]


_SIMULATOR = """\
The design is judged by `simulator.evaluate(design, requirement)`, where `requirement` is the content of \
requirement.json. You can read, import and copy that module. It returns {measure}, or raises `Infeasible` with the \
rule that the design breaks. A malformed or infeasible design scores 0."""


def design_family(draw: Callable[[Draws, int], Any], build: Callable[[Any, int], Task], expert: Expert) -> Family:
    return family_with_marks(draw, build, expert, _unsolvable)


def design_task(
    text: str,
    *,
    measure: str,
    answer: Shape,
    simulator: ModuleType,
    requirement: Requirement,
    marks: Marks,
    witness: Design,
    shortcuts: Callable[[], Mapping[str, tuple[str, Design]]],
    plot: "Callable[[Figure, Design | None, Requirement], object]",
) -> Task:
    """`simulator` defines `evaluate(design, requirement)`, and imports only numpy, scipy and `_design_rules`.

    `measure` names what it returns, as in "the RMS error". `shortcuts` gives, by name, what each cheap approach gets
    wrong and the design that it leads to. `plot` draws a feasible design against its requirement, or the latter alone.
    """

    def grade(reply: str, runner: object) -> Verdict:
        try:
            design, _ = find_answer(reply, merge_identical=True)
        except ValueError as fault:
            return Verdict("bad_format", 0.0, {"feasible": 0.0}, f"No design was read: {fault}.")
        try:
            return marks.verdict(simulator.evaluate(design, requirement), detail=design)
        except Infeasible as rule:
            outcome: Any = "wrong_answer" if answer.fits(design) else "bad_format"
            return Verdict(outcome, 0.0, {"feasible": 0.0}, f"The design is infeasible: {rule}.")

    def render(verdict: Verdict | None) -> Any:
        design: Any = verdict.detail if verdict else None
        return picture(lambda figure: plot(figure, design, requirement))

    public = Public(
        "\n\n".join([text.strip(), _SIMULATOR.format(measure=measure), marks.stated(measure)]),
        answer=answer,
        files=Files({"requirement.json": json.dumps(requirement).encode(), **_sources(simulator)}),
        libraries="scipy",
        marks=marks,
    )
    private = Private(
        grade=grade,
        solution=lambda: Attempt(witness),
        mistakes=lambda: {name: Attempt(design, explanation=why) for name, (why, design) in shortcuts().items()},
        reference=witness,
        render=render,
    )
    return Task(public, private, unit=digest_of(witness)[:12])


def _unsolvable(setup: Setup) -> str | None:
    return None if setup.tools else "the requirement and the simulator are files; leave tools=True"


@cache  # bounded by the number of families
def _sources(simulator: ModuleType) -> dict[str, bytes]:
    """The very code that grades, as files that import one another in the sandbox."""
    source = inspect.getsource(simulator).replace("from .._design_rules import", "from design_rules import")
    return {"simulator.py": source.encode(), "design_rules.py": inspect.getsource(_design_rules).encode()}
