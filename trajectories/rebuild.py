"""Rebuilds the env and the task of a recorded episode."""

import json
from collections.abc import Iterable
from functools import lru_cache

from ..envs.env import AssayEnv
from ..envs.registration import make
from ..sandbox import Tier
from ..tasks.task_id import TaskId
from .format import StepRecord, TaskRecord
from .record import salt_fingerprint
from .store import PathLike

_RULES = ("reward", "persistent", "max_turns", "tools", "protocol", "limits", "open_reasoning")


class TaskChanged(ValueError):
    """The task id no longer gives the task that was recorded."""


class Rebuilder:
    """Makes the envs of recorded episodes. It uses the salt or source only for episodes that were recorded with one."""

    def __init__(self, salt: str | None = None, source: PathLike | None = None, sandbox: Tier = "auto") -> None:
        self._salt, self._source, self._tier = salt, source, sandbox
        self._template = lru_cache(maxsize=256)(self._make)

    def reset_to(self, episode: TaskRecord) -> AssayEnv:
        """Returns a new env at the start of the episode's task, after checking that the task has not changed."""
        salted, sourced = "salt_fingerprint" in episode, "source_fingerprint" in episode
        task_id = episode["task_id"]
        if salted and salt_fingerprint(self._salt or "") != episode["salt_fingerprint"]:
            raise ValueError(f"{task_id} was recorded with {'another' if self._salt else 'a'} salt: give it as --salt")
        if sourced and self._source is None:
            raise ValueError(f"{task_id} was recorded from a source: give it as --source")
        env_id, options = episode["env_id"], dict(episode["options"])
        if any(isinstance(member, dict) for member in options.get("envs", {}).values()):
            # The mix's other members may need other sources. The task id holds this member's own options.
            task = TaskId.parse(task_id)
            options = {name: value for name, value in options.items() if name in _RULES}
            env_id, options["level"], options["split"] = task.family, task.level, task.split
        env = self._template(env_id, json.dumps(options), salted, sourced).sibling()
        env.reset(options={"task": task_id})
        if env.episode.built.digest != episode["digest"]:
            raise TaskChanged(f"the digest of {task_id} is {env.episode.built.digest:.12}, not {episode['digest']:.12}")
        return env

    def _make(self, env_id: str, options: str, salted: bool, sourced: bool) -> AssayEnv:
        private = {"salt": self._salt if salted else None, "source": self._source if sourced else None}
        return make(env_id, **{**json.loads(options), **private, "sandbox": self._tier})


def play_task_calls(env: AssayEnv, steps: Iterable[StepRecord]) -> None:
    """Plays every recorded call but those of the `python` tool, which brings the referee to the state that it had."""
    for step in steps:
        if env.episode.verdict is None:
            env.episode.play(step["action"], run_python=False)
