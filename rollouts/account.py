"""Keeps a run's account: what its file already holds, what has been spent, and whether another episode may start."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..envs.env import AssayEnv
from ..trajectories import store
from ..trajectories.format import Trajectory, is_scored
from ..trajectories.record import salt_fingerprint
from .backend import Job

#: A run stops after this many unscored episodes in a row, since its server or sandbox is down.
MAX_UNSCORED_IN_A_ROW = 10


@dataclass
class Summary:
    """The totals of a run's whole file, earlier runs' episodes included. If it ended early, `stopped` says why."""

    episodes: int = 0
    resumed: int = 0
    scored: int = 0
    newly_unscored: int = 0
    total_reward: float = 0.0
    outcomes: Counter[str] = field(default_factory=Counter)
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    last_error: str = ""
    stopped: str = ""

    @property
    def mean_reward(self) -> float | None:
        return self.total_reward / self.scored if self.scored else None


class RunAccount:
    """Records a run's episodes, and keeps the run within its spending ceiling. All its threads share one account."""

    def __init__(self, path: Path, max_cost: float | None, on_episode: Callable[[Trajectory], object]) -> None:
        self.summary = Summary()
        self._path, self._max_cost, self._on_episode = path, max_cost, on_episode
        self._done: defaultdict[Job, set[str]] = defaultdict(set)
        self._changed = threading.Condition()
        self._running = self._unscored_in_a_row = 0
        self._dearest: float | None = None
        self._closed = False

    def resume(self, envs: Sequence[AssayEnv], settings: Mapping[str, Any], retry_unscored: bool) -> None:
        """Counts the episodes that the file already holds. It raises if they were played under other settings."""
        sources = {env.env_id: {supply.source_fingerprint for supply in env.stream.supplies} for env in envs}
        salt = max(supply.salt for supply in envs[0].stream.supplies)
        common = json.loads(json.dumps({**envs[0].options, **settings}))
        rewards = {env.env_id: env.options["reward"] for env in envs}  # the default differs between families
        for place, episode in store.located(self._path):
            provenance: Mapping[str, Any] = episode["provenance"]
            found = {**episode["options"], "salt": episode.get("salt_fingerprint", "")}
            found |= {name: provenance[name] for name in {"sampling", "system_prompt", *settings} & provenance.keys()}
            source = episode.get("source_fingerprint")
            wanted = common | {"reward": rewards.get(episode["env_id"], found.get("reward"))}
            wanted["salt"] = salt_fingerprint(salt) if salt and not source else ""
            differing = [name for name in sorted(found.keys() | wanted.keys()) if found.get(name) != wanted.get(name)]
            same_kind = bool(source) in map(bool, sources[envs[0].env_id])
            if source not in sources.get(episode["env_id"], {source}) or not same_kind:
                differing.append("source")
            if differing:
                raise ValueError(
                    f"{place} was played with another {', '.join(differing)}; "
                    "choose another file, or give --force to start this one again"
                )
            self._count(episode)
            if is_scored(episode) or not retry_unscored:
                job = Job(episode["env_id"], episode["task_id"], provenance.get("sample", 0))
                self._done[job].add(provenance.get("mistake", ""))
        self.summary.resumed = self.summary.episodes

    def done(self, job: Job) -> set[str]:
        """Returns which of the job's episodes the file held at the start: a mistake's name, or "" for any other."""
        return self._done.pop(job, set())

    def admit(self) -> bool:
        """Waits until one more episode may start, and returns False if the run has stopped instead.

        An episode may start if it and those under way would fit under the ceiling, each as dear as the dearest so far.
        """
        with self._changed:
            while not self.summary.stopped and not self._affordable():
                if not self._running:
                    self.stop(f"another episode could pass the spending ceiling of {self._max_cost:g}")
                    break
                self._changed.wait()
            self._running += not self.summary.stopped
            return not self.summary.stopped

    def release(self) -> None:
        """Notes that an episode which was admitted is over."""
        with self._changed:
            self._running -= 1
            self._changed.notify_all()

    def record(self, episode: Trajectory) -> None:
        with self._changed:
            if self._closed:
                return
            store.append(self._path, episode)
            self._count(episode)
            self.summary.newly_unscored += not is_scored(episode)
            self._unscored_in_a_row = 0 if is_scored(episode) else self._unscored_in_a_row + 1
            if self._unscored_in_a_row >= MAX_UNSCORED_IN_A_ROW:
                self.stop(f"{MAX_UNSCORED_IN_A_ROW} episodes in a row were unscored")
            uncosted = "cost" not in episode["provenance"].get("usage", {}) and not episode.get("aborted")
            if self._max_cost is not None and uncosted:
                self.stop("the policy reports no cost, so the spending ceiling cannot be kept")
            self._on_episode(episode)

    def stop(self, reason: str) -> None:
        """Lets no more episodes start. Those under way are still recorded."""
        with self._changed:
            self.summary.stopped = self.summary.stopped or reason
            self._changed.notify_all()

    def close(self) -> None:
        """Ends the run. Nothing is written to the file after this."""
        with self._changed:
            self._closed = True

    def _affordable(self) -> bool:
        if self._max_cost is None:
            return True
        if self._dearest is None:
            return not self._running and self.summary.cost < self._max_cost
        return self.summary.cost + (self._running + 1) * self._dearest <= self._max_cost * (1 + 1e-9)

    def _count(self, episode: Trajectory) -> None:
        summary, usage = self.summary, episode["provenance"].get("usage", {})
        summary.episodes += 1
        summary.scored += is_scored(episode)
        summary.total_reward += episode["steps"][-1]["reward"] or 0.0
        summary.outcomes[episode["verdict"]["outcome"]] += 1
        summary.input_tokens += usage.get("input_tokens", 0)
        summary.output_tokens += usage.get("output_tokens", 0)
        summary.last_error = episode["provenance"].get("error", summary.last_error)
        if "cost" in usage:
            summary.cost += usage["cost"]
            self._dearest = max(self._dearest or 0.0, usage["cost"])
