"""Calls a task's own code during an episode, and decides whose fault a failure is.

The model's code runs in the sandbox, which reports how it ended. An exception outside the sandbox is never the model's
fault, so it becomes a `SandboxError` and the episode is unscored. This is why a grader must refuse a bad submission
with a verdict, and never by raising.
"""

import math
import os
import warnings
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

from ..graders import Outcome, Verdict
from ..graders.runner import Runner
from ..sandbox import Files, SandboxError
from ..sandbox.staging import check_files
from ..tasks.building import Built
from ..tasks.tools import Attachment, Referee, ToolError, ToolResult


class GuardedReferee:
    """Wraps a task's referee: it checks everything that the referee returns, and closes it exactly once."""

    def __init__(self, built: Built, runner: Runner) -> None:
        self._family = built.id.family
        with self._ours("the start of an episode"):
            self._referee = built.task.start(runner)
        self.close = weakref.finalize(self, _close, self._referee, os.getpid())

    def call(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        with self._ours(f"the tool {name}"):
            try:
                returned = self._referee.call(name, arguments)
            except ToolError as refusal:
                returned = str(refusal)
            result = ToolResult(returned) if isinstance(returned, str) else returned
            parts = [(result.text, str), *((content, bytes) for content in result.files.values())]
            if not all(isinstance(*part) for part in [*parts, *((item, Attachment) for item in result.pictures)]):
                raise TypeError("a result holds text, files as bytes and pictures as attachments")
            check_files(Files(result.files))
            return result

    def grade(self, submission: str, runner: Runner) -> Verdict:
        with self._ours("the grader"):
            verdict = self._referee.grade(submission, runner)
            if not isinstance(verdict, Verdict) or verdict.outcome not in get_args(Outcome):
                raise TypeError(f"it returned {verdict!r:.100}, which is no verdict")
            if not all(map(math.isfinite, verdict.checks.values())):
                raise ValueError(f"a check is not a finite number: {verdict.checks}")
            return verdict

    @contextmanager
    def _ours(self, part: str) -> Iterator[None]:
        """Turns any exception into a `SandboxError` that names the part of the task that failed."""
        try:
            yield
        except SandboxError:
            raise
        except (Exception, SystemExit) as error:
            raise SandboxError(f"{part} of {self._family} failed: {error!r:.300}") from error


def _close(referee: Referee, owner_pid: int) -> None:
    """Closes a referee, unless this is a fork of the process that owns it. If that fails, the verdict still stands."""
    try:
        if os.getpid() == owner_pid:
            referee.close()
    except Exception as error:
        warnings.warn(f"{type(referee).__name__} failed to close: {error!r:.300}", stacklevel=1)
