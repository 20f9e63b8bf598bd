"""One task: the public half that the model and the sandbox see, and the private half that judges."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn

from ..graders import Marks, Shape, Verdict
from ..graders.runner import Runner
from ..sandbox import NO_FILES, Files, Libraries
from .tools import AnyTool, FunctionReferee, Referee
from .tools import Attachment as Attachment
from .tools import ToolHandler as ToolHandler
from .tools import ToolSpec as ToolSpec

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class ProgramSpec:
    """The kind of program that a task asks for. `pattern` is a regular expression that finds it, in linear time."""

    noun: str  # completes "Submit ...": "a program that defines `edit(shape, value)`"
    pattern: str


@dataclass(frozen=True)
class Public:
    """All that may reach the model or its code. A task asks for a JSON `answer` or for a `program`.

    `text` states the problem alone: the environment adds the file list, the libraries, the limits, the answer's
    schema (unless `text` describes the fields itself) and how to act.

    A task with `marks` is scored between them. Its solution is a witness, built with private knowledge, so exports
    leave that episode out.
    """

    text: str
    answer: Shape | None = None
    program: ProgramSpec | None = None
    describes_answer: bool = False
    bare_answer: bool = False
    files: Files = NO_FILES
    attachments: tuple[Attachment, ...] = ()
    libraries: Libraries = "numpy"
    modules: Mapping[str, str] = field(default_factory=dict)
    tools: tuple[AnyTool, ...] = ()  # besides `python` and `submit`
    marks: Marks | None = None


@dataclass(frozen=True)
class Attempt:
    """A worked episode, right or wrong, which the environment turns into actions under its options.

    `calls` come first, one a turn, as (tool name, argument); a `Tool` takes the mapping of its arguments. Those that
    the options do not allow are left out. Where the task asks for a program, `program` is the submission. Otherwise
    `answer` is, and `program` is the work that prints it; with no `answer`, the program is run for it.
    """

    answer: Any = None
    program: str | None = None
    calls: tuple[tuple[str, Any], ...] = ()
    explanation: str = ""  # the solution's method, or what a mistake gets wrong, in a sentence or two


@dataclass(frozen=True)
class Demonstration:
    """A task worked for a learner: the `method`, then a program that uses only what the episode shows.

    `mistake` gives the program for one of the task's mistakes, by name. It follows the same method, so that the work
    alone tells it from the solution.
    """

    method: str
    solution: Callable[[], Attempt]
    mistake: Callable[[str], Attempt]


def _missing(*arguments: object) -> NoReturn:
    raise TypeError("this task is graded by its referee: use `task.start(runner).grade`")


@dataclass(frozen=True)
class Private:
    """All that judges or solves.

    `start` makes the referee of one episode, given the runner that charges the episode for the model's code. A task
    whose grade depends on no state may instead give `grade`, which gets the submitted program or the text that holds
    the answer, and `start_tools`, which makes each episode's handlers anew.

    `solution` and `mistakes` are called on demand. `render` gets the episode's verdict, if it has one, and returns RGB
    bytes.

    A solution that is a program with an explanation is its own demonstration. Any other task may give `demonstration`.
    """

    grade: Callable[[str, Runner], Verdict] = _missing
    solution: Callable[[], Attempt] = _missing
    mistakes: Callable[[], Mapping[str, Attempt]] = dict
    reference: Any = None  # JSON data, for an evaluator
    reference_files: Callable[[], Mapping[str, bytes]] = dict  # such as target solids, for an evaluator
    start_tools: Callable[[Runner], Mapping[str, ToolHandler]] = lambda runner: {}
    render: "Callable[[Verdict | None], NDArray[np.uint8]] | None" = None
    held_bytes: int = 0  # the bulk that these functions keep alive, for the cache's account
    start: Callable[[Runner], Referee] | None = None
    abstains: bool = False  # the right answer is that there is none, so the audit expects it to repeat between tasks
    demonstration: Callable[[], Demonstration] | None = None

    def __post_init__(self) -> None:
        if self.solution is _missing or (self.grade is _missing) == (self.start is None):
            raise TypeError("a task's private half needs `solution`, and one of `grade` and `start`")


@dataclass(frozen=True)
class Task:
    """`unit` names what related tasks share (a workpiece, a part, a plant); reports resample by it, or by family.

    `tags` are labels for reports, such as `topic`, and never reach the model.
    """

    public: Public
    private: Private
    unit: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)

    def demonstration(self) -> Demonstration | None:
        """None if no method is given, or if the task has marks, where the solution rests on private knowledge."""
        if self.private.demonstration:
            found = self.private.demonstration()
            return found if found.method else None
        if self.public.marks or not (solution := self.private.solution()).program:
            return None
        mistakes = cache(self.private.mistakes)
        method = solution.explanation
        return Demonstration(method, lambda: solution, lambda name: mistakes()[name]) if method else None

    def start(self, runner: Runner) -> Referee:
        """The referee of a new episode."""
        if self.private.start:
            return self.private.start(runner)
        return FunctionReferee(self.private.grade, self.private.start_tools(runner), self.public.tools)
