"""Runs a program as `python main.py` would, in a process that is already confined."""

import ast
import atexit
import contextlib
import errno
import importlib
import io
import linecache
import marshal
import mmap
import posix
import signal
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from . import figures, paths
from .protocol import FILENAME, MAX_COLLECTED_BYTES, WORK, RunRequest

_CELL = "<cell "
_RESERVE_BYTES = 16 << 20

#: Address space that is given back when a program fails, so that there is room to say why.
_reserve = mmap.mmap(-1, _RESERVE_BYTES, flags=mmap.MAP_PRIVATE)


def _load(module: bytes | str, path: str) -> CodeType:
    code: CodeType = marshal.loads(module) if isinstance(module, bytes) else compile(module, path, "exec")
    return code


class _SentModules:
    """An import hook for the modules that came with the call, which exist only in memory."""

    def __init__(self, modules: dict[str, bytes | str]) -> None:
        self._modules = modules

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        is_package = any(other.startswith(stem + "/") for other in self._modules)
        origin = stem + ("/__init__.py" if is_package else ".py")
        if not is_package and origin not in self._modules:
            return None
        return ModuleSpec(name, self, origin=origin, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        module.__file__ = path = module.__spec__.origin
        exec(_load(self._modules.get(path, ""), path), vars(module))


def execute(source: str, echo: bool, namespace: dict[str, Any], filename: str = FILENAME) -> None:
    """Runs source code in a namespace. With `echo`, it prints the value of a last bare expression."""
    source = source.removeprefix("\ufeff")
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    linecache.cache[filename] = (len(source), None, [line + "\n" for line in lines], filename)
    linecache.cache[f"{WORK}/{filename}"] = linecache.cache[filename]  # `inspect` finds a class by `__file__`
    if not echo:
        exec(compile(source, filename, "exec"), namespace)
        return
    tree = ast.parse(source, filename)
    last = tree.body[-1] if tree.body else None
    shown = None
    if isinstance(last, ast.Expr):
        tree.body.pop()
        shown = compile(ast.Expression(last.value), filename, "eval")
    exec(compile(tree, filename, "exec"), namespace)
    if shown is not None and (value := eval(shown, namespace)) is not None:
        print(repr(value))


def describe(error: BaseException) -> str:
    """Returns a traceback of the program's own frames, without the carets that differ between versions of Python."""
    top = traceback.TracebackException.from_exception(error, lookup_lines=False)
    pending = [top]
    while pending:
        link = pending.pop()
        own = [frame for frame in link.stack if frame.filename == FILENAME or frame.filename.startswith(_CELL)]
        link.stack = traceback.StackSummary.from_list(
            [(frame.filename, frame.lineno or 0, frame.name, (frame.line or "").strip()) for frame in own]
        )
        pending += [other for other in (link.__cause__, link.__context__, *(link.exceptions or ())) if other]
    return "".join(top.format())


def _complain(text: str) -> None:
    """Writes to the real standard error, whatever the program has done to `sys.stderr`."""
    flush()
    with contextlib.suppress(OSError), open(2, "wb", closefd=False) as stderr:
        stderr.write(text.encode(errors="backslashreplace"))


def flush() -> None:
    """Flushes the standard streams, which the program may have closed or replaced."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        try:  # noqa: SIM105 (this is on the path of every call)
            stream.flush()  # type: ignore[union-attr]
        except Exception:
            pass


def _scratch_is_full() -> bool:
    with contextlib.suppress(OSError):
        room = posix.statvfs(WORK)
        return not room.f_bavail or (room.f_files > 0 and not room.f_favail)
    return False


def _explain(error: BaseException) -> str:
    """Tells the program's author what went wrong, and returns the ending."""
    _reserve.close()
    if isinstance(error, SystemExit):
        _complain(f"SystemExit: {error.code}\n")
        return "error"
    if _scratch_is_full() or (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG)):
        return "scratch"
    _complain(describe(error))
    out_of_memory = isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
    return "memory" if out_of_memory else "error"


