"""Runs a submitted program with the builder, and scores the plant that it leaves."""

from collections.abc import Mapping
from pathlib import Path

from ...graders import Verdict
from ...graders.plant import Reference, grade_plant
from ...graders.plant.scores import no_plant
from ...graders.runner import Runner
from ...sandbox import Call

_HERE = Path(__file__).parent
_COLLECT = (_HERE / "_collect.py").read_text(encoding="utf-8")
BUILDER: Mapping[str, str] = {
    f"pyadm1/{path.name}": path.read_text(encoding="utf-8") for path in sorted((_HERE / "_pyadm1").glob("*.py"))
}


def grade_program(reference: Reference, code: str, runner: Runner) -> Verdict:
    result = runner.run(Call(code, modules=BUILDER, collect=_COLLECT))
    if result.ending != "ok":
        failed = Verdict.of_failed_run(result)
        return no_plant(failed.outcome, failed.feedback)
    if not result.collected:
        return no_plant("bad_format", "The program left no plant in a global variable.")
    return grade_plant(result.collected, reference)
