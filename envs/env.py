"""The one environment class. What differs between families is carried by their tasks."""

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
from ..tasks.supply import Supply
from ..tasks.task import Task
from ..tasks.task_id import TaskId
from ..tasks.tools import Attachment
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
    """Use it through `gym.make`. `on_end` holds functions that are called with the env when an episode ends."""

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
        self.supply = Supply(
            env_id,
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
        #: What rebuilds this env, less the salt, the source and the sandbox tier.
        self.options: dict[str, Any] = {
            "split": self.supply.split,
            "level": level,
            "reward": reward or self.supply.default_reward,
            "max_turns": max_turns,
            "tools": tools,
            "protocol": protocol,
            "limits": asdict(self.limits),
            **options,
        }
        optional = {"persistent": persistent, "open_reasoning": open_reasoning}
        self.options |= {name: value for name, value in optional.items() if value is not None}
        self._start_afresh()

    def _start_afresh(self) -> None:
        # Each byte of a call's output may become a three-byte replacement character.
        self.observation_space = AnyText((1 << 20) + 3 * self.limits.calls_per_turn * self.limits.output_bytes)
        self.action_space = AnyReply()
        self.on_end: list[Callable[[AssayEnv], None]] = []
        self._episode: Episode | None = None
        self._np_random = self._np_random_seed = None

    def sibling(self) -> Self:
        """Another env with the same options, which does not read the source again."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._start_afresh()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """An episode holds processes and closures, so a copy or a pickle holds its moves, and plays them again."""
        if (episode := self._episode) is None:
            return vars(self)
        abort = episode.verdict if episode.aborted else None
        moves = (episode.built.id, [step.action for step in episode.steps], abort, episode.cut_short)
        return {**vars(self), "_episode": moves}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _episode=None)
        if state["_episode"]:
            task_id, played, abort, cut_short = state["_episode"]
            self._start(task_id)
            for action in played[:-1] if abort else played:
                self.episode.play(action)
            if abort:
                self.episode.abort(abort.outcome, played[-1], abort.feedback)
            if cut_short:
                self.episode.cut_after_last_step()

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise ResetNeeded("call reset() first")
        return self._episode

    @property
    def task(self) -> Task:
        """The current task, with its private half."""
        return self.episode.built.task

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, Info]:
        """`options` takes "task" (a task id, or a name within the source) and "level"."""
        options = {name: _plain_integer(value) for name, value in (options or {}).items()}
        for name in options:
            require_choice("an option of reset", name, ("task", "level"))
        super().reset(seed=seed)
        if options.get("task") is not None:
            task_id = self.supply.find(options["task"], options.get("level"))
        else:
            task_id = self.supply.pick(self.next_seed() if seed is None else seed, options.get("level"))

        self._start(task_id)
        return self.episode.prompt, self._reset_info()

    def close(self) -> None:
        """Frees what the current episode holds. The env can be reset again."""
        if self._episode:
            self._episode.close()

    def next_seed(self) -> int:
        """The seed of the next unseeded reset, which this uses up."""
        return int(self.np_random.bit_generator.random_raw()) >> (64 - _DRAWN_SEED_BITS)

    def step(self, action: Any) -> tuple[str, float, bool, bool, Info]:
        """Raises `SandboxError`, and ends the episode unscored, only for a fault that is not the model's."""
        episode, action = self._open_episode(), as_action(action)
        try:
            episode.play(action)
        except SandboxError as error:
            self.abort("infrastructure_error", action, str(error))
            raise
        return cast(tuple[str, float, bool, bool, Info], self._report())

    def abort(self, outcome: Outcome, reply: Any = "", reason: str = "") -> StepResult:
        """Ends the episode from outside, as for a cut-off `reply`, which is kept and not read."""
        require_choice("outcome", outcome, [name for name in get_args(Outcome) if name != "success"])
        self._open_episode().abort(outcome, as_action(reply), reason or "The episode was ended from outside.")
        return self._report()

    def cut_short(self) -> StepResult:
        """Ends the episode as `turn_limit` at the step just played, where a wrapper such as `TimeLimit` truncates."""
        self._open_episode().cut_after_last_step()
        return self._report()

    def last_result(self) -> StepResult:
        """What the latest step returned, or would have if it had not raised."""
        episode, step = self.episode, self.episode.steps[-1]
        info: Info = {"task_id": str(episode.built.id)}
        if step.pictures or episode.rules.persistent:
            info["attachments"] = encoded(step.attachments)
        if episode.verdict:
            info |= {**verdict_info(episode.verdict), "feedback": episode.verdict.feedback}
        return step.observation, step.reward, step.terminated, step.truncated, info

    def messages(self) -> list[dict[str, Any]]:
        """The episode so far as chat messages: verbatim, append-only, one `tool` message a call."""
        return self.episode.messages()

    def tool_schemas(self) -> list[dict[str, Any]]:
        """The current task's tools in OpenAI's form; before the first reset, those of the first task."""
        if self._episode is None:
            twin = self.sibling()
            twin.reset(seed=0)
            return twin.tool_schemas()
        return copy.deepcopy(self.episode.rules.tool_schemas())

    def solution(self) -> list[str]:
        """The actions of a correct episode."""
        return actions(self.task.private.solution(), self.episode.rules, self.tier)

    def mistakes(self) -> dict[str, list[str]]:
        """The actions of plausible wrong episodes, by name."""
        attempts = self.task.private.mistakes()
        return {name: actions(attempt, self.episode.rules, self.tier) for name, attempt in attempts.items()}

    def render(self) -> Any:
        """The task's picture, or with `render_mode="ansi"` the episode as text."""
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
        built = previous.built if previous and previous.built.id == task_id else self.supply.build(task_id)
        turns = self.supply.max_turns(task_id.family)
        persistent = options.get("persistent", family.persistent) and options["tools"] and turns > 1
        protocol, open_reasoning = options["protocol"], options.get("open_reasoning")
        rules = Rules(built.task.public, turns, options["tools"], protocol, self.limits, persistent, open_reasoning)
        self._episode = Episode(built, rules, self.tier, options["reward"] or family.reward)

    def _open_episode(self) -> Episode:
        if self.episode.closed:
            raise ResetNeeded("the episode has ended; call reset()")
        return self.episode

    def _reset_info(self) -> Info:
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
    return [
        {"name": item.name, "media_type": item.media_type, "data": base64.b64encode(item.data).decode()}
        for item in attachments
    ]


def _plain_integer(value: Any) -> Any:
    return int(value) if isinstance(value, np.integer) else value


def verdict_info(verdict: Verdict) -> Info:
    """Numbers are always floats, since a vector env takes each one's type from its first slot."""
    checks = {name: float(value) for name, value in verdict.checks.items()}
    return {"success": verdict.success, "score": float(verdict.score), "checks": checks, "outcome": verdict.outcome}
