"""The host's handle on a zygote process."""

import contextlib
import marshal
import os
import socket
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path

from .call import Libraries
from .inside.protocol import READY, SHELF_FD, ZygotePlan
from .janitor import remove_tree
from .libraries import build_shelf
from .process import Process, ZygoteLost, no_forking, start_forker
from .workspace import Workspace, loader_environment

_BOOT = Path(__file__).parent / "inside" / "boot.py"
_START_SECONDS = 600  # cadquery without bytecode, on a busy machine
#: This many fork even cadquery as fast as one host process can make calls. Each costs the host five descriptors.
MOST_FORKERS = 8
_ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "TZ": "UTC0",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",
    "LD_BIND_NOW": "1",  # or each child would look up the C functions that the zygote has not called yet
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "HDF5_USE_FILE_LOCKING": "FALSE",
    "MPLBACKEND": "Agg",
}


class Fault(Exception):
    """Raised when the sandbox fails before any submitted code has run."""


class Zygote:
    """A warm process, its forkers, and a stock of spares: children that were forked ahead and wait for a call.

    There is one spare for each forker. It starts with one forker, and gets another whenever a call has to wait for a
    child, up to one for each of `cores`.
    """

    def __init__(self, workspace: Workspace, tier: str, libraries: Libraries, cores: int = 1) -> None:
        self._folder = Path(workspace.new_folder("zygote"))
        shelf = self._shelf = self._folder / "shelf"
        visible, hidden = build_shelf(shelf, libraries)
        plan = ZygotePlan(tier=tier, libraries=libraries, folder=str(self._folder), visible=visible, hidden=hidden)
        self._ready = False
        self._most_forkers = min(cores, MOST_FORKERS)
        self._spares: deque[Process] = deque()  # oldest first
        self._has_been_used = False
        self._lock = threading.Lock()
        with no_forking, open(self._folder / "log", "wb") as log, contextlib.ExitStack() as handed_over:
            self._control, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
            self.forkers = deque([self._control])  # their control sockets, in the order of their next turns
            handed_over.enter_context(far_end).setblocking(True)  # whatever default timeout the host has set
            self._control.settimeout(_START_SECONDS)
            self._control.send(marshal.dumps(dict(plan)))
            self._process = subprocess.Popen(
                # Not -I, which would ignore PYTHONHASHSEED.
                [sys.executable, "-S", "-s", "-P", _BOOT, shelf, str(SHELF_FD), libraries],
                stdin=far_end.fileno(),
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=_ENVIRONMENT | loader_environment() | {"HOME": str(self._folder)},
                start_new_session=True,  # Ctrl-C is for the host
            )

    def wait_until_ready(self) -> None:
        if self._ready:
            return
        with contextlib.suppress(OSError):
            self._ready = self._control.recv(len(READY)) == READY
        if not self._ready:
            lines = (self._folder / "log").read_text(encoding="utf-8", errors="replace").splitlines()
            self.close()
            raise Fault(lines[-1]) if lines else ZygoteLost()

    def take(self) -> Process:
        """Returns a child for one call: the oldest spare, or a new child if there is none."""
        try:
            with self._lock:
                if self._control.fileno() < 0:  # another thread has found it dead
                    raise ZygoteLost
                if len(self.forkers) < self._most_forkers and self._is_behind():
                    self.forkers.appendleft(start_forker(self._control))
                self._has_been_used = True
                return self._spares.popleft() if self._spares else self._fork()
        except ConnectionError:
            self.close()
            raise ZygoteLost from None

    def fork_ahead(self) -> None:
        """Asks for as many children as the stock lacks, and does not wait for them."""
        with self._lock, contextlib.suppress(OSError):  # a later call meets the same error, and reports it
            while len(self._spares) < len(self.forkers):
                self._spares.append(self._fork())

    def drop_spares(self) -> None:
        """Ends the spares, so that the next call gets a new child."""
        with self._lock:
            while self._spares:
                spare = self._spares.pop()
                spare.kill()
                spare.let_go()

    def _is_behind(self) -> bool:
        return self._spares[0].is_late() if self._spares else self._has_been_used

    def _fork(self) -> Process:
        self.forkers.rotate(-1)
        return Process(self.forkers[-1])

    def is_alive(self) -> bool:
        return self._process.poll() is None and self._control.fileno() >= 0

    def is_intact(self) -> bool:
        """Tells whether the zygote is alive and still has its folder, which a cleaner of /tmp may remove."""
        return self.is_alive() and os.access(self._shelf, os.F_OK)

    def let_go(self) -> None:
        """Closes this process's descriptors, and disturbs no other process that has them."""
        for control in self.forkers:
            control.close()
        while self._spares:
            self._spares.pop().let_go()

    def close(self) -> None:
        """Ends the zygote and its calls."""
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        with self._lock:
            self.let_go()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=2 if self._ready else 0)
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            remove_tree(str(self._folder))
