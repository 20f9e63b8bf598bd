"""What all lab tasks share: a `measure` tool with a budget, and predictions that are scored between three marks."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...graders import ListOf, Marks, Number, Record, Verdict
from ...graders.answer import find_answer
from ...sandbox import NO_FILES, Files, Limits
from ..draws import Draws
from ..expert import Expert, Turn
from ..family import Family, Setup, family_with_marks
from ..figures import picture
from ..hashing import digest_of
from ..task import Attempt, Private, Public, Task
from ..tools import Referee, Tool, ToolError, ToolResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[np.float64]
#: The arguments of one call of `measure`.
Experiment = Mapping[str, Any]

CALLS_PER_TURN = Limits().calls_per_turn
#: Predictions are clipped to this size before they are judged, so that their squares cannot overflow.
LARGEST_PREDICTION = 1e100

_ANSWER = Record(fields={"predictions": ListOf(item=ListOf(item=Number()))})
_RULES = """\
Your budget for the measure tool is {budget} units. The data of each accepted call lands in the working directory of \
your programs, as measurement-1.csv, measurement-2.csv and so on, with a header line. A refused call costs nothing, \
and budget that is left over earns nothing.

The answer is the JSON object {{"predictions": [[...], ...]}}, with {rows} rows of {columns} finite numbers each. \
Any other answer scores 0."""


@dataclass(frozen=True)
class Column:
    """One column of a measurement. `decimals` is the instrument's resolution, to which the values are rounded."""

    name: str
    values: ArrayLike
    decimals: int

    def rounded(self) -> Array:
        return np.round(np.asarray(self.values, float), self.decimals) + 0.0  # adding 0 turns -0.0 into 0.0


@dataclass(frozen=True)
class Instrument:
    """A task's `measure` tool. `parameters` is the JSON Schema of its arguments, and must bound the work of a call.

    `cost` prices a call that fits the schema, at one unit or more, and may `refuse` it. It looks at the arguments and
    at public facts alone, so that a refusal reveals nothing. `priced_by` names the arguments that set the price.
    `read` makes a call that has been paid for, never refuses, and takes all its noise from the `Draws` that it is
    given. `system` is the drawn case, which seeds that noise.
    """

    description: str
    parameters: Mapping[str, Any]
    budget: int
    system: object
    read: Callable[[Experiment, Draws], Sequence[Column]]
    cost: Callable[[Experiment], int] = lambda experiment: 1
    priced_by: tuple[str, ...] = ()

    def columns(self, experiment: Experiment, number: int) -> Sequence[Column]:
        """The result of an episode's accepted call of this number, counted from 1."""
        return self.read(experiment, Draws("noise", digest_of(self.system), number))

    def data(self, plan: Sequence[Experiment]) -> list[Array]:
        """The very tables that an episode gets from these calls, for a witness or a shortcut to estimate from."""
        tables = (self.columns(experiment, number) for number, experiment in enumerate(plan, 1))
        return [np.column_stack([column.rounded() for column in table]) for table in tables]


@dataclass(frozen=True)
class Study:
    """The calls of a worked episode and the predictions that it makes. A shortcut says in `flaw` what it gets wrong."""

    plan: Sequence[Experiment]
    predictions: ArrayLike
    flaw: str = ""

    def attempt(self) -> Attempt:
        rows = [[float(f"{value:.6g}") for value in row] for row in np.asarray(self.predictions, float)]
        calls = tuple(("measure", experiment) for experiment in self.plan)
        return Attempt({"predictions": rows}, calls=calls, explanation=self.flaw)


def refuse(argument: str, reason: str) -> NoReturn:
    """Refuses a call for a rule that its schema cannot state, in the words of the schema's own refusals."""
    raise ToolError(f"The call was not run: in the argument {argument}, {reason}.")


def rms_error(predictions: Array, truth: Array) -> float:
    return float(np.sqrt(np.mean((predictions - truth) ** 2)))


def mean_absolute_error(predictions: Array, truth: Array) -> float:
    return float(np.mean(np.abs(predictions - truth)))


def measuring(remark: str, plan: Sequence[Experiment]) -> list[Turn]:
    """An expert's calls of `measure`, in as few turns as hold them. Yield them one by one."""
    calls = tuple(("measure", experiment) for experiment in plan)
    return [
        Turn("I go on with the same plan." if start else remark, calls[start : start + CALLS_PER_TURN])
        for start in range(0, len(calls), CALLS_PER_TURN)
    ]