def _outcome(work: Callable[..., bytes | None], *arguments: Any) -> tuple[str, bytes]:
    """Calls `work`, and returns the ending and the bytes that it gave."""
    try:
        collected = work(*arguments) or b""
    except BaseException as error:
        return _explain(error), b""
    return ("scratch", b"") if _scratch_is_full() else ("ok", collected)


def _renew_reserve() -> None:
    """Takes the reserve back after a failed cell, if as much again is left for the next cell to free memory with."""
    global _reserve
    if _reserve.closed:
        with contextlib.suppress(OSError, MemoryError), mmap.mmap(-1, _RESERVE_BYTES, flags=mmap.MAP_PRIVATE):
            _reserve = mmap.mmap(-1, _RESERVE_BYTES, flags=mmap.MAP_PRIVATE)


class Interpreter:
    """Holds the `__main__` module, which a notebook's cells and a dialogue's exchanges share."""

    def __init__(self, working_directory: str) -> None:
        self._working_directory = working_directory
        self._has_run = False
        main = sys.modules["__main__"] = ModuleType("__main__")
        main.__file__ = f"{WORK}/{FILENAME}"
        self._namespace = vars(main)
        self._namespace["__builtins__"] = sys.modules["builtins"]
        paths.begin()

    def answer(self, message: RunRequest | bytes) -> tuple[str, bytes]:
        """Runs a program, a cell or one exchange of a dialogue. Returns the ending and the collected bytes."""
        if isinstance(message, bytes):
            return _outcome(self._collect, message)
        if message["modules"]:
            sys.meta_path.insert(0, _SentModules(message["modules"]))
        if message["cell"]:
            return self._run_cell(message)
        outcome = _outcome(self._run, message, FILENAME)
        if not message["collect"]:
            with contextlib.suppress(Exception):
                self._leave()
        return outcome

    def _leave(self) -> None:
        """Runs exit handlers and flushes open files, as Python does at exit, since the output may depend on it."""
        atexit._run_exitfuncs()
        flush()
        for value in list(self._namespace.values()):
            if type(value) in (io.TextIOWrapper, io.BufferedWriter) and not value.closed:
                value.flush()

    def _run(self, program: RunRequest, filename: str) -> bytes | None:
        try:
            if program["goes_home"]:
                posix.chdir(self._working_directory)
                importlib.invalidate_caches()
            execute(program["code"], program["echo"], self._namespace, filename)
        except SystemExit as leaving:
            if leaving.code not in (None, 0):
                raise
        if not program["collect"]:
            return None
        self._collector = sys.modules["_collect"] = ModuleType("_collect")
        exec(_load(program["collect"], "_collect.py"), vars(self._collector))
        return None if program["data"] is None else self._collect(program["data"])

    def _collect(self, data: bytes) -> bytes:
        collected = bytes(memoryview(self._collector.collect(self._namespace, data)))
        if len(collected) > MAX_COLLECTED_BYTES:
            raise ValueError(f"the result is larger than {MAX_COLLECTED_BYTES >> 20} MiB")
        return collected

    def _run_cell(self, program: RunRequest) -> tuple[str, bytes]:
        """Runs a notebook's cell. The bytes that it returns are the cell's figures."""
        if not self._has_run:
            self._has_run = True
            figures.allow_plotting()
        _renew_reserve()
        ending, _ = _outcome(self._run, program, f"{_CELL}{program['cell']}>")
        for timer in (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF):
            signal.setitimer(timer, 0)  # or the next cell would depend on how long the process was idle
        if ending != "scratch" and "matplotlib.pyplot" in sys.modules:
            drawing, _ = _outcome(figures.draw_open)
            ending = ending if drawing == "ok" else drawing
        pictures, note = figures.take()
        if note:
            _complain(note)
        return ending, pictures
