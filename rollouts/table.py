"""Earlier names of what `backend.py` defines, kept for programs that import them."""

from ..envs.driver import Reply as Move
from .backend import Backend as Table
from .backend import Job
from .backend import LocalBackend as LocalTable
from .backend import Progress as Position
from .backend import WorkedEpisode as Script

__all__ = ["Job", "LocalTable", "Move", "Position", "Script", "Table"]
