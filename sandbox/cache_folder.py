"""Where the host keeps results between runs. They can hold right answers, so no call may see this folder."""

import os
import warnings
from pathlib import Path

CACHE_VARIABLE = "ASSAY_CACHE"


def cache_folder() -> Path | None:
    """The folder, which need not exist yet, or None if the cache is turned off."""
    setting = os.environ.get(CACHE_VARIABLE, "").strip()
    if setting.lower() == "off":
        return None
    parent = os.path.expanduser(setting or os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    if not os.path.isabs(parent):
        warnings.warn(f"nothing is cached in {parent!r}; set {CACHE_VARIABLE} to an absolute path or off", stacklevel=1)
        return None
    return Path(parent, "assaygym-cache")
