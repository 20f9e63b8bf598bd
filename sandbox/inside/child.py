"""The life of one call's process. It confines itself, says so, and then answers each message with a report."""

import itertools
import marshal
import os
import posix
import resource
import sys
from typing import Any, NoReturn, Protocol

from . import kernel, paths, program, seccomp
from .protocol import (
    BACKSTOP_SECONDS,
    CHANNEL_FD,
    CONFINED,
    LENGTH,
    PREPARED,
    REPORT,
    RULESET_FD,
    WORK,
    Confinement,
    RunRequest,
)

_OPEN_FILES = 256
_REHEARSALS = 20
_LARGEST_LIMIT = 1 << 62
_FILTER = seccomp.assemble(os.uname().machine)


class Enclosure(Protocol):
    """A tier's way of hiding the host's files: `Jail` for namespaces, and `Fence` for Landlock."""

    def prepare(self) -> None:
        """Does the part of the work that does not depend on the call, while the child is still a spare."""

    def enter(self, confinement: Confinement) -> None:
        """Moves this process into its working directory, and takes away its privileges and the rest of the disk."""


def _read(count: int) -> bytes:
    chunks = []
    while count:
        chunks.append(os.read(CHANNEL_FD, count))
        if not chunks[-1]:
            raise EOFError("the host has gone")
        count -= len(chunks[-1])
    return b"".join(chunks)


def _receive() -> Any:
    return marshal.loads(_read(*LENGTH.unpack(_read(LENGTH.size))))


def _send(message: bytes) -> None:
    rest = memoryview(message)
    while rest:
        rest = rest[os.write(CHANNEL_FD, rest) :]


def _limit(kind: int, value: int) -> None:
    """Sets a resource limit, both soft and hard, so that the program cannot raise it again."""
    ceiling = resource.getrlimit(kind)[1]
    value = min(value, _LARGEST_LIMIT if ceiling == resource.RLIM_INFINITY else ceiling)
    resource.setrlimit(kind, (value, value))


def _check_the_hosts_limits(confinement: Confinement, zygote_bytes: int) -> None:
    """Raises if a hard limit of the host is below the call's own, since the program would be blamed for it."""
    for kind, flag, needed, name in [
        (resource.RLIMIT_AS, "-v", zygote_bytes + confinement["memory_bytes"], "memory_mb"),
        (resource.RLIMIT_DATA, "-d", zygote_bytes + confinement["memory_bytes"], "memory_mb"),
        (resource.RLIMIT_FSIZE, "-f", confinement["scratch_bytes"], "scratch_mb"),
        (resource.RLIMIT_CPU, "-t", confinement["seconds"], "episode_seconds" if confinement["lasting"] else "seconds"),
    ]:
        ceiling = resource.getrlimit(kind)[1]
        if ceiling != resource.RLIM_INFINITY and ceiling < needed:
            raise OSError(f"the host's `ulimit {flag}` is too low for the limit {name}: raise it, or lower {name}")


def _confine(enclosure: Enclosure, zygote_pid: int, zygote_bytes: int) -> Confinement:
    """Prepares, waits to be told the call's files and limits, and puts up every guard.

    Seccomp comes last, because it denies the system calls that the other guards are made with.
    """
    kernel.die_with_parent(zygote_pid)
    os.dup2(posix.open(os.devnull, os.O_RDONLY), 0)  # the flags of an inherited one would outlast the call
    enclosure.prepare()
    kernel.close_from(RULESET_FD + 1)  # the zygote's, and other calls'
    program.execute("str(0)\nNone", True, {})  # while waiting, copy the pages that any program writes to
    _send(PREPARED)

    confinement: Confinement = _receive()
    _check_the_hosts_limits(confinement, zygote_bytes)
    enclosure.enter(confinement)
    kernel.close_from(RULESET_FD)
    for name in confinement["borrowed"]:
        os.close(posix.open(name, os.O_RDONLY))  # a file that the sandbox cannot read is no fault of the program
    _limit(resource.RLIMIT_AS, zygote_bytes + confinement["memory_bytes"])
    if not confinement["lasting"]:
        _limit(resource.RLIMIT_CPU, int(min(confinement["seconds"], 1e9)) + BACKSTOP_SECONDS)
    _limit(resource.RLIMIT_FSIZE, confinement["scratch_bytes"])
    _limit(resource.RLIMIT_NOFILE, _OPEN_FILES)
    _limit(resource.RLIMIT_CORE, 1)  # unlike 0, this also stops dumps that are piped to a handler
    seccomp.install(_FILTER)
    return confinement


def rehearse() -> None:
    """Runs in the zygote the harmless parts of what every child does.

    Python sets up its parser and its tracebacks on first use, and adapts its caches and bytecode to what it runs. Each
    child would otherwise repeat that work, and copy every page that it writes to.
    """
    main = sys.modules["__main__"]
    try:
        program.execute("import math\nmath.sqrt(-1)", True, {})
    except ValueError as error:
        program.describe(error)
    request = RunRequest(code="x = str(0)\nNone", echo=True, modules={}, collect="", data=b"", cell=0, goes_home=False)
    for _ in range(_REHEARSALS):
        program.Interpreter(WORK).answer(marshal.loads(marshal.dumps(dict(request))))
        kernel.rehearse()
    sys.modules["__main__"] = main
    paths.TEMPORARY.clear()


def live(enclosure: Enclosure, zygote_pid: int, zygote_bytes: int, channel: int, stdout: int, stderr: int) -> NoReturn:
    """Runs a newly forked child to its end. It never returns into the forker's code, whatever goes wrong."""
    try:
        for source, target in ((stdout, 1), (stderr, 2), (channel, CHANNEL_FD)):
            os.dup2(source, target)
        try:
            confinement = _confine(enclosure, zygote_pid, zygote_bytes)
        except Exception as error:
            print(error, file=sys.stderr)
            raise
        _send(CONFINED)
        interpreter = program.Interpreter(confinement["scratch"] or WORK)
        for turn in itertools.count():
            ending, collected = interpreter.answer(_receive())
            program.flush()
            kernel.flush_c_streams()
            _send(REPORT.pack(ending.encode(), len(collected), turn) + collected)
    finally:
        os._exit(1)  # the host reads the status only if there was no report
