"""Turns finished episodes into trajectories, and has the wrappers that append them to a file."""

import json
import platform
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache, partial
from importlib import metadata
from typing import Any, SupportsFloat, cast

import gymnasium as gym
from gymnasium.vector import VectorEnv

from .. import sandbox
from ..envs.env import AssayEnv, Info, encoded, verdict_info
from ..envs.episode import Step
from ..envs.vector import AssayVectorEnv
from ..envs.wrapping import AssayVectorWrapper, AssayWrapper
from ..graders import Verdict
from ..tasks.hashing import digest_of
from ..tasks.task import Task
from . import store
from .format import (
    FORMAT_VERSION,
    Provenance,
    ReplyRecord,
    StepRecord,
    TaskRecord,
    Trajectory,
    VerdictRecord,
    as_provenance,
)

_LIBRARIES = ("assaygym", "gymnasium", "numpy", "scipy", "h5py", "cadquery-ocp")


class RecordTrajectory(AssayWrapper, gym.utils.RecordConstructorArgs):
    """Appends each episode to a file when it ends, also if it is aborted.

    The file holds the env's own rewards, whatever other wrappers make of them. Keyword arguments, such as
    `policy="my-model"` or `sampling={"temperature": 1}`, are recorded with each episode as its provenance.
    """

    def __init__(self, env: gym.Env[str, Any], path: store.PathLike, **provenance: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, path=str(path), **provenance)
        if not isinstance(env.unwrapped, AssayEnv):
            raise TypeError("RecordTrajectory wraps one assaygym env; for a vector env, use RecordVectorTrajectory")
        super().__init__(env)
        self.provenance = provenance
        _record([self.inner], path, self.provenance)

    def step(self, action: Any) -> tuple[str, SupportsFloat, bool, bool, Info]:
        """Plays the action.

        If an inner wrapper such as `TimeLimit` ends the episode, it is recorded as `turn_limit`.
        """
        observation, reward, terminated, truncated, info = self.env.step(action)
        if (terminated or truncated) and self.inner.episode.verdict is None:
            info |= self.inner.cut_short()[4]
        return observation, reward, terminated, truncated, info


class RecordVectorTrajectory(AssayVectorWrapper):
    """Does what `RecordTrajectory` does, for every slot of the default vector env."""

    def __init__(self, env: VectorEnv[Any, Any, Any], path: store.PathLike, **provenance: Any) -> None:
        if not isinstance(env.unwrapped, AssayVectorEnv):
            raise TypeError('for "sync" and "async" vector envs, give make_vec RecordTrajectory among its wrappers')
        super().__init__(env)
        self.provenance = provenance
        _record(env.unwrapped.envs, path, self.provenance)


def trajectory_of(env: AssayEnv, provenance: Mapping[str, Any]) -> Trajectory:
    """Returns the env's finished episode as a trajectory.

    Nothing in it gives a reference away: it leaves out the feedback, and has only a fingerprint of a salt or source.
    """
    episode = env.episode
    assert episode.verdict
    machine = {"versions": _versions(), "sandbox": sandbox.started_tier(env.tier)}
    trajectory: Trajectory = {
        "format_version": FORMAT_VERSION,
        **task_record(env),
        "prompt": episode.prompt,
        "steps": [step_record(step) for step in episode.steps],
        "verdict": verdict_record(episode.verdict),
        "provenance": cast(Provenance, {"policy": "unknown", **as_provenance(provenance), **machine}),
        "split": episode.built.split,
        "unit": env.task.unit,
        "tags": dict(env.task.tags),
    }
    if episode.aborted:
        trajectory["aborted"] = True
    if episode.cut_short:
        trajectory["cut_short"] = True
    if marks := env.task.public.marks:
        trajectory["marks"] = asdict(marks)
        if episode.verdict.success and _is_witness(episode.submission or "", env.task):
            trajectory["provenance"]["privileged"] = True
    if episode.rules.protocol == "native":
        trajectory["tools"] = episode.rules.tool_schemas()
    if attachments := env.task.public.attachments:
        trajectory["attachments"] = [attachment.name for attachment in attachments]
    return trajectory


def task_record(env: AssayEnv) -> TaskRecord:
    built, supply = env.episode.built, env.supply
    record: TaskRecord = {
        "env_id": env.env_id,
        "options": env.options,
        "task_id": str(built.id),
        "digest": built.digest,
    }
    if supply.salt:
        record["salt_fingerprint"] = salt_fingerprint(supply.salt)
    if supply.source_fingerprint:
        record["source_fingerprint"] = supply.source_fingerprint
    return record


def verdict_record(verdict: Verdict) -> VerdictRecord:
    return cast(VerdictRecord, verdict_info(verdict))


def salt_fingerprint(salt: str) -> str:
    return digest_of("salt", salt)[:16]


def _is_witness(submission: str, task: Task) -> bool:
    """Tells whether the submission is the task's own solution, which was built with private knowledge."""
    solution = task.private.solution()
    witness = solution.program if task.public.program else json.dumps(solution.answer)
    return (witness or "").strip() in submission


def _append(path: store.PathLike, provenance: Mapping[str, Any], ended: AssayEnv) -> None:
    store.append(path, trajectory_of(ended, provenance))


def _record(envs: list[AssayEnv], path: store.PathLike, provenance: Mapping[str, Any]) -> None:
    as_provenance(provenance)  # a wrong label is refused now, and not by `step`
    target = store.prepare(path)
    for env in envs:
        env.on_end.append(partial(_append, target, provenance))


def step_record(step: Step) -> StepRecord:
    record: StepRecord = {
        "action": step.action,
        "observation": step.observation,
        "reward": step.reward,
        "terminated": step.terminated,
        "truncated": step.truncated,
    }
    if step.replies:
        repeated = ("content", step.observation)
        replies = [dict(item for item in reply.items() if item != repeated) for reply in step.replies]
        for reply, pictures in zip(replies, step.pictures, strict=False):
            if pictures:
                reply["pictures"] = encoded(pictures)
        record["replies"] = cast(list[ReplyRecord], replies)
    return record


@cache
def _versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in _LIBRARIES}
    return {"python": platform.python_version()} | {name: item.version for name, item in found.items() if item}
