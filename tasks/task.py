"""One task: the public half that the model and the sandbox see, and the private half that judges."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..graders import Shape, Verdict
from ..graders.runner import Runner
from ..sandbox import NO_FILES, Files, Libraries

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Attachment:
    """A picture or a PDF for the model."""

    name: str
    media_type: str
    data: bytes


@dataclass(frozen=True)
class ToolSpec:
    """A tool with one argument, as the model is told of it. `parameter_schema` is JSON Schema."""

    name: str
    description: str
    parameter: str
    parameter_schema: Mapping[str, Any]
    runs_code: bool = False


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
    tools: tuple[ToolSpec, ...] = ()  # besides `python` and `submit`


@dataclass(frozen=True)
class Attempt:
    """A worked episode, right or wrong, which the environment turns into actions under its options.

    `calls` come first, one a turn, as (tool name, argument); those that the options do not allow are left out. Where
    the task asks for a program, `program` is the submission. Otherwise `answer` is, and `program` is the work that
    prints it; with no `answer`, the program is run for it.
    """

    answer: Any = None
    program: str | None = None
    calls: tuple[tuple[str, Any], ...] = ()
    explanation: str = ""  # what a mistake gets wrong, in a sentence


#: Answers one call of a tool, given its argument as untrusted JSON data. It may keep state for its episode.
ToolHandler = Callable[[Any], str]


@dataclass(frozen=True)
class Private:
    """All that judges or solves. `grade` gets the submitted program, or the text that holds the answer.

    A task is shared between episodes and threads, so `start_tools` makes each episode's handlers anew. `solution`
    and `mistakes` are called on demand. `render` gets the episode's verdict, if it has one, and returns RGB bytes.
    """

    grade: Callable[[str, Runner], Verdict]
    solution: Callable[[], Attempt]
    mistakes: Callable[[], Mapping[str, Attempt]]
    reference: Any = None  # JSON data, for an evaluator
    reference_files: Callable[[], Mapping[str, bytes]] = dict  # such as target solids, for an evaluator
    start_tools: Callable[[Runner], Mapping[str, ToolHandler]] = lambda runner: {}
    render: "Callable[[Verdict | None], NDArray[np.uint8]] | None" = None
    held_bytes: int = 0  # the bulk that these functions keep alive, for the cache's account


@dataclass(frozen=True)
class Task:
    """`unit` names what related tasks share (a workpiece, a part, a plant); reports resample by it, or by family.

    `tags` are labels for reports, such as `topic`, and never reach the model.
    """

    public: Public
    private: Private
    unit: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)
