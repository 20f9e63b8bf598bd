"""What the host, a zygote and a call's process agree on.

The host sends a zygote four descriptors and nothing else: a leash, a channel, and the call's stdout and stderr. The
zygote forks. Over the channel the child receives a `Setup`, confines itself, sends `CONFINED`, receives a `Program`,
and sends a report. When the child dies, or the host shuts the leash, the zygote kills and reaps it and sends `EXIT`.
"""

import struct
from typing import TypedDict

# Without a mount namespace, the one way to give a folder the same path in every call is through a descriptor.
# The namespaces tier has real folders at these paths, so that a program prints the same on both tiers.
WORK_FD, SHELF_FD, CHANNEL_FD, RULESET_FD = 3, 4, 5, 6
WORK = f"/dev/fd/{WORK_FD}"
SHELF = f"/dev/fd/{SHELF_FD}"

#: All that is taken from the host's environment, as some interpreters cannot start without it. No call sees it.
LOADER_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME")

READY = b"ready"
CONFINED = b"confined"
LENGTH = struct.Struct("<Q")  # precedes each marshalled message to the child
REPORT = struct.Struct("<8sQ")  # the ending, and how many collected bytes follow
EXIT = struct.Struct("<id")  # the exit code (negative for a signal) and the CPU seconds

MAX_COLLECTED_BYTES = 32 << 20
MAX_SCRATCH_ENTRIES = 4096


class Plan(TypedDict):
    """What a zygote is started with."""

    tier: str
    libraries: str
    folder: str  # the zygote's own, holding its shelf
    visible: list[str]
    hidden: list[str]  # kept out of sight even where they lie within something visible


class Setup(TypedDict):
    seconds: float
    memory_bytes: int
    scratch_bytes: int
    scratch: str  # a folder that the host has filled; landlock tier only
    staged: dict[str, str]  # read-only copies, by their name in the working directory
    borrowed: dict[str, str]  # the user's own files, likewise


class Program(TypedDict):
    code: str
    echo: bool
    modules: dict[str, bytes | str]  # marshalled code, or source
    collect: bytes | str
    data: bytes
