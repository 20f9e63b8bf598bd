"""Runs a program's `build`. The solid grader decides success, and a wrong solid is scored by the features it has."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from ....graders import Verdict
from ....graders.runner import Runner
from ....graders.solid import Target, grade_solids
from ....graders.solid.records import pack
from ....graders.solid.worker import grader_sources, sources
from ....sandbox import Call, Files, Limits
from .._workshop import KIT
from .features import Part

#: The most that a wrong solid can score.
WRONG_AT_BEST = 0.9
ON_SURFACE_MM = 1e-5
_LIMITS = Limits(seconds=30, memory_mb=2048)


@dataclass(frozen=True)
class Judge:
    part: Part
    target: Target
    files: Files

    def grade(self, code: str, runner: Runner) -> Verdict:
        result = runner.run(Call(code, "cadquery", self.files, collect=_call_build()))
        if result.ending != "ok":
            return Verdict.of_failed_run(result)
        if not result.collected:
            return Verdict("execution_error", feedback="The program ended before `build` returned.")
        (finding,) = grade_solids([result.collected], [self.target], runner)
        if finding.passed:
            return Verdict("success", 1.0, {"features": 1.0})
        # A finding with no place is about a shape that is not one sound solid, and that earns nothing.
        share, area_ratio = self._features(result.collected, runner) if finding.misses else (0.0, 1.0)
        score = round(WRONG_AT_BEST * share * area_ratio**2, 4)
        return Verdict("wrong_answer", score, {"features": share}, " ".join(finding.faults))

    def _features(self, brep: bytes, runner: Runner) -> tuple[float, float]:
        """The share of features whose whole surface the solid has, and the target's area over its own, at most 1."""
        points = np.frombuffer(self.target.witnesses).reshape(-1, 3)
        groups = []
        for feature in self.part.features:
            depth = np.max([cutter.depth(points) for cutter in feature.cutters(self.part.size)], axis=0)
            groups.append(points[np.abs(depth) < ON_SURFACE_MM].tobytes())
        modules = {**grader_sources(), **sources(KIT, "kit.tasks.cad._kit", "find_features")}
        collect = "from kit.tasks.cad._kit.find_features import collect"
        data = pack(brep, self.target.to_bytes(), *groups)
        result = runner.run_ours(Call("", "cadquery", modules=modules, collect=collect, data=data), _LIMITS)
        if result.ending != "ok" or not result.collected:
            return 0.0, 1.0
        found, area_ratio = json.loads(result.collected)
        return found / len(groups), min(1.0, area_ratio)


@cache
def _call_build() -> str:
    return (KIT / "call_build.py").read_text("utf-8")
