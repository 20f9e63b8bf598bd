"""Makes ordinary programs work, and print the same in every run and on both tiers. Nothing here is a guard."""

import errno
import os
import random
import site
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import Any, Self

from .protocol import LOADER_VARIABLES, WORK

#: Real paths, and the names that a program knows them by.
ALIASES: dict[str, str] = {}

_listdir, _scandir, _seed = os.listdir, os.scandir, random.Random.seed
_entropy = random.Random(0)


class _SortedEntries:
    """`os.scandir` in the order of names, where each file system has an order of its own."""

    def __init__(self, path: Any = None) -> None:
        self._entries = iter(sorted(_scandir(path), key=lambda entry: entry.name))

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
    return sorted(_listdir(path))


def _leave_metadata(path: Any, *values: Any, dir_fd: int | None = None, **options: Any) -> None:
    """Stands in for `chmod` and `utime`, which seccomp denies and `shutil.copy` calls."""
    os.stat(path, dir_fd=dir_fd)
    if isinstance(path, int) or dir_fd is not None:
        return
    inside = (os.path.abspath(os.fsdecode(path)) + "/").startswith(WORK + "/")
    if not inside or os.path.islink(path) or not os.access(path, os.W_OK):
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM), os.fspath(path))


def _seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
    _seed(self, _entropy.getrandbits(128) if a is None else a, version)


def adopt() -> None:
    """Runs once in the zygote, before the libraries are imported."""
    site.setquit()
    site.sethelper()
    sys.argv = ["main.py"]
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    vars(os).update(listdir=_sorted_names, scandir=_SortedEntries, chmod=_leave_metadata, utime=_leave_metadata)
    # There are no threads, so a timer never fires. matplotlib starts one to report a slow search for fonts.
    threading.Timer.start = lambda self: None  # type: ignore[method-assign]
    random.Random.seed = _seed_repeatably  # type: ignore[method-assign]
    vars(random)["seed"] = vars(random)["_inst"].seed


def settle() -> None:
    """Runs once in the zygote, after the libraries are imported. Every call starts from the state that this leaves."""
    import numpy.random

    vars(numpy.random.bit_generator)["randbits"] = _entropy.getrandbits
    numpy.random.seed(0)
    random.seed(0)
    _entropy.seed(1)
    os.environ.update(HOME=WORK, TMPDIR=WORK, MPLCONFIGDIR=f"{WORK}/.matplotlib")
    for name in LOADER_VARIABLES:
        os.environ.pop(name, None)
    tempfile.tempdir = WORK
    sys.path.insert(0, WORK)
    sys.dont_write_bytecode = True


def _aliased(function: Callable[..., Any]) -> Callable[..., Any]:
    def answer(*arguments: Any, **options: Any) -> Any:
        path = function(*arguments, **options)
        text = os.fsdecode(path)
        for real, alias in ALIASES.items():
            if (text + "/").startswith(real + "/"):
                text = alias + text[len(real) :]
                break
        return text if isinstance(path, str) else os.fsencode(text)

    return answer


def answer_with_aliases() -> None:
    """Hides the real path of scratch, which in the landlock tier differs from call to call."""
    vars(os).update(getcwd=_aliased(os.getcwd), getcwdb=_aliased(os.getcwdb))
    vars(os.path).update(realpath=_aliased(os.path.realpath))
