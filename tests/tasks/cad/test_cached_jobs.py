import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

from assaygym import sandbox
from assaygym.sandbox import Files, Result, SandboxError
from assaygym.tasks import building
from assaygym.tasks.cad import _workshop
from assaygym.tasks.cad._workshop import JobFailed, run_job


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("ASSAY_CACHE", str(tmp_path))
    return tmp_path / "assaygym-cache"


@pytest.fixture
def stand_in(folder, monkeypatch):
    """stand_in(ending, output) replaces the sandbox, and returns the list of the calls that reach it."""

    def install(ending="ok", output=""):
        calls = []
        result = Result(ending, "", output, b"solid" if ending == "ok" else None, 119.0)
        monkeypatch.setattr(sandbox, "run", lambda call, limits, tier: calls.append(call) or result)
        return calls

    return install


def test_a_change_to_any_input_or_to_the_code_is_a_miss(stand_in, monkeypatch):
    calls, usual = stand_in(), {"job": "mesh", "data": b"1", "code": "", "files": Files({"a": b"1"})}
    changes = [{}, {"job": "build"}, {"data": b"2"}, {"code": "pass"}]
    changes += [{"files": Files({"a": b"2"})}, {"files": Files({"b": b"1"})}]
    assert [run_job(**usual | change) for change in changes * 2] == [b"solid"] * 12
    assert len(calls) == 6
    for name in ("grader_sources", "_kit_sources"):
        edited = {path: source + "\n" for path, source in getattr(_workshop, name)().items()}
        monkeypatch.setattr(_workshop, name, edited.copy)
        run_job(**usual)
    assert len(calls) == 8


def test_another_version_or_build_of_opencascade_is_a_miss(stand_in, monkeypatch, tmp_path):
    site = tmp_path / "site"
    (site / "OCP").mkdir(parents=True)
    (site / "OCP" / "__init__.py").touch()
    (record := site / "cadquery_ocp-7.8.1.dist-info").mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.delitem(sys.modules, "OCP", raising=False)
    monkeypatch.setattr(_workshop, "_installation", _workshop._installation.__wrapped__)
    calls, counts = stand_in(), []
    upgrade, rebuild = lambda: record.rename(site / "cadquery_ocp-7.9.3.dist-info"), (site / "OCP" / "OCP.so").touch
    for change in (list, list, upgrade, rebuild):
        change()
        run_job("mesh", b"")
        counts.append(len(calls))
    assert counts == [1, 1, 2, 3]


@pytest.mark.parametrize(
    ("ending", "output", "error", "is_kept"),
    [
        ("error", "ValueError: a target is wrong", JobFailed, True),
        ("error", "OSError: the disk may be full", SandboxError, False),
        ("time", "Out of time.", JobFailed, False),
        ("memory", "Out of memory.", JobFailed, False),
        ("crash", "Crashed.", JobFailed, False),
    ],
)
def test_a_failure_is_kept_only_if_the_machine_had_no_part_in_it(stand_in, ending, output, error, is_kept):
    for _ in range(2):
        calls = stand_in(ending, output)
        with pytest.raises(error, match=output):
            run_job("mesh", b"")
    assert bool(calls) != is_kept


def test_a_cached_task_needs_no_job_and_holds_no_salt_and_the_audit_builds_it_anew(folder, monkeypatch):
    pytest.importorskip("cadquery", exc_type=ImportError)
    run, calls = sandbox.run, []
    monkeypatch.setattr(sandbox, "run", lambda call, *rest: calls.append(call) or run(call, *rest))
    env = gym.make("cad/pocket-depth-v0", salt="a private phrase")
    first = env.reset(seed=0), env.unwrapped.task.private.reference_files()
    built_with = len(calls)
    building.CACHE.clear()
    assert (env.reset(seed=0), env.unwrapped.task.private.reference_files()) == first
    assert len(calls) == built_with > 0
    assert not any(b"private phrase" in path.read_bytes() for path in folder.iterdir())
    env.unwrapped.supply.build_anew(env.unwrapped.episode.built.id)
    assert len(calls) == 2 * built_with
    assert env.step(env.unwrapped.solution()[-1])[1] == 1.0


READ_FROM_THE_SANDBOX = """
import sys
from assaygym import sandbox
from assaygym.sandbox.cache_folder import cache_folder
from assaygym.tasks import disk_cache

disk_cache.remembered([b"key"], lambda: b"reference")
(entry,) = cache_folder().iterdir()
for path in (entry, cache_folder().with_name("neighbour")):
    untranslated = "import sys; sys.modules['_sandbox.paths'].TEMPORARY.clear()"
    print(sandbox.run(sandbox.Call(f"{untranslated}; open({str(path)!r}, 'rb').read()"), tier=sys.argv[1]).ending)
"""


@pytest.mark.parametrize("tier", ["namespaces", "landlock"])
@pytest.mark.parametrize("is_among_libraries", [False, True])
def test_the_sandbox_cannot_read_the_cache_even_within_a_folder_that_it_sees(folder, tier, is_among_libraries):
    try:
        sandbox.tier_in_force(tier)
    except SandboxError as error:
        pytest.skip(str(error))
    folder.with_name("neighbour").touch()
    variables = dict(os.environ)
    if is_among_libraries:  # The sandbox shows each folder that one of its shared objects came from.
        ctypes.CDLL("libm.so.6")
        library = next(word for word in Path("/proc/self/maps").read_text().split() if "/libm.so" in word)
        shutil.copy(library, folder.with_name("libm.so.6"))
        variables["LD_LIBRARY_PATH"] = os.pathsep.join([str(folder.parent), os.environ.get("LD_LIBRARY_PATH", "")])
    endings = subprocess.check_output([sys.executable, "-c", READ_FROM_THE_SANDBOX, tier], env=variables, text=True)
    assert endings.split() == ["error", "ok" if is_among_libraries else "error"]
