"""Where untrusted code runs. It knows nothing of tasks."""

from .call import IMPORTABLE, NO_FILES, Call, Ending, Files, Libraries, Limits, Result, SandboxError, Tier

__all__ = ["IMPORTABLE", "NO_FILES", "Call", "Ending", "Files", "Libraries", "Limits", "Result", "SandboxError", "Tier"]
