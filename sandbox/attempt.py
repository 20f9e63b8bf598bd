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
from typing import cast

from .call import Ending, Limits, Result
from .inside.protocol import CONFINED, EXIT, LENGTH, MAX_COLLECTED_BYTES, REPORT, Program, Setup
from .meter import Meter
from .output import Stream, combine
from .scratch import Scratch
from .zygote import Fault, Zygote

_TICK_SECONDS = 0.05
_PATIENCE_SECONDS = 60  # with a zygote that is asked to fork or to kill
_CHUNK_BYTES = 1 << 16
_CREDENTIALS = struct.Struct("iII")
_REPORTABLE = {ending.encode(): ending for ending in ("ok", "error", "memory", "scratch")}


class ZygoteLost(Exception):
    """The zygote died, or stopped answering, while the program ran."""


def _framed(message: Setup | Program) -> bytes:
    body = marshal.dumps(message)  # type: ignore[arg-type]
    return LENGTH.pack(len(body)) + body


class Attempt:
    def __init__(self, zygote: Zygote, limits: Limits, scratch: Scratch | None) -> None:
        self._zygote = zygote
        self._limits = limits
        self._scratch = scratch
        self._stdout, self._stderr = Stream(limits.output_bytes), Stream(limits.output_bytes)
        self._report = bytearray()
        self._exit: tuple[int, float] | None = None
        self._limit_met: Ending | None = None

    def run(self, setup: Setup, program: Program) -> Result:
        with contextlib.ExitStack() as cleanup:
            self._fork(cleanup)
            cleanup.callback(self._stop)
            pid = self._await_confinement(setup)
            with contextlib.suppress(OSError):  # a child that dies here is found by the watch
                self._channel.sendall(_framed(program), socket.MSG_NOSIGNAL)
            self._watch(pid)
            self._stop()
            for descriptor in list(self._readers):
                while self._read(descriptor):
                    pass
        if self._exit is None:
            raise ZygoteLost
        return self._result(*self._exit, collects=bool(program["collect"]))

    def _fork(self, cleanup: contextlib.ExitStack) -> None:
        with contextlib.ExitStack() as handed_over:
            self._leash, far_leash = socket.socketpair()
            self._channel, far_channel = socket.socketpair()
            for near, far in ((self._leash, far_leash), (self._channel, far_channel)):
                cleanup.enter_context(near).settimeout(_PATIENCE_SECONDS)
                handed_over.enter_context(far).setblocking(True)
            self._channel.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, True)
            self._readers: dict[int, Callable[[bytes], None]] = {self._channel.fileno(): self._add_to_report}
            descriptors = [far_leash.fileno(), far_channel.fileno()]
            for stream in (self._stdout, self._stderr):
                reading, writing = os.pipe()
                cleanup.callback(os.close, reading)
                handed_over.callback(os.close, writing)
                os.set_blocking(reading, False)
                self._readers[reading] = stream.add
                descriptors.append(writing)
            self._zygote.fork(descriptors)

    def _await_confinement(self, setup: Setup) -> int:
        """Returns the child's pid, which the kernel attaches to its message."""
        try:
            self._channel.sendall(_framed(setup), socket.MSG_NOSIGNAL)
            message, attached, _, _ = self._channel.recvmsg(len(CONFINED), socket.CMSG_SPACE(_CREDENTIALS.size))
        except TimeoutError:
            self._zygote.close()
            raise Fault("the zygote does not answer") from None
        except ConnectionError:
            message = b""
        if message != CONFINED:
            for descriptor in list(self._readers):
                self._read(descriptor)
            raise Fault(self._stderr.text(self._limits.output_bytes).strip() or "the zygote has died")
        return int(_CREDENTIALS.unpack(attached[0][2])[0])

    def _add_to_report(self, chunk: bytes) -> None:
        if len(self._report) <= REPORT.size + MAX_COLLECTED_BYTES:
            self._report += chunk

    def _read(self, descriptor: int) -> bool:
        """False if there was nothing to read."""
        try:
            chunk = os.read(descriptor, _CHUNK_BYTES)
        except (BlockingIOError, ConnectionError):
            return False
        self._readers[descriptor](chunk)
        return bool(chunk)

    def _watch(self, pid: int) -> None:
        """Returns when the child has ended or has met a limit."""
        meter = Meter(pid)
        poll = select.poll()
        for descriptor in (*self._readers, self._leash.fileno()):
            poll.register(descriptor, select.POLLIN)
        next_tick = time.monotonic() + _TICK_SECONDS
        while True:
            for descriptor, _ in poll.poll(_TICK_SECONDS * 1000):
                if descriptor not in self._readers:
                    return
                if not self._read(descriptor):
                    poll.unregister(descriptor)
            if time.monotonic() < next_tick:
                continue
            if meter.exceeds(self._limits.seconds):
                self._limit_met = "time"
            elif self._scratch and self._scratch.is_full(pid):
                self._limit_met = "scratch"
            if self._limit_met or not self._zygote.is_alive():
                return
            next_tick = time.monotonic() + _TICK_SECONDS

    def _stop(self) -> None:
        """Has the zygote kill the child, whatever it has claimed, and waits until it is gone."""
        if self._leash.fileno() < 0:
            return
        with self._leash, contextlib.suppress(OSError, struct.error):
            self._leash.shutdown(socket.SHUT_WR)
            self._exit = EXIT.unpack(self._leash.recv(EXIT.size))

    def _reported(self) -> tuple[Ending, bytes] | None:
        if len(self._report) < REPORT.size:
            return None
        name, length = REPORT.unpack_from(self._report)
        ending = _REPORTABLE.get(name.rstrip(b"\0"))
        if ending is None or length != len(self._report) - REPORT.size or length > MAX_COLLECTED_BYTES:
            return None
        return cast(Ending, ending), bytes(self._report[REPORT.size :])

    def _result(self, exit_code: int, cpu_seconds: float, collects: bool) -> Result:
        limits = self._limits
        ending: Ending
        collected, note = None, ""
        if self._limit_met:
            ending = self._limit_met
        elif exit_code == -signal.SIGKILL and cpu_seconds > limits.seconds:
            ending = "time"
        elif self._scratch and self._scratch.is_full():
            ending = "scratch"
        elif exit_code < 0:
            ending, note = "crash", f"The interpreter crashed: {signal.strsignal(-exit_code)}."
        elif reported := self._reported():
            ending = reported[0]
            collected = reported[1] if collects and ending == "ok" else None
        elif exit_code == 0 and not collects and not self._report:
            ending = "ok"
        else:
            ending, note = "error", f"The program ended abruptly, with exit status {exit_code}."
        # The time limit is not named, because what is left of an episode's time differs from run to run.
        note = {
            "time": "The program was stopped at its time limit.",
            "memory": f"The program ran out of memory (the limit is {limits.memory_mb} MB).",
            "scratch": f"The program filled its scratch space (the limit is {limits.scratch_mb} MB).",
        }.get(ending, note)
        output = combine(self._stdout, self._stderr, note, limits.output_bytes)
        return Result(ending, self._stdout.text(limits.output_bytes), output, collected, cpu_seconds)
