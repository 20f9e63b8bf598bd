"""The one temporary folder of a host process.

It holds the shelves of libraries, staged files and working directories.
"""

import contextlib
import itertools
import os
import socket
import subprocess
import sys
import tempfile

from . import janitor
from .inside.protocol import LOADER_VARIABLES
from .process import no_forking


def loader_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in LOADER_VARIABLES if name in os.environ}


class Workspace:
    def __init__(self) -> None:
        self.folder = os.path.join(os.path.realpath(tempfile.gettempdir()), janitor.PREFIX + os.urandom(8).hex())
        self._numbers = itertools.count()
        # The janitor sets to work when no process holds this any more.
        self._lifeline, far_end = socket.socketpair()
        far_end.setblocking(True)  # whatever default timeout the host has set
        with no_forking, far_end:
            self._janitor = subprocess.Popen(
                [sys.executable, "-S", "-s", "-P", janitor.__file__, self.folder],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=loader_environment(),
                start_new_session=True,
            )
        os.mkdir(self.folder, 0o700)
        self._lock = janitor.lock(self.folder)

    def new_folder(self, kind: str) -> str:
        folder = f"{self.folder}/{kind}-{next(self._numbers)}"
        os.mkdir(folder, 0o700)
        return folder

    def let_go(self) -> None:
        """Closes this process's descriptors, and disturbs no other process that has them."""
        if self._lifeline.fileno() >= 0:
            self._lifeline.close()
            os.close(self._lock)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._lifeline.shutdown(socket.SHUT_RDWR)
        self.let_go()
        self._janitor.wait()
        with contextlib.suppress(OSError):
            janitor.remove_tree(self.folder)  # in case the janitor was killed
