"""Reads a list of task ids, given in Python or as a file with one id on each line."""

import os
from collections.abc import Iterable
from pathlib import Path

from . import catalogue
from .task_id import TaskId

TaskList = str | os.PathLike[str] | Iterable[str]


def read_task_list(tasks: TaskList) -> list[str]:
    """Returns each id once, in the order given. Blank lines, and lines that start with #, are skipped."""
    if isinstance(tasks, str | os.PathLike):
        try:
            lines = Path(tasks).read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError:
            raise ValueError(f"{tasks} is not UTF-8 text; save it as UTF-8") from None
        name = str(tasks)
    else:
        lines, name = list(map(str, tasks)), "tasks"
    found: dict[str, None] = {}
    for number, line in enumerate(lines, 1):
        if (text := line.strip().strip('"')) and not text.startswith("#"):
            # Only a name within a source has a letter case of its own.
            parts = [part if part.startswith("@") else part.lower() for part in text.split(":")]
            try:
                task_id = TaskId.parse(":".join(parts))
                if not catalogue.is_family(task_id.family):
                    raise ValueError(f"there is no family {task_id.family!r}")
            except ValueError as error:
                raise ValueError(f"{name}:{number}: {error!s:.300}") from None
            found[str(task_id)] = None
    if not found:
        raise ValueError(f"{name} holds no task id")
    return list(found)


def family_of(task_id: str) -> str:
    return task_id.partition(":")[0]
