"""Grades candidates in a disposable worker, because damaged BREP can crash or hang OpenCascade's reader.

The worker runs no submitted code, and the process that made a candidate never holds its target.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from ...sandbox import Call, Limits, Result, SandboxError
from ..runner import Runner
from .records import Finding, Miss, Target, pack

MAX_BREP_BYTES = 8 << 20
_LIMITS = Limits(seconds=30, memory_mb=2048)


@cache  # bounded by the package's own source
def sources(folder: Path, package: str, *names: str) -> Mapping[str, str]:
    """Modules of a folder for the sandbox, as `package`, whose depth must let their relative imports work."""
    parts = package.split(".")
    packages = {"/".join([*parts[: depth + 1], "__init__.py"]): "" for depth in range(len(parts))}
    return packages | {"/".join([*parts, f"{name}.py"]): (folder / f"{name}.py").read_text("utf-8") for name in names}


def grader_sources() -> Mapping[str, str]:
    names = "records", "witnesses", "boundary", "occupancy", "compare"
    return sources(Path(__file__).parent, "kit.graders.solid", *names)


def grade_solids(
    candidates: Sequence[bytes], targets: Sequence[Target], runner: Runner, *, original: bytes = b""
) -> list[Finding]:
    """A finding for each candidate, given as binary BREP that may be forged, against its target.

    With the `original` part, a finding locates only surfaces that the candidate itself has added to it.
    """
    if not candidates:
        return []
    if all(len(brep) <= MAX_BREP_BYTES for brep in candidates):
        findings = _findings(_run(candidates, targets, original, runner), len(candidates))
        if findings is not None:
            return findings
    return [_grade_alone(brep, target, original, runner) for brep, target in zip(candidates, targets, strict=True)]


def _grade_alone(brep: bytes, target: Target, original: bytes, runner: Runner) -> Finding:
    if len(brep) > MAX_BREP_BYTES:
        return Finding((f"The solid takes more than {MAX_BREP_BYTES >> 20} MiB as binary BREP.",))
    if findings := _findings(_run([brep], [target], original, runner), 1):
        return findings[0]
    control = _run([target.brep], [target], original, runner)
    if _findings(control, 1) != [Finding()]:
        raise SandboxError(f"the solid grader fails on a solid that is known to be right: {control.output[-500:]}")
    return Finding(("The result is damaged, or too intricate to check.",))


def _run(candidates: Sequence[bytes], targets: Sequence[Target], original: bytes, runner: Runner) -> Result:
    pairs = zip(candidates, targets, strict=True)
    data = pack(original, *(piece for brep, target in pairs for piece in (brep, target.to_bytes())))
    collect = "from kit.graders.solid.compare import collect"
    return runner.run_ours(Call("", "cadquery", modules=grader_sources(), collect=collect, data=data), _LIMITS)


def _findings(result: Result, count: int) -> list[Finding] | None:
    """None if the worker died, or if a damaged solid has left it writing nonsense."""
    if result.ending != "ok" or result.collected is None:
        return None
    try:
        findings = [
            Finding(
                tuple(map(str, faults)),
                tuple(Miss(material, (float(x), float(y), float(z))) for material, (x, y, z) in misses),
            )
            for faults, misses in json.loads(result.collected)
        ]
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    return findings if len(findings) == count else None
