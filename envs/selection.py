"""Turns a command's ids and globs into envs, and into the tasks to play."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..tasks import catalogue
from ..tasks.requirements import MissingExtra
from ..tasks.supply import BadSource
from ..tasks.task_list import family_of, read_task_list
from .env import AssayEnv
from .registration import make


def select(patterns: str | Sequence[str] | None, **options: Any) -> list[AssayEnv]:
    """Makes an env for each id that matches.

    A glob leaves out the families that the options rule out, and raises only if that is all of them. With the option
    `tasks`, only the listed tasks are taken, and `patterns` may be None to mean all of their families.
    """
    listed: dict[str, list[str]] = {}
    if options.get("tasks") is not None:
        options["tasks"] = read_task_list(options["tasks"])
        for task_id in options["tasks"]:
            listed.setdefault(family_of(task_id), []).append(task_id)
        patterns = patterns or list(listed)
    if patterns is None:
        raise ValueError("name an env, or give a list of tasks")
    envs: dict[str, AssayEnv] = {}
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        env_ids, refusals = catalogue.matching(pattern), []
        if len(env_ids) > 1:
            env_ids = catalogue.loadable(name for name in env_ids if name in listed or not listed) or env_ids
        for env_id in env_ids:
            try:
                envs[env_id] = make(env_id, **options | ({"tasks": listed[env_id]} if env_id in listed else {}))
            except BadSource:
                raise
            except (ValueError, MissingExtra) as refusal:
                if env_id in listed:
                    raise
                refusals.append(refusal)
        if len(refusals) == len(env_ids):
            raise refusals[0]
    return list(envs.values())


def schedule_length(env: AssayEnv, count: int | None) -> int:
    """Returns how many tasks to play. A list or a source gives each task once at most, and all of them by default."""
    if size := env.stream.size:
        count = size if count is None else min(count, size)
    if count is None or count < 1:
        raise ValueError("say how many tasks are wanted (--episodes), from 1 up; generated tasks are endless")
    return count


def scheduled(env: AssayEnv, count: int | None, seed: int = 0) -> Iterator[str]:
    """Yields the ids of `count` tasks, starting at this seed."""
    if seed < 0:
        raise ValueError(f"a seed cannot be negative: {seed}")
    return (str(env.stream.pick(number)) for number in range(seed, seed + schedule_length(env, count)))


def task_ids(
    env: str | Sequence[str] | None = None, count: int | None = None, *, seed: int = 0, **options: Any
) -> list[str]:
    """Returns `count` task ids for each env that matches, for `reset(options={"task": ...})`. No task is generated."""
    return [task_id for made in select(env, **options) for task_id in scheduled(made, count, seed)]
