"""Moves each family's level toward where the policy sometimes succeeds and sometimes fails."""

from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from .curriculum_state import CurriculumState
from .env import AssayEnv
from .vector import AssayVectorEnv
from .wrapping import AssayVectorWrapper, AssayWrapper


class _HasLevels:
    _state: CurriculumState

    @property
    def levels(self) -> dict[str, int]:
        """The current level of each family that has completed a window. `state_dict()` also holds the results since."""
        return self._state.levels

    @levels.setter
    def levels(self, levels: dict[str, int]) -> None:
        self._state.levels = levels


class Curriculum(_HasLevels, AssayWrapper, gym.utils.RecordConstructorArgs):
    """Raises or lowers each family's level as the policy's results come in.

    After each `window` of a family's scored episodes, its level rises if more than the share `high` succeeded, and
    falls if less than the share `low` did. Where tasks have marks, the mean score is used in place of that share.

    It wraps one env, or the default vector env. A reset that names a task or a level is left alone.
    """

    def __new__(cls, env: object = None, *args: Any, **kwargs: Any) -> Any:
        return _VectorCurriculum(env, *args, **kwargs) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: gym.Env[str, Any], window: int = 16, low: float = 0.2, high: float = 0.8) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, window=window, low=low, high=high)
        if not isinstance(env.unwrapped, AssayEnv):
            raise TypeError("Curriculum wraps one assaygym env, or the default vector env")
        super().__init__(env)
        self._state = self.inner.curriculum = CurriculumState(window, low, high)
        self.inner.on_end.append(self._state.observe)


class _VectorCurriculum(_HasLevels, AssayVectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], window: int = 16, low: float = 0.2, high: float = 0.8) -> None:
        if not isinstance(env.unwrapped, AssayVectorEnv):
            raise TypeError('for "sync" and "async" vector envs, give make_vec Curriculum among its wrappers')
        super().__init__(env)
        self._state = CurriculumState(window, low, high)
        self.inner.set_attr("curriculum", self._state)
        self.inner.on_end.append(self._state.observe)