@dataclass
class LabReferee(Referee):
    """Keeps one episode's budget, and judges its predictions."""

    instrument: Instrument
    truth: Array
    error: Callable[[Array, Array], float]
    marks: Marks
    spent: int = 0
    accepted: int = 0

    def call(self, name: str, arguments: Experiment) -> ToolResult:
        instrument = self.instrument
        cost, left = instrument.cost(arguments), instrument.budget - self.spent
        if cost > left:
            advice = f" Its cost is set by {' and '.join(instrument.priced_by)}." if instrument.priced_by else ""
            raise ToolError(f"The call was not run: it costs {cost}, and the budget left is {left}.{advice}")
        columns = instrument.columns(arguments, self.accepted + 1)
        self.spent, self.accepted = self.spent + cost, self.accepted + 1

        file, names = f"measurement-{self.accepted}.csv", [column.name for column in columns]
        cells = [[f"{value:.{column.decimals}f}" for value in column.rounded()] for column in columns]
        table = "".join(",".join(row) + "\n" for row in [names, *zip(*cells, strict=True)])
        text = f"{file} has {len(cells[0])} rows of {', '.join(names)}. Budget left: {left - cost}."
        return ToolResult(text, {file: table.encode()})

    def grade(self, submission: str, runner: object) -> Verdict:
        try:
            predictions = _predictions(submission, *self.truth.shape)
        except ValueError as fault:
            return Verdict("bad_format", 0.0, {"feasible": 0.0}, f"No predictions were read: {fault}.")
        return self.marks.verdict(self.error(predictions, self.truth), detail=predictions)


def lab_family(
    draw: Callable[[Draws, int], Any],
    build: Callable[[Any, int], Task],
    expert: Expert,
    most_calls: Callable[[int], int],
) -> Family:
    """`most_calls` gives, for a level, the number of calls that the witness or the expert needs to spend the budget."""

    def unsolvable(setup: Setup) -> str | None:
        if not setup.tools:
            return "the measurements are files, which only a program can read; leave tools=True"
        fewest = math.ceil(most_calls(setup.level) / CALLS_PER_TURN) + 2
        if setup.max_turns < fewest:
            return f"spending the budget, analysing the data and submitting take {fewest} turns; raise max_turns"
        return None

    return family_with_marks(draw, build, expert, unsolvable)


def lab_task(
    text: str,
    *,
    measure: str,
    instrument: Instrument,
    truth: Array,
    marks: Marks,
    witness: Study,
    shortcuts: Callable[[], Mapping[str, Study]],
    plot: "Callable[[Figure, Array | None], object]",
    error: Callable[[Array, Array], float] = rms_error,
    files: Files = NO_FILES,
) -> Task:
    """`truth` is the table to be predicted. `text` says what its rows and columns are, and what a call costs.

    `error(predictions, truth)` is finite for any table of that shape up to `LARGEST_PREDICTION`, and `measure` names
    it, as in "the RMS error". `plot` gets the predictions that were graded, or None if there were none.
    """
    rows, columns = truth.shape
    rules = _RULES.format(budget=instrument.budget, rows=rows, columns=columns)

    def render(verdict: Verdict | None) -> Any:
        predictions: Any = verdict.detail if verdict else None
        return picture(lambda figure: plot(figure, predictions))

    public = Public(
        "\n\n".join([text.strip(), rules, marks.stated(measure)]),
        answer=_ANSWER,
        describes_answer=True,
        files=files,
        libraries="scipy",
        tools=(Tool("measure", instrument.description, instrument.parameters),),
        marks=marks,
    )
    private = Private(
        start=lambda runner: LabReferee(instrument, truth, error, marks),
        solution=witness.attempt,
        mistakes=lambda: {name: study.attempt() for name, study in shortcuts().items()},
        reference=witness.attempt().answer,
        render=render,
    )
    return Task(public, private, unit=digest_of(instrument.system)[:12])


def _predictions(submission: str, rows: int, columns: int) -> Array:
    answer, _ = find_answer(submission, merge_identical=True)
    if not _ANSWER.fits(answer) or [len(row) for row in answer["predictions"]] != [columns] * rows:
        raise ValueError(f"the answer must have the one key predictions, with {rows} rows of {columns} finite numbers")
    return np.clip(np.array(answer["predictions"], float), -LARGEST_PREDICTION, LARGEST_PREDICTION)
