"""Connects TRL's GRPOTrainer.

It gives a task dataset, a reward function, and an `environment_factory` for multi-turn episodes.
"""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from ..sandbox import SandboxError, Tier
from ..tasks import catalogue
from ..tasks.requirements import require_extra
from ..tasks.task_list import family_of, read_task_list
from ..trajectories.parallel import in_order
from ..trajectories.rebuild import Rebuilder
from ..trajectories.store import PathLike
from .rows import graded, handle_of, started
from .trl_tools import as_image, rollout_class

MULTI_TURN: Mapping[str, Any] = {"max_turns": 10, "protocol": "native"}


def task_rows(
    env: str | Sequence[str] | None = None,
    count: int | None = None,
    *,
    seed: int = 0,
    multi_turn: bool = False,
    pictures: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """Returns rows with the columns `prompt`, `task_id` and `task`.

    By default they are one-step, for `reward_function`. With `multi_turn` they are for `environment_factory`, and have
    a column `environment` by which TRL picks their tools. With `pictures`, for a vision model, every row has `images`,
    which TRL puts ahead of the text.
    """
    if options.get("tasks") is not None:
        options["tasks"] = read_task_list(options["tasks"])
    defaults = {**MULTI_TURN, "max_turns": _turns(env, options.get("tasks"))} if multi_turn else {"max_turns": 1}
    rows = []
    for made in started(env, count, seed, defaults | options, pictures):
        prompt = [{"role": "user", "content": made.episode.prompt}]
        row = {"prompt": prompt, "task_id": str(made.episode.built.id), "task": handle_of(made)}
        if pictures:
            row["images"] = [as_image(item.data) for item in made.task.public.attachments]
        rows.append(row | {"environment": _toolset(row)} if multi_turn else row)
    return rows


def task_dataset(env: str | Sequence[str] | None = None, count: int | None = None, **options: Any) -> Any:
    """Returns `task_rows` as a `datasets.Dataset`."""
    require_extra("trl", "datasets", "A task dataset")
    from datasets import Dataset, Image, List

    dataset = Dataset.from_list(task_rows(env, count, **options))
    return dataset.cast_column("images", List(Image())) if "images" in dataset.column_names else dataset


def reward_function(
    *, salt: str | None = None, source: PathLike | None = None, sandbox: Tier = "auto"
) -> Callable[..., list[float | None]]:
    """Makes a reward function that grades a batch concurrently.

    An unscored episode gets None, which makes TRL mask the row if this is its only reward function.
    """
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
    pictures: bool = False,
) -> Callable[[], Any]:
    """Makes the factory for a `multi_turn` dataset.

    Each task is shown its own tools. `pictures` is for vision models.
    """
    rebuilder, routed = Rebuilder(salt, source, sandbox), True
    examples: dict[str, str] = {}
    for row in rows:
        examples.setdefault(_toolset(row), row["task"])
        routed = routed and "environment" in row
    tools = {name: rebuilder.reset_to(json.loads(task)).episode.rules.tools.values() for name, task in examples.items()}
    any_task = partial(rollout_class("AssayRollout", chain.from_iterable(tools.values())), rebuilder, pictures)
    if len(tools) == 1 or not routed:
        return any_task
    factories = _Factories(any_task)
    for number, (name, own) in enumerate(tools.items(), 1):
        factories[name] = partial(rollout_class(f"AssayRollout{number}", own), rebuilder, pictures)
    return factories


class _Factories(dict[str, Callable[[], Any]]):
    """Factories by name, from which TRL picks by a row's `environment`. Called as one factory, it offers every tool."""

    def __init__(self, any_task: Callable[[], Any]) -> None:
        self._any_task = any_task

    def __call__(self) -> Any:
        return self._any_task()


def _toolset(row: Mapping[str, Any]) -> str:
    task = json.loads(row["task"])
    tools = [f"{name}({parameters})" for name, parameters in task["tools"].items()]
    return " ".join([*tools, "persistent"] if task.get("persistent") else tools)


def _turns(env: str | Sequence[str] | None, tasks: list[str] | None) -> int:
    """Returns how many turns a multi-turn row gets: ten, or more if a family's default is more."""
    env = env or list(set(map(family_of, tasks or [])))
    env_ids = [env_id for pattern in ([env] if isinstance(env, str) else env) for env_id in catalogue.matching(pattern)]
    members = [member for env_id in env_ids if env_id != catalogue.MIX_ID for member in catalogue.members(env_id)]
    return max(
        [MULTI_TURN["max_turns"], *(catalogue.family(member).max_turns for member in catalogue.loadable(members))]
    )
