"""Sends the jobs in `_kit` to the sandbox, so that the host never imports cadquery, and caches their results."""

import json
import platform
import sys
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ... import sandbox
from ...graders.solid import Target
from ...graders.solid.records import pack, unpack
from ...graders.solid.worker import grader_sources, sources
from ...sandbox import IMPORTABLE, NO_FILES, Call, Files, Limits, SandboxError
from .. import disk_cache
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
    """What `collect` of the module `job` returns, once `code` has run.

    The result is kept on disk, so a job must depend on its arguments alone, and must never run a model's code.
    """
    modules = {**grader_sources(), **_kit_sources()}
    call = Call(code, "cadquery", files, modules, f"from kit.tasks.cad._kit.{job} import collect", data)
    result, error = unpack(disk_cache.remembered(_inputs(call), lambda: _run(call)))
    if error:
        raise JobFailed(error.decode())
    return result


def _run(call: Call) -> bytes:
    """The job's result and its error, of which one is empty.

    An error that the job raised will come again, and is worth keeping. A crash or an exhausted limit may be due to the
    machine, so it is raised here, and is not kept.
    """
    result = sandbox.run(call, _LIMITS, CHOSEN_TIER.get())
    if result.ending == "crash":  # Only a crash that repeats is the geometry's, and may decide which task a seed gives.
        result = sandbox.run(call, _LIMITS, CHOSEN_TIER.get())
    if result.ending == "ok" and result.collected is not None:
        return pack(result.collected, b"")
    reason = result.output.strip().rpartition("\n")[2]
    if reason.startswith(_NOT_GEOMETRY) or (result.ending == "time" and result.cpu_seconds < _LIMITS.seconds / 2):
        raise SandboxError(f"the sandbox could not work on a CAD part: {reason}")
    if result.ending == "error" and reason:
        return pack(b"", reason.encode())
    raise JobFailed(reason)


def _kit_sources() -> Mapping[str, str]:
    return sources(KIT, "kit.tasks.cad._kit", *sorted(path.stem for path in KIT.glob("[!_.]*.py")))


def _inputs(call: Call) -> Iterator[bytes]:
    """All that decides a job's result. The call holds the source of the kit and of the grader."""
    yield _installation()
    yield json.dumps([call.code, call.collect, dict(call.modules), asdict(_LIMITS)]).encode()
    yield call.data
    for name, content in call.files.contents.items():
        yield name.encode()
        yield content if isinstance(content, bytes) else content.read_bytes()


@cache
def _installation() -> bytes:
    """What runs a job: Python, the libraries, this module and the sandbox.

    OCP is OpenCascade, and its distribution has OpenCascade's version. The sizes and dates of the libraries' files
    also tell apart two builds of one version, and installations that have no record of their version.
    """
    facts: list[object] = [sys.version, platform.machine(), platform.libc_ver()]
    for library in IMPORTABLE["cadquery"]:
        if (spec := find_spec(library)) and spec.origin:
            home = Path(next(iter(spec.submodule_search_locations or [spec.origin])))
            facts.append(sorted(path.name for path in home.parent.glob(f"*{library.lower()}*.dist-info")))
            paths = [Path(spec.origin), *home.glob("*.so"), *home.glob("*.py"), *home.glob("occ_impl/**/*.py")]
            facts.append(sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths))
    ours = [Path(__file__), *sorted(Path(sandbox.__file__).parent.rglob("[!.]*.py"))]
    return pack(json.dumps(facts).encode(), *(path.read_bytes() for path in ours))
