"""Writes a task's public half into a folder, for a solver that must see nothing else."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from ..envs.env import AssayEnv
from ..tasks.task import Public


def public_files(public: Public) -> dict[str, bytes | Path]:
    return {**public.files.contents, **{attachment.name: attachment.data for attachment in public.attachments}}


def write_public(env: AssayEnv, folder: Path) -> None:
    """Writes the prompt, the task's files, its attachments and the answer's schema.

    The seed and the id are left out.
    """
    public = env.task.public
    texts = {"prompt.md": env.episode.prompt}
    if public.answer:
        texts["answer_schema.json"] = json.dumps(public.answer.schema(), indent=2)
    if env.episode.rules.protocol == "native":
        texts["tools.json"] = json.dumps(env.tool_schemas(), indent=2)
    write_files(folder, public_files(public) | {name: f"{text}\n".encode() for name, text in texts.items()})


def write_files(folder: Path, files: Mapping[str, bytes | Path]) -> None:
    for name, content in files.items():
        target = folder / name
        if not target.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"the task's file {name!r} would lie outside {folder}")
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copyfile(content, target)
        else:
            target.write_bytes(content)
