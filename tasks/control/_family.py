"""What all control tasks share: a budget of trial runs, and a score between three marks on unseen scenarios."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...graders import Marks, Verdict
from ...graders.runner import Runner
from ..draws import Draws
from ..expert import Expert, Turn
from ..family import Family, Setup, family_with_marks
from ..figures import picture
from ..task import Attempt, Private, ProgramSpec, Public, Task
from ..tools import Referee, Tool, ToolError, ToolResult
from ._loop import Loop, Run, measure_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_PROGRAM = ProgramSpec("a program that defines `class Controller`", r"^class[ \t]+Controller\b")
_TRIAL = Tool(
    "trial",
    "Runs a controller's program on the plant for one trial scenario, and saves the log as a file.",
    {
        "type": "object",
        "properties": {"code": {"type": "string", "description": "A complete program that defines Controller."}},
        "required": ["code"],
        "additionalProperties": False,
    },
    runs_code=True,
    tries_submission=True,
)

_RULES = """\
Write a program that defines `class Controller`. For each scenario the program starts in a fresh process, \
`Controller()` is made once, and its method `step(self, reading)` is called at every step. `reading` is a dict, in \
which vectors are numpy arrays. `step` returns a list or array of {count} finite numbers. The program can read the \
task's own files, but neither the trial logs nor anything from your python tool, so write what you have learnt into \
its text. It may print. One scenario counts as one program for the CPU limit, and the judged scenarios together have \
as much CPU time again as the episode. If the program raises, runs out of time or returns anything else in any judged \
scenario, it scores 0.

The measure is the geometric mean of {error} over {judged} judged scenarios, which you never see.

Before you submit, you have {trials} on the same plant. The `trial` tool runs a controller on a new \
scenario, which is drawn as the judged ones are, and saves trial_1.csv, trial_2.csv and so on for your python tool. A \
log has a header and a row for each step: the reading, with a vector's parts numbered from 1, and then the commands \
that were returned. A trial uses your CPU time. It is not counted if the program fails before its first command; if \
it fails later, it is counted, and you get the log so far.

A fenced block with a line that starts `class Controller` is your final submission. To try such a program without \
submitting it, pass it as the `code` of a call of `trial` or `python`. In a fenced block that is only to be run, give \
the class another name."""


def control_family(draw: Callable[[Draws, int], Any], build: Callable[[Any, int], Task], expert: Expert) -> Family:
    return family_with_marks(draw, build, expert, _unsolvable)


def control_task(
    text: str,
    *,
    error: str,
    loop: Loop,
    trials: int,
    marks: Marks,
    witness: str,
    shortcuts: Callable[[], Mapping[str, tuple[str, str]]],
    plot: "Callable[[Figure, Sequence[Run] | None], object]",
    unit: str,
) -> Task:
    """`text` describes the plant, its scenarios, the reading, the commands and the error of one scenario.

    `error` names the last of these, as in "the pointing error". `witness` is a controller's program. `shortcuts` gives,
    by name, what each cheap approach gets wrong and its program. `plot` draws the judged runs of a controller that
    did not fail, or else the task alone. `unit` is a digest of the drawn plant.
    """

    def render(verdict: Verdict | None) -> Any:
        runs: Any = verdict.detail if verdict else None
        return picture(lambda figure: plot(figure, runs))

    budget = "1 trial run" if trials == 1 else f"{trials} trial runs"
    rules = _RULES.format(count=len(loop.commands), error=error, judged=len(loop.judged), trials=budget)
    public = Public(
        "\n\n".join([text.strip(), rules, marks.stated("the measure")]),
        program=_PROGRAM,
        files=loop.files,
        libraries="scipy",
        tools=(_TRIAL,),
        marks=marks,
    )
    private = Private(
        start=lambda runner: _ControlReferee(loop, trials, marks, runner),
        solution=lambda: Attempt(program=witness),
        mistakes=lambda: {name: Attempt(program=code, explanation=why) for name, (why, code) in shortcuts().items()},
        reference=witness,
        render=render,
    )
    return Task(public, private, unit=unit)


def trial(remark: str, *programs: str) -> Turn:
    """An expert's turn that gives each program a trial run."""
    return Turn(remark, tuple((_TRIAL.name, {"code": program}) for program in programs))


class _ControlReferee(Referee):
    def __init__(self, loop: Loop, trials: int, marks: Marks, runner: Runner) -> None:
        self._loop, self._trials, self._marks, self._runner = loop, trials, marks, runner
        self._used = 0

    def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        if self._used == self._trials:
            raise ToolError("The call was not run: no trial run is left.")
        played = self._loop.play(arguments["code"], self._loop.trial(self._used + 1), self._runner)
        output = played.result.output.rstrip()
        # Once the plant has answered a command, even the text of an exception can carry a measurement.
        if not played.steps:
            raise ToolError(f"{output}\nThe controller gave no command, so this trial is not counted.".lstrip())
        self._used += 1
        log = f"trial_{self._used}.csv"
        summary = (
            f"Trial {self._used} of {self._trials} {'ran to its end' if played.run else 'failed'} after "
            f"{len(played.steps)} steps. Its log is {log}."
        )
        return ToolResult(f"{output}\n{summary}".lstrip(), {log: self._loop.log(played)})

    def grade(self, submission: str, runner: Runner) -> Verdict:
        runs = []
        for number, scenario in enumerate(self._loop.judged, 1):
            played = self._loop.play(submission, scenario, runner)
            if played.run is None:
                failed = Verdict.of_failed_run(played.result)
                place = f"The controller failed in scenario {number}, at step {len(played.steps) + 1}."
                return replace(failed, checks={"feasible": 0.0}, feedback=f"{place}\n{failed.feedback}")
            runs.append(played.run)
        errors = ", ".join(f"{run.error:.3g}" for run in runs)
        return self._marks.verdict(measure_of(runs), f"The scenarios' errors are {errors}.", detail=runs)


def _unsolvable(setup: Setup) -> str | None:
    if setup.tools and setup.max_turns > 1:
        return None
    return "the plant has to be learnt from trial runs; leave tools=True, and allow more than one turn"
