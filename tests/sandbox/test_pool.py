"""The choice of a tier, and failing closed."""

import platform
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from assaygym import sandbox
from assaygym.sandbox import Call, SandboxError, preflight

NUMBERS = {
    "x86_64": {"unshare": 272, "mount": 165, "landlock": 444, "close_range": 436},
    "aarch64": {"unshare": 97, "mount": 40, "landlock": 444, "close_range": 436},
}

# The host denies itself some system calls, as a container's profile would.
RESTRICTED = """
    import ctypes, struct
    program = [(0x20, 0, 0, 0)]
    for number in denied:
        program += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50001)]
    program.append((0x06, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0) == 0
    try:
        print(started_tier(), run(Call("print(6 * 7)")).output.strip(), started_tier())
    except SandboxError as error:
        print(error)
"""


def restricted(host, *calls):
    return host(RESTRICTED, denied=[NUMBERS[platform.machine()][name] for name in calls])


@pytest.mark.parametrize("tier", ["landlock"], indirect=True)
@pytest.mark.parametrize("call", ["unshare", "mount"])
def test_landlock_is_chosen_where_any_step_of_namespaces_is_denied(host, tier, call):
    assert restricted(host, call).line() == "None 42 landlock"


@pytest.mark.parametrize("tier", ["namespaces"], indirect=True)
def test_namespaces_work_on_a_kernel_too_old_for_landlock(host, tier):
    assert restricted(host, "landlock", "close_range").line() == "None 42 namespaces"


def test_with_no_tier_the_error_gives_both_reasons_and_what_to_do(host, eventually):
    started = restricted(host, "unshare", "landlock")
    message = started.line()
    assert all(part in message for part in ("unshare: Operation not permitted", "no Landlock", "Dockerfile"))
    eventually(started.left_nothing)


@pytest.mark.parametrize("tier", ["landlock"], indirect=True)
@pytest.mark.parametrize(
    ("file", "guard", "deed"),
    [("child.py", "seccomp.install(", "open a socket"), ("fence.py", "landlock.enforce(", "read an undeclared file")],
)
def test_the_preflight_refuses_a_sandbox_with_a_guard_missing(host, tier, tmp_path, file, guard, deed):
    copy = shutil.copytree(Path(sandbox.__file__).parent, tmp_path / "weakened")
    source = copy / "inside" / file
    source.write_text(source.read_text().replace(guard, "len("))
    started = host(
        """
        sys.path.insert(0, folder)
        import weakened
        try:
            print(weakened.run(weakened.Call("print('ran')"), tier="landlock"))
        except weakened.SandboxError as error:
            print(error)
        """,
        folder=str(tmp_path),
    )
    assert f"a program could {deed}" in started.line()


def test_a_crash_is_ours_when_the_control_fails_too(tier, monkeypatch):
    crashing = Call("import os; os.abort()")
    monkeypatch.setattr(preflight, "control", lambda libraries: crashing)
    with pytest.raises(SandboxError, match="known to be good fails too"):
        sandbox.run(crashing, tier=tier)


def test_off_linux_the_package_imports_and_running_says_what_to_do(outside):
    result = outside(
        """
        import importlib, os, sys
        import assaygym
        for name in [name for name in sys.modules if name.startswith("assaygym.sandbox")]:
            del sys.modules[name]
        sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "ctypes"]))
        sys.platform = "darwin"
        del os.sched_getaffinity, os.O_PATH
        sandbox = importlib.import_module("assaygym.sandbox")
        print(sandbox.concurrency() >= 2, sandbox.started_tier())
        sandbox.run(sandbox.Call(""))
    """,
        site=True,
    )
    assert result.stdout == "True None\n"
    assert "SandboxError: The sandbox cannot run code on darwin" in result.stderr
    assert "Dockerfile" in result.stderr


def test_a_missing_library_names_the_install_command(host, tier):
    started = host(
        """
        tier_in_force(tier)
        sys.path[:] = [path for path in sys.path if "-packages" not in path]
        try:
            run(Call("", "cadquery"), tier=tier)
        except SandboxError as error:
            print(error)
        """,
        tier=tier,
    )
    assert "pip install 'assaygym[cad]'" in started.line()


def test_an_unknown_tier_is_refused():
    with pytest.raises(ValueError, match="auto, namespaces, landlock, not 'none'"):
        sandbox.run(Call(""), tier="none")


def test_the_guarantees_name_each_tiers_gaps(tier):
    gaps = " ".join(line for line in sandbox.guarantees(tier) if line.startswith("Gap"))
    assert "kernel" in gaps
    assert ("polled" in gaps) == (tier == "landlock")


@pytest.mark.parametrize("tier", ["landlock"], indirect=True)
def test_a_full_disk_is_not_the_programs_fault(tier, monkeypatch):
    call = Call("raise OSError(28, 'No space left on device')")
    assert sandbox.run(call, tier=tier).ending == "scratch"
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(SandboxError, match="disk is full"):
        sandbox.run(call, tier=tier)
