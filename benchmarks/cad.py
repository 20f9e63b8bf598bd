"""Grading a correct edit, beside CAD-Preserve's boolean criterion; and a reset with and without the disk cache."""

import importlib.util
import io
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

from assaygym.graders.runner import Runner
from assaygym.graders.solid import Target, boolean_criterion, grade_solids
from assaygym.graders.solid.records import unpack
from assaygym.sandbox import Call, Limits, Result
from assaygym.tasks import catalogue

from ._timing import median_seconds, print_table

#: Prints the CPU time that starting Python and importing took, and then makes an environment and resets it.
RESET = """\
import sys, time, gymnasium, assaygym
print(time.process_time())
gymnasium.make(sys.argv[1], source=sys.argv[2] or None).reset(seed=0)
"""


@dataclass
class MeteredRunner(Runner):
    """Keeps what the grader's worker was last given, and adds that worker's CPU time to this process's."""

    worker_input: bytes = b""
    worker_seconds: float = 0.0

    def run_ours(self, call: Call, limits: Limits) -> Result:
        result = super().run_ours(call, limits)
        self.worker_input = call.data
        self.worker_seconds += result.cpu_seconds
        return result

    def cpu_seconds(self) -> float:
        return time.process_time() + self.worker_seconds


def measure(env_id: str, level: int) -> tuple[float, float, int]:
    """CPU seconds for the grader and for booleans, and how many of the four right solids the booleans pass."""
    import cadquery as cq

    env: Any = gym.make(env_id, level=level)
    env.reset(seed=0)
    private, runner = env.unwrapped.task.private, MeteredRunner()
    if not private.grade(private.solution().program, runner).success:
        raise RuntimeError(f"the solution of {env_id} fails")
    pieces = unpack(runner.worker_input)
    candidates, targets = pieces[::2], [Target.from_bytes(piece) for piece in pieces[1::2]]
    passed: dict[bytes, bool] = {}

    def booleans() -> None:
        for brep, target in zip(candidates, targets, strict=True):
            candidate, right = (cq.Shape.importBin(io.BytesIO(each)) for each in (brep, target.brep))
            passed[brep] = boolean_criterion(candidate, right, target.probes).passed

    contenders = {"grader": lambda: grade_solids(candidates, targets, runner), "booleans": booleans}
    seconds = median_seconds(contenders, rounds=1, clock=runner.cpu_seconds)
    return seconds["grader"], seconds["booleans"], sum(passed.values())


def reset_seconds(env_id: str, source: str, cache: str) -> tuple[float, float]:
    """The CPU seconds of a new process and its sandbox: for Python's start and the imports, and for all the rest."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = [sys.executable, "-c", RESET, env_id, source]
    imports = float(subprocess.check_output(command, env=os.environ | {"ASSAY_CACHE": cache}))
    return imports, spent() - before - imports


def cached_resets() -> None:
    import cadquery as cq

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        plate = cq.Workplane().box(200, 120, 12).edges("|Z").fillet(8).faces(">Z").workplane()
        path = str(Path(folder, "plate.step"))
        cq.exporters.export(plate.rarray(30, 28, 6, 4).cboreHole(6.6, 11, 6), path)
        for env_id, source in [("cad/real-part-v1", path), ("cad/manifold-port-v0", ""), ("cad/pocket-depth-v0", "")]:
            (_, first), (imports, again) = (reset_seconds(env_id, source, folder) for _ in range(2))
            rows.append((env_id, f"{first:.2f}", f"{again:.2f}", f"{first / again:.0f}x", f"{imports:.2f}"))
    print_table(
        "`make` and `reset` in a new process, in CPU seconds. The real part is a plate with 24 counterbored holes.",
        ["Family", "Empty cache", "Repeated", "Ratio", "Imports, which both pay besides"],
        rows,
    )


def main() -> None:
    if not importlib.util.find_spec("cadquery"):
        print("Skipped: it needs the cad extra.")
        return
    from OCP.OSD import OSD_ThreadPool

    OSD_ThreadPool.DefaultPool_s(1)
    families = [env_id for env_id in catalogue.members("cad/all-v0") if catalogue.family(env_id).draw]
    results = {env_id: measure(env_id, level=1) for env_id in families}
    rows = [(env_id, *result, 4) for env_id, result in results.items()]
    rows.append(("all", *map(sum, zip(*results.values(), strict=True)), 4 * len(results)))
    print_table(
        "Four values, in CPU ms. The grader pays for its disposable worker; the booleans run in this process.",
        ["Family", "Grader", "Booleans", "Ratio", "Right solids that booleans pass"],
        [
            (name, f"{ours * 1e3:.0f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.1f}x", f"{passed}/{count}")
            for name, ours, theirs, passed, count in rows
        ],
    )
    cached_resets()
