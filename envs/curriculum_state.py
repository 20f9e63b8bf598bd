"""What a curriculum remembers: each family's level, and its latest results at that level."""

import copy
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Any

from ..graders.verdict import UNSCORED
from ..tasks.stream import TaskStream
from ..tasks.task_id import TaskId

if TYPE_CHECKING:
    from .env import AssayEnv

_STATE = ("levels", "first_levels", "recent")


@dataclass
class CurriculumState:
    window: int
    low: float
    high: float
    levels: dict[str, int] = field(default_factory=dict)
    first_levels: dict[str, int] = field(default_factory=dict)  # in a mix, each member may start at its own
    recent: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.window < 1 or not 0 <= self.low <= self.high <= 1:
            raise ValueError("window must be at least 1, and 0 <= low <= high <= 1")

    def place(self, task_id: TaskId, stream: TaskStream) -> TaskId:
        """Returns the task that has the same seed, at its family's current level. A source's task stays as it is."""
        if isinstance(task_id.key, str):
            return task_id
        first = self.first_levels.setdefault(task_id.family, task_id.level)
        return stream.find(str(task_id), self.levels.get(task_id.family, first))

    def observe(self, env: "AssayEnv") -> None:
        """Counts an episode that has ended, and moves its family's level when the window is full."""
        task_id, verdict = env.episode.built.id, env.episode.verdict
        level = self.levels.get(task_id.family, self.first_levels.get(task_id.family, env.supply.level))
        if verdict is None or verdict.outcome in UNSCORED or task_id.level != level or isinstance(task_id.key, str):
            return
        recent = self.recent.setdefault(task_id.family, [])
        recent.append(verdict.score if env.task.public.marks else float(verdict.success))
        if len(recent) >= self.window:
            share = fmean(self.recent.pop(task_id.family))
            with suppress(ValueError):  # the family has no such level, or none that can be solved with these options
                level = env.stream.find(str(task_id), level + (share > self.high) - (share < self.low)).level
            self.levels[task_id.family] = level

    def state_dict(self) -> dict[str, Any]:
        return {name: copy.deepcopy(getattr(self, name)) for name in _STATE}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in _STATE:
            setattr(self, name, copy.deepcopy(state[name]))
