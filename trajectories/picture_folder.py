"""Writes the pictures of an export as files. They are named by their content, so episodes of one task share theirs."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..envs.env import encoded
from .format import Message, Trajectory
from .rebuild import Rebuilder


@dataclass(frozen=True)
class PictureFolder:
    folder: Path
    rebuilder: Rebuilder

    def of_prompt(self, episode: Trajectory) -> list[dict[str, str]]:
        """Returns the prompt's attachments. A trajectory only names them, so its task is built again."""
        return encoded(self.rebuilder.reset_to(episode).task.public.attachments) if episode.get("attachments") else []

    def store(self, picture: Mapping[str, str]) -> Path:
        data, suffix = base64.b64decode(picture["data"]), "jpeg" if picture["media_type"] == "image/jpeg" else "png"
        path = self.folder / f"{hashlib.sha256(data).hexdigest()[:16]}.{suffix}"
        self.folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def row(self, episode: Trajectory, columns: Mapping[str, list[Message]]) -> dict[str, Any]:
        """Converts a row into TRL's form for vision models.

        Each content is a list of parts, and `images` lists the files.
        """
        images: list[str] = []
        unplaced = self.of_prompt(episode)

        def with_parts(message: Message) -> Message:
            nonlocal unplaced
            message = dict(message)
            pictures = message.pop("pictures", [])
            if message["role"] == "user" and unplaced:
                pictures, unplaced = unplaced, []
            images.extend(str(self.store(picture).resolve()) for picture in pictures)
            parts = [{"type": "text", "text": message["content"]}, *({"type": "image"} for _ in pictures)]
            return message | {"content": parts}

        return {name: list(map(with_parts, messages)) for name, messages in columns.items()} | {"images": images}
