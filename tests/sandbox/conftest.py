import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

from assaygym import sandbox
from assaygym.sandbox import Call, Files, Limits, SandboxError


@pytest.fixture(scope="session", params=["namespaces", "landlock"])
def tier(request):
    """Each tier that this machine's kernel offers. One that it offers and that fails its preflight is an error."""
    if sys.platform != "linux":
        pytest.skip("the sandbox needs Linux")
    from assaygym.sandbox.inside.landlock import ABI

    try:
        return sandbox.tier_in_force(request.param)
    except SandboxError as error:
        if request.param == "landlock":
            offered = ABI > 0
        else:
            offered = subprocess.run("unshare -Urm mount -t tmpfs tmpfs /tmp", shell=True).returncode == 0
        if offered:
            raise
        pytest.skip(str(error))


@pytest.fixture
def play(tier):
    def play(code, files=None, limits=None, **options):
        call = Call(textwrap.dedent(code), files=Files(files or {}), **options)
        return sandbox.run(call, Limits(**limits or {}), tier)

    return play


@pytest.fixture
def untranslated():
    """A first line for a probe. Canaries lie in /tmp, and a translated path would never meet the guard."""
    return "__import__('sys').modules['_sandbox.paths'].TEMPORARY.clear()\n"


@pytest.fixture
def outside(tmp_path):
    """Runs a probe with no sandbox, as the control for a guard."""

    def outside(code, site=False):
        command = [sys.executable, *([] if site else ["-S"]), "-c", textwrap.dedent(code)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return outside


@pytest.fixture
def eventually():
    def eventually(condition):
        deadline = time.monotonic() + 60
        while not (found := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.02)
        return found

    return eventually


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


# The sandbox alone, without the time that Gymnasium takes to import.
PRELUDE = f"""
import os, signal, sys, types
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
sys.modules["assaygym"] = types.ModuleType("assaygym")
sys.modules["assaygym"].__path__ = [{str(Path(sandbox.__file__).parent.parent)!r}]
from assaygym.sandbox import *
"""


class Host:
    """A host process of its own, with its own temporary folder, by which its helper processes are known."""

    def __init__(self, code, folder):
        self.folder = folder
        self.process = subprocess.Popen(
            [sys.executable, "-u", "-W", "error", "-c", PRELUDE + code],
            env=os.environ | {"TMPDIR": str(folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def line(self):
        return self.process.stdout.readline().strip()

    def go_on(self):
        print(file=self.process.stdin, flush=True)

    def helpers(self):
        mark = os.fsencode(f"{self.folder}/assaygym-sandbox-")
        return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and mark in _read(pid, "cmdline")]

    def running_calls(self):
        """Only a process that has received its call has limited its open files."""
        return [pid for pid in self.helpers() if b"Max open files 256 256" in b" ".join(_read(pid, "limits").split())]

    def left_nothing(self):
        return not self.helpers() and not os.listdir(self.folder)

    @staticmethod
    def parent_of(pid):
        fields = _read(pid, "stat").rpartition(b") ")[2].split()
        return int(fields[1]) if fields else None


@pytest.fixture
def host(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("the sandbox needs Linux")
    started = []

    def start(code, /, **names):
        assignments = "".join(f"{name} = {value!r}\n" for name, value in names.items())
        started.append(Host(assignments + textwrap.dedent(code), tmp_path_factory.mktemp("host")))
        return started[-1]

    yield start
    for each in started:
        with each.process:
            each.process.kill()
