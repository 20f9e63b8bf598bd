"""Runs the model's programs during one episode."""

import math
import re
from collections.abc import Mapping

from .. import sandbox
from ..graders.runner import Runner
from ..sandbox import Call, Files, Result, Tier
from ..tasks.tools import Attachment, ToolResult
from .rules import Rules

#: The time left is told in this many steps, so that the same episode nearly always reads the same.
_TIME_STEPS = 10
#: Finds that line. It reports a measurement, so a replay does not compare it.
TIME_LEFT = re.compile(r"^\[Between \S+ and \S+ CPU seconds are left\.\]$", re.MULTILINE)
_NO_TIME_LEFT = "[No CPU time is left. Submit now: running more code ends the episode with no score.]"


class Workbench:
    """Holds what the model's programs have: their files, their CPU time and, if state is kept, their notebook."""

    def __init__(self, rules: Rules, tier: Tier) -> None:
        self.runner = Runner(rules.limits, tier)
        self.files = rules.public.files
        self._public, self._figures = rules.public, 0
        self._notebook = None
        if rules.persistent:
            self._notebook = sandbox.Notebook(rules.public.libraries, rules.public.modules, rules.limits, tier)

    def add_files(self, files: Mapping[str, bytes]) -> None:
        """Makes the files that a tool has returned readable to later programs."""
        if files:
            self.files = Files({**self.files.contents, **files})

    def fresh_call(self, code: str, *, echo: bool = False) -> Call:
        """Returns a call that runs the code in a fresh interpreter.

        It has the task's files, and those that tools added.
        """
        return Call(code, self._public.libraries, self.files, self._public.modules, echo=echo)

    def python(self, code: str) -> ToolResult:
        """Answers a call of the `python` tool."""
        if (notebook := self._notebook) is None:
            return ToolResult(self.runner.run(self.fresh_call(code, echo=True)).output)
        result = self.runner.charge(lambda seconds: notebook.run(code, self.files, seconds))
        pictures = self._pictures(result)
        lines = [result.output.removesuffix("\n"), *(f"[Picture: {item.name}]" for item in pictures), self._time_left()]
        return ToolResult("\n".join(filter(None, lines)), pictures=pictures)

    def close(self) -> None:
        if self._notebook:
            self._notebook.close()

    def _pictures(self, result: Result) -> tuple[Attachment, ...]:
        numbered = enumerate(result.figures, self._figures + 1)
        self._figures += len(result.figures)
        return tuple(Attachment(f"figure-{number}.png", "image/png", data) for number, data in numbered)

    def _time_left(self) -> str:
        if self.runner.exhausted:
            return _NO_TIME_LEFT
        step = self.runner.limits.episode_seconds / _TIME_STEPS
        steps = _TIME_STEPS - math.floor(self.runner.spent_seconds / step)
        return f"[Between {(steps - 1) * step:g} and {steps * step:g} CPU seconds are left.]"
