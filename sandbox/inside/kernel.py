"""Makes the Linux system calls that Python does not wrap, through ctypes."""

import ctypes
import os
import signal
import struct

_libc = ctypes.PyDLL(None, use_errno=True)
# Looked up now, or each child would search every loaded library for them.
_FUNCTIONS = {
    name: _libc[name] for name in ("capset", "fflush", "fork", "madvise", "mount", "mprotect", "prctl", "unshare")
}

_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_CAPABILITY_VERSION_3 = 0x20080522
_PIDFD_OPEN, _CLOSE_RANGE = 434, 436  # calls added since Linux 5.1 have one number on all architectures

Argument = int | bytes | None


def _checked(result: int, function: str) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


def call(function: str, *arguments: Argument) -> int:
    """Calls a function of the C library, and raises OSError if it fails."""
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    return _checked(_FUNCTIONS[function](*words), function)


def syscall(number: int, *arguments: Argument) -> int:
    """Makes a system call by its number, and raises OSError if it fails. Its integers must fit C's `int`."""
    return _checked(_libc.syscall(number, *arguments), "system call")


def fork() -> int:
    """Forks without the hooks of `os.fork`. A lone thread does not need them, and they would reseed `random`."""
    return _checked(_FUNCTIONS["fork"](), "fork")


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    """Calls mount(2), and names the path in any error."""
    try:
        call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode())
    except OSError as error:
        error.filename = source or target
        raise


def open_process(pid: int) -> int:
    """Returns a descriptor that becomes readable when the process ends. Some builds of Python lack `os.pidfd_open`."""
    return syscall(_PIDFD_OPEN, pid, 0)


def close_from(first: int) -> None:
    """Closes every descriptor from `first` up.

    In some builds of Python `os.closerange` tries each number in turn, so it is used only before Linux 5.9.
    """
    try:
        syscall(_CLOSE_RANGE, first, -1, 0)
    except OSError:
        os.closerange(first, os.sysconf("SC_OPEN_MAX"))


def die_with_parent(parent_pid: int | None = None) -> None:
    """Has the kernel kill this process when its parent dies. Given the parent's pid, it raises if that is too late."""
    call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if parent_pid is not None and os.getppid() != parent_pid:
        raise OSError("the zygote has died")


def drop_privileges() -> None:
    """Gives up every capability, and the right to gain any back."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def rehearse() -> None:
    """Makes calls that change nothing, so that ctypes and Python have seen these functions before the first fork."""
    call("madvise", None, 0, 0)
    os.close(open_process(os.getpid()))


def flush_c_streams() -> None:
    """Writes out what libraries have printed through C's own buffers."""
    _FUNCTIONS["fflush"](None)
