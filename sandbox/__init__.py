"""The sandbox, where untrusted code runs. It knows nothing of tasks.

A zygote is a process that has imported the libraries once. Each call runs in a fork of it, which confines itself before
it is sent any code. The host is the process that uses the sandbox, and `inside/` is the code on the other side.
"""

from .call import IMPORTABLE, NO_FILES, Call, Ending, Files, Libraries, Limits, Result, SandboxError, Tier
from .dialogue import converse
from .notebook import Notebook
from .pool import concurrency, run, started_tier, tier_in_force
from .promises import guarantees

__all__ = [
    "IMPORTABLE",
    "NO_FILES",
    "Call",
    "Ending",
    "Files",
    "Libraries",
    "Limits",
    "Notebook",
    "Result",
    "SandboxError",
    "Tier",
    "concurrency",
    "converse",
    "guarantees",
    "run",
    "started_tier",
    "tier_in_force",
]
