"""Plays episodes on a Ray cluster, with an actor for each CPU. The policy, and so its key, never leaves the driver."""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ..envs.driver import Reply
from ..tasks.requirements import require_extra
from ..trajectories.format import Trajectory
from .backend import Job, LocalBackend, Progress, WorkedEpisode

#: How often one call is sent again after its actor has died.
RETRIES = 5
#: How long a run waits while it has no actor at all.
PATIENCE_SECONDS = 300
_CALLS_PER_ACTOR = 4


class RayBackend:
    """Gives each episode to one actor. If that actor dies, a live one plays the episode's replies again.

    No call waits for a dead actor to restart. Ray restarts it only where a CPU is free, which may be never if its node
    is lost.
    """

    def __init__(self, actors: Sequence[Any]) -> None:
        self.size = len(actors)
        self._live: list[Any] = []
        self._starting = {_readiness(actor): actor for actor in actors}
        self._actor_of: dict[Job, Any] = {}
        self._lock = threading.Lock()

    def advance(self, job: Job, replies: Sequence[Reply]) -> Progress:
        progress: Progress = self._call("advance", job, replies)
        if progress.finished:
            self._forget(job)
        return progress

    def scripts(self, job: Job, policy: str) -> list[WorkedEpisode]:
        scripts: list[WorkedEpisode] = self._call("scripts", job, policy)
        self._forget(job)
        return scripts

    def play_expert(self, job: Job) -> Trajectory | None:
        episode: Trajectory | None = self._call("play_expert", job)
        self._forget(job)
        return episode

    def _call(self, method: str, job: Job, *arguments: object) -> Any:
        import ray

        for _ in range(RETRIES + 1):
            actor = self._actor_for(job)
            try:
                return ray.get(getattr(actor, method).remote(job, *arguments))
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayActorError:
                self._lose(actor)
        raise ConnectionError(f"Ray actors died {RETRIES + 1} times in one call; run again to resume")

    def _actor_for(self, job: Job) -> Any:
        with self._lock:
            if job not in self._actor_of:
                self._admit_started()
                self._actor_of[job] = min(self._live, key=Counter(self._actor_of.values()).__getitem__)
            return self._actor_of[job]

    def _admit_started(self) -> None:
        import ray

        if not self._live and not ray.wait(list(self._starting), timeout=PATIENCE_SECONDS)[0]:
            raise ConnectionError(f"the Ray cluster had no free CPU for {PATIENCE_SECONDS} s; run again to resume")
        if self._starting:
            for answer in ray.wait(list(self._starting), num_returns=len(self._starting), timeout=0)[0]:
                try:
                    ray.get(answer)
                except ray.exceptions.RayError as error:
                    reason = str(error).strip().splitlines()[-1]
                    raise ConnectionError(f"a Ray actor cannot start; is assaygym on every node? {reason}") from error
                self._live.append(self._starting.pop(answer))

    def _lose(self, actor: Any) -> None:
        with self._lock:
            if actor in self._live:
                self._live.remove(actor)
                self._starting[_readiness(actor)] = actor
                self._actor_of = {job: assigned for job, assigned in self._actor_of.items() if assigned is not actor}

    def _forget(self, job: Job) -> None:
        with self._lock:
            self._actor_of.pop(job, None)


@contextmanager
def ray_backend(options: Mapping[str, Any]) -> Iterator[RayBackend]:
    """Starts the actors on the caller's Ray connection, on the cluster at RAY_ADDRESS, or else on this machine."""
    require_extra("ray", "ray", "--ray")
    import ray

    connects = not ray.is_initialized()
    if connects:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        ray.init(include_dashboard=False, log_to_driver=False, logging_level="error")
    actor_class: Any = ray.remote(LocalBackend)
    placed = actor_class.options(
        num_cpus=1, max_concurrency=_CALLS_PER_ACTOR, max_restarts=-1, scheduling_strategy="SPREAD"
    )
    actors = [placed.remote(options) for _ in range(max(1, int(ray.cluster_resources().get("CPU", 0))))]
    try:
        yield RayBackend(actors)
    finally:
        for actor in actors:
            ray.kill(actor)
        if connects:
            ray.shutdown()


def _readiness(actor: Any) -> Any:
    """Returns a pending call that is answered once the actor is up, however many restarts that takes."""
    return actor.__ray_ready__.options(max_task_retries=-1).remote()


# Earlier names, kept for programs that import them.
ClusterTable, cluster_table = RayBackend, ray_backend
