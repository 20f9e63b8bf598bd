"""Moves each family's level toward where the policy sometimes succeeds and sometimes fails."""

from collections import defaultdict
from statistics import fmean
from typing import Any

import gymnasium as gym

from ..graders.verdict import UNSCORED
from .env import AssayEnv, Info


class Curriculum(gym.Wrapper[str, Any, str, Any], gym.utils.RecordConstructorArgs):
    """After each `window` of a family's scored episodes, its level rises if more than the share `high` succeeded, and
    falls if less than `low` did. Where tasks have marks, the mean score stands for that share.

    `levels` holds each family's level. A reset that names a task or a level is left alone.
    """

    def __init__(self, env: gym.Env[str, Any], window: int = 16, low: float = 0.2, high: float = 0.8) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, window=window, low=low, high=high)
        if window < 1 or not 0 <= low <= high <= 1:
            raise ValueError("window must be at least 1, and 0 <= low <= high <= 1")
        if not isinstance(env.unwrapped, AssayEnv):
            raise TypeError("Curriculum wraps one assaygym env")
        super().__init__(env)
        self.levels: dict[str, int] = {}
        self._inner, self._window, self._low, self._high = env.unwrapped, window, low, high
        self._recent: defaultdict[str, list[float]] = defaultdict(list)
        self._inner.on_end.append(self._observe)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, Info]:
        if not options:
            task_id = self._inner.supply.pick(self._inner.next_seed() if seed is None else seed)
            options = {"task": str(task_id), "level": self._level(task_id.family)}
        return self.env.reset(seed=seed, options=options)

    def _level(self, family: str) -> int:
        return self.levels.get(family, self._inner.supply.level)

    def _observe(self, env: AssayEnv) -> None:
        task_id, verdict = env.episode.built.id, env.episode.verdict
        if verdict is None or verdict.outcome in UNSCORED or task_id.level != self._level(task_id.family):
            return
        self._recent[task_id.family].append(verdict.score if env.task.public.marks else verdict.success)
        if len(self._recent[task_id.family]) >= self._window:
            share = fmean(self._recent.pop(task_id.family))
            level = task_id.level + (share > self._high) - (share < self._low)
            try:
                self.levels[task_id.family] = env.supply.find(str(task_id), level).level
            except ValueError:  # the family has no such level, or none that can be solved with these options
                self.levels[task_id.family] = task_id.level
