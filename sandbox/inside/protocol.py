"""The messages and numbers that the host, a zygote and a call's process agree on.

For each call, the host sends one of the zygote's forkers `NEW_CHILD` with four descriptors: a leash, a channel, and the
call's stdout and stderr. The forker forks, and keeps only the leash. `NEW_FORKER` comes with one descriptor, which is
the new forker's control socket.

The channel joins the host to the child. The child sends `PREPARED` once it has done all that it can ahead of time. It
then receives a `Confinement`, confines itself and sends `CONFINED`. From then on it answers each message, which is a
`RunRequest` or the bytes of an exchange, with a report.

The leash joins the host to the forker, which answers each `ORDER` with a `STATUS`. When the child dies, or the host
shuts the leash, the forker kills and reaps the child and sends a last `STATUS`.
"""

import struct
from typing import TypedDict

# Without a mount namespace, the one way to give a folder the same path in every call is through a descriptor.
# The namespaces tier has real folders at these paths, so that a program prints the same on both tiers.
WORK_FD, SHELF_FD, CHANNEL_FD, RULESET_FD = 3, 4, 5, 6
WORK = f"/dev/fd/{WORK_FD}"
SHELF = f"/dev/fd/{SHELF_FD}"
FILENAME = "main.py"

#: All that is taken from the host's environment, as some interpreters cannot start without it. No call sees it.
LOADER_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME")

READY = b"ready"
NEW_CHILD, NEW_FORKER = b"c", b"f"
PREPARED = b"p"
CONFINED = b"confined"
LENGTH = struct.Struct("<Q")  # precedes each marshalled message to the child
REPORT = struct.Struct("<8sII")  # the ending, how many collected bytes follow, and how many reports came before
ORDER = struct.Struct("<cd")  # one of the two below, and for ALLOW the CPU seconds that the child may reach
PAUSE, ALLOW = b"p", b"a"  # the host's ends of the child's streams go with the first, and come back after the second
STATUS = struct.Struct("<id")  # ALIVE or the exit code (negative for a signal), and the CPU seconds
ALIVE = 256

MAX_COLLECTED_BYTES = 32 << 20
MAX_SCRATCH_ENTRIES = 4096
MAX_FIGURES = 8
MAX_FIGURE_BYTES = 3 << 20
MAX_FIGURE_PIXELS = 1600  # on a side
BACKSTOP_SECONDS = 3  # past its limit, a process is killed even if the host, which keeps time, is stopped


def cpu_clock(pid: int) -> int:
    """Returns the id of the clock that counts a process's CPU time, as clock_getcpuclockid(3) does."""
    return ~pid << 3 | 2


class ZygotePlan(TypedDict):
    """Tells a new zygote which tier to use, what to import, and which paths its calls may read."""

    tier: str
    libraries: str
    folder: str  # the zygote's own, holding its shelf
    visible: list[str]
    hidden: list[str]  # kept out of sight even where they lie within something visible


class Confinement(TypedDict):
    """Tells a child its limits and its files. It holds nothing that the model wrote."""

    seconds: float
    lasting: bool  # a notebook, for which `seconds` is the episode's, and the zygote is the backstop
    memory_bytes: int
    scratch_bytes: int
    scratch: str  # a folder that the host has filled; landlock tier only
    staged: dict[str, str]  # read-only copies, by their name in the working directory
    borrowed: dict[str, str]  # the user's own files, likewise


class RunRequest(TypedDict):
    """Tells a child what to run. It is sent only after the child has confined itself."""

    code: str
    echo: bool
    modules: dict[str, bytes | str]  # marshalled code, or source
    collect: bytes | str
    data: bytes | None  # None in a dialogue, where each exchange brings its own
    cell: int  # its number in a notebook, or 0
    goes_home: bool  # back to the working directory, where new files have been put
