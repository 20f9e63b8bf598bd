"""For TRL's GRPOTrainer: a task dataset, a reward function, and an `environment_factory` for multi-turn tool use."""

import asyncio
import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..envs.env import AssayEnv
from ..envs.replies import tagged_call
from ..sandbox import SandboxError, Tier
from ..tasks.requirements import require_extra
from ..trajectories.parallel import in_order
from ..trajectories.rebuild import Rebuilder
from ..trajectories.store import PathLike
from .rows import graded, handle_of, started

MULTI_TURN = {"max_turns": 10, "protocol": "native"}


def task_rows(
    env: str | Sequence[str], count: int | None = None, *, seed: int = 0, multi_turn: bool = False, **options: Any
) -> list[dict[str, Any]]:
    """Rows of `prompt`, `task_id` and `task`: one-step for `reward_function`, or `multi_turn` for the factory."""
    envs = started(env, count, seed, {**(MULTI_TURN if multi_turn else {"max_turns": 1}), **options})
    return [
        {"prompt": made.messages(), "task_id": str(made.episode.built.id), "task": handle_of(made)} for made in envs
    ]


def task_dataset(env: str | Sequence[str], count: int | None = None, **options: Any) -> Any:
    """`task_rows` as a `datasets.Dataset`."""
    require_extra("trl", "datasets", "A task dataset")
    from datasets import Dataset

    return Dataset.from_list(task_rows(env, count, **options))


def reward_function(
    *, salt: str | None = None, source: PathLike | None = None, sandbox: Tier = "auto"
) -> Callable[..., list[float | None]]:
    """Grades a batch concurrently. A fault of ours gives None, which masks the row if this is the only reward."""
    rebuilder = Rebuilder(salt, source, sandbox)

    def reward_of(row: tuple[str, Any]) -> float | None:
        handle, completion = row
        try:
            return graded(rebuilder, handle, completion[-1] if isinstance(completion, list) else completion)[0]
        except SandboxError as error:
            warnings.warn(f"a completion is unscored: {error}", stacklevel=1)
            return None

    def assay_reward(prompts: object, completions: Sequence[Any], task: Sequence[str], **_: Any) -> list[float | None]:
        return list(in_order(reward_of, zip(task, completions, strict=True)))

    return assay_reward


def environment_factory(
    rows: Iterable[Mapping[str, Any]],
    *,
    salt: str | None = None,
    source: PathLike | None = None,
    sandbox: Tier = "auto",
) -> Callable[[], Any]:
    """The factory for a `multi_turn` dataset. Its instances have the tools that the rows' tasks offer."""
    wanted = {tool for row in rows for tool in json.loads(row["task"])["tools"].items()}
    if unknown := wanted - _TOOLS.keys():
        raise ValueError(f"there is no TRL tool for {min(unknown)[0]}")
    if {("submit", "answer"), ("submit", "code")} <= wanted:
        bases: list[type] = [_SubmitsEither, *(_TOOLS[tool] for tool in sorted(wanted) if tool[0] != "submit")]
    else:
        bases = [_TOOLS[tool] for tool in sorted(wanted)]
    rollout, rebuilder = type("AssayRollout", tuple(bases), {}), Rebuilder(salt, source, sandbox)
    return lambda: rollout(rebuilder)


class _Rollout:
    """TRL makes a tool of every other public method, and reads its schema from the hints and the docstring.

    Tools are coroutines, because TRL runs those of a batch together, and plain functions one after another.
    """

    def __init__(self, rebuilder: Rebuilder) -> None:
        self._rebuilder = rebuilder
        self._env: AssayEnv | None = None
        self._in_order = asyncio.Lock()

    def reset(self, task: str, **_: Any) -> None:
        self._env = self._rebuilder.reset_to(json.loads(task))

    def get_reward(self) -> float | None:
        assert self._env
        return self._env.episode.steps[-1].reward if self._env.episode.verdict else 0.0

    async def _call(self, name: str, **arguments: Any) -> str:
        async with self._in_order:
            return await asyncio.to_thread(self._step, tagged_call(name, arguments))

    def _step(self, action: str) -> str:
        """Each call is a turn. TRL has no signal for the end, so later calls are answered and change nothing."""
        assert self._env
        if self._env.episode.verdict is None:
            try:
                return self._env.step(action)[0]
            except SandboxError as error:
                warnings.warn(f"a rollout is unscored: {error}", stacklevel=1)
        return "The episode has ended."


class _RunsPython(_Rollout):
    async def python(self, code: str) -> str:
        """Runs a Python program in a fresh interpreter and returns its output.

        Args:
            code: A complete Python program.
        """
        return await self._call("python", code=code)


class _Tests(_Rollout):
    async def test(self, code: str) -> str:
        """Tries a program on the nominal value only, and reports the result.

        Args:
            code: A complete Python program.
        """
        return await self._call("test", code=code)


class _Asks(_Rollout):
    async def ask(self, questions: list[str]) -> str:
        """Asks for facts that the description leaves out.

        Args:
            questions: Field keys or plain questions.
        """
        return await self._call("ask", questions=questions)


class _SubmitsAnswer(_Rollout):
    async def submit(self, answer: dict) -> str:  # type: ignore[type-arg]
        """Submits the answer, and ends the episode. Only a submitted answer counts.

        Args:
            answer: The JSON object that the task asks for.
        """
        return await self._call("submit", answer=answer)


class _SubmitsCode(_Rollout):
    async def submit(self, code: str) -> str:
        """Submits the program, and ends the episode. Only a submitted program counts.

        Args:
            code: The complete Python program that the task asks for.
        """
        return await self._call("submit", code=code)


class _SubmitsEither(_Rollout):
    async def submit(self, answer: dict | None = None, code: str | None = None) -> str:  # type: ignore[type-arg]
        """Submits the answer or the program, and ends the episode. Only a submission counts.

        Args:
            answer: The JSON object, if the task asks for one.
            code: The complete Python program, if the task asks for one.
        """
        return await self._call("submit", **({"answer": answer} if code is None else {"code": code}))


_TOOLS: Mapping[tuple[str, str], type[_Rollout]] = {
    ("python", "code"): _RunsPython,
    ("test", "code"): _Tests,
    ("ask", "questions"): _Asks,
    ("submit", "answer"): _SubmitsAnswer,
    ("submit", "code"): _SubmitsCode,
}
