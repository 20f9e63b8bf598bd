"""What plays an episode: any callable on its messages, or the task's own solution and mistakes."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ..envs.env import AssayEnv
from ..sandbox import SandboxError
from ..trajectories.format import Trajectory
from ..trajectories.record import trajectory_of


class Player(Protocol):
    """`settings` is the provenance that all its episodes share."""

    @property
    def settings(self) -> Mapping[str, Any]: ...

    def play(self, env: AssayEnv, task_id: str, sample: int, done: Container[str]) -> Iterator[Trajectory]:
        """One task's episodes, less those whose mistake's name (or "") is in `done`."""


@dataclass(frozen=True)
class Authored:
    """The solution, or every named mistake."""

    policy: str

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"policy": self.policy, "authored": True}

    def play(self, env: AssayEnv, task_id: str, sample: int, done: Container[str]) -> Iterator[Trajectory]:
        env.reset(options={"task": task_id})
        if self.policy == "reference":
            scripts, labels = {"": env.solution()}, {"": {}}
        else:
            scripts, attempts = env.mistakes(), env.task.private.mistakes()
            labels = {name: {"mistake": name, "explanation": attempts[name].explanation} for name in scripts}
        for name, actions in scripts.items():
            if name not in done:
                env.reset(options={"task": task_id})
                provenance = {**self.settings, "sample": sample, **labels[name]}
                try:
                    for action in actions:
                        if env.episode.verdict is None:
                            env.step(action)
                except SandboxError as error:
                    provenance["error"] = str(error)
                yield trajectory_of(env, provenance)
