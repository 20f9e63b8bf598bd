"""Starts a zygote: it imports the libraries once, prepares what all calls share, and becomes the first forker."""

import gc
import marshal
import os
import resource
import signal
import socket

from . import child, habits, kernel, memory, namespaces, program, view
from .fence import Fence
from .forker import Forker
from .protocol import CHANNEL_FD, READY, RULESET_FD, WORK_FD, ZygotePlan
from .warm import warm

_OPEN_FILES = 16384  # each Landlock rule holds one, and each idle notebook five
_STACK_BYTES = 8 << 20  # Linux's default


def _forget_the_host() -> None:
    """Resets the inherited umask, soft limits and signals, so that programs behave alike under any host."""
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


def main() -> None:
    """Reads the host's plan, warms up, says that it is ready, and then forks children until the host goes."""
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
    view.add_shared_objects(plan)
    enclosure = namespaces.Jail(plan) if plan["tier"] == "namespaces" else Fence(plan)
    habits.settle(plan["visible"])
    if len(os.listdir("/proc/self/task")) != 1:
        raise RuntimeError("a library started a thread, so the zygote cannot fork safely")
    child.rehearse()
    program.flush()
    kernel.flush_c_streams()
    gc.freeze()
    gc.enable()
    memory.merge_mappings()
    memory.use_huge_pages()

    forker = Forker(control, enclosure, memory.address_space_bytes())
    control.send(READY)
    forker.serve()
