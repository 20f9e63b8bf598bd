"""Results appear whole or not at all, so that a failure, or an input that is also the output, loses nothing."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place if all goes well."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a regular file; give the path of one")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def json_lines_to(path: Path) -> Iterator[Callable[[object], object]]:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        yield lambda row: file.write(json.dumps(row) + "\n")
