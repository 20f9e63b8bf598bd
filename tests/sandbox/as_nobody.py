"""Runs Python as an ordinary user. Start it as root; it changes no permission on the machine.

If the interpreter or the project lies in a folder that others cannot enter, such as /root, they are mounted at the same
paths in a private mount namespace, where an empty folder stands in for the closed one.
"""

import os
import stat
import sys
from pathlib import Path

from assaygym.sandbox.inside import kernel

NOBODY = 65534
NEW_MOUNTS, BIND, RECURSIVE, PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


def closed_parents(path):
    return [parent for parent in reversed(path.parents) if not parent.stat().st_mode & stat.S_IXOTH]


needed = {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, os.getcwd())}
blocked = sorted(filter(closed_parents, needed))
if blocked:
    kernel.call("unshare", NEW_MOUNTS)
    kernel.mount("", "/", flags=RECURSIVE | PRIVATE)
    held = {path: os.open(path, os.O_PATH) for path in blocked}
    for closed in {closed_parents(path)[0] for path in blocked}:
        kernel.mount("tmpfs", str(closed), "tmpfs", options="mode=755")
    os.umask(0o022)
    for path, descriptor in held.items():
        path.mkdir(parents=True, exist_ok=True)
        kernel.mount(f"/proc/self/fd/{descriptor}", str(path), flags=BIND | RECURSIVE)
    os.chdir(os.getcwd())

os.setgroups([])
os.setgid(NOBODY)
os.setuid(NOBODY)
os.execve(sys.executable, [sys.executable, *sys.argv[1:]], {"PATH": os.defpath, "HOME": "/nonexistent"})
