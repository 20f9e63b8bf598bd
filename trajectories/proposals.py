"""The first complete program that an episode put forward, which a later one may have repaired."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..envs.replies import ToolCall, python_blocks, tagged_call, tool_calls, visible_text
from ..sandbox import Limits
from .format import StepRecord, Trajectory, VerdictRecord
from .rebuild import Rebuilder
from .record import verdict_record


@dataclass(frozen=True)
class Proposal:
    step: int
    code: str


def calls_in(step: StepRecord) -> list[ToolCall]:
    """The calls that a step wrote out, each of which has a reply."""
    action = step["action"]
    return tool_calls(action, visible_text(action), Limits().calls_per_turn + 1)


def first_proposal(episode: Trajectory) -> Proposal | None:
    """The first program sent to `test`, in an episode that went on to other turns."""
    return next((found for found in _sent_to("test", episode) if found.step < len(episode["steps"]) - 1), None)


def submitted_program(episode: Trajectory) -> str | None:
    """The program of the last step, if that holds just one."""
    last = len(episode["steps"]) - 1
    programs = [found.code for found in _sent_to("submit", episode) if found.step == last]
    programs = programs or [block.code for block in python_blocks(visible_text(episode["steps"][last]["action"]))]
    return programs[0] if len(programs) == 1 else None


def graded_in_full(proposal: Proposal, episode: Trajectory, rebuilder: Rebuilder) -> VerdictRecord | None:
    """The verdict that the proposal would have had as the submission; None where the task has no `test`."""
    if proposal.code.strip() == (submitted_program(episode) or "").strip():
        return episode.get("regraded", episode["verdict"])
    env = rebuilder.reset_to(episode)
    if "test" in env.episode.rules.tools:
        env.step(tagged_call("submit", {"code": proposal.code}))
    return verdict_record(env.episode.verdict) if env.episode.verdict else None


def _sent_to(tool: str, episode: Trajectory) -> Iterator[Proposal]:
    for index, step in enumerate(episode["steps"]):
        if any(reply.get("name") == tool for reply in step.get("replies", [])):
            for call in calls_in(step):
                if call.name == tool and call.arguments and isinstance(code := call.arguments.get("code"), str):
                    yield Proposal(index, code)
