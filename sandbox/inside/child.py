"""The life of one call's process: confine, say so, then answer each message with a report."""

import itertools
import marshal
import os
import resource
import sys
from typing import Any, NoReturn, Protocol

from . import kernel, program, seccomp
from .protocol import BACKSTOP_SECONDS, CHANNEL_FD, CONFINED, LENGTH, REPORT, RULESET_FD, WORK, Confinement

_OPEN_FILES = 256
_LARGEST_LIMIT = 1 << 62
_FILTER = seccomp.assemble(os.uname().machine)


class Enclosure(Protocol):
    def prepare(self) -> None:
        """Does what can be done before the call is known."""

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
    ceiling = resource.getrlimit(kind)[1]
    value = min(value, _LARGEST_LIMIT if ceiling == resource.RLIM_INFINITY else ceiling)
    resource.setrlimit(kind, (value, value))


def _check_the_hosts_limits(confinement: Confinement, zygote_bytes: int) -> None:
    """A program that met a lower limit than it was told would be blamed for it."""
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
    kernel.die_with_parent()
    if os.getppid() != zygote_pid:
        raise OSError("the zygote has died")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # the flags of an inherited one would outlast the call
    enclosure.prepare()
    kernel.close_from(RULESET_FD + 1)  # the zygote's, and other calls'
    program.execute("str(0)\nNone", True, {})  # while waiting, copy the pages that any program writes to

    confinement: Confinement = _receive()
    _check_the_hosts_limits(confinement, zygote_bytes)
    enclosure.enter(confinement)
    kernel.close_from(RULESET_FD)
    for name in confinement["borrowed"]:
        os.close(os.open(name, os.O_RDONLY))  # a file that the sandbox cannot read is no fault of the program
    _limit(resource.RLIMIT_AS, zygote_bytes + confinement["memory_bytes"])
    if not confinement["lasting"]:
        _limit(resource.RLIMIT_CPU, int(min(confinement["seconds"], 1e9)) + BACKSTOP_SECONDS)
    _limit(resource.RLIMIT_FSIZE, confinement["scratch_bytes"])
    _limit(resource.RLIMIT_NOFILE, _OPEN_FILES)
    _limit(resource.RLIMIT_CORE, 1)  # unlike 0, this also stops dumps that are piped to a handler
    seccomp.install(_FILTER)
    return confinement


def live(enclosure: Enclosure, zygote_pid: int, zygote_bytes: int, channel: int, stdout: int, stderr: int) -> NoReturn:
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
