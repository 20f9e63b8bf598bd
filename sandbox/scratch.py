"""A call's working directory in the landlock tier. It is a real folder, which the host fills, measures and removes."""

import contextlib
import errno
import os
import shutil
import stat
from collections.abc import Iterator

from .inside.protocol import MAX_SCRATCH_ENTRIES
from .janitor import remove_tree
from .process import Process, ZygoteLost
from .staging import Stage
from .workspace import Workspace

_PAGE_BYTES = 4096
_FULL_DISK_BYTES = 1 << 20


class Scratch:
    def __init__(self, workspace: Workspace, stage: Stage, limit_bytes: int) -> None:
        self.folder = workspace.new_folder("scratch")
        self._stage = stage
        self._limit_bytes = limit_bytes

    def fill(self) -> None:
        for folder in {os.path.dirname(name) for name in [*self._stage.copies, *self._stage.borrowed]} - {""}:
            os.makedirs(f"{self.folder}/{folder}", exist_ok=True)
        for name, source in self._stage.copies.items():
            os.link(source, f"{self.folder}/{name}")
        for name, source in self._stage.borrowed.items():
            os.symlink(source, f"{self.folder}/{name}")

    def is_full(self, pid: int | None = None) -> bool:
        """Tells whether the folder is over its limit.

        Given the call's pid, it also counts deleted files that are still open.
        """
        entries_left = MAX_SCRATCH_ENTRIES + len(self._stage.copies) + len(self._stage.borrowed)
        bytes_left = self._limit_bytes
        try:
            for status in self._contents(pid):
                entries_left -= 1
                # A call cannot make links, so a file with two names is a staged one.
                if stat.S_ISREG(status.st_mode) and status.st_nlink <= 1:
                    bytes_left -= -(-status.st_size // _PAGE_BYTES) * _PAGE_BYTES
                if entries_left <= 0 or bytes_left <= 0:
                    return True
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            return True  # too deep to measure
        return False

    def _contents(self, pid: int | None) -> Iterator[os.stat_result]:
        moved_meanwhile = contextlib.suppress(FileNotFoundError, NotADirectoryError)
        folders = [self.folder]
        for folder in folders:
            with moved_meanwhile, os.scandir(folder) as entries:
                for entry in entries:
                    with moved_meanwhile:
                        yield entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        if pid is not None:
            with contextlib.suppress(OSError):
                held = [os.stat(f"/proc/{pid}/fd/{number}") for number in os.listdir(f"/proc/{pid}/fd")]
                yield from (status for status in held if status.st_nlink == 0)

    def check_the_disk(self, process: Process) -> None:
        """Raises if the host's disk is full.

        A write that failed within the limit is then not the program's fault.
        """
        process.end()  # which frees the files that it had deleted
        if shutil.disk_usage(self.folder).free < _FULL_DISK_BYTES:
            raise OSError(errno.ENOSPC, "The disk is full: free some space, or set TMPDIR", self.folder)

    def remove(self, process: Process) -> None:
        try:
            remove_tree(self.folder)
        except OSError:  # the process is killed, but has not stopped writing yet
            with contextlib.suppress(ZygoteLost):
                process.end()
            with contextlib.suppress(OSError):  # what is left goes with the workspace
                remove_tree(self.folder)
