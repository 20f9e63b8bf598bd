"""Plays recorded actions again, and says how the result differs from the record, if it does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any, Literal

from ..envs.env import AssayEnv
from ..envs.episode import Step
from ..sandbox import Tier
from ..tasks.requirements import require_choice
from . import store
from .comparison import text_difference, value_difference, without_time_left
from .format import StepRecord, Trajectory, VerdictRecord, replies_of
from .parallel import in_order
from .rebuild import Rebuilder, TaskChanged, play_task_calls
from .record import step_record, verdict_record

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
    """The result of replaying one episode. A recorded failure that fails again in the same way is a match.

    `place` is the file and line. `difference` describes the first difference that decides the status.
    `last_digits_differ` marks a match in which a printed float is not quite the same, as happens on another CPU.
    """

    place: str
    task_id: str
    status: Status
    difference: str = ""
    episode: Trajectory | None = field(default=None, repr=False, compare=False)
    last_digits_differ: bool = False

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
    """Plays the episodes in these files again, and returns a result for each.

    The mode "full" compares everything, and "verdicts" only the rewards and endings. "regrade" compares the verdicts
    too, and saves time by skipping the `python` tool.
    """
    results = replaying(paths, mode, Rebuilder(salt, source, sandbox), workers)
    return [replace(result, episode=None) for result in results]


def replaying(paths: store.Paths, mode: Mode, rebuilder: Rebuilder, workers: int | None = None) -> Iterator[Replayed]:
    """Yields the results of `replay` one by one, each with its episode. "regrade" adds the key `regraded` to that."""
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
            env.close()
        nearly = mode == "full" and status == "match" and _only_nearly_equal(env, episode)
        return Replayed(place, episode["task_id"], status, difference, episode, nearly)

    return in_order(one, store.located(paths), workers)


def regraded(env: AssayEnv, episode: Trajectory) -> Step | None:
    """Grades an episode again, and stores the new verdict in it under `regraded`.

    It plays every call but those of the `python` tool, because the task's own tools may keep state that the grade
    depends on. If nothing was submitted, the old verdict stands.
    """
    episode["regraded"] = episode["verdict"]
    if episode.get("aborted") and not episode["verdict"]["success"]:
        return None
    play_task_calls(env, episode["steps"])
    if env.episode.verdict and (env.episode.verdict.outcome != "turn_limit" or episode["steps"][-1]["truncated"]):
        episode["regraded"] = verdict_record(env.episode.verdict)
        return env.episode.steps[-1]
    if episode["verdict"]["outcome"] not in ("turn_limit", "resource_limit") or episode["verdict"]["score"]:
        episode["regraded"] = {"success": False, "score": 0.0, "checks": {}, "outcome": "turn_limit"}
    return None


def _regrade(env: AssayEnv, episode: Trajectory) -> tuple[Status, str]:
    step, recorded_reward = regraded(env, episode), episode["steps"][-1]["reward"]
    difference = _verdict_difference(episode, episode["regraded"])
    difference = difference or value_difference("the reward", recorded_reward or 0.0, step.reward if step else 0.0)
    return ("verdict_differs", difference) if difference else ("match", "")


def _play(env: AssayEnv, episode: Trajectory, mode: Mode) -> tuple[Status, str]:
    output = text_difference("the prompt", episode["prompt"], env.episode.prompt)
    steps, verdict = episode["steps"], episode["verdict"]
    for number, recorded in enumerate(steps, 1):
        if env.episode.verdict:
            return "verdict_differs", f"the episode ended before step {number}"
        if episode.get("aborted") and number == len(steps) and verdict["outcome"] != "success":
            env.abort(verdict["outcome"], recorded["action"])
        else:
            env.step(recorded["action"])
        if episode.get("cut_short") and number == len(steps) and not env.episode.verdict:
            env.cut_short()
        played = env.episode.steps[-1]
        output = output or _output_difference(f"step {number}", recorded, step_record(played))
        ending = {"reward": played.reward, "terminated": played.terminated, "truncated": played.truncated}
        if difference := _first_difference(f"step {number}", recorded, ending):
            return "verdict_differs", "; before that, ".join(filter(None, [difference, output]))
    if env.episode.verdict is None:
        return "verdict_differs", "the episode has not ended after its last step"
    if difference := _verdict_difference(episode, verdict_record(env.episode.verdict)):
        return "verdict_differs", difference
    return ("output_differs", output) if output and mode == "full" else ("match", "")


def _output_difference(where: str, recorded: StepRecord, played: StepRecord) -> str:
    """Describes the first difference in a step's output.

    Pictures are compared by name alone, because their bytes depend on the fonts and libraries at hand.
    """
    difference = text_difference(f"{where}'s observation", recorded["observation"], played["observation"])
    for old, new in zip_longest(replies_of(recorded), replies_of(played), fillvalue=dict[str, Any](content="")):
        if "replies" in recorded and not difference:
            rest = [
                {**reply, "content": "", "pictures": [p["name"] for p in reply.get("pictures", [])]}
                for reply in (old, new)
            ]
            difference = text_difference(f"{where}'s message", old["content"], new["content"])
            difference = difference or value_difference(f"{where}'s message", *rest)[:400]
    return difference


def _only_nearly_equal(env: AssayEnv, episode: Trajectory) -> bool:
    pairs = zip(episode["steps"], env.episode.steps, strict=True)
    return any(without_time_left(old["observation"]) != without_time_left(new.observation) for old, new in pairs)


def _verdict_difference(episode: Trajectory, replayed: VerdictRecord) -> str:
    """Describes the first difference between two verdicts.

    Two measures below the task's limit count as equal. They earn the same score, and are mostly rounding noise.
    """
    recorded, limit = episode["verdict"], episode.get("marks", {}).get("limit", 0.0)
    if limit and all(verdict["checks"].get("measure", limit) < limit for verdict in (recorded, replayed)):
        replayed = {**replayed, "checks": {**replayed["checks"], "measure": recorded["checks"]["measure"]}}
    return _first_difference("verdict", recorded, replayed)


def _first_difference(where: str, recorded: Mapping[str, Any], replayed: Mapping[str, Any]) -> str:
    for name, value in replayed.items():
        if isinstance(value, dict):
            difference = _first_difference(name, recorded[name], dict.fromkeys(recorded[name]) | value)
        else:
            difference = value_difference(f"{where}: {name}", recorded.get(name), value)
        if difference:
            return difference
    return ""
