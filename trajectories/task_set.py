"""Exports tasks as a folder that `datasets` loads. It holds a table, the data files, and a SHA-256 manifest."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ..envs.env import AssayEnv
from ..envs.selection import scheduled, select
from ..tasks.requirements import require_choice, require_extra
from .output import json_lines_to, refuse_to_overwrite, replacing
from .store import PathLike
from .task_folder import write_files

MANIFEST = "SHA256SUMS"
_ROWS_AT_ONCE = 256
#: `datasets` caches a folder by its name and its card, so the card must change whenever the table does.
_CARD = """---
configs:
- config_name: default
  description: The table's SHA-256 is {digest}.
  data_files:
  - split: {split}
    path: {table}
---

Tasks from assaygym, {halves}. `files`, `attachments` and `reference_files` are JSON objects that map each name to its
path in this folder. `assay check-manifest` checks the folder against {manifest}.
"""


def export_tasks(
    env: str | Sequence[str],
    out: PathLike,
    count: int | None = None,
    *,
    seed: int = 0,
    format: str = "jsonl",
    private: bool = False,
    force: bool = False,
    **options: Any,
) -> int:
    """Writes `count` tasks of each env that matches, and returns their number. `private` adds their references."""
    require_choice("format", format, ("jsonl", "parquet"))
    if format == "parquet":
        require_extra("parquet", "pyarrow", "Parquet")
    folder, envs = Path(out), select(env, **options)
    schedules = [(made, scheduled(made, count, seed)) for made in envs]
    refuse_to_overwrite(folder, force)
    # What an earlier export left, perhaps references, must not stay beside this one.
    for stale in _read_manifest(folder) if (folder / MANIFEST).exists() else []:
        (folder / stale).unlink(missing_ok=True)

    table = f"tasks.{format}"
    written = {table, "README.md"}
    rows = (_row(made, task_id, folder, private, written) for made, task_ids in schedules for task_id in task_ids)
    total = (_write_parquet if format == "parquet" else _write_json_lines)(rows, folder / table)
    halves = "with their references: keep this folder from the solver" if private else "public halves only"
    split = envs[0].supply.split.replace("all", "tasks")  # `datasets` reserves the name "all"
    card = _CARD.format(split=split, table=table, digest=_sha256(folder / table), halves=halves, manifest=MANIFEST)
    (folder / "README.md").write_text(card, encoding="utf-8")
    lines = [f"{_sha256(folder / name)}  {name}\n" for name in sorted(written)]
    (folder / MANIFEST).write_text("".join(lines), encoding="utf-8")
    return total


def check_manifest(folder: PathLike) -> list[str]:
    """Returns a line for each file that is changed, missing or not listed. An empty list means that all is well."""
    folder = Path(folder)
    listed = _read_manifest(folder)
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()} - {MANIFEST}
    faults = [f"{name} is missing" for name in listed.keys() - present]
    faults += [f"{name} is not in the manifest" for name in present - listed.keys()]
    faults += [f"{name} has changed" for name in present & listed.keys() if _sha256(folder / name) != listed[name]]
    return sorted(faults)


def _row(env: AssayEnv, task_id: str, folder: Path, private: bool, written: set[str]) -> dict[str, Any]:
    def stored(files: Mapping[str, bytes | Path]) -> str:
        """Files are kept by content, so tasks that share a recording share its copy."""
        paths = {name: f"files/{_sha256(content)[:16]}/{Path(name).name}" for name, content in files.items()}
        write_files(folder, {path: files[name] for name, path in paths.items() if path not in written})
        written.update(paths.values())
        return json.dumps(paths)

    prompt, info = env.reset(options={"task": task_id})
    built, public = env.episode.built, env.task.public
    row = {
        "task_id": task_id,
        "env_id": built.id.family,
        "split": built.split,
        "level": built.id.level,
        "digest": built.digest,
        "prompt": prompt,
        "answer_schema": info.get("answer_schema", ""),
        "tools": json.dumps(env.tool_schemas()),
        "files": stored(public.files.contents),
        "attachments": stored({attachment.name: attachment.data for attachment in public.attachments}),
    }
    if private:
        row["reference"] = json.dumps(env.task.private.reference)
        row["reference_files"] = stored(env.task.private.reference_files())
        row |= {"solution": env.solution(), "unit": env.task.unit, "tags": json.dumps(dict(env.task.tags))}
    return row


def _write_json_lines(rows: Iterator[dict[str, Any]], path: Path) -> int:
    with json_lines_to(path) as write:
        return sum(1 for row in rows if write(row))


def _write_parquet(rows: Iterator[dict[str, Any]], path: Path) -> int:
    import pyarrow
    from pyarrow import parquet

    tables = map(pyarrow.Table.from_pylist, iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), []))
    first = next(tables)
    with replacing(path) as draft, parquet.ParquetWriter(draft, first.schema) as writer:
        writer.write_table(first)
        total: int = first.num_rows
        for table in tables:
            writer.write_table(table)
            total += table.num_rows
    return total


def _read_manifest(folder: Path) -> dict[str, str]:
    listed = {}
    for number, line in enumerate((folder / MANIFEST).read_text(encoding="utf-8-sig").splitlines(), 1):
        digest, _, name = line.strip().partition("  ")
        if line.strip() and (
            len(digest) != 64 or not (folder / name).resolve().parent.is_relative_to(folder.resolve())
        ):
            raise ValueError(f"{folder / MANIFEST}:{number}: a line is a SHA-256, two spaces and a path in the folder")
        if name:
            listed[name] = digest.lower()
    return listed


def _sha256(content: bytes | Path) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
