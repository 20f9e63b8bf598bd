"""One task. It has a public half, which the model and the sandbox may see, and a private half, which judges."""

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
    """The kind of program that a task asks for.

    `pattern` is a regular expression that recognises one, in linear time.
    """

    noun: str  # completes "Submit ...": "a program that defines `edit(shape, value)`"
    pattern: str


@dataclass(frozen=True)
class Public:
    """Everything of a task that may reach the model or its code. It asks for either a JSON `answer` or a `program`.

    `text` states only the problem. The environment adds the list of files, the libraries, the limits and how to act. It
    also adds the answer's schema, unless `describes_answer` says that `text` covers that.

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
    """A right or wrong way through a task, which the environment turns into actions.

    `calls` come first, one in each turn. Each is a tool's name with its argument, or with a mapping of arguments for a
    `Tool`. Calls that the env's options do not allow are left out.

    If the task asks for a program, `program` is submitted. Otherwise `answer` is submitted, and `program` is the work
    that prints it. If `answer` is missing, the program is run to get it.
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
    """Everything of a task that judges or solves it. The model never sees any of this.

    `start` makes the referee of one episode. It is given the runner that charges the episode for the model's code. If
    the grade depends on no state, give `grade` instead: it gets the submitted program, or the text that holds the
    answer. `start_tools` then makes the handlers of the task's tools, anew for each episode.

    `solution` and `mistakes` are called only when they are needed. `render` gets the episode's verdict, if there is
    one, and returns RGB bytes.

    A solution that is a program with an explanation serves as the task's demonstration. Any other task may give
    `demonstration`.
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
    """One problem, which many episodes can share.

    `unit` names what related tasks have in common, such as a workpiece, a part or a plant. Reports resample by it.
    `tags` are labels for reports, such as `topic`. Neither reaches the model.
    """

    public: Public
    private: Private
    unit: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)

    def demonstration(self) -> Demonstration | None:
        """Returns the task worked for a learner, or None if it has no method or its solution is a witness."""
        if self.private.demonstration:
            found = self.private.demonstration()
            return found if found.method else None
        if self.public.marks or not (solution := self.private.solution()).program:
            return None
        mistakes = cache(self.private.mistakes)
        method = solution.explanation
        return Demonstration(method, lambda: solution, lambda name: mistakes()[name]) if method else None

    def start(self, runner: Runner) -> Referee:
        """Returns the referee of a new episode."""
        if self.private.start:
            return self.private.start(runner)
        return FunctionReferee(self.private.grade, self.private.start_tools(runner), self.public.tools)
