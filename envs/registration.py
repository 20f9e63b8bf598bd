"""Puts every id into Gymnasium's registry, without importing a family."""

from typing import Any, cast

import gymnasium as gym

from ..tasks import catalogue
from .env import AssayEnv


def register() -> None:
    for env_id in catalogue.env_ids():
        gym.register(
            env_id,
            entry_point=f"{__package__}.env:AssayEnv",
            vector_entry_point=f"{__package__}.vector:AssayVectorEnv",
            kwargs={"env_id": env_id},
            order_enforce=False,  # the env does this itself, after the end too
            disable_env_checker=True,
        )


def make(env_id: str, **options: Any) -> AssayEnv:
    """Does what `gym.make` does, but returns the bare env, and raises a helpful ValueError for an unknown id."""
    if catalogue.matching(env_id) != [env_id]:
        raise ValueError(f"{env_id!r} is a glob, and one id is needed here")
    # Given a spec, Gymnasium does not warn that a later version exists. A recorded or listed id is meant as it is.
    return cast(AssayEnv, gym.make(gym.spec(env_id), **options).unwrapped)
