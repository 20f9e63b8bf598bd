"""The players of a run: a user's policy, the expert, or the task's own solution and mistakes."""

import warnings
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, cast

from ..envs.driver import Reply as Reply
from ..trajectories.format import Provenance, Trajectory
from .backend import Backend, Job
from .hosted import HostedModel

#: Called as `policy(messages)`, or `policy(messages, tools=schemas)` under the native protocol, from several threads.
#: It returns an action or a `Reply`, or an awaitable of one.
Policy = Callable[..., Any]


class Player(Protocol):
    @property
    def settings(self) -> Mapping[str, Any]:
        """The provenance that all its episodes share."""

    def play(self, backend: Backend, job: Job, done: Container[str]) -> Iterator[Trajectory]:
        """Plays a job, and yields its episodes. Named mistakes that are in `done` are skipped."""


@dataclass(frozen=True)
class WorkedPlayer:
    """Plays each task's solution (the policy "reference"), or each of its named mistakes (the policy "mistakes")."""

    policy: str

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"policy": self.policy, "authored": True}

    def play(self, backend: Backend, job: Job, done: Container[str]) -> Iterator[Trajectory]:
        for actions, labels in backend.scripts(job, self.policy):
            if labels.get("mistake") not in done:
                # The last move is reached only if the script has not ended the episode.
                replies = [*map(Reply, actions), Reply(abort="turn_limit")]
                yield _with(backend.advance(job, replies).finished, {**self.settings, "sample": job.sample, **labels})


class ExpertPlayer:
    """Plays each task's expert, whose episodes are demonstrations."""

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"policy": "expert", "authored": True}

    def play(self, backend: Backend, job: Job, done: Container[str]) -> Iterator[Trajectory]:
        if episode := backend.play_expert(job):
            yield _with(episode, {**self.settings, "sample": job.sample})
        else:
            warnings.warn(f"some tasks of {job.env_id} have no expert and are left out", stacklevel=1)


@dataclass(frozen=True)
class PolicyPlayer:
    """Asks a user's policy for each reply, and adds up its usage."""

    policy: Policy
    settings: Mapping[str, Any]
    finish: Callable[[Any], Any] = lambda returned: returned  # waits for an async policy

    def play(self, backend: Backend, job: Job, done: Container[str]) -> Iterator[Trajectory]:
        system = [{"role": "system", "content": text} for text in [self.settings.get("system_prompt")] if text]
        policy = self.policy.for_sample(job.sample) if isinstance(self.policy, HostedModel) else self.policy
        replies: list[Reply] = []
        usage: Counter[str] = Counter()
        provenance = {**self.settings, "sample": job.sample}
        while (progress := backend.advance(job, replies)).finished is None:
            tools = {} if progress.tools is None else {"tools": progress.tools}
            returned = self.finish(policy([*system, *progress.messages], **tools))
            reply = returned if isinstance(returned, Reply) else Reply(returned)
            replies.append(reply)
            usage.update(cast(Mapping[str, int], reply.usage))
            provenance |= {"error": reply.error} if reply.error else {}
        for step, reply in zip(progress.finished["steps"], replies, strict=False):
            if reply.logprobs is not None:
                step["logprobs"] = reply.logprobs
        yield _with(progress.finished, provenance | ({"usage": dict(usage)} if usage else {}))


def _with(episode: Trajectory | None, provenance: Mapping[str, Any]) -> Trajectory:
    assert episode
    episode["provenance"].update(cast(Provenance, provenance))
    return episode


# Earlier names, kept for programs that import them.
Authored, Conversing = WorkedPlayer, PolicyPlayer
