"""Sends the jobs in `_kit` to the sandbox, so that the host never imports cadquery."""

from dataclasses import dataclass
from pathlib import Path

from ... import sandbox
from ...graders.solid import Target
from ...graders.solid.records import unpack
from ...graders.solid.worker import grader_sources, sources
from ...sandbox import NO_FILES, Call, Files, Limits, SandboxError
from ..tier import CHOSEN_TIER

KIT = Path(__file__).with_name("_kit")
_LIMITS = Limits(seconds=120, memory_mb=4096, scratch_mb=256)
#: Errors that another part would meet as well.
_NOT_GEOMETRY = ("ImportError", "ModuleNotFoundError", "NameError", "OSError", "PermissionError")


class JobFailed(Exception):
    """OpenCascade refused, crashed on or never finished with this geometry."""


@dataclass(frozen=True)
class Part:
    """The model's STEP file, the solid that it imports as (binary BREP), and a target for each value."""

    step: bytes
    brep: bytes
    targets: tuple[Target, ...]

    @classmethod
    def from_bytes(cls, data: bytes) -> "Part":
        step, brep, *targets = unpack(data)
        return cls(step, brep, tuple(map(Target.from_bytes, targets)))


def run_job(job: str, data: bytes, *, code: str = "", files: Files = NO_FILES) -> bytes:
    """What `collect` of the module `job` returns, once `code` has run."""
    modules = {**grader_sources(), **sources(KIT, "kit.tasks.cad._kit", "build", "drillings", job)}
    collect = f"from kit.tasks.cad._kit.{job} import collect"
    call = Call(code, "cadquery", files, modules, collect, data)
    result = sandbox.run(call, _LIMITS, CHOSEN_TIER.get())
    if result.ending == "crash":  # Only a crash that repeats is the geometry's, and may decide which task a seed gives.
        result = sandbox.run(call, _LIMITS, CHOSEN_TIER.get())
    if result.ending == "ok" and result.collected is not None:
        return result.collected
    reason = result.output.strip().rpartition("\n")[2]
    if reason.startswith(_NOT_GEOMETRY) or (result.ending == "time" and result.cpu_seconds < _LIMITS.seconds / 2):
        raise SandboxError(f"the sandbox could not work on a CAD part: {reason}")
    raise JobFailed(reason)
