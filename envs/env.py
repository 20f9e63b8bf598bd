"""The one environment class. Whatever differs between families is carried by their tasks."""

import base64
import copy
import json
import os
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import Any, Self, cast, get_args

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from ..graders import Outcome, Verdict
from ..sandbox import Limits, SandboxError, Tier
from ..tasks import catalogue
from ..tasks.requirements import require_choice
from ..tasks.stream import TaskStream
from ..tasks.supply import Supply
from ..tasks.task import Task
from ..tasks.task_id import TaskId
from ..tasks.task_list import TaskList
from ..tasks.tools import Attachment
from .checkpoint import moves_of, play_again
from .curriculum_state import CurriculumState
from .episode import Episode
from .printing import printable as printable
from .replies import as_action
from .rules import Rules
from .spaces import AnyReply, AnyText
from .worked import actions

Info = dict[str, Any]
#: What `step` returns, but that the reward of an unscored episode is None.
StepResult = tuple[str, float | None, bool, bool, Info]

#: Drawn seeds stay exact in JSON readers that have floats only.
_DRAWN_SEED_BITS = 48


class AssayEnv(gym.Env[str, Any]):
    """The environment behind every id. Make it with `gym.make`; the manual's page on the protocol lists its options.

    The functions in `on_end` are called with the env whenever an episode ends. Recorders and curricula use this.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        env_id: str,
        *,
        split: str | None = None,
        level: int = 1,
        reward: str | None = None,
        persistent: bool | None = None,
        max_turns: int | None = None,
        tools: bool = True,
        protocol: str = "text",
        source: str | os.PathLike[str] | None = None,
        salt: str | None = None,
        sandbox: Tier = "auto",
        limits: Limits | Mapping[str, Any] | None = None,
        open_reasoning: str | None = None,
        tasks: TaskList | None = None,
        shard: tuple[int, int] = (0, 1),
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        level, max_turns = _plain_integer(level), _plain_integer(max_turns)
        require_choice("reward", reward, ("success", "partial", None))
        require_choice("persistent", persistent, (True, False, None))
        require_choice("tools", tools, (True, False))
        require_choice("protocol", protocol, ("text", "native"))
        require_choice("sandbox", sandbox, get_args(Tier))
        require_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        if max_turns is not None and (type(max_turns) is not int or max_turns < 1):
            raise ValueError(f"max_turns must be a whole number from 1 up, not {max_turns!r}")
        if open_reasoning is not None and not (isinstance(open_reasoning, str) and open_reasoning):
            raise ValueError(f'open_reasoning is the mark that ends it, such as "</think>", not {open_reasoning!r}')
        if not isinstance(limits, Limits | Mapping | None):
            raise ValueError(f"limits must be an assaygym.Limits, not {limits!r}")

        for name in limits if isinstance(limits, Mapping) else ():
            require_choice("a limit", name, list(asdict(Limits())))

        self.limits = limits if isinstance(limits, Limits) else Limits(**limits or {})
        self.stream = TaskStream(
            env_id,
            tasks,
            shard,
            split=split,
            level=level,
            source=source,
            salt=salt,
            max_turns=max_turns,
            tools=tools,
            options=options,
            sandbox=sandbox,
        )
        self.env_id, self.tier, self.render_mode = env_id, sandbox, render_mode
        #: What rebuilds this env, less the salt, the source, the sandbox tier, and any list or shard.
        self.options: dict[str, Any] = {
            "split": self.stream.supplies[0].split,
            "level": level,
            "reward": reward or self.stream.default_reward,
            "max_turns": max_turns,
            "tools": tools,
            "protocol": protocol,
            "limits": asdict(self.limits),
            **self.stream.options,
        }
        optional = {"persistent": persistent, "open_reasoning": open_reasoning}
        self.options |= {name: value for name, value in optional.items() if value is not None}
        self._start_afresh()

    def _start_afresh(self) -> None:
        # Each byte of a call's output may become a three-byte replacement character.
        self.observation_space = AnyText((1 << 20) + 3 * self.limits.calls_per_turn * self.limits.output_bytes)
        self.action_space = AnyReply()
        self.on_end: list[Callable[[AssayEnv], None]] = []
        self.curriculum: CurriculumState | None = None
        self._episode: Episode | None = None
        self._np_random = self._np_random_seed = None

    def sibling(self) -> Self:
        """Returns another env with the same options. It shares this one's tasks, so a source is not read again."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._start_afresh()
        return twin

    def state_dict(self) -> dict[str, Any]:
        """Returns a checkpoint as JSON data.

        An env with the same options that loads it goes on with the current episode, and then with the same tasks.
        """
        return {
            "random": self.np_random.bit_generator.state,
            "episode": moves_of(self._episode) if self._episode else None,
            "curriculum": self.curriculum and self.curriculum.state_dict(),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restores a checkpoint from `state_dict`, and plays the actions of its episode again."""
        if state.keys() != {"random", "episode", "curriculum"} or bool(state["curriculum"]) != bool(self.curriculum):
            raise ValueError("the state must come from one env, with a Curriculum if and only if this one has one")
        self.close()
        self._episode = None
        self._resume(state["episode"])
        self.np_random.bit_generator.state = state["random"]
        if self.curriculum:
            self.curriculum.load_state_dict(state["curriculum"])

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any] | None]:
        return {**vars(self), "_episode": None}, moves_of(self._episode) if self._episode else None

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, Any] | None]) -> None:
        attributes, moves = state
        vars(self).update(attributes)
        self._resume(moves)

    def _resume(self, moves: Mapping[str, Any] | None) -> None:
        if moves:
            self._start(self.stream.find(moves["task_id"]))
            play_again(self.episode, moves)

    @property
    def supply(self) -> Supply:
        """The supply that the current task came from. A mix whose members have their own options has one for each."""
        return self.stream.supply_of(self._episode.built.id) if self._episode else self.stream.supplies[0]

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise ResetNeeded("call reset() first")
        return self._episode

    @property
    def task(self) -> Task:
        """The current task. It includes the private half, so keep it from the model."""
        return self.episode.built.task

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, Info]:
        """Starts an episode, and returns its prompt and info.

        The seed picks the task. `options` may name a "task" instead, by its id or its name in the source, and a
        "level".
        """
        options = {name: _plain_integer(value) for name, value in (options or {}).items()}
        for name in options:
            require_choice("an option of reset", name, ("task", "level"))
        super().reset(seed=seed)
        if options.get("task") is not None:
            task_id = self.stream.find(options["task"], options.get("level"))
        else:
            task_id = self.stream.pick(self.next_seed() if seed is None else seed, options.get("level"))
            if self.curriculum and options.get("level") is None:
                task_id = self.curriculum.place(task_id, self.stream)
        self._start(task_id)
        return self.episode.prompt, self.task_info()

    def close(self) -> None:
        """Frees what the current episode holds. The env can be reset again."""
        if self._episode:
            self._episode.close()

    def next_seed(self) -> int:
        """Draws the seed that the next unseeded reset would have used."""
        return int(self.np_random.bit_generator.random_raw()) >> (64 - _DRAWN_SEED_BITS)

    def step(self, action: Any) -> tuple[str, float, bool, bool, Info]:
        """Plays one reply of the model, given as text or as an assistant message.

        No reply makes this raise. After a fault that is not the model's, it ends the episode unscored and raises
        `SandboxError`.
        """
        episode, action = self._open_episode(), as_action(action)
        try:
            episode.play(action)
        except SandboxError as error:
            self.abort("infrastructure_error", action, str(error))
            raise
        return cast(tuple[str, float, bool, bool, Info], self._report())

    def abort(self, outcome: Outcome, reply: Any = "", reason: str = "") -> StepResult:
        """Ends the episode from outside, for example because the reply was cut off.

        `reply` is recorded but not played.
        """
        require_choice("outcome", outcome, [name for name in get_args(Outcome) if name != "success"])
        self._open_episode().abort(outcome, as_action(reply), reason or "The episode was ended from outside.")
        return self._report()

    def cut_short(self) -> StepResult:
        """Ends the episode as `turn_limit` at the step just played.

        A wrapper such as `TimeLimit` causes this.
        """
        self._open_episode().cut_after_last_step()
        return self._report()

    def last_result(self) -> StepResult:
        """Returns the result of the latest step, also if that step raised."""
        episode, step = self.episode, self.episode.steps[-1]
        info: Info = {"task_id": str(episode.built.id)}
        if step.pictures or episode.rules.persistent:
            info["attachments"] = encoded(step.attachments)
        if episode.verdict:
            info |= {**verdict_info(episode.verdict), "feedback": episode.verdict.feedback}
        return step.observation, step.reward, step.terminated, step.truncated, info

    def messages(self) -> list[dict[str, Any]]:
        """Returns the episode so far as chat messages, with one `tool` message for each call.

        The text is verbatim, and later steps only append, so a trainer can keep the tokens of earlier turns.
        """
        return self.episode.messages()

    def tool_schemas(self) -> list[dict[str, Any]]:
        """Returns the current task's tools in OpenAI's form. Before the first reset, it returns those of seed 0."""
        if self._episode is None:
            twin = self.sibling()
            twin.reset(seed=0)
            return twin.tool_schemas()
        return copy.deepcopy(self.episode.rules.tool_schemas())

    def solution(self) -> list[str]:
        """Returns the actions of a correct episode of the current task."""
        return actions(self.task.private.solution(), self.episode.rules, self.tier)

    def mistakes(self) -> dict[str, list[str]]:
        """Returns the actions of plausible wrong episodes of the current task, by the mistake's name."""
        attempts = self.task.private.mistakes()
        return {name: actions(attempt, self.episode.rules, self.tier) for name, attempt in attempts.items()}

    def render(self) -> Any:
        """Returns the task's picture or, with `render_mode="ansi"`, the episode as text."""
        if self.render_mode == "ansi":
            turns = [text for step in self.episode.steps for text in (step.action, step.observation)]
            return printable("\n\n".join(map(str, [self.episode.prompt, *turns])))
        if renderer := self.task.private.render:
            return renderer(self.episode.verdict)
        from ..tasks.figures import picture

        lines = [textwrap.fill(line, 130) for line in self.episode.prompt.splitlines()]
        return picture(lambda figure: figure.text(0.02, 0.98, "\n".join(lines), va="top", size=9))

    def _start(self, task_id: TaskId) -> None:
        self.close()
        previous, family, options = self._episode, catalogue.family(task_id.family), self.options
        supply = self.stream.supply_of(task_id)
        built = previous.built if previous and previous.built.id == task_id else supply.build(task_id)
        turns = supply.max_turns(task_id.family)
        persistent = options.get("persistent", family.persistent) and options["tools"] and turns > 1
        protocol, open_reasoning = options["protocol"], options.get("open_reasoning")
        rules = Rules(built.task.public, turns, options["tools"], protocol, self.limits, persistent, open_reasoning)
        self._episode = Episode(built, rules, self.tier, options["reward"] or family.reward)

    def _open_episode(self) -> Episode:
        if self.episode.closed:
            raise ResetNeeded("the episode has ended; call reset()")
        return self.episode

    def task_info(self) -> Info:
        """Returns the `info` that `reset` gave for the current task."""
        public = self.task.public
        attachments = encoded(public.attachments)
        info = {"task_id": str(self.episode.built.id), "files": list(public.files.contents), "attachments": attachments}
        return info | ({"answer_schema": json.dumps(public.answer.schema())} if public.answer else {})

    def _report(self) -> StepResult:
        if self.episode.verdict:
            for listener in self.on_end:
                listener(self)
        return self.last_result()


def encoded(attachments: Iterable[Attachment]) -> list[dict[str, str]]:
    """Returns attachments as JSON data, with their bytes in base64."""
    return [
        {"name": item.name, "media_type": item.media_type, "data": base64.b64encode(item.data).decode()}
        for item in attachments
    ]


def _plain_integer(value: Any) -> Any:
    return int(value) if isinstance(value, np.integer) else value


def verdict_info(verdict: Verdict) -> Info:
    """Returns a verdict as part of `info`.

    Every number is a float, because a vector env takes the type of each value from its first slot.
    """
    checks = {name: float(value) for name, value in verdict.checks.items()}
    return {"success": verdict.success, "score": float(verdict.score), "checks": checks, "outcome": verdict.outcome}
