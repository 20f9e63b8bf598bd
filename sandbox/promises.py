"""Says in plain words what each tier guarantees on this machine."""

import sys

_BOTH = [
    "Each call is a fresh process, and so is each persistent episode, which is stopped between its calls.",
    "It can read only Python, an allowlist of libraries and its own task's files.",
    "It can write only to its own scratch folder, which also serves as its /tmp and is removed afterwards.",
    "It has no network, no capabilities and none of the host's environment variables.",
    "It cannot start a process or a thread, or signal another process.",
    "CPU time, memory and output are limited. Time spent idle, or waiting for a core or the host, is not charged.",
]
_KERNEL_GAP = "Gap: the kernel is shared, so an exploit of it is not stopped."


def guarantees(tier_name: str) -> list[str]:
    """Returns a line for each guarantee of "namespaces" or "landlock", and then one for each gap."""
    if tier_name not in ("namespaces", "landlock"):
        raise ValueError(f"the tier must be namespaces or landlock, not {tier_name!r}")
    if sys.platform != "linux":
        return [f"Gap: no tier runs on {sys.platform}."]
    from .inside.landlock import ABI

    if tier_name == "namespaces":
        lines = ["Other files do not exist for it, and scratch is a tmpfs with a hard size."]
        if ABI >= 2:
            lines.append(f"Landlock (ABI {ABI}) is a second guard on files.")
        else:
            lines.append("Gap: without Landlock (ABI 2 or later), the mounts are the only guard on files.")
        return [*_BOTH, *lines, _KERNEL_GAP]
    if not ABI:
        return ["Gap: this kernel has no Landlock, so this tier does not run."]
    lines = [
        f"Landlock (ABI {ABI}) guards files, and seccomp everything else.",
        "Gap: a program can learn whether a path that it knows exists, and its size and times.",
        "Gap: one file's size has a hard limit, but the total in scratch is polled, so it can overshoot.",
    ]
    if ABI < 2:
        lines.append("Gap: this version of Landlock does not let a file be renamed into another folder.")
    return [*_BOTH, *lines, _KERNEL_GAP]
