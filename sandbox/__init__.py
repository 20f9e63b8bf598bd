"""Where untrusted code runs. It knows nothing of tasks."""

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
