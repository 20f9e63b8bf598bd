"""Runs a program's `edit` and judges its solids: the nominal value for `test`, and all four for a submission."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ...graders import Outcome, Verdict
from ...graders.runner import Runner
from ...graders.solid import Finding, grade_solids
from ...graders.solid.records import unpack
from ...sandbox import Call, Files, Result
from ..task import ToolHandler
from ._workshop import KIT, Part

TESTS_ALLOWED = 3


@dataclass(frozen=True)
class Judge:
    """`values` starts with the nominal one, and the others are hidden.

    Where the feature must be found, `test` locates only the wrong surfaces that the program itself has made.
    """

    part: Part
    files: Files
    values: tuple[float, ...]
    must_find: bool = False

    def grade(self, code: str, runner: Runner) -> Verdict:
        result = self._run(code, self.values, runner)
        if result.ending != "ok":
            return Verdict.of_failed_run(result)
        findings, has_raised = self._findings(result, len(self.values), runner)
        nominal, *hidden = (finding.passed for finding in findings)
        outcome: Outcome = "success" if nominal and all(hidden) else "execution_error" if has_raised else "wrong_answer"
        # Only success earns 1, so a program that fails the nominal value alone gets its share of all the values.
        score = len(hidden) / len(findings) if all(hidden) and not nominal else sum(hidden) / len(hidden)
        checks = {"nominal": float(nominal)} | {f"hidden_{n}": float(passed) for n, passed in enumerate(hidden, 1)}
        feedback = "\n".join(map(_report, self.values, findings))
        return Verdict(outcome, score, checks, feedback, next((item.misses for item in findings if item.misses), ()))

    def start_tools(self, runner: Runner) -> Mapping[str, ToolHandler]:
        def report(result: Result) -> str:
            (finding,), _ = self._findings(result, 1, runner, self.part.brep if self.must_find else b"")
            return _report(self.values[0], finding)

        return {"test": rationed_test(lambda code: self._run(code, self.values[:1], runner), report)}

    def _run(self, code: str, values: tuple[float, ...], runner: Runner) -> Result:
        return runner.run(edit_call(code, self.files, self.part, values))

    def _findings(
        self, result: Result, count: int, runner: Runner, original: bytes = b""
    ) -> tuple[list[Finding], bool]:
        """A finding for each of the first values, and whether `edit` gave an error in place of any solid."""
        returned = (unpack(result.collected or b"", count) + [b"Enothing was returned"] * count)[:count]
        solids = {index: piece[1:] for index, piece in enumerate(returned) if piece.startswith(b"S")}
        targets = [self.part.targets[index] for index in solids]
        graded = dict(zip(solids, grade_solids(list(solids.values()), targets, runner, original=original), strict=True))
        errors = [Finding((piece[1:1100].decode(errors="replace"),)) for piece in returned]
        return [graded.get(index, error) for index, error in enumerate(errors)], len(solids) < count


def _report(value: float, finding: Finding) -> str:
    return f"value={value:g}: " + ("passed." if finding.passed else "failed. " + " ".join(finding.faults))


@cache
def _edit_collector() -> str:
    """Returns the source that calls a submitted edit inside the sandbox, and collects its solids."""
    return (KIT / "apply_edit.py").read_text("utf-8")


def edit_call(code: str, files: Files, part: Part, values: Sequence[object]) -> Call:
    """Returns the call that runs a program, and then applies its `edit` to a fresh copy of the part for each value."""
    data = json.dumps(values).encode() + b"\n" + part.brep
    return Call(code, "cadquery", files, collect=_edit_collector(), data=data)


def rationed_test(run: Callable[[str], Result], report: Callable[[Result], str]) -> ToolHandler:
    """Makes one episode's `test` tool. It runs a program a limited number of times, and reports if that ends well."""
    tests_left = TESTS_ALLOWED

    def test(code: Any) -> str:
        nonlocal tests_left
        if not isinstance(code, str):
            return "`test` takes the program as a string."
        if not tests_left:
            return f"All {TESTS_ALLOWED} tests are used. Submit the program."
        tests_left -= 1
        result = run(code)
        lines = [result.output.rstrip(), report(result) if result.ending == "ok" else ""]
        return "\n".join([*filter(None, lines), f"Tests left: {tests_left}."])

    return test
