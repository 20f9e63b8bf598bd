"""Writes each `Files` object to disk once, however many calls use it."""

import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .call import Files
from .janitor import remove_tree
from .workspace import Workspace

#: Past this, the files that were used longest ago are removed, and written again if they are needed.
MAX_STAGED_BYTES = 512 << 20
_BLOCK_BYTES = 4096
MODIFIED = 1_700_000_000  # a fixed time, for programs that print it


@dataclass
class Stage:
    """Where the files are, by their name in the working directory."""

    copies: dict[str, str] = field(default_factory=dict)
    borrowed: dict[str, str] = field(default_factory=dict)
    folder: str = ""
    size_bytes: int = 0
    users: int = 0


def check_files(files: Files) -> None:
    for name, content in files.contents.items():
        parts = name.split("/")
        if "\0" in name or {"", ".", ".."} & set(parts):
            raise ValueError(f"a sandbox file needs a plain relative path such as 'data/run.nc', not {name!r}")
        if any("/".join(parts[:end]) in files.contents for end in range(1, len(parts))):
            raise ValueError(f"the sandbox file {name!r} lies in a folder that has the name of another file")
        if not isinstance(content, bytes) and not os.path.isfile(content):
            raise FileNotFoundError(f"{content} is not a file, so it cannot be given to the sandbox as {name!r}")


def _remove(folder: str, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # a fork of the host must leave its parent's files alone
        with contextlib.suppress(OSError):
            remove_tree(folder)


class Staging:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._stages: weakref.WeakKeyDictionary[Files, Stage] = weakref.WeakKeyDictionary()  # oldest use first

    @contextlib.contextmanager
    def hold(self, files: Files) -> Iterator[Stage]:
        if not files.contents:
            yield Stage()
            return
        with self._lock:
            stage = self._stages.pop(files, None)
            if stage is None:
                stage = self._write(files)
            self._stages[files] = stage
            stage.users += 1
        try:
            yield stage
        finally:
            with self._lock:
                stage.users -= 1

    def forget(self, files: Files) -> None:
        """Makes the files be written again at their next use, if something has removed any of them."""
        with self._lock:
            stage = self._stages.get(files)
            if stage and not all(map(os.path.exists, stage.copies.values())):
                del self._stages[files]

    def _write(self, files: Files) -> Stage:
        check_files(files)
        copied = {name: content for name, content in files.contents.items() if isinstance(content, bytes)}
        size_bytes = _BLOCK_BYTES + sum(len(content) + _BLOCK_BYTES for content in copied.values())
        self._make_room(size_bytes)
        stage = Stage(folder=self._workspace.new_folder("files"), size_bytes=size_bytes)
        # The finalizer takes no lock, because the collector may run it while one is held.
        weakref.finalize(stage, _remove, stage.folder, os.getpid()).atexit = False
        for number, (name, content) in enumerate(files.contents.items()):
            if isinstance(content, bytes):
                path = stage.copies[name] = f"{stage.folder}/{number}"
                Path(path).write_bytes(content)
                os.utime(path, (MODIFIED, MODIFIED))
                # A call has no capabilities and cannot chmod, so this binds it even when the host is root.
                os.chmod(path, 0o444)
            else:
                stage.borrowed[name] = os.path.realpath(content)
        return stage

    def _make_room(self, size_bytes: int) -> None:
        stages = list(self._stages.items())
        excess = size_bytes + sum(stage.size_bytes for _, stage in stages) - MAX_STAGED_BYTES
        for files, stage in stages:
            if excess > 0 and not stage.users:
                excess -= stage.size_bytes
                del self._stages[files]
