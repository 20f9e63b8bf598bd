"""Builds each sibling's solids, runs a program's `edit` on them, and scores the results feature by feature."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

import numpy as np

from ....graders import Outcome, Verdict
from ....graders.runner import Runner
from ....graders.solid import Finding, Probe, grade_solids
from ....graders.solid.records import Point, unpack
from ....sandbox import Files, Result
from ...draws import Redraw, require
from ...task import ToolHandler
from .._generated import _CLEAR_MM, _ON_BOUNDARY_MM, _wanted
from .._judge import edit_call, rationed_test
from .._solids import Box, Rod, as_json
from .._workshop import JobFailed, Part, run_job
from .orders import Sibling, Values
from .plates import pieces, solid_of

#: A solid that is not wholly right earns at most this share of its sibling's credit.
PARTIAL_CREDIT = 0.3
#: Probes lie this far to either side of a surface.
_STANDOFF_MM = 0.05


@dataclass(frozen=True)
class Gauge:
    """The probes around one feature, as it was and as it must be, and whether the order changes any of them."""

    probes: tuple[Probe, ...]
    changes: bool


@dataclass(frozen=True)
class Trial:
    """One part, the values that it is edited with, and what must come of it."""

    part: Part
    values: Values
    gauges: tuple[Gauge, ...]

    def credit(self, finding: Finding) -> float:
        """The features that were rightly changed, less those that were wrongly changed, as a share of the work."""
        if finding.passed or not finding.misses:  # A fault with no place means that the solid could not be probed.
            return float(finding.passed)
        missed = {miss.point for miss in finding.misses}
        right = [(gauge.changes, not any(probe.point in missed for probe in gauge.probes)) for gauge in self.gauges]
        net = right.count((True, True)) - right.count((False, False))
        return PARTIAL_CREDIT * max(net, 0) / sum(gauge.changes for gauge in self.gauges)


def build_trial(sibling: Sibling, solution: str) -> Trial:
    """The target must agree with arithmetic on its dimensions, and the solution must reach it from the STEP file."""
    wanted, gauges = solid_of(sibling.after), _gauges(sibling)
    require(any(gauge.changes for gauge in gauges), "the steps undo one another")
    job = {
        "source": as_json(solid_of(sibling.before)),
        "pose": as_json(sibling.pose),
        "values": [sibling.values],
        "targets": [_wanted(wanted, [], sibling.pose)],
    }
    try:
        part = Part.from_bytes(run_job("build", json.dumps(job).encode(), code=solution))
    except JobFailed as failure:
        raise Redraw(str(failure)) from failure
    surface = sibling.pose.unplace(np.frombuffer(part.targets[0].witnesses).reshape(-1, 3))
    require(np.abs(wanted.depth(surface)).max() < _ON_BOUNDARY_MM, "a target's surface leaves its specification")
    return Trial(part, sibling.values, gauges)


def _gauges(sibling: Sibling) -> tuple[Gauge, ...]:
    groups = [
        list(dict.fromkeys(point for solids in (*old, *new) for solid in solids for point in _around(solid)))
        for old, new in zip(pieces(sibling.before), pieces(sibling.after), strict=True)
    ]
    points = np.array([point for group in groups for point in group])
    owners = np.repeat(range(len(groups)), [len(group) for group in groups])
    before, after = (solid_of(plate).depth(points).round(6) for plate in (sibling.before, sibling.after))
    places, is_clear = sibling.pose.place(points).tolist(), np.minimum(abs(before), abs(after)) > _CLEAR_MM
    gauges = []
    for index in range(len(groups)):
        rows = np.flatnonzero(is_clear & (owners == index))
        probes = tuple(Probe("probe", tuple(places[row]), bool(after[row] > 0)) for row in rows)
        gauges.append(Gauge(probes, bool((before[rows] * after[rows] < 0).any())))
    return tuple(gauges)


def _around(solid: Box | Rod) -> list[Point]:
    """Pairs of points that straddle each face of a box, or a rod's wall near both its ends, and those ends."""
    if isinstance(solid, Box):
        low, high = np.array(solid.low), np.array(solid.high)
        middle = np.append((low + high)[:2] / 2, low[2] + 0.5)
        spots = [(middle + axis * (end - middle), axis) for axis in np.eye(3) for end in (low, high)]
    else:
        start, end, radius = np.array(solid.start), np.array(solid.end), solid.diameter / 2
        axis = (end - start) / np.linalg.norm(end - start)
        first = np.array([1.0, 0, 0])  # Every rod lies along Y or Z.
        second = np.cross(axis, first)
        spots = [(start + 1.3 * axis + radius * first, first), (end - 1.3 * axis + radius * second, second)]
        spots += [(tip + (radius - 0.3) * first, axis) for tip in (start, end)]
    sides = -_STANDOFF_MM, _STANDOFF_MM
    return [tuple((spot + side * normal).tolist()) for (spot, normal), side in product(spots, sides)]


@dataclass(frozen=True)
class Judge:
    """The first trial is of the part that the model sees. `test` knows of no other."""

    trials: tuple[Trial, ...]
    files: Files

    def grade(self, code: str, runner: Runner) -> Verdict:
        returned = []
        for trial in self.trials:
            result = self._run(code, trial, runner)
            if result.ending != "ok":
                return Verdict.of_failed_run(result)
            returned.append(_returned(result))
        findings = _findings(returned, self.trials, runner)
        nominal, *hidden = credits = [trial.credit(each) for trial, each in zip(self.trials, findings, strict=True)]
        names = ["nominal", *(f"sibling_{number}" for number in range(1, len(self.trials)))]
        outcome: Outcome = "wrong_answer" if all(piece.startswith(b"S") for piece in returned) else "execution_error"
        # The visible part earns nothing, since it can be done from its coordinates, but only success earns 1.
        score = fmean(credits) if min(hidden) == 1 else fmean(hidden)
        feedback = "\n".join(f"{name}: {_report(each)}" for name, each in zip(names, findings, strict=True))
        checks = dict(zip(names, credits, strict=True))
        return Verdict("success" if nominal == score == 1 else outcome, score, checks, feedback, findings[0].misses[:2])

    def start_tools(self, runner: Runner) -> Mapping[str, ToolHandler]:
        visible = self.trials[0]

        def report(result: Result) -> str:
            (finding,) = _findings([_returned(result)], [visible], runner, visible.part.brep)
            return f"This part, at the nominal values: {_report(finding)}"

        return {"test": rationed_test(lambda code: self._run(code, visible, runner), report)}

    def _run(self, code: str, trial: Trial, runner: Runner) -> Result:
        return runner.run(edit_call(code, self.files, trial.part, [trial.values]))


def _returned(result: Result) -> bytes:
    """`S` and a solid, or `E` and an error."""
    return (*unpack(result.collected or b"", 1), b"Enothing was returned")[0]


def _findings(returned: list[bytes], trials: Sequence[Trial], runner: Runner, original: bytes = b"") -> list[Finding]:
    solids = {index: piece[1:] for index, piece in enumerate(returned) if piece.startswith(b"S")}
    targets = [
        trial.part.targets[0]._replace(probes=tuple(probe for gauge in trial.gauges for probe in gauge.probes))
        for index, trial in enumerate(trials)
        if index in solids
    ]
    graded = dict(zip(solids, grade_solids(list(solids.values()), targets, runner, original=original), strict=True))
    errors = [Finding((piece[1:1100].decode(errors="replace"),)) for piece in returned]
    return [graded.get(index, error) for index, error in enumerate(errors)]


def _report(finding: Finding) -> str:
    return "passed." if finding.passed else "failed. " + " ".join(finding.faults[:2])
