"""Removes a workspace once its host is gone, however the host ended. This file runs as a script of its own."""

import contextlib
import os
import sys
import time

PREFIX = "assaygym-sandbox-"
_ABANDONED_AFTER_SECONDS = 60
_LONGEST_PATH = 512


def remove_tree(top: str) -> None:
    """Removes a folder of any depth, which `shutil.rmtree` cannot. It moves deep folders up before it enters them."""
    folders = [top]
    for folder in folders:
        for entry in list(os.scandir(folder)):
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
            elif len(entry.path) < len(top) + _LONGEST_PATH:
                folders.append(entry.path)
            else:
                folders.append(os.path.join(top, os.urandom(16).hex()))
                os.rename(entry.path, folders[-1])
    for folder in reversed(folders):
        os.rmdir(folder)


def lock(folder: str) -> int:
    """Marks a workspace as in use until the descriptor is closed. Raises OSError if it is in use already."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _remove_abandoned(parent: str) -> None:
    """Clears up after janitors that were killed together with their hosts."""
    for name in os.listdir(parent):
        if not name.startswith(PREFIX):
            continue
        folder = os.path.join(parent, name)
        with contextlib.suppress(OSError):
            status = os.lstat(folder)
            if status.st_uid == os.geteuid() and time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                os.close(lock(folder))
                remove_tree(folder)


def main(workspace: str) -> None:
    with contextlib.suppress(OSError):
        _remove_abandoned(os.path.dirname(workspace))
    sys.stdin.buffer.read()
    # A call may go on writing for a moment.
    for _ in range(50):
        with contextlib.suppress(OSError):
            remove_tree(workspace)
        if not os.path.exists(workspace):
            return
        time.sleep(0.1)


if __name__ == "__main__":
    main(sys.argv[1])
