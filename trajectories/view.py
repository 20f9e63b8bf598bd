"""Episodes, and tasks that have none yet, as one self-contained HTML page."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import resources
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2

from ..envs.env import AssayEnv
from ..envs.replies import all_reasoning, python_blocks, visible_text
from ..envs.selection import scheduled, select
from ..sandbox import SandboxError
from ..tasks.figures import png
from ..tasks.hashing import digest_of
from ..tasks.requirements import MissingExtra
from ..tasks.task_id import TaskId
from . import store
from .format import StepRecord, Trajectory, replies_of
from .output import refuse_to_overwrite, replacing
from .proposals import calls_in
from .rebuild import Rebuilder
from .replay import regraded

MAX_ENTRIES = 5000


@dataclass
class _Entry:
    """`pictures` are keys of the page's own table of images, so that episodes of one task share theirs."""

    task_id: str
    prompt: str
    episode: Trajectory | None = None
    pictures: list[int] = field(default_factory=list)
    remark: str = ""

    @property
    def facets(self) -> dict[str, object]:
        task_id, episode = TaskId.parse(self.task_id), self.episode
        return {
            "suite": task_id.family.partition("/")[0],
            "family": task_id.family,
            "level": task_id.level,
            "model": episode["provenance"].get("policy", "unknown") if episode else "none",
            "outcome": episode["verdict"]["outcome"] if episode else "not played",
        }


def view(
    paths: store.Paths,
    out: store.PathLike,
    *,
    env: str | Sequence[str] = (),
    count: int | None = None,
    seed: int = 0,
    pictures: bool = True,
    force: bool = False,
    **options: Any,
) -> int:
    """Writes the page, and returns its number of entries. `env` adds those of its `count` tasks that have no episode.

    Pictures rebuild each task, from `salt` and `source` where it had them, and grade its submission again.
    """
    out, paths = Path(out), store.listed(paths)
    refuse_to_overwrite(out, force, inputs=paths)
    episodes = list(islice(store.read(paths), MAX_ENTRIES + 1))
    played = {episode["task_id"] for episode in episodes}
    waiting = ((made, task_id) for made in select(env, **options) for task_id in scheduled(made, count, seed))
    unplayed = list(islice((item for item in waiting if item[1] not in played), MAX_ENTRIES + 1))
    if not 0 < len(episodes) + len(unplayed) <= MAX_ENTRIES:
        raise ValueError(f"a page holds from 1 to {MAX_ENTRIES} episodes and tasks; `assay report` takes any number")

    gallery: dict[str, int] = {}
    rebuilder = Rebuilder(options.get("salt"), options.get("source"), options.get("sandbox", "auto"))
    entries = [_Entry(episode["task_id"], episode["prompt"], episode) for episode in episodes]
    drawn: dict[str, list[int]] = {}
    for entry, episode in zip(entries if pictures else [], episodes, strict=False):
        try:
            rebuilt = rebuilder.reset_to(episode)
            # Only the picture of a program's work, or of an answer between marks, shows what was submitted.
            shows_work = rebuilt.task.private.render and (rebuilt.task.public.program or rebuilt.task.public.marks)
            actions = [step["action"] for step in episode["steps"]] if shows_work else None
            if (key := digest_of(episode["task_id"], episode["digest"], actions)) not in drawn:
                if shows_work:
                    regraded(rebuilt, episode.copy())
                drawn[key] = _pictures(rebuilt, gallery)
            entry.pictures = drawn[key]
        except (ValueError, MissingExtra, SandboxError) as error:
            entry.remark = f"No picture: {error}"
    for made, task_id in unplayed:
        prompt, _ = made.reset(options={"task": task_id})
        entries.append(_Entry(task_id, prompt, pictures=_pictures(made, gallery) if pictures else []))

    with replacing(out) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(_page(entries, list(gallery)))
    return len(entries)


def _pictures(env: AssayEnv, gallery: dict[str, int]) -> list[int]:
    images = [(item.media_type, item.data) for item in env.task.public.attachments if "image/" in item.media_type]
    if env.task.private.render:
        images.insert(0, ("image/png", png(env.task.private.render(env.episode.verdict))))
    urls = [f"data:{media_type};base64,{base64.b64encode(data).decode()}" for media_type, data in images]
    return [gallery.setdefault(url, len(gallery)) for url in urls]


def _parts(step: StepRecord) -> Iterator[tuple[str, str, str]]:
    """A turn as (kind, title, text)."""
    action = step["action"]
    text, calls = visible_text(action), calls_in(step)
    if reasoning := all_reasoning(action):
        yield "reasoning", "reasoning", reasoning
    if calls and not any(call.fault for call in calls):
        yield "prose", "", text.partition("<tool_call>")[0]
        for call in calls:
            code = (call.arguments or {}).get("code")
            alone = isinstance(code, str) and len(call.arguments or {}) == 1
            yield "code", call.name, str(code) if alone else json.dumps(call.arguments, ensure_ascii=False)
    else:
        position = 0
        for block in python_blocks(text):
            yield "prose", "", text[position : block.start]
            yield "code", "python", block.code
            position = block.end
        yield "prose", "", text[position:]
        if isinstance(action, dict) and calls:
            yield "code", "unreadable calls", json.dumps(action["tool_calls"], ensure_ascii=False)
    for reply in list(replies_of(step)) or [{"content": step["observation"]}]:
        yield "output", f"{reply.get('name', '')} output".strip(), reply["content"]
        for item in reply.get("pictures", []):
            yield "picture", item["name"], f"data:{item['media_type']};base64,{item['data']}"


def _page(entries: list[_Entry], images: list[str]) -> Iterator[str]:
    folder = resources.files(__package__) / "page"
    script, style = ((folder / name).read_text(encoding="utf-8") for name in ("view.js", "view.css"))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_without_nul)
    template = environment.from_string((folder / "view.html").read_text(encoding="utf-8"))
    facets = {name: sorted({str(entry.facets[name]) for entry in entries}) for name in entries[0].facets}
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return template.generate(
        entries=entries, images=images, facets=facets, parts=_parts, script=script, script_hash=script_hash, style=style
    )


def _without_nul(value: object) -> object:
    """Browsers drop a NUL without a trace."""
    return value.replace("\0", "␀") if type(value) is str else value
