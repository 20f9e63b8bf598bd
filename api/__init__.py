"""Gymnasium environments for scientific and engineering work. Importing this package registers their ids."""

import importlib
from typing import Any

from .envs.registration import register as _register
from .graders import Marks, Verdict, grade_answer, grade_choice
from .sandbox import Limits, SandboxError
from .tasks.draws import Draws
from .tasks.family import Family
from .tasks.task import Attempt, Private, Public, Task
from .tasks.tools import Attachment, Referee, Tool, ToolError, ToolResult

#: Public names that are imported on first use, and their modules.
_ON_DEMAND = {
    "AsyncEnv": "envs.async_env",
    "Curriculum": "envs.curriculum",
    "HostedModel": "rollouts.hosted",
    "Reply": "envs.driver",
    "RecordEpisodeStatistics": "envs.vector",
    "RecordTrajectory": "trajectories.record",
    "RecordVectorTrajectory": "trajectories.record",
    "audit": "rollouts.audit",
    "check_manifest": "trajectories.task_set",
    "compare": "trajectories.compare",
    "export": "trajectories.export",
    "export_tasks": "trajectories.task_set",
    "read": "trajectories.store",
    "replay": "trajectories.replay",
    "report": "trajectories.report",
    "run": "rollouts.runner",
    "run_async": "rollouts.runner",
    "tasks_within": "trajectories.report",
    "task_ids": "envs.selection",
    "view": "trajectories.view",
}

__all__ = [
    "Attachment",
    "Attempt",
    "Draws",
    "Family",
    "Limits",
    "Marks",
    "Private",
    "Public",
    "Referee",
    "SandboxError",
    "Task",
    "Tool",
    "ToolError",
    "ToolResult",
    "Verdict",
    "grade_answer",
    "grade_choice",
]
__all__ += list(_ON_DEMAND)


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_ON_DEMAND[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_ON_DEMAND})


_register()
