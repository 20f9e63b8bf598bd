"""Plays a schedule of tasks with a policy, and records every episode."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from ..envs.env import AssayEnv
from ..envs.selection import scheduled, select
from ..tasks.supply import require_choice
from ..trajectories import store
from ..trajectories.format import Trajectory
from ..trajectories.parallel import in_order
from .policies import Authored


def run(
    env: str | Sequence[str],
    policy: str = "reference",
    *,
    out: store.PathLike,
    episodes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    on_episode: Callable[[Trajectory], object] = lambda episode: None,
    **options: Any,
) -> Counter[str]:
    """Plays `episodes` tasks of each env that matches, and returns the number of each outcome."""
    require_choice("policy", policy, ("reference", "mistakes"))
    player, envs = Authored(policy), select(env, **options)
    schedules = [(made, scheduled(made, episodes, seed)) for made in envs]
    path, outcomes = store.prepare(out), Counter[str]()

    def play(job: tuple[AssayEnv, str]) -> list[Trajectory]:
        return list(player.play(job[0].sibling(), job[1], 0, ()))

    for played in in_order(play, ((made, task_id) for made, ids in schedules for task_id in ids), workers):
        for episode in played:
            store.append(path, episode)
            outcomes[episode["verdict"]["outcome"]] += 1
            on_episode(episode)
    return outcomes
