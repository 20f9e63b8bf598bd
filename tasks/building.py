"""Builds the task that an id names. Recent tasks are cached, so that a group of rollouts generates its task once."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, replace

from .draws import Draws, Redraw
from .family import Entry, Family, Options, Split
from .hashing import digest_of, split_of
from .task import Task
from .task_id import TaskId

MAX_DRAWS = 20_000
CACHE_BYTES = 384 << 20
CACHE_TASKS = 256


@dataclass(frozen=True)
class Built:
    """A task, with the id that it was built from and the digest that tells whether it has changed."""

    id: TaskId
    task: Task
    digest: str
    split: Split  # its own, also where the id says "all"

    @property
    def size_bytes(self) -> int:
        public = self.task.public
        files = sum(len(content) for content in public.files.contents.values() if isinstance(content, bytes))
        attachments = sum(len(attachment.data) for attachment in public.attachments)
        return len(public.text) + files + attachments + self.task.private.held_bytes


def generate(family: Family, task_id: TaskId, salt: str) -> Built:
    """Draws cases until one lies in the wanted split and makes a fair task.

    The family's options do not enter the draws, so one seed gives the same case in every language or format.
    """
    assert family.draw and family.build
    refusal = "no case fell in the split"
    for attempt in range(MAX_DRAWS):
        rng = Draws(task_id.family, task_id.split, task_id.level, task_id.key, salt, attempt)
        try:
            case = family.draw(rng, task_id.level)
            split = split_of(family.unit(case))
            if task_id.split in ("all", split):
                task = family.build(case, task_id.level, all_options(family, task_id))
                return _finish(family, task_id, task, case, split)
        except Redraw as redraw:
            refusal = str(redraw)
    raise RuntimeError(f"{task_id} found no case in {MAX_DRAWS} draws: {refusal}")


def load(family: Family, task_id: TaskId, entry: Entry) -> Built:
    """Builds one task of a user's source."""
    return _finish(family, task_id, entry.build(all_options(family, task_id)), entry.fingerprint, entry.split)


def all_options(family: Family, task_id: TaskId) -> Options:
    """Returns the family's options for this task, with defaults for those that the id does not set."""
    return {name: choices[0] for name, choices in family.options.items()} | dict(task_id.options)


def _finish(family: Family, task_id: TaskId, task: Task, inputs: object, split: Split) -> Built:
    origin = "generated" if isinstance(task_id.key, int) else "imported"
    labelled = replace(task, unit=task.unit or task_id.family, tags={"origin": origin, **family.tags, **task.tags})
    return Built(task_id, labelled, digest_of(inputs, task.public.text), split)


class TaskCache:
    """Keeps the most recently used tasks, within a limit in bytes and in number.

    If several threads want the same task, one builds it and the others wait.
    """

    def __init__(self, max_bytes: int = CACHE_BYTES, max_tasks: int = CACHE_TASKS) -> None:
        self._max_bytes, self._max_tasks = max_bytes, max_tasks
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._ready: OrderedDict[Hashable, Built] = OrderedDict()
        self._building: dict[Hashable, Future[Built]] = {}
        self._bytes = 0

    def get(self, key: Hashable, build: Callable[[], Built]) -> Built:
        mine: Future[Built] = Future()
        with self._lock:
            if key in self._ready:
                self._ready.move_to_end(key)
                return self._ready[key]
            pending = self._building.setdefault(key, mine)
        if pending is mine:
            try:
                mine.set_result(self._keep(key, build()))
            except BaseException as error:
                mine.set_exception(error)
            finally:
                del self._building[key]
        return pending.result()

    def _keep(self, key: Hashable, built: Built) -> Built:
        with self._lock:
            self._ready[key] = built
            self._bytes += built.size_bytes
            while self._bytes > self._max_bytes or len(self._ready) > self._max_tasks:
                self._bytes -= self._ready.popitem(last=False)[1].size_bytes
        return built


CACHE = TaskCache()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=CACHE.clear)
