"""Keeps the results of costly work on disk, so that another process need not do the work again.

An entry is one file, named after its key. It holds a checksum and then plain bytes, and it appears by an atomic rename,
so processes share the folder without a lock. Whatever goes wrong with the disk only means that the work is done again.
"""

import hashlib
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from ..sandbox.cache_folder import cache_folder

MAX_BYTES = 1 << 30
#: A smaller entry counts as this much, which bounds the number of files that each write has to look through.
MIN_ENTRY_BYTES = 128 << 10
_SUFFIX = ".entry"
_CHECKSUM_BYTES = 32
_IS_BYPASSED: ContextVar[bool] = ContextVar("is_bypassed", default=False)


@contextmanager
def bypassed() -> Iterator[None]:
    """Within this block all work is really done: the cache is neither read nor written."""
    token = _IS_BYPASSED.set(True)
    try:
        yield
    finally:
        _IS_BYPASSED.reset(token)


def remembered(inputs: Iterable[bytes], work: Callable[[], bytes]) -> bytes:
    """What `work` returns, from the disk if it was done before. `inputs` must cover all that the result depends on."""
    folder = None if _IS_BYPASSED.get() else _private_folder()
    if folder is None:
        return work()
    key = hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in inputs)).hexdigest()
    path = folder / (key + _SUFFIX)
    result = _read(path)
    if result is None:
        result = work()
        with suppress(OSError):
            _write(path, result)
    return result


def _private_folder() -> Path | None:
    """A folder that others can open is not used, because they could read the right answers or plant wrong ones."""
    folder = cache_folder()
    if folder is None or sys.platform != "linux":
        return None
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return None
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        warnings.warn(f"nothing is cached in {folder}; it must belong to you and have the mode 700", stacklevel=1)
        return None
    return folder


def _checksum(path: Path, result: bytes) -> bytes:
    """It covers the key too, so an entry under another entry's name is a miss."""
    return hashlib.sha256(path.name.encode() + result).digest()


def _read(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    result = content[_CHECKSUM_BYTES:]
    if content[:_CHECKSUM_BYTES] != _checksum(path, result):
        return None
    with suppress(OSError):
        os.utime(path)  # The time of last use decides which entries are dropped first.
    return result


def _write(path: Path, result: bytes) -> None:
    content = _checksum(path, result) + result
    if len(content) > MAX_BYTES:
        return
    # A draft has the entries' suffix, so one that a killed process leaves behind is counted, and dropped in its turn.
    descriptor, draft = tempfile.mkstemp(_SUFFIX, "draft-", path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    _trim(path.parent)


def _trim(folder: Path) -> None:
    """Drops the entries that have gone unused for longest, until the others fit."""
    entries = []
    for entry in os.scandir(folder):
        if entry.name.endswith(_SUFFIX):
            with suppress(FileNotFoundError):  # Another process may be trimming too.
                status = entry.stat()
                entries.append((status.st_mtime_ns, max(status.st_size, MIN_ENTRY_BYTES), entry.path))
    total_bytes = 0
    for _, size_bytes, path in sorted(entries, reverse=True):
        total_bytes += size_bytes
        if total_bytes > MAX_BYTES:
            Path(path).unlink(missing_ok=True)
