"""A table spread over a Ray cluster, an actor for each CPU. The policy, and so its key, never leaves the driver."""

import os
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ..tasks.supply import require_extra
from .table import Job, LocalTable, Move, Position, Script

#: How often one call is sent again after its actor has died.
RETRIES = 5
_CALLS_PER_ACTOR = 4


class ClusterTable:
    """An episode stays with one actor. Ray restarts an actor that dies, and the next call brings it every move."""

    def __init__(self, actors: Sequence[Any]) -> None:
        self.size = len(actors)
        self._actors = actors
        self._seats: dict[Job, int] = {}
        self._lock = threading.Lock()

    def advance(self, job: Job, moves: Sequence[Move]) -> Position:
        position: Position = _fetch(self._actor(job).advance.remote(job, moves))
        if position.finished:
            self._leave(job)
        return position

    def scripts(self, job: Job, policy: str) -> list[Script]:
        try:
            return list(_fetch(self._actor(job).scripts.remote(job, policy)))
        finally:
            self._leave(job)

    def _actor(self, job: Job) -> Any:
        with self._lock:
            if job not in self._seats:
                load = Counter(self._seats.values())
                self._seats[job] = min(range(self.size), key=load.__getitem__)
            return self._actors[self._seats[job]]

    def _leave(self, job: Job) -> None:
        with self._lock:
            del self._seats[job]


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
        num_cpus=1,
        max_concurrency=_CALLS_PER_ACTOR,
        max_restarts=-1,
        max_task_retries=RETRIES,
        scheduling_strategy="SPREAD",
    )
    actors = [placed.remote(options) for _ in range(max(1, int(ray.available_resources().get("CPU", 0))))]
    try:
        yield ClusterTable(actors)
    finally:
        for actor in actors:
            ray.kill(actor)
        if connects:
            ray.shutdown()


def _fetch(reference: Any) -> Any:
    import ray

    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from None
    except ray.exceptions.RayActorError as error:
        raise ConnectionError(f"a Ray actor died {RETRIES + 1} times in one call; run again to resume") from error
