"""The host's side of one confined process. It sends the code, keeps the time, and trusts nothing that comes back."""

import marshal
import os
import select
import signal
import socket
import struct
from collections.abc import Callable

from .call import Ending, Limits, Result
from .inside.protocol import CONFINED, LENGTH, PREPARED, WORK, Confinement, RunRequest
from .meter import Meter
from .output import Stream, combine
from .process import ZygoteLost
from .report import Report
from .scratch import Scratch
from .staging import Stage
from .workspace import Workspace
from .zygote import Fault, Zygote

_CHUNK_BYTES = 1 << 16
_BUFFERED_CHUNKS = 64  # more than a pipe or a socket holds
_CREDENTIALS = struct.Struct("iII")
_SURVIVABLE = ("ok", "error", "memory")


def _framed(message: Confinement | RunRequest | bytes) -> bytes:
    body = marshal.dumps(message)  # type: ignore[arg-type]
    return LENGTH.pack(len(body)) + body


class Execution:
    """One confined process, from its start to its end.

    A plain call uses `ask` once and then `finish`. A dialogue uses `ask` many times. A notebook uses `pause` and
    `resume` between its cells.
    """

    def __init__(self, zygote: Zygote, limits: Limits) -> None:
        self._zygote = zygote
        self._limits = limits
        self._owner_pid = os.getpid()
        self._scratch: Scratch | None = None
        self._turns = 0
        self._process = zygote.take()
        self._begin(limits.seconds)

    def _begin(self, seconds: float) -> None:
        self._seconds = seconds
        self._stdout, self._stderr = Stream(self._limits.output_bytes), Stream(self._limits.output_bytes)
        self._report = Report(self._turns)
        self._limit_met: Ending | None = None
        self._readers: dict[int, Callable[[bytes], None]] = {
            self._process.stdout: self._stdout.add,
            self._process.stderr: self._stderr.add,
            self._process.channel.fileno(): self._report.add,
        }
        self._poll = select.poll()
        for descriptor in (*self._readers, self._process.leash.fileno()):
            self._poll.register(descriptor, select.POLLIN)

    def confine(self, workspace: Workspace, stage: Stage, tier: str, lasting: bool) -> None:
        """Gives the process its files and limits, and waits until it is safe to send it code."""
        limits, channel = self._limits, self._process.channel
        self._stage = stage  # its files last while something refers to it
        if tier == "landlock":
            self._scratch = Scratch(workspace, stage, limits.scratch_mb << 20)
            self._scratch.fill()
        confinement = Confinement(
            seconds=limits.episode_seconds if lasting else limits.seconds,
            lasting=lasting,
            memory_bytes=limits.memory_mb << 20,
            scratch_bytes=limits.scratch_mb << 20,
            scratch=self._scratch.folder if self._scratch else "",
            staged=stage.copies,
            borrowed=stage.borrowed,
        )
        try:
            channel.sendall(_framed(confinement), socket.MSG_NOSIGNAL)
            channel.recv(len(PREPARED))
            message, attached, _, _ = channel.recvmsg(len(CONFINED), socket.CMSG_SPACE(_CREDENTIALS.size))
        except TimeoutError:
            self._zygote.close()
            raise Fault("the zygote does not answer") from None
        except ConnectionError:
            message = b""
        if message != CONFINED:
            self._zygote.drop_spares()  # what killed this one may have killed them all
            self._end()
            self._drain()
            raise Fault(self._stderr.text(limits.output_bytes).strip() or "the call's process died as it started")
        channel.setblocking(False)
        self._meter = Meter(_CREDENTIALS.unpack(attached[0][2])[0])  # the kernel attaches the sender's pid
        if lasting:
            self._process.allow(limits.seconds)

    @property
    def working_directory(self) -> str:
        """The host's path to the working directory.

        The program controls everything below this path, but no part of it.
        """
        return self._scratch.folder if self._scratch else f"/proc/{self._meter.pid}/root{WORK}"

    def ask(self, message: RunRequest | bytes) -> bytes | None:
        """Sends a program or a dialogue's data, and waits.

        Returns the bytes of the reply, or None if the process failed.
        """
        self._report = Report(self._turns)
        self._readers[self._process.channel.fileno()] = self._report.add
        self._turns += 1
        self._unsent = memoryview(_framed(message))
        self._send()
        if self._turns == 1:
            self._zygote.fork_ahead()
        self._watch()
        return self._report.collected() if self._report.ending == "ok" and not self._limit_met else None

    def finish(self, collects: bool) -> Result:
        """Kills the process, whatever it has reported, and returns how it ended."""
        # If it has reported, the kernel can take it apart while we go on.
        if self._report.ending and (cpu_seconds := self._meter.cpu_seconds()):
            self._process.kill()
            return self._result(0, cpu_seconds, collects)
        exit_code, cpu_seconds = self._end()
        return self._result(exit_code, max(0.0, cpu_seconds - self._meter.charged_seconds), collects)

    def pause(self) -> tuple[Result, bytes | None]:
        """Ends a cell, and returns its result and its reply's bytes. The bytes are None if the process cannot go on."""
        if self._report.ending not in _SURVIVABLE or self._limit_met:
            return self.finish(collects=False), None
        self._drain()
        if not self._process.pause():
            return self.finish(collects=False), None
        if self._scratch and self._scratch.is_full(self._meter.pid):
            self._limit_met = "scratch"
        result = self._result(0, self._meter.charge(), collects=False)
        return result, self._report.collected() if result.ending in _SURVIVABLE else None

    def resume(self, seconds: float) -> bool:
        """Begins a cell. Returns False if the process has died since the last one."""
        if not self._process.allow(self._meter.charged_seconds + seconds):
            return False
        self._begin(seconds)
        return True

    def check_the_host(self) -> None:
        """Ends the process, and raises if the zygote is lost or the disk is full."""
        self._end()
        if self._scratch:
            self._scratch.check_the_disk(self._process)

    def is_inherited(self) -> bool:
        """Tells whether this is a fork of the host, which must leave its parent's process alone."""
        return os.getpid() != self._owner_pid

    def close(self) -> None:
        """Ends the process. It takes no lock, because the garbage collector may call it."""
        if not self.is_inherited():
            self._process.kill()
            if self._scratch:
                self._scratch.remove(self._process)
        self._process.let_go()

    def _end(self) -> tuple[int, float]:
        try:
            return self._process.end()
        except ZygoteLost:
            self._zygote.close()
            raise

    def _send(self) -> None:
        """Sends as much as can be sent without waiting, because the program may have stopped reading."""
        channel = self._process.channel
        try:
            self._unsent = self._unsent[channel.send(self._unsent, socket.MSG_NOSIGNAL) :]
        except BlockingIOError:
            pass
        except ConnectionError:
            self._unsent = memoryview(b"")  # the watch finds out why
        self._poll.register(channel, select.POLLIN | (select.POLLOUT if self._unsent else 0))

    def _read(self, descriptor: int) -> bool:
        """Reads from one descriptor. Returns False if there was nothing to read."""
        try:
            chunk = os.read(descriptor, _CHUNK_BYTES)
        except (BlockingIOError, ConnectionError):
            return False
        self._readers[descriptor](chunk)
        return bool(chunk)

    def _drain(self, *others: int) -> None:
        """Reads what is already in the buffers of the output, and of any other descriptors."""
        for descriptor in () if self._process.is_paused else (self._process.stdout, self._process.stderr, *others):
            for _ in range(_BUFFERED_CHUNKS):
                if not self._read(descriptor):
                    break

    def _watch(self) -> None:
        """Returns when the process has reported, has ended or has met a limit."""
        self._meter.start_waiting()
        while not (self._report.ending or self._limit_met):
            for descriptor, events in self._poll.poll(self._meter.ms_to_next_look()):
                if descriptor not in self._readers:
                    self._drain(self._process.channel.fileno())
                    return
                if events & select.POLLOUT:
                    self._send()
                if events != select.POLLOUT and not self._read(descriptor):
                    self._poll.unregister(descriptor)
            if self._report.is_malformed or (self._report.ending and self._unsent):
                self._limit_met = "error"
            elif self._meter.is_due():
                if self._meter.exceeds(self._seconds, self._waits_for_us):
                    self._limit_met = "time"
                elif self._scratch and self._scratch.is_full(self._meter.pid):
                    self._limit_met = "scratch"
                if not self._zygote.is_alive():
                    raise ZygoteLost

    def _waits_for_us(self) -> bool:
        channel = self._process.channel.fileno()
        return bool(self._report.ending) or any(descriptor == channel for descriptor, _ in self._poll.poll(0))

    def _result(self, exit_code: int, cpu_seconds: float, collects: bool) -> Result:
        # A process can outlive its zygote's folder for a moment. Its mounts go with that, so it may fail for no reason.
        if not self._zygote.is_intact():
            raise ZygoteLost
        self._drain()
        limits = self._limits
        ending: Ending
        collected, note = None, ""
        if self._limit_met:
            ending, note = self._limit_met, "The program wrote to a file descriptor that belongs to the sandbox."
        elif cpu_seconds > self._seconds:
            ending = "time"
        elif self._scratch and not self._process.is_paused and self._scratch.is_full():
            ending = "scratch"
        elif exit_code < 0:
            ending, note = "crash", f"The interpreter crashed: {signal.strsignal(-exit_code)}."
        elif self._report.ending:
            ending = self._report.ending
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
