"""Base classes for our wrappers. Unlike Gymnasium's, they pass on the methods that a training loop needs."""

from collections.abc import Mapping
from typing import Any, cast

import gymnasium as gym
from gymnasium.vector import VectorWrapper

from .env import AssayEnv, Info
from .vector import AssayVectorEnv


class AssayWrapper(gym.Wrapper[str, Any, str, Any]):
    @property
    def inner(self) -> AssayEnv:
        return cast(AssayEnv, self.unwrapped)

    def state_dict(self) -> dict[str, Any]:
        return self.inner.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.inner.load_state_dict(state)


class AssayVectorWrapper(VectorWrapper):
    @property
    def inner(self) -> AssayVectorEnv:
        return cast(AssayVectorEnv, self.unwrapped)

    def state_dict(self) -> dict[str, Any]:
        return self.inner.state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> tuple[tuple[str, ...], Info]:
        return self.inner.load_state_dict(state)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        return self.inner.call(name, *args, **kwargs)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.inner.get_attr(name)

    def set_attr(self, name: str, values: Any) -> None:
        self.inner.set_attr(name, values)
