"""Writes result files so that each appears whole or not at all. A failure then loses nothing."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..envs.printing import printable


def refuse_to_overwrite(path: Path, force: bool, inputs: Iterable[Path] = ()) -> None:
    if path.exists() and any(path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is also an input; choose another path")
    occupied = any(path.iterdir()) if path.is_dir() else path.is_file()
    if occupied and not force:
        raise FileExistsError(f"{path} exists; choose another path, or give --force to overwrite it")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the path of a draft beside `path`. If no exception is raised, the draft then takes its place."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} is not a regular file; give the path of one")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_json_lines(path: Path) -> None:
    if path.suffix.lower() in (".gz", ".parquet", ".csv"):
        raise ValueError(f"this is written as plain JSON Lines, so name it .jsonl and not {path.name}")


@contextmanager
def json_lines_to(path: Path) -> Iterator[Callable[[object], object]]:
    require_json_lines(path)
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        yield lambda row: file.write(json.dumps(row) + "\n")


def as_cell(value: object) -> object:
    """Returns a value as a CSV cell that a spreadsheet will not take for a formula."""
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
