"""Runs a submitted program with the builder, and scores the plant that it leaves."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from ....graders import Verdict
from ....graders.plant import Comparison, grade_plant
from ....graders.plant.scores import no_plant
from ....graders.runner import Runner
from ....sandbox import Call
from .._datapoint import UNGUESSABLE, DataPoint

_HERE = Path(__file__).parent
_COLLECT = (_HERE / "collect.py").read_text(encoding="utf-8")
BUILDER: Mapping[str, str] = {
    f"pyadm1/{path.name}": path.read_text(encoding="utf-8") for path in sorted((_HERE.parent / "_pyadm1").glob("*.py"))
}


def grade_program(point: DataPoint, code: str, runner: Runner) -> Verdict:
    result = runner.run(Call(code, modules=BUILDER, collect=_COLLECT))
    if result.ending != "ok":
        failed = Verdict.of_failed_run(result)
        return no_plant(failed.outcome, failed.feedback)
    if not result.collected:
        return no_plant("bad_format", "The program left no plant in a global variable.")
    return grade_serialised(point, result.collected)


def grade_serialised(point: DataPoint, text: str | bytes) -> Verdict:
    """Most of a plant can be built without asking, so the score is scaled by how much of what was withheld is right."""
    verdict = grade_plant(text, point.reference)
    if not isinstance(verdict.detail, Comparison):
        return verdict
    return replace(verdict, score=verdict.score * _withheld_share(point, verdict.detail))


def _withheld_share(point: DataPoint, comparison: Comparison) -> float:
    """The share that is right of all withheld values or, if it is lower, of the withheld volumes.

    A usual temperature or fill level is often right by luck, and a volume is not.
    """
    wrong = {(name, parameter) for name, parameter, _ in comparison.wrong_values}
    is_right = {
        f"{part.id}.{parameter}": part.id in comparison.partners and (part.id, parameter) not in wrong
        for part in point.reference.parts
        if part.required or part.id in comparison.partners
        for parameter in part.measures
    }
    withheld = {key.replace(".fill_fraction", ".V_liq") for key in point.missing} & is_right.keys()
    volumes = {key for key in withheld.intersection(point.missing) if key.endswith(UNGUESSABLE)}
    return min((fmean(is_right[key] for key in keys) for keys in (withheld, volumes) if keys), default=1.0)
