"""An environment that asyncio code can await."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Self, TypeVar, cast

import gymnasium as gym
from gymnasium.error import ResetNeeded

from .driver import take_turn
from .env import AssayEnv, Info, StepResult

T = TypeVar("T")


class AsyncEnv:
    """Plays episodes in a thread of its own, so that a slow episode never holds up another.

    Give it an env with any wrappers, or an id with the options of `gym.make`, and use it with `async with`. Calls are
    played in the order in which they were made. A call that has started runs to its end, even if it is cancelled.
    """

    def __init__(self, env: str | gym.Env[str, Any], **options: Any) -> None:
        if options and not isinstance(env, str):
            raise ValueError("options go with an id; this env has been made already")
        self.env = gym.make(env, **options) if isinstance(env, str) else env
        self.unwrapped = cast(AssayEnv, self.env.unwrapped)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="assay-async")

    async def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, Info]:
        return await self._in_thread(partial(self.env.reset, seed=seed, options=options))

    async def step(self, action: Any) -> StepResult:
        """Plays an action or an `assaygym.Reply`. If the sandbox fails, the episode ends with the reward None."""
        return await self._in_thread(partial(self._step, action))

    async def close(self) -> None:
        await self._in_thread(self.env.close)

    def messages(self) -> list[dict[str, Any]]:
        return self.unwrapped.messages()

    def tool_schemas(self) -> list[dict[str, Any]]:
        return self.unwrapped.tool_schemas()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    def _step(self, action: Any) -> StepResult:
        if self.unwrapped.episode.closed:
            raise ResetNeeded("the episode has ended; call reset()")
        return take_turn(self.env, action)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(work))
