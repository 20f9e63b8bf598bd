"""The one episode that an MCP server offers. Its record file ensures that a restart gives no second try at the task."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import Any

from ..envs.driver import Reply, take_turn
from ..envs.env import AssayEnv, StepResult
from ..trajectories import store
from ..trajectories.format import Trajectory
from ..trajectories.record import step_record, trajectory_of


class RecordFile:
    """A trajectory file, with a side file for the episode that is under way.

    The side file holds the line to record if the episode gets no further. It outlives `kill -9`, and the next server
    moves it into the record before it picks a task.
    """

    def __init__(self, path: Path) -> None:
        self._path = store.prepare(path)
        self._pending = path.with_name(f".{path.name}.pending")
        self._lock = threading.Lock()
        self.played = {episode["task_id"] for episode in store.read(path)}
        self.settle()

    def hold(self, episode: Trajectory) -> None:
        with self._lock:
            draft = self._pending.with_suffix(".draft")
            draft.write_text(json.dumps(episode))
            draft.replace(self._pending)

    def settle(self) -> None:
        with self._lock:
            for episode in store.read(self._pending) if self._pending.exists() else ():
                if episode["task_id"] not in self.played:
                    store.append(self._path, episode)
                    self.played.add(episode["task_id"])
            self._pending.unlink(missing_ok=True)


class McpEpisode:
    """An episode that an agent plays call by call.

    It counts only from `begin` on, so an agent that merely lists the tools uses up no task.
    """

    def __init__(self, env: AssayEnv, record_file: RecordFile | None, policy: str) -> None:
        self.env, self._record_file, self._policy = env, record_file, policy
        twin = env.sibling()
        twin.reset(options={"task": str(env.episode.built.id)})
        take_turn(twin, Reply(abort="turn_limit"))
        self._abandoned = trajectory_of(twin, {"policy": policy, "abandoned": True})

    def begin(self) -> None:
        """Marks the task as used. Call this before anything of the task is shown."""
        if self._record_file and not self.env.episode.verdict:
            steps = [*map(step_record, self.env.episode.steps), *self._abandoned["steps"]]
            self._record_file.hold({**self._abandoned, "steps": steps})

    def call(self, name: str, arguments: Mapping[str, Any]) -> StepResult:
        """Plays one call as one turn."""
        self.begin()
        function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
        call = {"id": f"call_{len(self.env.episode.steps) + 1}", "type": "function", "function": function}
        result = take_turn(self.env, {"role": "assistant", "content": "", "tool_calls": [call]})
        if self._record_file and self.env.episode.verdict:
            self._record_file.hold(trajectory_of(self.env, {"policy": self._policy}))
            self._record_file.settle()
        self.begin()
        return result

    def leave(self) -> None:
        """Records an episode that has begun and not ended as a failure."""
        if self._record_file:
            self._record_file.settle()


@contextmanager
def next_episode(env: AssayEnv, record: Path | None, seed: int | None, policy: str) -> Iterator[McpEpisode]:
    """Picks the first task, from `seed` on, that is not in the record. Without a record, it draws one at random."""
    if record is None:
        if seed is not None or env.stream.size or any(supply.source for supply in env.stream.supplies):
            raise ValueError("with a seed, a task list or a source, give --record, or a restart could repeat a task")
        env.reset()
        yield McpEpisode(env, None, policy)
        return
    with store.reserved(record) as path:
        record_file = RecordFile(path)
        tasks = (str(env.stream.pick(number)) for number in islice(count(seed or 0), env.stream.size))
        if (task := next((task for task in tasks if task not in record_file.played), None)) is None:
            raise ValueError(f"every task has been played; the episodes are in {record}")
        env.reset(options={"task": task})
        try:
            yield McpEpisode(env, record_file, policy)
        finally:
            record_file.settle()
