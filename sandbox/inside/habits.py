"""Makes ordinary programs work, and print the same in every run and on both tiers. Nothing here is a guard."""

import atexit
import contextlib
import errno
import locale
import os
import random
import selectors
import site
import sys
import tempfile
import threading
from typing import Any, Self

from . import paths
from .adapting import on_import
from .protocol import FILENAME, LOADER_VARIABLES, WORK

_listdir, _scandir, _seed = os.listdir, os.scandir, random.Random.seed
_entropy = random.Random(0)
_UNLISTED = {paths.STAND_IN}


class _SortedEntries:
    """Stands in for `os.scandir`. It lists by name, because each file system has an order of its own."""

    def __init__(self, path: Any = None) -> None:
        entries = (entry for entry in _scandir(path) if entry.name not in _UNLISTED)
        self._entries = iter(sorted(entries, key=lambda entry: entry.name))

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> "os.DirEntry[Any]":
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


def _sorted_names(path: Any = None) -> list[Any]:
    return sorted(set(_listdir(path)) - _UNLISTED)


def _leave_metadata(path: Any, *values: Any, dir_fd: int | None = None, **options: Any) -> None:
    """Stands in for `chmod` and `utime`, which seccomp denies. It does nothing, so that `shutil.copy` works."""
    os.stat(path, dir_fd=dir_fd)
    if isinstance(path, int) or dir_fd is not None:
        return
    inside = any(paths.is_within(os.path.abspath(os.fsdecode(path)), top) for top in (WORK, *paths.TEMPORARY))
    if not inside or os.path.islink(path) or not os.access(path, os.W_OK):
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM), os.fspath(path))


def _truncate(path: Any, length: int) -> None:
    """Stands in for `truncate`, which seccomp denies because old versions of Landlock do not guard it."""
    with open(path, "r+b", closefd=not isinstance(path, int)) as file:
        file.truncate(length)


class _PipeEnd:
    """One end of a pipe, with the few methods of a socket that an event loop needs to wake itself."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        os.set_blocking(descriptor, False)

    def fileno(self) -> int:
        return self._descriptor

    def recv(self, count: int) -> bytes:
        return os.read(self._descriptor, count)

    def send(self, data: bytes) -> int:
        return os.write(self._descriptor, data)

    def close(self) -> None:
        os.close(self._descriptor)


def _wake_by_pipe(loop: Any) -> None:
    """Stands in for asyncio's `_make_self_pipe`, which would open a pair of sockets, and seccomp denies those."""
    loop._ssock, loop._csock = map(_PipeEnd, os.pipe())
    loop._internal_fds += 1
    loop._add_reader(loop._ssock.fileno(), loop._read_from_self)


def _open_streams() -> None:
    """Opens `sys.stdout` and `sys.stderr` anew, while they are pipes.

    A stream remembers whether it can seek. The zygote's log can, but the pipes that a call writes to cannot.
    """
    reading, writing = os.pipe()
    for number, name in ((1, "stdout"), (2, "stderr")):
        log = os.dup(number)
        os.dup2(writing, number)
        stream: Any = open(number, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        stream.buffer.raw.name = f"<{name}>"
        vars(sys).update({name: stream, f"__{name}__": stream})
        os.dup2(log, number)
        os.close(log)
    os.close(reading)
    os.close(writing)


def _seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
    """Stands in for `Random.seed`, so that a generator that is given no seed draws the same in every run."""
    _seed(self, _entropy.getrandbits(128) if a is None else a, version)


def adopt() -> None:
    """Puts the stand-ins in place. It runs in the zygote before the libraries can copy the originals."""
    site.setquit()
    site.sethelper()
    sys.argv = [FILENAME]
    _open_streams()
    vars(os).update(listdir=_sorted_names, scandir=_SortedEntries, truncate=_truncate)
    vars(os).update(chmod=_leave_metadata, utime=_leave_metadata)
    with contextlib.suppress(locale.Error):  # loads the locale's files, which a call cannot read
        usual = locale.setlocale(locale.LC_ALL)
        locale.setlocale(locale.LC_ALL, "")
        locale.setlocale(locale.LC_ALL, usual)
    vars(selectors)["DefaultSelector"] = selectors.PollSelector
    on_import("asyncio", lambda module: setattr(module.SelectorEventLoop, "_make_self_pipe", _wake_by_pipe))
    on_import("mimetypes", lambda module: module.knownfiles.clear())  # Landlock shows them, but keeps them shut
    # There are no threads, so a timer never fires. matplotlib starts one to report a slow search for fonts.
    threading.Timer.start = lambda self: None  # type: ignore[method-assign]
    random.Random.seed = _seed_repeatably  # type: ignore[method-assign]
    vars(random)["seed"] = vars(random)["_inst"].seed


def settle(visible: list[str]) -> None:
    """Fixes the seeds and the environment that every call starts with, once the libraries are imported."""
    import numpy.random

    vars(numpy.random.bit_generator)["randbits"] = _entropy.getrandbits
    numpy.random.seed(0)
    random.seed(0)
    _entropy.seed(1)
    os.environ.update(HOME=WORK, USER="user", TMPDIR=WORK, MPLCONFIGDIR=f"{WORK}/.matplotlib")
    for name in (*LOADER_VARIABLES, "LD_BIND_NOW"):
        os.environ.pop(name, None)
    tempfile.tempdir = WORK
    sys.path.insert(0, WORK)
    sys.dont_write_bytecode = True
    paths.adapt_libraries(visible)
    atexit._clear()  # a call runs the program's own handlers only
