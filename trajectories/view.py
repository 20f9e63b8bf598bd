"""Writes episodes, and tasks that have none yet, as one self-contained HTML page.

A trajectory holds no feedback and none of its task's pictures, so each task is rebuilt and, if need be, graded again.
"""

import base64
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from ..envs.env import AssayEnv
from ..envs.rules import Rules
from ..envs.selection import scheduled, select
from ..graders import Verdict
from ..sandbox import SandboxError
from ..tasks.figures import png
from ..tasks.hashing import digest_of
from ..tasks.requirements import MissingExtra
from . import store
from .format import Trajectory
from .output import refuse_to_overwrite, replacing
from .page.entries import Entry, Exhibit
from .page.turns import parts_of
from .page.writing import html_of
from .rebuild import Rebuilder
from .replay import regraded
from .report import settings_of

MAX_ENTRIES = 5000


def view(
    paths: store.Paths,
    out: store.PathLike,
    *,
    env: str | Sequence[str] = (),
    count: int | None = None,
    seed: int = 0,
    pictures: bool = True,
    feedback: bool = True,
    force: bool = False,
    on_progress: Callable[[int, int], object] = lambda finished, total: None,
    **options: Any,
) -> int:
    """Writes the page, and returns its number of entries. `env` adds those of its `count` tasks that have no episode.

    `pictures` and `feedback` both rebuild each task, from `salt` or `source` if it had one. Either can give a
    reference away, and the page says so when it holds some.
    """
    out, paths = Path(out), store.listed(paths)
    refuse_to_overwrite(out, force, inputs=paths)
    episodes = list(islice(store.read(paths), MAX_ENTRIES + 1))
    played = {episode["task_id"] for episode in episodes}
    waiting = ((made, task_id) for made in select(env, **options) for task_id in scheduled(made, count, seed))
    unplayed = list(islice((item for item in waiting if item[1] not in played), MAX_ENTRIES + 1))
    if not 0 < (total := len(episodes) + len(unplayed)) <= MAX_ENTRIES:
        raise ValueError(f"a page holds from 1 to {MAX_ENTRIES} episodes and tasks; `assay report` takes any number")

    rebuilder = Rebuilder(options.get("salt"), options.get("source"), options.get("sandbox", "auto"))
    maker, entries = _EntryMaker(rebuilder, pictures, feedback), []
    for episode in episodes:
        entries.append(maker.of_episode(episode))
        on_progress(len(entries), total)
    for made, task_id in unplayed:
        entries.append(maker.of_task(made, task_id))
        on_progress(len(entries), total)

    with replacing(out) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(html_of(entries, list(maker.files)))
    return len(entries)


class _EntryMaker:
    """Makes the page's entries. Episodes with the same task and actions are graded and drawn only once."""

    def __init__(self, rebuilder: Rebuilder, pictures: bool, feedback: bool) -> None:
        #: The data URL of each picture and PDF, and its place in the page's table of files.
        self.files: dict[str, int] = {}
        self._rebuilder, self._pictures, self._feedback = rebuilder, pictures, feedback
        self._verdicts: dict[str, Verdict | None] = {}
        self._drawn: dict[str, list[Exhibit]] = {}

    def of_task(self, env: AssayEnv, task_id: str) -> Entry:
        prompt, _ = env.reset(options={"task": task_id})
        exhibits = self._exhibits(env, None) if self._pictures else []
        return Entry(task_id, env.episode.built.digest, prompt, exhibits=exhibits)

    def of_episode(self, episode: Trajectory) -> Entry:
        entry = Entry(episode["task_id"], episode["digest"], episode["prompt"], episode, settings_of(episode))
        rules: Rules | None = None
        if self._pictures or (self._feedback and entry.failed):
            try:
                with closing(self._rebuilder.reset_to(episode)) as env:
                    rules = env.episode.rules
                    self._explain(entry, episode, env)
            except (ValueError, MissingExtra, SandboxError) as error:
                entry.remark = f"The task could not be rebuilt, so it has no picture and no feedback: {error}"
        entry.turns = [parts_of(step, episode["options"].get("open_reasoning"), rules) for step in episode["steps"]]
        return entry

    def _explain(self, entry: Entry, episode: Trajectory, env: AssayEnv) -> None:
        """Adds the grader's feedback and the pictures to the entry."""
        task = env.task
        # Only the picture of a program's work, or of an answer between marks, shows what was submitted.
        shows_work = self._pictures and task.private.render and (task.public.program or task.public.marks)
        play = digest_of(entry.task_id, entry.digest, episode["options"], [step["action"] for step in episode["steps"]])
        verdict = None
        if (shows_work or (self._feedback and entry.failed)) and not episode.get("aborted"):
            if play not in self._verdicts:
                regraded(env, episode.copy())
                self._verdicts[play] = env.episode.verdict
            verdict = self._verdicts[play]
        if verdict and verdict.outcome != "turn_limit":
            entry.feedback = verdict.feedback if self._feedback and entry.failed else ""
            if verdict.outcome != episode.get("regraded", episode["verdict"])["outcome"]:
                entry.remark = f"Graded again for this page, the episode ends in {verdict.outcome}."
        if self._pictures:
            if (key := play if shows_work else digest_of(entry.task_id, entry.digest)) not in self._drawn:
                self._drawn[key] = self._exhibits(env, verdict if shows_work else None)
            entry.exhibits = self._drawn[key]

    def _exhibits(self, env: AssayEnv, verdict: Verdict | None) -> list[Exhibit]:
        exhibits = []
        if render := env.task.private.render:
            key = self._stored("image/png", png(render(verdict)))
            exhibits.append(Exhibit("The task's picture, which the model did not see", key, shows_reference=True))
        for item in env.task.public.attachments:
            key, is_pdf = self._stored(item.media_type, item.data), item.media_type == "application/pdf"
            exhibits.append(Exhibit(f"{item.name}, attached to the prompt", key, is_pdf))
        return exhibits

    def _stored(self, media_type: str, data: bytes) -> int:
        return self.files.setdefault(f"data:{media_type};base64,{base64.b64encode(data).decode()}", len(self.files))
