"""A table spread over a Ray cluster, an actor for each CPU. The policy, and so its key, never leaves the driver."""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ..envs.driver import Reply
from ..tasks.requirements import require_extra
from ..trajectories.format import Trajectory
from .table import Job, LocalTable, Position, Script

#: How often one call is sent again after its actor has died.
RETRIES = 5
#: How long a run waits while it has no actor at all.
PATIENCE_SECONDS = 300
_CALLS_PER_ACTOR = 4


class ClusterTable:
    """An episode stays with one actor. If that dies, the episode moves to a live one, which plays its moves again.

    Ray restarts an actor only where a CPU is free, which may be never if its node is lost, so no call waits for that.
    """

    def __init__(self, actors: Sequence[Any]) -> None:
        self.size = len(actors)
        self._live: list[Any] = []
        self._starting = {_readiness(actor): actor for actor in actors}
        self._seats: dict[Job, Any] = {}
        self._lock = threading.Lock()

    def advance(self, job: Job, moves: Sequence[Reply]) -> Position:
        position: Position = self._call("advance", job, moves)
        if position.finished:
            self._leave(job)
        return position

    def scripts(self, job: Job, policy: str) -> list[Script]:
        scripts: list[Script] = self._call("scripts", job, policy)
        self._leave(job)
        return scripts

    def play_expert(self, job: Job) -> Trajectory:
        episode: Trajectory = self._call("play_expert", job)
        self._leave(job)
        return episode

    def _call(self, method: str, job: Job, *arguments: object) -> Any:
        import ray

        for _ in range(RETRIES + 1):
            actor = self._seat(job)
            try:
                return ray.get(getattr(actor, method).remote(job, *arguments))
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayActorError:
                self._lose(actor)
        raise ConnectionError(f"Ray actors died {RETRIES + 1} times in one call; run again to resume")

    def _seat(self, job: Job) -> Any:
        with self._lock:
            if job not in self._seats:
                self._admit_started()
                self._seats[job] = min(self._live, key=Counter(self._seats.values()).__getitem__)
            return self._seats[job]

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
                self._seats = {job: seat for job, seat in self._seats.items() if seat is not actor}

    def _leave(self, job: Job) -> None:
        with self._lock:
            self._seats.pop(job, None)


@contextmanager
def cluster_table(options: Mapping[str, Any]) -> Iterator[ClusterTable]:
    """On the caller's Ray connection, or the cluster at RAY_ADDRESS, or else a new one on this machine."""
    require_extra("ray", "ray", "--ray")
    import ray

    connects = not ray.is_initialized()
    if connects:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        ray.init(include_dashboard=False, log_to_driver=False, logging_level="error")
    actor_class: Any = ray.remote(LocalTable)
    placed = actor_class.options(
        num_cpus=1, max_concurrency=_CALLS_PER_ACTOR, max_restarts=-1, scheduling_strategy="SPREAD"
    )
    actors = [placed.remote(options) for _ in range(max(1, int(ray.cluster_resources().get("CPU", 0))))]
    try:
        yield ClusterTable(actors)
    finally:
        for actor in actors:
            ray.kill(actor)
        if connects:
            ray.shutdown()


def _readiness(actor: Any) -> Any:
    """A call that returns once the actor is up, however many restarts that takes."""
    return actor.__ray_ready__.options(max_task_retries=-1).remote()
