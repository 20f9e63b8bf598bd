"""Uses Landlock, with which a process that has no privileges can limit the files that it may open.

The constants come from the kernel's userspace-api/landlock.rst.
"""

import os
import posix
import stat
import struct
from collections.abc import Iterable, Iterator

from . import kernel
from .protocol import RULESET_FD

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1

WRITE_FILE, READ_FILE, READ_DIR = 1 << 1, 1 << 2, 1 << 3
_REMOVE_DIR, _REMOVE_FILE, _MAKE_DIR, _MAKE_FILE = 1 << 4, 1 << 5, 1 << 7, 1 << 8
_REFER, _TRUNCATE = 1 << 13, 1 << 14
READ = READ_FILE | READ_DIR
EDIT = READ | WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER | _TRUNCATE
_RIGHTS_OF_FILES = READ_FILE | WRITE_FILE | _TRUNCATE
_RIGHTS_KNOWN_TO_ABI = {0: 0, 1: 13, 2: 14, 3: 15, 4: 15}
_TCP = _SIGNALS_AND_ABSTRACT_SOCKETS = 0b11


def abi() -> int:
    """Returns the version of Landlock in this kernel, or 0 if it has none."""
    try:
        return kernel.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


ABI = abi()
_HANDLED = (1 << _RIGHTS_KNOWN_TO_ABI.get(ABI, 16)) - 1
_RULESET = struct.pack("QQQ", _HANDLED, _TCP * (ABI >= 4), _SIGNALS_AND_ABSTRACT_SOCKETS * (ABI >= 6))


def rule(path: str, rights: int) -> bytes:
    """Returns a rule that grants rights at and below a path. It holds a descriptor, which the caller must close."""
    descriptor = posix.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _RIGHTS_OF_FILES
    return struct.pack("=Qi", rights & _HANDLED, descriptor)


def begin(rules: Iterable[bytes]) -> None:
    """Starts a ruleset with these rules, and keeps it at `RULESET_FD` until `enforce` is called."""
    ruleset = kernel.syscall(_CREATE_RULESET, _RULESET, len(_RULESET), 0)
    _add(ruleset, rules)
    os.dup2(ruleset, RULESET_FD)


def enforce(more_rules: Iterable[bytes]) -> None:
    """Adds the last rules. From then on, this process is denied whatever the ruleset does not grant."""
    _add(RULESET_FD, more_rules)
    kernel.syscall(_RESTRICT_SELF, RULESET_FD, 0)


def _add(ruleset: int, rules: Iterable[bytes]) -> None:
    for granted in rules:
        kernel.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, granted, 0)


def around(path: str, hidden: list[str]) -> Iterator[str]:
    """Yields paths that together cover `path` except for what is hidden in it, since a rule can have no exceptions."""
    within = [other for other in hidden if other.startswith(path + "/")]
    if not within:
        yield path
        return
    for entry in os.scandir(path):
        if not entry.is_symlink() and entry.path not in within:
            yield from around(entry.path, within)
