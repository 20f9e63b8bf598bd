"""Gives a program the paths that it expects, such as /tmp, out of what it really has. Nothing here is a guard.

The landlock tier cannot mount anything, so paths are translated on their way into the functions that take them. The
namespaces tier does the same, so that a program behaves alike on both. A path that is not translated meets the guards.
"""

import builtins
import contextlib
import functools
import io
import os
import posix
import sys
from collections.abc import Callable
from typing import Any

from .adapting import on_import
from .protocol import FILENAME, WORK

#: The folder in scratch that stands in for the temporary folders. It is made on first use, and left out of listings.
STAND_IN = ".sandbox-tmp"
#: Real paths, and the names that a program knows them by.
ALIASES: dict[str, str] = {}
#: The folders that are translated: none until a program runs.
TEMPORARY: list[str] = []

_HOME_OF_TEMPORARY = f"{WORK}/{STAND_IN}"
_MAIN = f"{WORK}/{FILENAME}"
_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_libraries: list[str] = []  # which may themselves be installed in a temporary folder

_OF_OS = (
    "access", "chdir", "listdir", "lstat", "mkdir", "open", "remove", "rename", "replace", "rmdir", "scandir",
    "statvfs", "unlink",
)  # fmt: skip
#: What opens a file from C, by module.
_OF_LIBRARIES = {
    "sqlite3": ("connect", "dbapi2.connect"),
    "_dbm": ("open",),
    "_gdbm": ("open",),
    "h5py": ("h5f.create", "h5f.open", "h5f.is_hdf5"),
    "OCP": (
        "BRepTools.BRepTools.Read_s", "BRepTools.BRepTools.Write_s", "StlAPI.StlAPI_Writer.Write",
        "STEPControl.STEPControl_Reader.ReadFile", "STEPControl.STEPControl_Writer.Write",
        "STEPCAFControl.STEPCAFControl_Reader.ReadFile", "STEPCAFControl.STEPCAFControl_Writer.Write",
    ),
}  # fmt: skip


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


def _stand_in(rest: str) -> str:
    """Returns a path in the folder that stands in for /tmp, and makes that folder if it is missing."""
    with contextlib.suppress(FileExistsError):
        posix.mkdir(_HOME_OF_TEMPORARY)
    return _HOME_OF_TEMPORARY + rest


def _copy_of_main() -> str:
    """Writes the program to a file and returns its path. It was never a file, but it may open its `__file__`."""
    import linecache  # not before `install`

    path = _stand_in(f"/{STAND_IN}")
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(linecache.getlines(FILENAME))
    return path


def _translated(value: Any) -> Any:
    """Returns the real path for a path in a temporary folder. Any other value is returned as it is."""
    if not isinstance(value, str | bytes | os.PathLike) or not (text := os.fsdecode(value)).startswith("/"):
        return value
    for folder in TEMPORARY:
        if is_within(text, folder) and not any(is_within(text, library) for library in _libraries):
            path = _stand_in(text[len(folder) :])
            return os.fsencode(path) if isinstance(value, bytes) else path
    return value


def _translating(function: Callable[..., Any], translate: Callable[[Any], Any] = _translated) -> Callable[..., Any]:
    """Wraps a function so that the paths among its arguments are translated."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*map(translate, arguments), **{name: translate(value) for name, value in options.items()})
        except BaseException as error:
            # The error reads as it would without this function.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            if isinstance(error, OSError) and isinstance(error.filename, str):
                error.filename = error.filename.replace(_HOME_OF_TEMPORARY, "/tmp")
            raise

    return call


def _readable(value: Any, stream: Callable[[int], int]) -> Any:
    """Translates as `_translated` does, and also the names of the standard streams and of the program itself."""
    if TEMPORARY and isinstance(value, str | os.PathLike):
        text = os.fspath(value)
        if text in _STREAMS:
            return stream(_STREAMS[text])
        if text == _MAIN and not posix.access(_MAIN, os.F_OK):
            return _copy_of_main()
    return _translated(value)


def _answering(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a function that returns a path, to hide the real path of scratch, which can differ from call to call."""

    @functools.wraps(function)
    def answer(*arguments: Any, **options: Any) -> Any:
        arguments = tuple(map(_translated, arguments))
        folders, TEMPORARY[:] = TEMPORARY[:], []  # the links that `realpath` follows lead to real paths
        try:
            path = function(*arguments, **options)
        finally:
            TEMPORARY[:] = folders
        text = os.fsdecode(path)
        for real, alias in [*ALIASES.items(), (_HOME_OF_TEMPORARY, "/tmp")]:
            if is_within(text, real):
                text = alias + text[len(real) :]
        return text if isinstance(path, str) else os.fsencode(text)

    return answer


def _adapt(names: tuple[str, ...], module: Any) -> None:
    """Makes the named functions of a module translate their paths."""
    for name in names:
        *parents, last = name.split(".")
        owner = functools.reduce(getattr, parents, module)
        setattr(owner, last, _translating(getattr(owner, last)))


def _find_in_temporary(entry: str) -> Any:
    """Lets a program import from a temporary folder that it has put on `sys.path`."""
    if (folder := _translated(entry)) is entry:
        raise ImportError
    return sys.path_hooks[-1](folder)


def install() -> None:
    """Wraps Python's own file functions. It runs first in the zygote, because modules such as `bz2` copy them."""
    # Like a built-in function, a static method does not bind when a class holds it.
    replaced = {name: _translating(getattr(os, name)) for name in _OF_OS}
    replaced["stat"] = _translating(os.stat, lambda value: _readable(value, int))
    replaced |= {"getcwd": _answering(os.getcwd), "getcwdb": _answering(os.getcwdb)}
    for name, function in replaced.items():
        original, vars(os)[name] = getattr(os, name), staticmethod(function)
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            if original in able:
                able.add(getattr(os, name))
    vars(os.path)["realpath"] = _answering(os.path.realpath)
    vars(builtins)["open"] = vars(io)["open"] = staticmethod(_translating(open, lambda value: _readable(value, os.dup)))
    sys.path_hooks.insert(0, _find_in_temporary)


def adapt_libraries(visible: list[str]) -> None:
    """Wraps the functions with which libraries open files from C. It runs once, after the libraries are imported."""
    _libraries.extend(visible)
    for name, functions in _OF_LIBRARIES.items():
        on_import(name, functools.partial(_adapt, functions))


def begin() -> None:
    """Turns the translation on. It is off until a program runs, because the sandbox's own files may lie in /tmp."""
    TEMPORARY[:] = ["/tmp", "/var/tmp", "/dev/shm"]
