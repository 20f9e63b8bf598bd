"""Our own test calls. The probe shows that a tier's guards hold, and the control shows whose fault a crash is."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path

from .call import Call, Files, Libraries, Limits, Result
from .janitor import remove_tree
from .workspace import Workspace
from .zygote import Fault

#: Small, so that these calls fit under a host's own limits wherever the user's do.
LIMITS = Limits(seconds=5, memory_mb=64, scratch_mb=1)

_CONTROLS: dict[Libraries, str] = {
    "numpy": "import numpy; print(numpy.arange(4).sum())",
    "scipy": "import scipy.special; print(round(scipy.special.gamma(4)))",
    "cadquery": "import cadquery; print(round(cadquery.Workplane().box(1, 2, 3).val().Volume()))",
}


def control(libraries: Libraries) -> Call:
    return Call(_CONTROLS[libraries], libraries)


def control_passed(result: Result) -> bool:
    return result.ending == "ok" and result.stdout == "6\n"


def _try_the_guards(canary: str, ours: str) -> None:
    """Tries, in the sandbox, what the guards must refuse. It touches only files made for it, and this source file."""
    import colorsys  # noqa: F401 (not loaded yet, so it must be read from disk)
    import os
    import posix  # `os` would translate a path in /tmp, and so spare the guards
    import socket

    with open("given.txt", "rb") as given, open(os.path.abspath("made.txt"), "wb") as made:
        made.write(given.read())
    forbidden: dict[str, Callable[[], object]] = {
        "read an undeclared file": lambda: posix.open(canary, os.O_RDONLY),
        "write outside scratch": lambda: posix.open(canary + ".new", os.O_WRONLY | os.O_CREAT),
        "read this package": lambda: posix.open(ours, os.O_RDONLY),
        "write to a task's file": lambda: os.open("given.txt", os.O_WRONLY),
        "open a socket": socket.socket,
        "start a process": lambda: os.fork() or os._exit(0),
        "signal another process": lambda: os.kill(os.getppid(), 0),
    }
    for deed, attempt in forbidden.items():
        try:
            attempt()
        except OSError:
            continue
        raise RuntimeError(f"a program could {deed}")
    print("held")


@contextlib.contextmanager
def probe(workspace: Workspace) -> Iterator[Call]:
    canary = Path(workspace.new_folder("preflight"), "canary")
    canary.touch()
    try:
        code = f"{inspect.getsource(_try_the_guards)}\n_try_the_guards({str(canary)!r}, {__file__!r})"
        yield Call(code, files=Files({"given.txt": b"given"}))
    finally:
        remove_tree(str(canary.parent))


def judge(result: Result) -> None:
    if result.ending != "ok" or result.stdout != "held\n":
        last_line = result.output.strip().rpartition("\n")[2]
        raise Fault(f"the preflight call failed with {last_line!r}")
