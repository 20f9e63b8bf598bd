"""The trajectory format, version 1: what one line holds. Keys that are not named here are kept, and ignored."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from ..envs.driver import Usage as Usage
from ..graders import Outcome
from ..graders.verdict import UNSCORED

FORMAT_VERSION = 1

Message = dict[str, Any]


class ReplyRecord(TypedDict):
    """A chat message that answered an action. Without `content`, it held the step's observation."""

    role: str
    name: NotRequired[str]
    tool_call_id: NotRequired[str]
    content: NotRequired[str]


class StepRecord(TypedDict):
    action: str | Message
    observation: str
    reward: float | None
    terminated: bool
    truncated: bool
    replies: NotRequired[list[ReplyRecord]]


class VerdictRecord(TypedDict):
    success: bool
    score: float
    checks: dict[str, float]
    outcome: Outcome


class Provenance(TypedDict, total=False):
    policy: str
    authored: bool  # a solution or a named mistake, not a model's work
    mistake: str
    explanation: str
    sample: int
    sampling: dict[str, Any]
    system_prompt: str
    usage: Usage
    error: str  # why an unscored episode ended
    versions: dict[str, str]
    sandbox: str | None


class TaskRecord(TypedDict):
    """What rebuilds a task under its options, given the salt or source."""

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
    tools: NotRequired[list[dict[str, Any]]]  # under the native protocol
    attachments: NotRequired[list[str]]
    regraded: NotRequired[VerdictRecord]


_TRAJECTORY, _PROVENANCE = TypeAdapter(Trajectory), TypeAdapter(Provenance)


def validated(line: object) -> Trajectory:
    """A parsed line as a trajectory. A ValueError says why it is none."""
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
    return line  # type: ignore[return-value]


def as_provenance(given: Mapping[str, Any]) -> Provenance:
    """A caller's labels as JSON data that a reader will accept. None is left out; a path or a numpy scalar is fine."""
    present = {name: value for name, value in given.items() if value is not None}
    text = json.dumps(present, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    provenance: Provenance = json.loads(text, parse_constant=str)
    _validate(_PROVENANCE, provenance)
    return provenance


def _validate(adapter: TypeAdapter[Any], value: object) -> None:
    try:
        adapter.validate_python(value, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def is_scored(episode: Trajectory) -> bool:
    return episode["verdict"]["outcome"] not in UNSCORED


def replies_of(step: StepRecord) -> Iterator[Message]:
    return ({"content": step["observation"], **reply} for reply in step.get("replies", []))
