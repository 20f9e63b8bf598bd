"""Finds the first complete program that an episode put forward, which a later one may have repaired."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ..envs.call_forms import ToolCall, unmarked_calls
from ..envs.driver import take_turn
from ..envs.replies import block_to_run, python_blocks, tagged_call, tool_calls, visible_text
from ..graders.verdict import UNSCORED
from ..sandbox import Limits
from .format import StepRecord, Trajectory, VerdictRecord
from .rebuild import Rebuilder, play_task_calls
from .record import verdict_record


@dataclass(frozen=True)
class Proposal:
    step: int
    tool: str
    code: str


def calls_in(step: StepRecord) -> list[ToolCall]:
    """Returns the tool calls that a step wrote out."""
    action = step["action"]
    return tool_calls(action, visible_text(action), Limits().calls_per_turn + 1)


def answered_calls(step: StepRecord) -> list[ToolCall]:
    """Returns the calls that a step's messages answer, including one that a fenced program only implied."""
    names, text = [reply.get("name") for reply in step.get("replies", [])], visible_text(step["action"])
    if (calls := calls_in(step)) or not any(names):
        return calls
    if names == ["python"] and (block := block_to_run(python_blocks(text))):
        return [ToolCall("python", {"code": block.code})]
    return list(islice(unmarked_calls(text, lambda value: False), len(names)))


def first_proposal(episode: Trajectory) -> Proposal | None:
    """Returns the first program that was sent to one of the task's own tools, unless that was in the last turn."""
    earlier = (found for found in _programs(episode) if found.step < len(episode["steps"]) - 1)
    return next((found for found in earlier if found.tool not in ("python", "submit")), None)


def submitted_program(episode: Trajectory) -> str | None:
    """Returns the program of the last step, if that step holds exactly one."""
    last = len(episode["steps"]) - 1
    programs = [found.code for found in _programs(episode) if (found.step, found.tool) == (last, "submit")]
    programs = programs or [block.code for block in python_blocks(visible_text(episode["steps"][last]["action"]))]
    return programs[0] if len(programs) == 1 else None


def graded_in_full(proposal: Proposal, episode: Trajectory, rebuilder: Rebuilder) -> VerdictRecord | None:
    """Returns the verdict that the proposal would have had if submitted.

    It is None if the proposal's tool does not try submissions.
    """
    if proposal.code.strip() == (submitted_program(episode) or "").strip():
        return episode.get("regraded", episode["verdict"])
    env = rebuilder.reset_to(episode)
    tool = env.episode.rules.tools.get(proposal.tool)
    if tool and tool.tries_submission:
        play_task_calls(env, episode["steps"][: proposal.step])
        take_turn(env, tagged_call("submit", {"code": proposal.code}))
    verdict = env.episode.verdict
    return verdict_record(verdict) if verdict and verdict.outcome not in UNSCORED else None


def _programs(episode: Trajectory) -> Iterator[Proposal]:
    for index, step in enumerate(episode["steps"]):
        answered = {reply.get("name") for reply in step.get("replies", [])}
        for call in answered_calls(step) if answered else []:
            if call.name in answered and call.arguments and isinstance(code := call.arguments.get("code"), str):
                yield Proposal(index, call.name, code)
