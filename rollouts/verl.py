"""Connects verl: dataset rows and `compute_score`. verl loads this file by its path, so its imports are absolute."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from assaygym.rollouts.rows import graded, handle_of, started
from assaygym.trajectories.rebuild import Rebuilder

_rebuilder = lru_cache(maxsize=8)(Rebuilder)


def task_rows(
    env: str | Sequence[str] | None = None,
    count: int | None = None,
    *,
    seed: int = 0,
    agent_loop: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """Returns rows that are ready for Parquet. Their `ground_truth` rebuilds the task, and holds no answer.

    By default they are one-step, for `compute_score`. With `agent_loop` they keep their turns, and name the loop that
    plays them.
    """
    routing, defaults = ({"agent_name": "assaygym"}, {}) if agent_loop else ({}, {"max_turns": 1})
    return [
        {
            "data_source": made.episode.built.id.family,
            "prompt": made.messages(),
            "reward_model": {"style": "rule", "ground_truth": handle_of(made)},
            "extra_info": {"index": index, "task_id": str(made.episode.built.id), "split": made.episode.built.split},
            **routing,
        }
        for index, made in enumerate(started(env, count, seed, defaults | options))
    ]


def compute_score(
    data_source: str, solution_str: str, ground_truth: str, extra_info: object = None, **kwargs: Any
) -> dict[str, float]:
    """Grades one reply. Give `salt`, `source` and `sandbox` through verl's `reward_kwargs`.

    verl cannot mask a row here, so a fault that is not the model's raises.
    """
    rebuilder = _rebuilder(kwargs.get("salt"), kwargs.get("source"), kwargs.get("sandbox", "auto"))
    return scores_of(*graded(rebuilder, ground_truth, solution_str))


def scores_of(reward: float, info: dict[str, Any]) -> dict[str, float]:
    """Returns the figures that verl logs for an episode. Every row of a batch needs the same keys."""
    return {"score": reward, "acc": float(info["success"]), "partial_score": info["score"]}
