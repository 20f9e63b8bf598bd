"""Drives an episode on behalf of a policy. The runner, the vector env and every trainer's adapter go through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import gymnasium as gym
from typing_extensions import TypedDict

from ..graders import Outcome, Verdict
from ..sandbox import SandboxError
from ..tasks import catalogue
from ..tasks.task import Demonstration
from .env import AssayEnv, StepResult
from .replies import as_action, content_text, reasoning_of
from .worked import can_demonstrate, demonstrated, expert_action

#: The reasons for a reply's end, in the words of OpenAI, vLLM, SGLang and Inspect, that end the episode with it unread.
_ENDINGS: Mapping[str, Outcome] = {
    **dict.fromkeys(["length", "max_tokens"], "token_limit"),
    **dict.fromkeys(["content_filter", "error", "abort", "server_interrupted", "unknown"], "provider_error"),
}


class Usage(TypedDict, total=False):
    input_tokens: int
    output_tokens: int
    cost: float


@dataclass(frozen=True)
class Reply:
    """What a policy may return in place of a bare action, to add its token usage or to abort the episode.

    With `abort`, the action is recorded but not played, the episode ends with that outcome, and `error` says why.
    `logprobs` is whatever the server says of the reply's tokens, and the runner records it with the step.
    """

    action: Any = ""
    usage: Usage = field(default_factory=Usage)
    abort: Outcome | None = None
    error: str = ""
    logprobs: Any = None


def reply_from_server(action: Any, finish_reason: object, usage: Usage) -> Reply:
    """Makes a `Reply` from a server's answer, and aborts the episode if it was cut off or filtered.

    An empty reply is the model's own failure, unless the server says that it generated no token.
    """
    if abort := _ENDINGS.get(str(finish_reason)):
        return Reply(action, usage, abort, f"the reply ended in {finish_reason}" if abort == "provider_error" else "")
    kept = as_action(action)
    said = content_text(kept) or reasoning_of(kept) or (isinstance(kept, dict) and kept.get("tool_calls"))
    if not said and usage.get("output_tokens") == 0:
        return Reply(action, usage, "provider_error", "the server generated nothing")
    return Reply(action, usage)


def context_is_full(messages: Sequence[Mapping[str, Any]], reason: str) -> Reply:
    """Ends an episode that no longer fits the model's context.

    If the model's own replies made it too long, that is the model's failure. If the first prompt does not fit, it is
    not.
    """
    if any(message["role"] == "assistant" for message in messages):
        return Reply(abort="token_limit", error=reason)
    return Reply(
        abort="provider_error", error=f"the prompt and the cap on tokens do not fit the server's context: {reason}"
    )


def request_of(env: AssayEnv) -> tuple[list[dict[str, Any]], list[dict[str, Any]] | None]:
    """Returns what the policy is shown next: the messages and, under the native protocol, the tools."""
    return env.messages(), env.tool_schemas() if env.episode.rules.protocol == "native" else None


def take_turn(wrapped: gym.Env[str, Any], reply: Any) -> StepResult:
    """Plays an action or a `Reply`, and returns what `step` does.

    If the sandbox fails, this does not raise, but ends the episode with the reward None. If the episode has already
    ended, nothing is played.
    """
    env = cast(AssayEnv, wrapped.unwrapped)
    if env.episode.verdict:
        return "", 0.0, False, False, {}
    reply = reply if isinstance(reply, Reply) else Reply(reply)
    try:
        if reply.abort:
            return env.abort(reply.abort, reply.action, reply.error)
        return cast(StepResult, wrapped.step(reply.action))
    except SandboxError:
        return env.last_result()


def demonstration_in(env: AssayEnv) -> Demonstration | None:
    """Returns the current task's demonstration, or None if it has none or the rules forbid it.

    A family with a scripted expert is played by that expert, and so gives None too.
    """
    is_scripted = catalogue.family(env.episode.built.id.family).expert is not None
    return env.task.demonstration() if can_demonstrate(env.episode.rules) and not is_scripted else None


def why_no_expert(env: AssayEnv) -> str | None:
    """Says why no expert can play the current task, or returns None if one can."""
    family = env.episode.built.id.family
    if catalogue.family(family).expert or demonstration_in(env):
        return None
    if env.task.demonstration():
        return f"{family} has no expert without tools, since its expert runs a program; leave tools on"
    return f"{family} has no expert; the reference policy plays its solution"


def play_expert(env: AssayEnv) -> Verdict:
    """Plays an episode from its start to its end, by the family's scripted expert or the task's demonstration.

    A scripted expert is given the observations alone.
    """
    if shown := demonstration_in(env):
        for action in demonstrated(shown.solution(), shown.method, env.episode.rules, env.tier):
            take_turn(env, action)
        if env.episode.verdict is None:
            env.cut_short()
        assert env.episode.verdict
        return env.episode.verdict
    if (expert := catalogue.family(env.episode.built.id.family).expert) is None:
        raise ValueError(why_no_expert(env))
    script = expert(env.episode.prompt)
    turn = next(script)
    while env.episode.verdict is None:
        observation, *_ = take_turn(env, expert_action(turn, env.episode.rules))
        if env.episode.verdict is None:
            try:
                turn = script.send(observation)
            except StopIteration:
                env.cut_short()
    return env.episode.verdict
