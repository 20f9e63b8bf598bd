"""Presents episodes as TRL wants them: an object for each rollout, whose public methods are the tools."""

import asyncio
import inspect
import io
import json
import keyword
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..envs.driver import take_turn
from ..envs.env import AssayEnv
from ..envs.episode import AFTER_SUBMISSION
from ..envs.prompt import described
from ..tasks.tools import AnyTool, Tool
from ..trajectories.rebuild import Rebuilder

_ENDED = "The episode has ended."
_SEE_PROMPT = "The end of the task describes it."
_HINTS = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}


class Rollout:
    """One episode in TRL. Its tools are coroutines, because TRL starts those together, and plain functions one by one.

    The calls of one reply therefore arrive together, and can be played as one turn.
    """

    def __init__(self, rebuilder: Rebuilder, pictures: bool) -> None:
        self._rebuilder, self._pictures = rebuilder, pictures
        self._env: AssayEnv | None = None
        self._calls: list[dict[str, Any]] = []
        self._turn: asyncio.Task[list[Any]] | None = None

    def reset(self, task: str, **_: Any) -> str | None:
        """Starts the episode, and returns text that TRL adds to the prompt.

        That text describes the tools, because TRL makes their schemas from type hints, which cannot state every rule.
        """
        if self._env:
            self._env.close()
        self._env = self._rebuilder.reset_to(json.loads(task))
        rules = self._env.episode.rules
        lines = [described(tool) for tool in rules.tools.values() if isinstance(tool, Tool)]
        if rules.persistent and not self._pictures:
            lines.append("In this run you will not be shown pictures.")
        return "\n\n" + "\n".join(lines) if lines else None

    def get_reward(self) -> float | None:
        assert self._env
        return self._env.episode.steps[-1].reward if self._env.episode.verdict else 0.0

    async def _call(self, name: str, arguments: dict[str, Any]) -> Any:
        position = len(self._calls)
        self._calls.append({"type": "function", "function": {"name": name, "arguments": arguments}})
        if position == 0:
            self._turn = asyncio.create_task(self._play_turn(after=self._turn))
        assert self._turn
        results = await self._turn
        return results[min(position, len(results) - 1)]

    async def _play_turn(self, after: "asyncio.Task[list[Any]] | None") -> list[Any]:
        if after and not after.done():
            await asyncio.wait([after])
        calls, self._calls = self._calls, []
        return await asyncio.to_thread(self._step, {"role": "assistant", "content": "", "tool_calls": calls})

    def _step(self, message: dict[str, Any]) -> list[Any]:
        """Plays a turn.

        TRL cannot be told that an episode has ended, so later calls are answered but change nothing.
        """
        assert self._env
        if self._env.episode.verdict:
            return [_ENDED]
        _, reward, _, _, info = take_turn(self._env, message)
        if reward is None:
            warnings.warn(f"a rollout is unscored: {info['feedback']}", stacklevel=1)
        step = self._env.episode.steps[-1]
        results: list[Any] = [_ENDED if r["content"] == AFTER_SUBMISSION else r["content"] for r in step.replies]
        for position, pictures in enumerate(step.pictures if self._pictures else ()):
            if pictures:
                shown = [{"type": "image", "image": as_image(picture.data)} for picture in pictures]
                results[position] = [{"type": "text", "text": results[position]}, *shown]
        return results or [_ENDED]


def as_image(data: bytes) -> Any:
    from PIL import Image

    return Image.open(io.BytesIO(data)).convert("RGB")


def rollout_class(name: str, tools: Iterable[AnyTool]) -> type[Rollout]:
    """Makes a class with a method for each tool.

    Tools of the same name share a method, which takes all their arguments.
    """
    by_name: dict[str, list[AnyTool]] = {}
    for tool in tools:
        if tool.name in vars(Rollout) or tool.name.startswith("_"):
            raise ValueError(f"TRL cannot offer a tool that is named {tool.name}; rename it")
        by_name.setdefault(tool.name, []).append(tool)
    return type(name, (Rollout,), {tool_name: _method(alike) for tool_name, alike in by_name.items()})


def _method(alike: list[AnyTool]) -> Callable[..., Any]:
    name = alike[0].name
    properties = {key: schema for tool in alike for key, schema in tool.parameters.get("properties", {}).items()}
    required = set.intersection(*(set(tool.parameters.get("required", ())) for tool in alike))
    hints = {key: _hint(schema) for key, schema in properties.items() if _can_name_a_parameter(key)}

    async def method(self: Rollout, /, *values: Any, **arguments: Any) -> Any:
        return await self._call(name, dict(zip(properties, values, strict=False)) | arguments)

    kind = inspect.Parameter
    parameters = [
        kind(key, kind.KEYWORD_ONLY, annotation=hint, default=kind.empty if key in required else None)
        for key, hint in hints.items()
    ]
    summary = " ".join(dict.fromkeys(_SEE_PROMPT if isinstance(tool, Tool) else tool.description for tool in alike))
    if name == "submit":
        summary += " Only a submission counts."
    method.__name__, method.__annotations__ = name, hints
    method.__doc__ = "\n".join([summary, "", "Args:", *(f"    {key}: The {key.replace('_', ' ')}." for key in hints)])
    vars(method)["__signature__"] = inspect.Signature([kind("self", kind.POSITIONAL_ONLY), *parameters])
    return method


def _can_name_a_parameter(key: str) -> bool:
    """Tells whether this can be a Python parameter. An argument that cannot, such as `from`, is still passed on."""
    return key.isidentifier() and not keyword.iskeyword(key) and key != "self"


def _hint(schema: Any) -> Any:
    kind = schema.get("type") if isinstance(schema, Mapping) else None
    return _HINTS.get(str(kind), Any)
