"""Reads and writes trajectory files. Many processes can append to one file, and a crash loses no finished episode."""

import gzip
import json
import os
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from .format import Trajectory, validated

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

_LINE_START = '{"format_version"'


class TornLine(UserWarning):
    """Warns that a line was skipped, because its writer died partway through it."""


def prepare(path: PathLike) -> Path:
    """Makes sure, before any work is done, that episodes can be appended here."""
    path = Path(path).absolute()
    if path.suffix.lower() == ".gz":
        raise ValueError(f"{path}: a torn write would spoil a gzip file; record to .jsonl, and compress it afterwards")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(0)
        lines = (line.decode("utf-8-sig", errors="replace").strip() for line in (file if path.is_file() else ()))
        first = next(filter(None, lines), "")
    if not _LINE_START.startswith(first) and '"format_version"' not in first:
        raise ValueError(f"{path} is not a trajectory file, so nothing is appended to it")
    return path


@contextmanager
def reserved(path: PathLike) -> Iterator[Path]:
    """Keeps other runs away from this file. Two runs that resumed the same file would play its tasks twice."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    marker = path.with_name(f".{path.name}.lock")
    with marker.open("wb") as file, ExitStack() as held:
        try:
            held.enter_context(_locked(file, wait=False))
        except BlockingIOError:
            raise ValueError(f"another run is writing {path}; wait for it, or choose another file") from None
        held.callback(marker.unlink, missing_ok=True)
        yield path


def append(path: PathLike, episode: Trajectory) -> None:
    """Writes one whole line or, if the disk is full, raises OSError and leaves the file as it was."""
    line = json.dumps(episode).encode() + b"\n"
    with open(path, "a+b", buffering=0) as file, _locked(file):
        size = file.seek(0, os.SEEK_END)
        if size:
            file.seek(size - 1)
            if file.read(1) != b"\n":
                line = b"\n" + line
        try:
            unwritten = memoryview(line)
            while unwritten:
                unwritten = unwritten[file.write(unwritten) :]
        except OSError:
            file.truncate(size)
            raise


def read(paths: Paths, *more: PathLike) -> Iterator[Trajectory]:
    """Yields the episodes in these files, plain or `.gz`, as dicts. A half-written line gives a `TornLine` warning."""
    return (episode for _, episode in located([*listed(paths), *more]))


def located(paths: Paths) -> Iterator[tuple[str, Trajectory]]:
    """Yields each episode with its place, written as `file:line`."""
    for path in listed(paths):
        for number, line in json_lines(path):
            try:
                yield f"{path}:{number}", validated(line)
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from None


def listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def json_lines(path: Path) -> Iterator[tuple[int, object]]:
    number, opener = 0, gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, text in enumerate(file, 1):
                if text := text.removeprefix("\ufeff").strip():
                    try:
                        yield number, json.loads(text)
                    except (ValueError, RecursionError) as error:
                        if not _is_torn(text, error) or (text == "{" and number == 1):
                            raise ValueError(
                                f"{path}:{number}: this is not JSON Lines, an episode a line: {error}"
                            ) from None
                        warnings.warn(TornLine(f"{path}:{number}: skipped a torn line"), stacklevel=1)
    except EOFError:
        warnings.warn(TornLine(f"{path}:{number + 1}: the compressed file is cut off here"), stacklevel=1)
    except (UnicodeDecodeError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} must be UTF-8 text, or gzip with the suffix .gz: {error}") from None


def _is_torn(text: str, error: Exception) -> bool:
    """Tells whether the line is an episode that was cut off, and not a whole one with a fault in it."""
    if not isinstance(error, json.JSONDecodeError) or not _LINE_START.startswith(text[: len(_LINE_START)]):
        return False
    unread = text[error.pos :]
    return error.msg.startswith("Unterminated") or (len(unread) <= len(r"\ud83e\uddea") and not unread.endswith("}"))


@contextmanager
def _locked(file: BinaryIO, *, wait: bool = True) -> Iterator[None]:
    """Holds an exclusive lock on the file.

    The lock is released explicitly. Closing the file would not do that if a process forked meanwhile, and shares it.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)
