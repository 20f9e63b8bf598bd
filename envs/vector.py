"""The default vector env.

It keeps many episodes in one process, and steps them in threads that share warm sandboxes.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numpy as np
from gymnasium import wrappers
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from .. import sandbox
from .driver import take_turn
from .env import AssayEnv, Info, StepResult

T = TypeVar("T")


class AssayVectorEnv(VectorEnv[Any, Any, Any]):
    """Plays one episode in each of `num_envs` slots.

    By default a slot is reset in the same step that ends its episode, and the verdict is in `info["final_info"]`.

    With `group_size`, that many neighbouring slots play the same task, as GRPO needs. A group moves on when all its
    episodes have ended. Until then, `info["waiting"]` marks the slots that are done, and their actions are not read.

    `info["unscored"]` marks the slots whose episode met a fault that was not the model's. They are truncated, and their
    reward of 0.0 should be masked.
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        group_size: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if type(group_size) is not int or min(num_envs, group_size) < 1 or num_envs % group_size:
            raise ValueError(f"num_envs ({num_envs}) must be a positive multiple of group_size ({group_size!r})")
        if max_episode_steps is not None and max_episode_steps < 1:
            raise ValueError(f"max_episode_steps must be at least 1, not {max_episode_steps}")
        first = AssayEnv(env_id, **options)
        self.envs = [first, *(first.sibling() for _ in range(num_envs - 1))]
        self.num_envs, self.group_size, self.render_mode = num_envs, group_size, first.render_mode
        self.autoreset_mode, self._max_steps = AutoresetMode(autoreset_mode), max_episode_steps
        self.metadata = {**first.metadata, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, num_envs)
        self.action_space = batch_space(first.action_space, num_envs)
        self._groups = [range(start, start + group_size) for start in range(0, num_envs, group_size)]
        self._threads = ThreadPoolExecutor(2 * sandbox.concurrency(), thread_name_prefix="assay-vector")
        self._level: dict[str, Any] = {}
        self._observations = [""] * num_envs
        #: Called with each slot's env whose episode has ended, in the order of the slots, whichever ended first.
        self.on_end: list[Callable[[AssayEnv], None]] = []

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[tuple[str, ...], Info]:
        """Starts new episodes. Group g gets the seed `seed + g`, or its own seed from a list.

        The option "level" holds until the next reset. The option "reset_mask" names the slots to reset, and must name
        whole groups.
        """
        count, options = len(self._groups), dict(options or {})
        seeds = [None] * count if seed is None else range(seed, seed + count) if isinstance(seed, int) else seed
        if len(seeds) != count:
            raise ValueError(f"give one seed, or one for each of the {count} groups, not {len(seeds)}")
        partial = "reset_mask" in options
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool or any(len(set(mask[g])) > 1 for g in self._groups):
            raise ValueError(f"reset_mask must hold {self.num_envs} booleans, the same for all the slots of a group")
        if isinstance(seed, int):
            super().reset(seed=seed)
        if "level" in options or not partial:
            self._level = {"level": options["level"]} if "level" in options else {}
        chosen = {group: seed for group, seed in zip(self._groups, seeds, strict=True) if mask[group[0]]}
        infos: list[Info] = [{} for _ in self.envs]
        self._start_groups(
            list(chosen), lambda group: self._reset_group(group, chosen[group], self._level | options), infos
        )
        return tuple(self._observations), self._batch(infos)

    def step(
        self, actions: Sequence[Any]
    ) -> tuple[tuple[str, ...], NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        """Plays one action in each slot. An action may be an `assaygym.Reply`, which can abort its episode."""
        if isinstance(actions, str) or len(actions) != self.num_envs:
            raise ValueError(f"step takes a sequence of {self.num_envs} actions, one for each slot")
        ended = self._ended_groups() if self.autoreset_mode == AutoresetMode.NEXT_STEP else []
        turns = self._each(self._step_slot, self.envs, actions)
        self._observations, rewards, terminated, truncated, infos = map(list, zip(*turns, strict=True))
        for env, info in zip(self.envs, infos, strict=True):
            for listener in self.on_end if "outcome" in info else ():
                listener(env)
        unscored = np.array([reward is None for reward in rewards])
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            ended = self._ended_groups()
            for slot, info in enumerate(infos):
                if terminated[slot] or truncated[slot]:
                    infos[slot] = {"final_obs": self._observations[slot], "final_info": info}
        self._start_groups(ended, self._advance, infos)
        batch = self._batch(infos) | {"unscored": unscored, "_unscored": np.ones(self.num_envs, bool)}
        earned = np.array([reward or 0.0 for reward in rewards])
        return tuple(self._observations), earned, np.array(terminated), np.array(truncated), batch

    def state_dict(self) -> dict[str, Any]:
        """Returns a checkpoint as JSON data. A vector env that loads it goes on with the same episodes and tasks."""
        slots = list(self.call("state_dict"))
        return {"slots": slots, "group_size": self.group_size, "level": self._level, "seen": list(self._observations)}

    def load_state_dict(self, state: Mapping[str, Any]) -> tuple[tuple[str, ...], Info]:
        """Restores a checkpoint, and returns the observations and info of its episodes.

        Call `step` next, not `reset`.
        """
        if (len(state.get("slots", ())), state.get("group_size")) != (self.num_envs, self.group_size):
            raise ValueError(f"the state must come from {self.num_envs} slots in groups of {self.group_size}")
        self._each(AssayEnv.load_state_dict, self.envs, state["slots"])
        self._level, self._observations = dict(state["level"]), list(state["seen"])
        started = all(slot["episode"] for slot in state["slots"])
        return tuple(self._observations), self._batch(list(self.call("task_info"))) if started else {}

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method, or reads an attribute, of every slot's env, as in `envs.call("solution")`."""
        members = [getattr(env, name) for env in self.envs]
        return tuple(member(*args, **kwargs) if callable(member) else member for member in members)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Sets an attribute of every slot's env, either to one value or to the items of a list."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise ValueError(f"give one value, or one for each of the {self.num_envs} slots, not {len(each)}")
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **kwargs: Any) -> None:
        self._threads.shutdown(cancel_futures=True)
        self.call("close")

    def _step_slot(self, env: AssayEnv, action: Any) -> StepResult:
        *result, info = take_turn(env, action)
        if env.episode.verdict is None and len(env.episode.steps) == self._max_steps:
            *result, info = env.cut_short()
        return cast(StepResult, (*result, info | {"messages": env.messages()} if "outcome" in info else info))

    def _ended_groups(self) -> list[range]:
        return [group for group in self._groups if all(self.envs[slot].episode.verdict for slot in group)]

    def _start_groups(
        self, groups: list[range], start: Callable[[range], list[tuple[str, Info]]], infos: list[Info]
    ) -> None:
        for group, starts in zip(groups, self._each(start, groups), strict=True):
            for slot, (prompt, info) in zip(group, starts, strict=True):
                self._observations[slot], infos[slot] = prompt, infos[slot] | info

    def _each(self, work: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
        return list(self._threads.map(work, *columns))

    def _reset_group(self, group: range, seed: int | None, options: dict[str, Any] | None) -> list[tuple[str, Info]]:
        first = self.envs[group[0]].reset(seed=seed, options=options)
        return [first, *(self.envs[slot].reset(options={"task": first[1]["task_id"]}) for slot in group[1:])]

    def _advance(self, group: range) -> list[tuple[str, Info]]:
        """Starts the group's next task. If the sandbox fails while building it, the group plays its last task again."""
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


class RecordEpisodeStatistics(wrappers.vector.RecordEpisodeStatistics):
    """Works like Gymnasium's wrapper of this name, but does not count the steps in which a slot waits for its group."""

    def step(self, actions: Any) -> Any:
        self.episode_lengths -= [env.episode.verdict is not None for env in cast(AssayVectorEnv, self.unwrapped).envs]
        return super().step(actions)
