"""Builds the seccomp filter, a classic BPF program that allows only listed system calls. Others fail with ENOSYS."""

import ctypes
import errno
import fcntl
import os
import struct
import termios
from collections.abc import Iterable

from . import kernel
from .syscalls import CHECKED, FREE

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column in the tables, and AUDIT_ARCH
_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_OWN_PID = 0x7FEDCBA9  # stands for the pid, which is known only after the fork

# An operation, how many instructions to skip if its test holds, how many if it fails, and its operand.
Code = list[tuple[int, int, int, int]]

_ALLOW: Code = [(_RETURN, 0, 0, 0x7FFF0000)]
_KILL: Code = [(_RETURN, 0, 0, 0x80000000)]


def _fail(number: int) -> Code:
    return [(_RETURN, 0, 0, 0x00050000 | number)]


def _when(argument: int, values: Iterable[int], then: Code, otherwise: Code, mask: int = 0) -> Code:
    """Branches on the low 32 bits of an argument, which are all that the kernel reads of an `int`."""
    code = [(_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * argument)]
    if mask:
        code.append((_AND, 0, 0, mask))
    tests = [(_IF_EQUAL, later + len(otherwise), 0, value) for later, value in enumerate(values)]
    return code + tests[::-1] + otherwise + then


def _checks() -> dict[str, Code]:
    """Returns the code for each system call whose answer depends on its arguments, or is only pretended."""
    refuse, pretend = _fail(errno.EPERM), _fail(0)

    def opening(flags: int) -> Code:
        # Before ABI 3, Landlock lets a file that is opened for reading be truncated.
        truncating = [os.O_TRUNC | os.O_RDONLY, os.O_TRUNC | os.O_ACCMODE]
        return _when(flags, truncating, _fail(errno.EACCES), _ALLOW, mask=os.O_TRUNC | os.O_ACCMODE)

    plain_controls = [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL]
    return {
        "open": opening(1),
        "openat": opening(2),
        # The host must be able to measure and remove every folder in scratch.
        "mkdir": _when(1, [0o700], _ALLOW, refuse, mask=0o700),
        "mkdirat": _when(2, [0o700], _ALLOW, refuse, mask=0o700),
        "umask": _when(0, [0], _ALLOW, refuse, mask=0o700),
        # A lone process needs no locks, and a real one on a shared file would be felt by other processes.
        "fcntl": _when(1, plain_controls, _ALLOW, _when(1, [fcntl.F_SETLK, fcntl.F_SETLKW], pretend, refuse)),
        "flock": pretend,
        "ioctl": _when(1, [termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO], _ALLOW, _fail(errno.ENOTTY)),
        "kill": _when(0, [_OWN_PID], _ALLOW, refuse),
        "tgkill": _when(0, [_OWN_PID], _ALLOW, refuse),
        "prlimit64": _when(0, [0], _ALLOW, refuse),
        # `shutil.copy2` accepts this answer, and not ENOSYS.
        **dict.fromkeys(["listxattr", "llistxattr", "flistxattr"], _fail(errno.ENOTSUP)),
    }


def _search(spans: list[tuple[int, Code]]) -> Code:
    """Returns code that finds a call's rule by binary search. Each span is its first call number and its rule."""
    if len(spans) == 1:
        return spans[0][1]
    middle = len(spans) // 2
    lower = _search(spans[:middle])
    return [(_IF_AT_LEAST, len(lower), 0, spans[middle][0]), *lower, *_search(spans[middle:])]


def assemble(machine: str) -> bytes:
    """Returns the filter for an architecture. It is built once, in the zygote."""
    if machine not in _MACHINES or struct.calcsize("P") != 8:
        raise OSError(f"there is a seccomp table only for 64-bit Python on x86-64 and aarch64, not for {machine}")
    column, architecture = _MACHINES[machine]
    rules = {numbers[column]: _ALLOW for numbers in FREE.values()}
    rules |= {CHECKED[name][column]: code for name, code in _checks().items()}

    spans: list[tuple[int, Code]] = []
    for number in range(max(filter(None, rules)) + 2):
        code = rules.get(number, _fail(errno.ENOSYS))
        if not spans or code != spans[-1][1]:
            spans.append((number, code))
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_IF_EQUAL, 1, 0, architecture),
        *_KILL,
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        *_search(spans),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def install(program: bytes) -> None:
    """Puts this process's pid into the filter, and applies it. Nothing can remove it afterwards."""
    program = program.replace(struct.pack("I", _OWN_PID), struct.pack("I", os.getpid()))
    pointer = ctypes.c_char_p(program)
    header = struct.pack("H6x", len(program) // 8) + bytes(pointer)
    kernel.call("prctl", _PR_SET_SECCOMP, _MODE_FILTER, header, 0, 0)
