"""The warm process that forks a child for each call. It never sees a program, its files or its output."""

import contextlib
import gc
import marshal
import os
import resource
import select
import signal
import socket
import time
from dataclasses import dataclass, field

from . import child, habits, kernel, namespaces, program, view
from .fence import Fence
from .protocol import (
    ALIVE,
    BACKSTOP_SECONDS,
    CHANNEL_FD,
    ORDER,
    PAUSE,
    READY,
    RULESET_FD,
    STATUS,
    WORK_FD,
    ZygotePlan,
    cpu_clock,
)
from .warm import use_huge_pages, warm

_OPEN_FILES = 16384  # each Landlock rule holds one, and each idle notebook five
_STACK_BYTES = 8 << 20  # Linux's default


@dataclass(eq=False)
class _Running:
    pid: int
    leash: socket.socket
    ended: int  # readable once the process has ended
    streams: list[int] = field(default_factory=list)  # the host's ends, kept unread while the process is paused


class _Server:
    def __init__(self, control: socket.socket, enclosure: child.Enclosure) -> None:
        self._control = control
        self._enclosure = enclosure
        self._pid = os.getpid()
        self._running: dict[int, _Running] = {}  # by both of its descriptors
        self._allowed: dict[_Running, float] = {}  # the CPU seconds that each running notebook may reach
        self._poll = select.poll()
        self._poll.register(control, select.POLLIN)
        with open("/proc/self/statm", encoding="utf-8") as sizes:
            self._size_bytes = int(sizes.read().split()[0]) * resource.getpagesize()

    def serve(self) -> None:
        """Runs until the host closes the control socket, which its death does too."""
        while True:
            events = self._poll.poll(1000 if self._allowed else None)
            for call, seconds in self._allowed.items():
                if time.clock_gettime(cpu_clock(call.pid)) > seconds + BACKSTOP_SECONDS:
                    os.kill(call.pid, signal.SIGKILL)
            if not events:
                continue
            # One event at a time, as handling it may close descriptors that the others name.
            descriptor = events[-1][0]
            if descriptor in self._running:
                self._attend(self._running[descriptor], descriptor)
                continue
            message, descriptors, _, _ = socket.recv_fds(self._control, 1, 4)
            if not message:
                break
            self._fork(*descriptors)
        for call in set(self._running.values()):
            os.kill(call.pid, signal.SIGKILL)
            os.waitpid(call.pid, 0)

    def _fork(self, leash: int, *streams: int) -> None:
        pid = kernel.fork()
        if pid == 0:
            child.live(self._enclosure, self._pid, self._size_bytes, *streams)
        for stream in streams:
            os.close(stream)
        call = _Running(pid, socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, leash), kernel.open_process(pid))
        for descriptor in (leash, call.ended):
            self._running[descriptor] = call
            self._poll.register(descriptor, select.POLLIN)

    def _attend(self, call: _Running, descriptor: int) -> None:
        if descriptor == call.ended:
            self._reap(call)
            return
        with contextlib.suppress(OSError):
            order, streams, _, _ = socket.recv_fds(call.leash, ORDER.size, 3)
            if order:
                self._obey(call, streams, *ORDER.unpack(order))
                return
        os.kill(call.pid, signal.SIGKILL)
        self._poll.unregister(call.leash)

    def _obey(self, call: _Running, streams: list[int], order: bytes, seconds: float) -> None:
        if os.waitid(os.P_PID, call.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            call.streams += streams
            self._reap(call)
            return
        # A process can neither catch SIGSTOP nor, with the calls that seccomp leaves it, arrange for a SIGCONT.
        os.kill(call.pid, signal.SIGSTOP if order == PAUSE else signal.SIGCONT)
        if order == PAUSE:
            self._allowed.pop(call, None)
        else:
            self._allowed[call] = seconds
        socket.send_fds(call.leash, [STATUS.pack(ALIVE, 0)], call.streams)
        for stream in call.streams:
            os.close(stream)
        call.streams = streams

    def _reap(self, call: _Running) -> None:
        _, status, usage = os.wait4(call.pid, 0)
        with contextlib.suppress(OSError):
            call.leash.send(STATUS.pack(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime))
        self._allowed.pop(call, None)
        for finished in (call.leash.detach(), call.ended):
            with contextlib.suppress(KeyError):
                self._poll.unregister(finished)
            del self._running[finished]
            os.close(finished)
        for stream in call.streams:
            os.close(stream)


def _forget_the_host() -> None:
    """Undoes what a process inherits through exec."""
    os.umask(0o022)
    wanted = dict.fromkeys([resource.RLIMIT_AS, resource.RLIMIT_CPU, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE], -1)
    for kind, value in (wanted | {resource.RLIMIT_NOFILE: _OPEN_FILES, resource.RLIMIT_STACK: _STACK_BYTES}).items():
        ceiling = resource.getrlimit(kind)[1]
        finite = [limit for limit in (value, ceiling) if limit != resource.RLIM_INFINITY]
        resource.setrlimit(kind, (min(finite, default=resource.RLIM_INFINITY), ceiling))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def _rehearse() -> None:
    """Python sets up its parser and its tracebacks on first use."""
    try:
        program.execute("import math\nmath.sqrt(-1)", True, {})
    except ValueError as error:
        program.describe(error)


def main() -> None:
    _forget_the_host()
    nothing = os.open(os.devnull, os.O_RDONLY)
    for reserved in (WORK_FD, CHANNEL_FD, RULESET_FD):
        os.dup2(nothing, reserved)
    plan: ZygotePlan = marshal.loads(os.read(0, 1 << 17))
    if plan["tier"] == "namespaces":
        namespaces.enter()
    control = socket.socket(fileno=os.dup(0))
    os.dup2(nothing, 0)

    gc.disable()
    habits.adopt()
    warm(plan["libraries"])
    _rehearse()
    view.add_shared_objects(plan)
    enclosure = namespaces.Jail(plan) if plan["tier"] == "namespaces" else Fence(plan)
    habits.settle(plan["visible"])
    if len(os.listdir("/proc/self/task")) != 1:
        raise RuntimeError("a library started a thread, so the zygote cannot fork safely")
    program.flush()
    kernel.flush_c_streams()
    gc.freeze()
    gc.enable()
    use_huge_pages()

    server = _Server(control, enclosure)
    control.send(READY)
    server.serve()
    os._exit(0)
