"""The loop of a warm process that forks children for the host, and then pauses, kills and reaps them.

A process can fork only one child at a time, and a fork takes milliseconds. So the zygote, which is the first forker,
makes copies of itself when the host asks for them. They share its memory, and each serves a control socket of its own.
"""

import contextlib
import os
import select
import signal
import socket
import struct
import time
from dataclasses import dataclass, field
from typing import NoReturn

from . import child, kernel
from .protocol import ALIVE, BACKSTOP_SECONDS, NEW_CHILD, ORDER, PAUSE, STATUS, cpu_clock

_ROOM_FOR_DESCRIPTORS = socket.CMSG_SPACE(4 * 4)
_CHILD_DESCRIPTORS, _FORKER_DESCRIPTORS = struct.Struct("4i"), struct.Struct("i")


@dataclass(eq=False)
class _Child:
    """A child that has not been reaped yet, and the descriptors by which its forker watches it."""

    pid: int
    leash: int
    ended: int  # becomes readable when the process ends
    streams: list[int] = field(default_factory=list)  # the host's ends, kept unread while the process is paused


class Forker:
    """Serves one control socket. It never sees a program, its files or its output.

    After each fork, the kernel copies every page that this process writes to, and Python writes to each object that it
    touches. That is why the path of a plain call uses bare descriptors, and as few objects as it can.
    """

    def __init__(self, control: socket.socket, enclosure: child.Enclosure, zygote_bytes: int) -> None:
        self._control = control
        self._enclosure = enclosure
        self._zygote_bytes = zygote_bytes
        self._pid = os.getpid()
        self._children: dict[int, _Child] = {}  # by both of its descriptors
        self._allowed: dict[_Child, float] = {}  # the CPU seconds that each running notebook may reach
        self._copies: dict[int, tuple[int, socket.socket]] = {}  # the pid and control of each, by its `ended`
        self._poll = select.poll()
        self._poll.register(control, select.POLLIN)

    def serve(self) -> NoReturn:
        """Runs until the host closes the control socket or dies, or until another forker dies.

        The forkers of a zygote end together, so that the host has only one kind of loss to recover from.
        """
        while True:
            events = self._poll.poll(1000 if self._allowed else None)
            for notebook, seconds in self._allowed.items():
                if time.clock_gettime(cpu_clock(notebook.pid)) > seconds + BACKSTOP_SECONDS:
                    os.kill(notebook.pid, signal.SIGKILL)
            if not events:
                continue
            # One event at a time, as handling it may close descriptors that the others name.
            descriptor, event = events[-1]
            if descriptor in self._children:
                self._attend(self._children[descriptor], descriptor, event)
            elif descriptor in self._copies or not self._answer_the_host():
                self._end()

    def _answer_the_host(self) -> bool:
        """Forks what the host asks for. Returns False if the host has gone."""
        request, attached, _, _ = self._control.recvmsg(1, _ROOM_FOR_DESCRIPTORS)
        if request == NEW_CHILD:
            self._fork_child(*_CHILD_DESCRIPTORS.unpack(attached[0][2]))
        elif request:
            self._fork_copy(*_FORKER_DESCRIPTORS.unpack(attached[0][2]))
        return bool(request)

    def _fork_child(self, leash: int, channel: int, stdout: int, stderr: int) -> None:
        pid = kernel.fork()
        if pid == 0:
            child.live(self._enclosure, self._pid, self._zygote_bytes, channel, stdout, stderr)
        for stream in (channel, stdout, stderr):
            os.close(stream)
        ended = kernel.open_process(pid)
        self._children[leash] = self._children[ended] = _Child(pid, leash, ended)
        self._poll.register(leash, select.POLLIN | select.POLLRDHUP)
        self._poll.register(ended, select.POLLIN)

    def _fork_copy(self, descriptor: int) -> None:
        """Starts another forker, which serves this descriptor as its control socket."""
        control = socket.socket(fileno=descriptor)
        pid = kernel.fork()
        if pid == 0:
            kernel.die_with_parent(self._pid)
            self._let_go()
            Forker(control, self._enclosure, self._zygote_bytes).serve()
        ended = kernel.open_process(pid)
        self._copies[ended] = (pid, control)
        self._poll.register(ended, select.POLLIN)

    def _let_go(self) -> None:
        """Closes what a new copy has inherited. If it kept a leash open, the host would not see the original die."""
        self._control.close()
        for _, control in self._copies.values():
            control.close()
        streams = [stream for each in set(self._children.values()) for stream in each.streams]
        for descriptor in (*self._children, *self._copies, *streams):
            os.close(descriptor)

    def _attend(self, process: _Child, descriptor: int, event: int) -> None:
        """Handles the end of a child, or the host's word on its leash."""
        if descriptor == process.ended:
            self._reap(process)
        elif event != select.POLLIN or not self._obey(process):  # the host has shut the leash
            os.kill(process.pid, signal.SIGKILL)
            self._poll.unregister(process.leash)

    def _obey(self, process: _Child) -> bool:
        """Pauses a notebook's process or lets it run, as the host orders. Returns False if the host has gone."""
        with contextlib.suppress(OSError), contextlib.ExitStack() as borrowed:
            leash = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, process.leash)
            borrowed.callback(leash.detach)
            message, streams, _, _ = socket.recv_fds(leash, ORDER.size, 3)
            order, seconds = ORDER.unpack(message)
            returned, process.streams = process.streams, process.streams + streams
            if os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                self._reap(process)
                return True
            # A process can neither catch SIGSTOP nor, with the calls that seccomp leaves it, arrange for a SIGCONT.
            os.kill(process.pid, signal.SIGSTOP if order == PAUSE else signal.SIGCONT)
            if order == PAUSE:
                self._allowed.pop(process, None)
            else:
                self._allowed[process] = seconds
            socket.send_fds(leash, [STATUS.pack(ALIVE, 0)], returned)
            for stream in returned:
                os.close(stream)
            process.streams = streams
            return True
        return False

    def _reap(self, process: _Child) -> None:
        """Collects a child that has ended, tells the host how it ended, and closes its descriptors."""
        _, status, usage = os.wait4(process.pid, 0)
        try:  # noqa: SIM105 (this is on the path of every call)
            os.write(process.leash, STATUS.pack(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime))
        except OSError:
            pass  # the host has its result already
        self._allowed.pop(process, None)
        for finished in (process.leash, process.ended):
            self._poll.register(finished)  # so that it can be unregistered, even if it has been before
            self._poll.unregister(finished)
            del self._children[finished]
            os.close(finished)
        for stream in process.streams:
            os.close(stream)

    def _end(self) -> NoReturn:
        """Ends this forker's children and its copies, and waits for them, so that none outlives the zygote."""
        for _, control in self._copies.values():
            control.shutdown(socket.SHUT_RDWR)
        pids = {process.pid for process in self._children.values()}
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        for pid in [*pids, *(pid for pid, _ in self._copies.values())]:
            os.waitpid(pid, 0)
        os._exit(0)
