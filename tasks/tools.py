"""A task's own tools, and the referee that answers them and grades the submission."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..graders import Verdict
from ..graders.runner import Runner

_LONGEST_REFUSAL = 300


@dataclass(frozen=True)
class Attachment:
    """A picture or a PDF for the model."""

    name: str
    media_type: str
    data: bytes


@dataclass(frozen=True)
class Tool:
    """A tool as the model is told of it. `parameters` is the JSON Schema of the object that holds its arguments.

    A call that does not fit the schema is refused before the referee sees it. A tool that `runs_code` is left out
    under `tools=False`. One that `tries_submission` takes, as `code`, a program that could also be submitted.
    """

    name: str
    description: str
    parameters: Mapping[str, Any]
    runs_code: bool = False
    tries_submission: bool = False

    def refusal(self, arguments: Mapping[str, Any]) -> str:
        """Returns the reason why these arguments are not accepted, or an empty string if they are."""
        from jsonschema import Draft202012Validator, exceptions

        error = exceptions.best_match(Draft202012Validator(self.parameters).iter_errors(arguments))
        if error is None:
            return ""
        place = ".".join(map(str, error.absolute_path))
        reason = error.message
        if len(reason) > _LONGEST_REFUSAL:  # it quotes the value, and ends with the rule
            reason = f"{reason[:80]} ... {reason[-200:]}"
        return f"The call was not run: {f'in the argument {place:.100}, ' if place else ''}{reason}."


@dataclass(frozen=True)
class Shorthand:
    """Lets a model call a tool with a bare JSON object that has the key `key`.

    `instruction` explains this in the prompt, and `reminder` after a reply that held no action.
    """

    key: str
    instruction: str
    reminder: str


@dataclass(frozen=True)
class ToolSpec:
    """A tool that takes one argument, which its handler checks. `parameter_schema` describes it in JSON Schema."""

    name: str
    description: str
    parameter: str
    parameter_schema: Mapping[str, Any]
    runs_code: bool = False
    tries_submission: bool = False
    shorthand: Shorthand | None = None

    @property
    def parameters(self) -> Mapping[str, Any]:
        properties = {self.parameter: dict(self.parameter_schema)}
        return {"type": "object", "properties": properties, "required": [self.parameter]}

    def refusal(self, arguments: Mapping[str, Any]) -> str:
        argument = arguments.get(self.parameter)
        if argument is None or (self.runs_code and not isinstance(argument, str)):
            return f"{self.name} takes one argument, {self.parameter!r}{', a string' if self.runs_code else ''}."
        return ""


AnyTool = Tool | ToolSpec


@dataclass(frozen=True)
class ToolResult:
    """What a tool call gives the model. From then on, its programs can read `files` in their working directory."""

    text: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    pictures: tuple[Attachment, ...] = ()


class ToolError(Exception):
    """Refuses a call, with a message for the model. Any other exception from a referee leaves the episode unscored."""


class Referee:
    """Answers one episode's calls of the task's own tools, keeps their state, and grades the submission.

    A task is shared between episodes and threads, so whatever changes during an episode belongs here.
    """

    def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult | str:
        """Answers a call whose arguments the tool has accepted."""
        raise NotImplementedError(f"{type(self).__name__} does not answer the tool {name}")

    def grade(self, submission: str, runner: Runner) -> Verdict:
        """Grades the submitted program, or the text that holds the answer. The runner has a CPU budget of its own."""
        raise NotImplementedError(f"{type(self).__name__} does not grade")

    def close(self) -> None:
        """Frees what the referee holds.

        It is called once, when the episode ends or its env is reset, closed or dropped.
        """


#: Answers one call of a `ToolSpec`, given its argument as untrusted JSON data. It may keep state for its episode.
ToolHandler = Callable[[Any], ToolResult | str]


@dataclass
class FunctionReferee(Referee):
    """The referee of a task that gives a grading function, and a handler for each of its tools."""

    grader: Callable[[str, Runner], Verdict]
    handlers: Mapping[str, ToolHandler]
    tools: tuple[AnyTool, ...]

    def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult | str:
        tool = next(tool for tool in self.tools if tool.name == name)
        return self.handlers[name](arguments[tool.parameter] if isinstance(tool, ToolSpec) else arguments)

    def grade(self, submission: str, runner: Runner) -> Verdict:
        return self.grader(submission, runner)
