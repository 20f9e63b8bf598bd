"""Runs a program as `python main.py` would, in a process that is already confined."""

import ast
import contextlib
import errno
import linecache
import marshal
import mmap
import os
import sys
import traceback
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from .protocol import MAX_COLLECTED_BYTES, WORK, Program

FILENAME = "main.py"

#: Address space that is given back when a program fails, so that there is room to say why.
_reserve = mmap.mmap(-1, 16 << 20, flags=mmap.MAP_PRIVATE)


def _load(module: bytes | str, path: str) -> CodeType:
    code: CodeType = marshal.loads(module) if isinstance(module, bytes) else compile(module, path, "exec")
    return code


class _SentModules:
    """Imports the modules that came with the call."""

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


def execute(source: str, echo: bool, namespace: dict[str, Any]) -> None:
    source = source.removeprefix("\ufeff")
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    linecache.cache[FILENAME] = (len(source), None, [line + "\n" for line in lines], FILENAME)
    if not echo:
        exec(compile(source, FILENAME, "exec"), namespace)
        return
    tree = ast.parse(source, FILENAME)
    last = tree.body[-1] if tree.body else None
    shown = None
    if isinstance(last, ast.Expr):
        tree.body.pop()
        shown = compile(ast.Expression(last.value), FILENAME, "eval")
    exec(compile(tree, FILENAME, "exec"), namespace)
    if shown is not None and (value := eval(shown, namespace)) is not None:
        print(repr(value))


def _collect(program: Program, namespace: dict[str, Any]) -> bytes:
    collector = sys.modules["_collect"] = ModuleType("_collect")
    exec(_load(program["collect"], "_collect.py"), vars(collector))
    collected = bytes(memoryview(collector.collect(namespace, program["data"])))
    if len(collected) > MAX_COLLECTED_BYTES:
        raise ValueError(f"the result is larger than {MAX_COLLECTED_BYTES >> 20} MiB")
    return collected


def describe(error: BaseException) -> str:
    """A traceback of the program's own frames, without the carets that differ between versions of Python."""
    top = traceback.TracebackException.from_exception(error, lookup_lines=False)
    pending = [top]
    while pending:
        link = pending.pop()
        own = [frame for frame in link.stack if frame.filename == FILENAME]
        link.stack = traceback.StackSummary.from_list(
            [(FILENAME, frame.lineno or 0, frame.name, (frame.line or "").strip()) for frame in own]
        )
        pending += [other for other in (link.__cause__, link.__context__, *(link.exceptions or ())) if other]
    return "".join(top.format())


def _complain(text: str) -> None:
    flush()
    with contextlib.suppress(OSError), open(2, "wb", closefd=False) as stderr:
        stderr.write(text.encode(errors="backslashreplace"))


def flush() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        try:  # noqa: SIM105 (this is on the path of every call)
            stream.flush()  # type: ignore[union-attr]
        except Exception:
            pass


def _scratch_is_full() -> bool:
    with contextlib.suppress(OSError):
        room = os.statvfs(WORK)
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


def run(program: Program) -> tuple[str, bytes]:
    """Returns the ending and the collected bytes."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = f"{WORK}/{FILENAME}"
    vars(main)["__builtins__"] = sys.modules["builtins"]
    if program["modules"]:
        sys.meta_path.insert(0, _SentModules(program["modules"]))
    try:
        try:
            execute(program["code"], program["echo"], vars(main))
        except SystemExit as leaving:
            if leaving.code not in (None, 0):
                raise
        collected = _collect(program, vars(main)) if program["collect"] else b""
    except BaseException as error:
        return _explain(error), b""
    return ("scratch", b"") if _scratch_is_full() else ("ok", collected)
