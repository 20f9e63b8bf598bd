"""Which envs and tasks a command's id or glob stands for."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..tasks import catalogue
from ..tasks.requirements import MissingExtra
from ..tasks.supply import BadSource
from .env import AssayEnv
from .registration import make


def select(patterns: str | Sequence[str], **options: Any) -> list[AssayEnv]:
    """An env for each id. A glob leaves out the families that the options rule out, unless that is all of them."""
    envs: dict[str, AssayEnv] = {}
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        env_ids, refusals = catalogue.matching(pattern), []
        if len(env_ids) > 1:
            env_ids = catalogue.loadable(env_ids) or env_ids
        for env_id in env_ids:
            try:
                envs[env_id] = make(env_id, **options)
            except BadSource:
                raise
            except (ValueError, MissingExtra) as refusal:
                refusals.append(refusal)
        if len(refusals) == len(env_ids):
            raise refusals[0]
    return list(envs.values())


def schedule_length(env: AssayEnv, count: int | None) -> int:
    """A source gives each of its tasks once at most, and all of them by default."""
    if env.supply.source:
        count = len(env.supply) if count is None else min(count, len(env.supply))
    if count is None or count < 1:
        raise ValueError("say how many tasks are wanted (--episodes), from 1 up; generated tasks are endless")
    return count


def scheduled(env: AssayEnv, count: int | None, seed: int = 0) -> Iterator[str]:
    """The ids of `count` tasks, from a seed on."""
    if seed < 0:
        raise ValueError(f"a seed cannot be negative: {seed}")
    return (str(env.supply.pick(number)) for number in range(seed, seed + schedule_length(env, count)))


def task_ids(env: str | Sequence[str], count: int | None = None, *, seed: int = 0, **options: Any) -> list[str]:
    """Ids for `reset(options={"task": ...})`: `count` for each env that matches. No task is generated."""
    return [task_id for made in select(env, **options) for task_id in scheduled(made, count, seed)]
