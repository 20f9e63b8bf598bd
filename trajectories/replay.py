"""Plays recorded actions again, and says how the result differs from the record, if it does."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal

from ..envs.env import AssayEnv
from ..envs.episode import Step
from ..sandbox import Tier
from ..tasks.requirements import require_choice
from . import store
from .format import Trajectory, replies_of
from .parallel import in_order
from .rebuild import Rebuilder, TaskChanged
from .record import verdict_record

Mode = Literal["full", "verdicts", "regrade"]
Status = Literal["match", "task_changed", "output_differs", "verdict_differs"]

MEANING: Mapping[Status, str] = {
    "match": "matches",
    "task_changed": "the task changed",
    "output_differs": "the output differs but the verdict holds",
    "verdict_differs": "the verdict differs",
}


@dataclass(frozen=True)
class Replayed:
    """`difference` is the first one that bears on the status. A failure that is reproduced is a match."""

    place: str
    task_id: str
    status: Status
    difference: str = ""
    episode: Trajectory | None = field(default=None, repr=False, compare=False)

    @property
    def matches(self) -> bool:
        return self.status == "match"


def replay(
    paths: store.Paths,
    *,
    mode: Mode = "full",
    salt: str | None = None,
    source: store.PathLike | None = None,
    sandbox: Tier = "auto",
    workers: int | None = None,
) -> list[Replayed]:
    """A result for each episode. "verdicts" compares rewards and endings only; "regrade" runs the submission only."""
    results = replaying(paths, mode, Rebuilder(salt, source, sandbox), workers)
    return [Replayed(result.place, result.task_id, result.status, result.difference) for result in results]


def replaying(paths: store.Paths, mode: Mode, rebuilder: Rebuilder, workers: int | None = None) -> Iterator[Replayed]:
    """`replay` as a stream. Each result carries its episode, which "regrade" gives the key `regraded`."""
    require_choice("mode", mode, ("full", "verdicts", "regrade"))

    def one(item: tuple[str, Trajectory]) -> Replayed:
        place, episode = item
        status: Status
        try:
            env = rebuilder.reset_to(episode)
        except TaskChanged as change:
            status, difference = "task_changed", str(change)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from error
        else:
            status, difference = _regrade(env, episode) if mode == "regrade" else _play(env, episode, mode)
        return Replayed(place, episode["task_id"], status, difference, episode)

    return in_order(one, store.located(paths), workers)


def regraded(env: AssayEnv, episode: Trajectory) -> Step | None:
    """Plays the last action alone, and notes the verdict as `regraded`. With no submission, the old verdict stands."""
    episode["regraded"] = episode["verdict"]
    if episode.get("aborted") and not episode["verdict"]["success"]:
        return None
    env.step(episode["steps"][-1]["action"])
    if env.episode.verdict:
        episode["regraded"] = verdict_record(env.episode.verdict)
        return env.episode.steps[-1]
    if episode["verdict"]["outcome"] not in ("turn_limit", "resource_limit") or episode["verdict"]["score"]:
        episode["regraded"] = {"success": False, "score": 0.0, "checks": {}, "outcome": "turn_limit"}
    return None


def _regrade(env: AssayEnv, episode: Trajectory) -> tuple[Status, str]:
    step, recorded_reward = regraded(env, episode), episode["steps"][-1]["reward"]
    difference = _first_difference("verdict", episode["verdict"], episode["regraded"])
    difference = difference or _differs("the reward", recorded_reward or 0.0, step.reward if step else 0.0)
    return ("verdict_differs", difference) if difference else ("match", "")


def _play(env: AssayEnv, episode: Trajectory, mode: Mode) -> tuple[Status, str]:
    output = _text_difference("the prompt", episode["prompt"], env.episode.prompt)
    steps, verdict = episode["steps"], episode["verdict"]
    for number, recorded in enumerate(steps, 1):
        if env.episode.verdict:
            return "verdict_differs", f"the episode ended before step {number}"
        if episode.get("aborted") and number == len(steps) and verdict["outcome"] != "success":
            env.abort(verdict["outcome"], recorded["action"])
        else:
            env.step(recorded["action"])
        played = env.episode.steps[-1]
        output = output or _text_difference(f"step {number}'s observation", recorded["observation"], played.observation)
        messages = {"messages": list(played.replies)} if "replies" in recorded else {}
        output = output or _first_difference(f"step {number}", {"messages": list(replies_of(recorded))}, messages)[:400]
        ending = {"reward": played.reward, "terminated": played.terminated, "truncated": played.truncated}
        if difference := _first_difference(f"step {number}", recorded, ending):
            return "verdict_differs", "; before that, ".join(filter(None, [difference, output]))
    if env.episode.verdict is None:
        return "verdict_differs", "the episode has not ended after its last step"
    if difference := _first_difference("verdict", verdict, verdict_record(env.episode.verdict)):
        return "verdict_differs", difference
    return ("output_differs", output) if output and mode == "full" else ("match", "")


def _first_difference(where: str, recorded: Mapping[str, Any], replayed: Mapping[str, Any]) -> str:
    for name, value in replayed.items():
        if isinstance(value, dict):
            difference = _first_difference(name, recorded[name], dict.fromkeys(recorded[name]) | value)
        else:
            difference = _differs(f"{where}: {name}", recorded.get(name), value)
        if difference:
            return difference
    return ""


def _differs(what: str, recorded: Any, replayed: Any) -> str:
    numbers = isinstance(recorded, float) and isinstance(replayed, float)
    same = math.isclose(recorded, replayed, abs_tol=1e-12) if numbers else recorded == replayed
    return "" if same else f"{what} was recorded as {recorded!r} and is now {replayed!r}"


def _text_difference(what: str, recorded: str, replayed: str) -> str:
    if recorded == replayed:
        return ""
    column = next(index for index, (old, new) in enumerate(zip_longest(recorded, replayed)) if old != new)
    line, around = recorded.count("\n", 0, column) + 1, slice(max(column - 30, 0), column + 50)
    return _differs(f"{what}, at line {line},", recorded[around], replayed[around])
