"""Writes tasks as the rows of a trainer's dataset.

Each row has a handle from which its task is rebuilt, so a reward function needs no options of its own.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..envs.env import AssayEnv
from ..envs.selection import scheduled, select
from ..trajectories.rebuild import Rebuilder
from ..trajectories.record import task_record


def started(
    env: str | Sequence[str] | None, count: int | None, seed: int, options: dict[str, Any], pictures: bool = False
) -> Iterator[AssayEnv]:
    """Yields an env at the start of each scheduled task in turn."""
    for made in select(env, **options):
        for task_id in scheduled(made, count, seed):
            made.reset(options={"task": task_id})
            for item in made.task.public.attachments:
                if not (pictures and item.media_type.startswith("image/")):
                    held = "no PDF" if pictures else "text only; TRL's take pictures=True"
                    raise ValueError(f"{task_id} has a picture or a PDF, and these rows hold {held}")
            yield made


def handle_of(env: AssayEnv) -> str:
    """Returns the handle of the env's task. It holds no reference, salt or source.

    It is JSON text, so that a dataset's column has one type for all tasks.
    """
    tools = {tool.name: ",".join(tool.parameters.get("properties", ())) for tool in env.episode.rules.tools.values()}
    return json.dumps({**task_record(env), "tools": tools, "persistent": env.episode.rules.persistent})


def graded(rebuilder: Rebuilder, handle: str, reply: Any) -> tuple[float, dict[str, Any]]:
    """Grades a reply to a one-step task, and returns the reward and the step's info."""
    env = rebuilder.reset_to(json.loads(handle))
    if not env.episode.rules.one_step:
        raise ValueError("this row is of a multi-turn task, and one reply cannot be graded alone; use max_turns=1")
    _, reward, _, _, info = env.step(reply)
    return reward, info
