"""Where a run's episodes are played. The policy stays in the caller's process, but the backend may be on a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..envs.driver import Reply, demonstration_in, play_expert, request_of, take_turn, why_no_expert
from ..envs.env import AssayEnv
from ..envs.registration import make
from ..envs.replies import Action
from ..envs.worked import demonstrated
from ..graders.verdict import UNSCORED
from ..trajectories.format import Message, Trajectory
from ..trajectories.record import trajectory_of


@dataclass(frozen=True)
class Job:
    """One sample of one task, which the runner has to play."""

    env_id: str
    task_id: str
    sample: int


@dataclass(frozen=True)
class Progress:
    """How far an episode has got: either what the policy sees next, or the finished trajectory.

    `tools` is set only under the native protocol.
    """

    messages: Sequence[Message] = ()
    tools: list[dict[str, Any]] | None = None
    finished: Trajectory | None = None


#: A worked episode's actions, and its provenance.
WorkedEpisode = tuple[Sequence[Action], dict[str, Any]]


class Backend(Protocol):
    def advance(self, job: Job, replies: Sequence[Reply]) -> Progress:
        """Plays those of the episode's replies that are new.

        A backend that has lost the episode plays them all again.
        """

    def scripts(self, job: Job, policy: str) -> list[WorkedEpisode]:
        """Returns the task's solution for the policy "reference", and each of its mistakes for "mistakes".

        Mistakes take the form of the task's demonstration, if it has one and they are all programs.
        """

    def play_expert(self, job: Job) -> Trajectory | None:
        """Plays a whole episode with the expert, or None if this task has none."""


class LocalBackend:
    """Plays episodes in this process."""

    def __init__(self, options: Mapping[str, Any], envs: Sequence[AssayEnv] = ()) -> None:
        self._options = options
        self._templates = {env.env_id: env for env in envs}
        self._open: dict[Job, AssayEnv] = {}

    def advance(self, job: Job, replies: Sequence[Reply]) -> Progress:
        env = self._open.pop(job, None) or self._started(job)
        for reply in replies[len(env.episode.steps) :]:
            take_turn(env, reply)
        if env.episode.verdict:
            return Progress(finished=_finished(env))
        self._open[job] = env
        return Progress(*request_of(env))

    def play_expert(self, job: Job) -> Trajectory | None:
        env = self._started(job)
        if why_no_expert(env):
            return None
        play_expert(env)
        return _finished(env)

    def scripts(self, job: Job, policy: str) -> list[WorkedEpisode]:
        env = self._started(job)
        if policy == "reference":
            return [(env.solution(), {})]
        attempts = env.task.private.mistakes()
        shown = demonstration_in(env)
        worked = {name: shown.mistake(name) for name in attempts} if shown else {}
        played: Mapping[str, Sequence[Action]]
        if shown and all(attempt.program for attempt in worked.values()):
            played = {name: demonstrated(worked[name], shown.method, env.episode.rules, env.tier) for name in worked}
            form = {"worked": True}
        else:
            played, form = env.mistakes(), {}
        return [
            (actions, {"mistake": name, "explanation": attempts[name].explanation} | form)
            for name, actions in played.items()
        ]

    def _started(self, job: Job) -> AssayEnv:
        if job.env_id not in self._templates:
            self._templates[job.env_id] = make(job.env_id, **self._options)
        env = self._templates[job.env_id].sibling()
        env.reset(options={"task": job.task_id})
        return env


def _finished(env: AssayEnv) -> Trajectory:
    verdict = env.episode.verdict
    return trajectory_of(env, {"error": verdict.feedback} if verdict and verdict.outcome in UNSCORED else {})
