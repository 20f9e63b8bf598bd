"""One try at a call, seen from the host: feed the child, keep its time, and believe as little of it as possible."""

import contextlib
import marshal
import os
import select
import signal
import socket
import struct
import time
from collections.abc import Callable

from .call import Ending, Limits, Result
from .inside.protocol import CONFINED, LENGTH, Program, Setup
from .meter import Meter
from .output import Stream, combine
from .process import Process
from .report import Report
from .scratch import Scratch
from .zygote import Fault, Zygote

_TICK_SECONDS = 0.05
_CHUNK_BYTES = 1 << 16
_BUFFERED_CHUNKS = 64  # more than a pipe or a socket holds
_CREDENTIALS = struct.Struct("iII")


class ZygoteLost(Exception):
    """The zygote died, or stopped answering, while the program ran."""


def _framed(message: Setup | Program) -> bytes:
    body = marshal.dumps(message)  # type: ignore[arg-type]
    return LENGTH.pack(len(body)) + body


class Attempt:
    def __init__(self, zygote: Zygote, process: Process, limits: Limits, scratch: Scratch | None) -> None:
        self._zygote = zygote
        self._process = process
        self._limits = limits
        self._scratch = scratch
        self._stdout, self._stderr = Stream(limits.output_bytes), Stream(limits.output_bytes)
        self._report = Report()
        self._limit_met: Ending | None = None
        self._readers: dict[int, Callable[[bytes], None]] = {
            process.stdout: self._stdout.add,
            process.stderr: self._stderr.add,
            process.channel.fileno(): self._report.add,
        }

    def run(self, setup: Setup, program: Program) -> Result:
        pid = self._await_confinement(setup)
        with contextlib.suppress(OSError):  # a child that dies here is found by the watch
            self._process.channel.sendall(_framed(program), socket.MSG_NOSIGNAL)
        self._zygote.fork_ahead()
        meter = Meter(pid)
        self._watch(meter)
        # The child is killed whatever it claims. If it has reported, the kernel can take it apart while we go on.
        if self._report.ending() and (cpu_seconds := meter.cpu_seconds()):
            self._process.kill()
            end: tuple[int, float] | None = (0, cpu_seconds)
        else:
            end = self._process.end()
        if end is None:
            self._zygote.close()
            raise ZygoteLost
        self._drain()
        return self._result(*end, collects=bool(program["collect"]))

    def _await_confinement(self, setup: Setup) -> int:
        """Returns the child's pid, which the kernel attaches to its message."""
        try:
            self._process.channel.sendall(_framed(setup), socket.MSG_NOSIGNAL)
            message, attached, _, _ = self._process.channel.recvmsg(len(CONFINED), socket.CMSG_SPACE(_CREDENTIALS.size))
        except TimeoutError:
            self._zygote.close()
            raise Fault("the zygote does not answer") from None
        except ConnectionError:
            message = b""
        if message != CONFINED:
            self._drain()
            raise Fault(self._stderr.text(self._limits.output_bytes).strip() or "the zygote has died")
        return int(_CREDENTIALS.unpack(attached[0][2])[0])

    def _read(self, descriptor: int) -> bool:
        """False if there was nothing to read."""
        try:
            chunk = os.read(descriptor, _CHUNK_BYTES)
        except (BlockingIOError, ConnectionError):
            return False
        self._readers[descriptor](chunk)
        return bool(chunk)

    def _drain(self) -> None:
        """Reads what is already in the buffers."""
        for descriptor in self._readers:
            for _ in range(_BUFFERED_CHUNKS):
                if not self._read(descriptor):
                    break

    def _watch(self, meter: Meter) -> None:
        """Returns when the child has reported, has ended or has met a limit."""
        poll = select.poll()
        for descriptor in (*self._readers, self._process.leash.fileno()):
            poll.register(descriptor, select.POLLIN)
        next_tick = time.monotonic() + _TICK_SECONDS
        while not self._report.ending():
            for descriptor, _ in poll.poll(_TICK_SECONDS * 1000):
                if descriptor not in self._readers:
                    return
                if not self._read(descriptor):
                    poll.unregister(descriptor)
            if time.monotonic() < next_tick:
                continue
            if meter.exceeds(self._limits.seconds):
                self._limit_met = "time"
            elif self._scratch and self._scratch.is_full(meter.pid):
                self._limit_met = "scratch"
            if self._limit_met or not self._zygote.is_alive():
                return
            next_tick = time.monotonic() + _TICK_SECONDS

    def _result(self, exit_code: int, cpu_seconds: float, collects: bool) -> Result:
        limits = self._limits
        ending: Ending
        collected, note = None, ""
        if self._limit_met:
            ending = self._limit_met
        elif cpu_seconds > limits.seconds:
            ending = "time"
        elif self._scratch and self._scratch.is_full():
            ending = "scratch"
        elif exit_code < 0:
            ending, note = "crash", f"The interpreter crashed: {signal.strsignal(-exit_code)}."
        elif reported := self._report.ending():
            ending = reported
            if ending == "scratch" and self._scratch:
                self._scratch.check_the_disk(self._process)
            collected = self._report.collected() if collects and ending == "ok" else None
        elif exit_code == 0 and not collects and self._report.is_empty():
            ending = "ok"
        else:
            ending, note = "error", f"The program ended abruptly, with exit status {exit_code}."
        # The time limit is not named, because what is left of an episode's time differs from run to run.
        note = {
            "time": "The program was stopped at its time limit.",
            "memory": f"The program ran out of memory (the limit is {limits.memory_mb} MB).",
            "scratch": f"The program filled its scratch space (the limit is {limits.scratch_mb} MB).",
        }.get(ending, note)
        # How a write fails when scratch is full depends on the tier, so the complaints about it are not shown.
        stderr = Stream(limits.output_bytes) if ending == "scratch" else self._stderr
        output = combine(self._stdout, stderr, note, limits.output_bytes)
        return Result(ending, self._stdout.text(limits.output_bytes), output, collected, cpu_seconds)
