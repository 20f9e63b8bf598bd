"""What a family asks, and the task that comes of asking it about some files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...graders import Record, grade_answer
from ...sandbox import Files
from ..mistakes import Mistake
from ..programs import Function, assemble, method_of
from ..task import Attempt, Private, Public, Task
from ._ledger import Ledger
from ._plots import plot_files
from ._prompt import prompt
from ._reader import read_recording
from ._recording import Kind, Recording, file_name
from ._response import answered, insufficient, response_shape

Answer = dict[str, Any]


@dataclass(frozen=True)
class Question:
    """`calculate` gives the reference; `program` is the solution, written apart from it; its docstring is the method.

    A mistake's `when` is one of the generator's faults, one of the `traits`, or whether evidence is withheld.
    """

    name: str
    kind: Kind
    variables: tuple[str, ...]
    text: str  # with a place for {subject}
    answer: Record
    calculate: Callable[[Sequence[Recording]], Answer]
    program: Function
    mistakes: tuple[Mistake, ...]
    traits: Callable[[Recording], set[str]]  # those that mistakes ask for, and that real recordings have too
    ledger: Ledger | None = None
    has_twins: bool = False


@dataclass(frozen=True)
class Evidence:
    """The files that a task offers. `faults` are those that the generator put into the ones it needs."""

    workpiece: str
    layers: tuple[int, ...]
    files: Mapping[str, bytes | Path]
    faults: frozenset[str] = frozenset()


def pose(question: Question, evidence: Evidence) -> Task:
    needed = [file_name(evidence.workpiece, layer, question.kind) for layer in evidence.layers]
    shape = response_shape(question.answer)

    def read() -> list[Recording]:
        return [read_recording(evidence.files[name], question.variables) for name in needed if name in evidence.files]

    reference = _reference(question, read(), needed)

    def program(swap: Mapping[Function, Function]) -> str:
        constants = {"FILES": needed, "VARIABLES": list(question.variables)}
        return assemble(question.program, constants=constants, swap=swap, last_line="main()")

    def mistakes() -> dict[str, Attempt]:
        traits = _traits(question, evidence, read(), reference)
        return {
            mistake.name: Attempt(program=program(mistake.swap), explanation=mistake.explanation)
            for mistake in question.mistakes
            if mistake.when in traits
        }

    text = prompt(
        question.text, evidence.workpiece, evidence.layers, question.kind, question.variables, question.answer
    )
    return Task(
        Public(text, answer=shape, describes_answer=True, files=Files(evidence.files)),
        Private(
            grade=lambda reply, runner: grade_answer(reply, shape, reference),
            # It submits what its program prints, as a mistake does: the reference differs in its last digits.
            solution=lambda: Attempt(program=program({}), explanation=method_of(question.program)),
            mistakes=mistakes,
            reference=reference,
            abstains=reference["status"] != "ok",
            render=lambda verdict: plot_files(evidence.files, needed, question.variables),
        ),
        unit=evidence.workpiece,
        tags={"evidence": "answerable" if reference["status"] == "ok" else "withheld"},
    )


def _reference(question: Question, recordings: Sequence[Recording], needed: list[str]) -> Answer:
    absent = [
        name
        for name in question.variables
        if len(recordings) < len(needed) or any(name not in recording.channels for recording in recordings)
    ]
    return insufficient(absent) if absent else answered(question.calculate(recordings), needed)


def _traits(question: Question, evidence: Evidence, recordings: Sequence[Recording], reference: Answer) -> set[str]:
    if reference["status"] != "ok":
        traits = {"withheld", "variable_withheld" if recordings else "file_withheld"}
        if len(reference["answer"]["missing_variables"]) < len(question.variables):
            traits.add("partly_withheld")
        return traits
    traits = {"answerable", *evidence.faults}.union(*map(question.traits, recordings))
    if question.ledger:
        traits |= question.ledger.traits(reference["answer"])
    return traits
