"""The trajectory format, version 1. A file has one episode on each line, and `Trajectory` gives its keys.

Keys that are not named here are kept when a file is read, and otherwise ignored.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from ..envs.driver import Usage as Usage
from ..graders import Outcome, Verdict
from ..graders.json_objects import is_finite
from ..graders.verdict import UNSCORED
from ..tasks.task_id import TaskId

FORMAT_VERSION = 1
_MOST_USAGE = 1e12

Message = dict[str, Any]


class ReplyRecord(TypedDict):
    """A chat message that answered an action. `content` is left out where it is the same as the step's observation."""

    role: str
    name: NotRequired[str]
    tool_call_id: NotRequired[str]
    content: NotRequired[str]
    pictures: NotRequired[list[dict[str, str]]]  # each with `name`, `media_type` and base64 `data`


class StepRecord(TypedDict):
    action: str | Message
    observation: str
    reward: float | None
    terminated: bool
    truncated: bool
    replies: NotRequired[list[ReplyRecord]]
    logprobs: NotRequired[Any]  # as the server sent them


class VerdictRecord(TypedDict):
    success: bool
    score: float
    checks: dict[str, float]
    outcome: Outcome


class Provenance(TypedDict, total=False):
    """Who played an episode, and with which settings and versions."""

    policy: str
    authored: bool  # a solution or a named mistake, not a model's work
    privileged: bool  # it submits a witness, which was built with private knowledge
    mistake: str
    worked: bool  # a named mistake in the form of the expert's episode: the method, then a program
    explanation: str
    sample: int
    sampling: dict[str, Any]
    system_prompt: str
    usage: Usage
    error: str  # why an unscored episode ended
    versions: dict[str, str]
    sandbox: str | None


class TaskRecord(TypedDict):
    """The keys from which a task and its env are rebuilt. A salt or a source must be given besides."""

    env_id: str
    options: dict[str, Any]
    task_id: str
    digest: str
    salt_fingerprint: NotRequired[str]
    source_fingerprint: NotRequired[str]


class Trajectory(TaskRecord):
    format_version: int
    prompt: str
    steps: list[StepRecord]
    verdict: VerdictRecord
    provenance: Provenance
    split: NotRequired[str]  # the task's own, also where the options say "all"
    unit: str
    tags: dict[str, str]
    aborted: NotRequired[bool]  # the last step was not played: the episode was ended from outside
    cut_short: NotRequired[bool]  # a wrapper's step limit ended it after the last step
    marks: NotRequired[dict[str, float]]  # where the task is scored between a baseline, par and a limit
    tools: NotRequired[list[dict[str, Any]]]  # under the native protocol
    attachments: NotRequired[list[str]]
    regraded: NotRequired[VerdictRecord]


_TRAJECTORY, _PROVENANCE = TypeAdapter(Trajectory), TypeAdapter(Provenance)


def validated(line: object) -> Trajectory:
    """Checks that a parsed line is a trajectory, and returns it. A ValueError says why it is not."""
    if not isinstance(line, dict) or "format_version" not in line:
        raise ValueError("this is not a trajectory: it has no format_version")
    if type(line["format_version"]) is int and line["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"format_version {line['format_version']!r:.20} is unknown; this release reads version {FORMAT_VERSION}, "
            "so upgrade assaygym"
        )
    _validate(_TRAJECTORY, line)
    if not line["steps"]:
        raise ValueError("steps: an episode has at least one")
    _check_values(line)  # type: ignore[arg-type]
    return line  # type: ignore[return-value]


def as_provenance(given: Mapping[str, Any]) -> Provenance:
    """Converts a caller's labels into JSON data that can be read back.

    Values of None are left out, and paths and numpy scalars are converted.
    """
    present = {name: value for name, value in given.items() if value is not None}
    text = json.dumps(present, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    provenance: Provenance = json.loads(text, parse_constant=str)
    _validate(_PROVENANCE, provenance)
    _check_usage(provenance)
    return provenance


def _validate(adapter: TypeAdapter[Any], value: object) -> None:
    try:
        adapter.validate_python(value, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _check_values(episode: Trajectory) -> None:
    """Refuses values that have the right types, but that no episode could have given."""
    TaskId.parse(episode["task_id"])
    for name, verdict in [("verdict", episode["verdict"]), ("regraded", episode.get("regraded"))]:
        if verdict is None:
            continue
        if verdict["success"] != (verdict["outcome"] == "success"):
            raise ValueError(f"{name}: success is {verdict['success']}, but the outcome is {verdict['outcome']}")
        try:
            Verdict(verdict["outcome"], verdict["score"])
        except ValueError as error:
            raise ValueError(f"{name}: {error!s:.200}") from None
        if not is_finite(verdict["checks"]):
            raise ValueError(f"{name}.checks: each must be a finite number")
    for number, step in enumerate(episode["steps"]):
        if not 0 <= (step["reward"] or 0) <= 1:
            raise ValueError(f"steps.{number}.reward: it must lie in 0..1, or be null")
    _check_usage(episode["provenance"])


def _check_usage(provenance: Provenance) -> None:
    usage: Mapping[str, Any] = provenance.get("usage", {})
    for name in Usage.__annotations__:
        if not 0 <= usage.get(name, 0) <= _MOST_USAGE:
            raise ValueError(f"usage.{name}: it must lie between 0 and {_MOST_USAGE:g}")


def is_scored(episode: Trajectory) -> bool:
    """Tells whether the episode has a reward. It has none after a fault of the provider or the sandbox."""
    return episode["verdict"]["outcome"] not in UNSCORED


def merit(episode: Trajectory, verdict: VerdictRecord) -> float:
    """Returns the value by which episodes are ranked: the score where the task has marks, and otherwise success."""
    return verdict["score"] if "marks" in episode else float(verdict["success"])


def has_attachments(episode: Trajectory) -> bool:
    """Tells whether the model was shown a picture or a PDF, in the prompt or by a tool."""
    shown = (reply for step in episode["steps"] for reply in step.get("replies", []) if reply.get("pictures"))
    return bool(episode.get("attachments") or any(shown))


def replies_of(step: StepRecord) -> Iterator[Message]:
    """Yields the chat messages that answered a step, each with its content."""
    return ({"content": step["observation"], **reply} for reply in step.get("replies", []))
