"""The default vector env: many episodes in one process, stepped by threads that share its warm sandboxes."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .. import sandbox
from .env import AssayEnv, Info, verdict_info

T = TypeVar("T")
_Turn = tuple[str, float, bool, bool, Info]


class AssayVectorEnv(VectorEnv[Any, Any, Any]):
    """A slot is reset in the step that ends its episode, whose verdict is in `info["final_info"]`.

    With `group_size`, each run of that many slots plays one task, and moves on when all its episodes have ended. Until
    then `info["waiting"]` marks the slots that are done; their actions are not read. `info["unscored"]` marks the slots
    whose episode met a fault of ours: they are truncated, and their 0.0 is no reward.
    """

    def __init__(self, env_id: str, num_envs: int = 1, group_size: int = 1, **options: Any) -> None:
        if type(group_size) is not int or min(num_envs, group_size) < 1 or num_envs % group_size:
            raise ValueError(f"num_envs ({num_envs}) must be a positive multiple of group_size ({group_size!r})")
        first = AssayEnv(env_id, **options)
        self.envs = [first, *(first.sibling() for _ in range(num_envs - 1))]
        self.num_envs, self.group_size, self.render_mode = num_envs, group_size, first.render_mode
        self.metadata = {**first.metadata, "autoreset_mode": AutoresetMode.SAME_STEP}
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, num_envs)
        self.action_space = batch_space(first.action_space, num_envs)
        self._groups = [range(start, start + group_size) for start in range(0, num_envs, group_size)]
        self._threads = ThreadPoolExecutor(2 * sandbox.concurrency(), thread_name_prefix="assay-vector")
        self._level: dict[str, Any] = {}

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[tuple[str, ...], Info]:
        """Group g gets the seed `seed + g`, or its own from a list. The option "level" holds until the next reset."""
        count = len(self._groups)
        seeds = [None] * count if seed is None else range(seed, seed + count) if isinstance(seed, int) else seed
        if len(seeds) != count:
            raise ValueError(f"give one seed, or one for each of the {count} groups, not {len(seeds)}")
        if isinstance(seed, int):
            super().reset(seed=seed)
        self._level = {"level": options["level"]} if options and "level" in options else {}
        started = self._each(lambda group, seed: self._reset_group(group, seed, options), self._groups, seeds)
        starts = [start for group in started for start in group]
        return tuple(prompt for prompt, _ in starts), self._batch([info for _, info in starts])

    def step(
        self, actions: Sequence[Any]
    ) -> tuple[tuple[str, ...], NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        if isinstance(actions, str) or len(actions) != self.num_envs:
            raise ValueError(f"step takes a sequence of {self.num_envs} actions, one for each slot")
        turns = self._each(_step_slot, self.envs, actions)
        observations, rewards, terminated, truncated, infos = map(list, zip(*turns, strict=True))
        unscored = [info.get("outcome") == "infrastructure_error" for info in infos]
        for slot, info in enumerate(infos):
            if terminated[slot] or truncated[slot]:
                infos[slot] = {"final_obs": observations[slot], "final_info": info}

        ended = [group for group in self._groups if all(self.envs[slot].episode.verdict for slot in group)]
        for group, starts in zip(ended, self._each(self._advance, ended), strict=True):
            for slot, (prompt, info) in zip(group, starts, strict=False):
                observations[slot], infos[slot] = prompt, infos[slot] | info
        batch = self._batch(infos) | {"unscored": np.array(unscored), "_unscored": np.ones(self.num_envs, bool)}
        return tuple(observations), np.array(rewards, float), np.array(terminated), np.array(truncated), batch

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """A method's result, or an attribute, from every slot: `envs.call("solution")`."""
        members = [getattr(env, name) for env in self.envs]
        return tuple(member(*args, **kwargs) if callable(member) else member for member in members)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _each(self, work: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
        return list(self._threads.map(work, *columns))

    def _reset_group(self, group: range, seed: int | None, options: dict[str, Any] | None) -> list[tuple[str, Info]]:
        first = self.envs[group[0]].reset(seed=seed, options=options)
        return [first, *(self.envs[slot].reset(options={"task": first[1]["task_id"]}) for slot in group[1:])]

    def _advance(self, group: range) -> list[tuple[str, Info]]:
        """The group's next task. If making it needs a sandbox that has failed, the group plays its last task again."""
        played = str(self.envs[group[0]].episode.built.id)
        try:
            return self._reset_group(group, None, self._level)
        except sandbox.SandboxError:
            return self._reset_group(group, None, {"task": played})

    def _batch(self, infos: list[Info]) -> Info:
        batch: Info = {}
        for slot, (env, info) in enumerate(zip(self.envs, infos, strict=True)):
            batch = self._add_info(batch, {**info, "waiting": env.episode.verdict is not None}, slot)
        return batch


def _step_slot(env: AssayEnv, action: Any) -> _Turn:
    if env.episode.verdict:
        return "", 0.0, False, False, {}
    try:
        return env.step(action)
    except sandbox.SandboxError as error:
        assert env.episode.verdict
        info = {"task_id": str(env.episode.built.id), **verdict_info(env.episode.verdict), "feedback": str(error)}
        return "", 0.0, False, True, info
