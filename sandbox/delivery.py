"""Puts a task's new files into the working directory of a process that is already running.

The program controls all that is in that folder, so each step is taken from a descriptor, and none follows a link.
"""

import contextlib
import itertools
import os
import stat
from pathlib import Path

from .call import Files
from .staging import MODIFIED, check_files

_FOLDER = os.O_RDONLY | getattr(os, "O_DIRECTORY", 0) | getattr(os, "O_NOFOLLOW", 0)


def deliver(working_directory: str, old: Files, new: Files) -> bool:
    """Writes the files that are new or changed, and removes those that are withdrawn.

    Returns False if nothing changed.
    """
    if new is old:
        return False
    check_files(new)
    changes = {name: new.contents.get(name) for name in [*old.contents, *new.contents]}
    changes = {name: content for name, content in changes.items() if content != old.contents.get(name)}
    for name, content in changes.items():
        with contextlib.ExitStack() as opened:
            folder = os.open(working_directory, _FOLDER)
            opened.callback(os.close, folder)
            *parents, last = name.split("/")
            for parent in parents:
                if not _is_folder(parent, folder):
                    _clear(parent, folder)
                    os.mkdir(parent, 0o700, dir_fd=folder)
                folder = os.open(parent, _FOLDER, dir_fd=folder)
                opened.callback(os.close, folder)
            _clear(last, folder)
            if content is not None:
                _write(last, folder, content if isinstance(content, bytes) else Path(content).read_bytes())
    return bool(changes)


def _is_folder(name: str, folder: int) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
    except FileNotFoundError:
        return False


def _clear(name: str, folder: int) -> None:
    """Removes whatever has this name. A folder is moved aside and not deleted, because it may be of any depth."""
    if _is_folder(name, folder):
        taken = set(os.listdir(folder))
        aside = next(free for number in itertools.count(1) if (free := f"{name[:50]}.{number}") not in taken)
        os.rename(name, aside, src_dir_fd=folder, dst_dir_fd=folder)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(name, dir_fd=folder)  # from outside a mount namespace, this also undoes a bind mount


def _write(name: str, folder: int, content: bytes) -> None:
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444, dir_fd=folder), "wb") as file:
        file.write(content)
        file.flush()
        os.utime(file.fileno(), (MODIFIED, MODIFIED))
