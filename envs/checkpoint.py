"""Saves an episode that is under way, and restores it.

An episode holds processes and closures, which cannot be saved. So we save its actions, and play them again.
"""

from collections.abc import Mapping
from typing import Any

from .episode import Episode


def moves_of(episode: Episode) -> dict[str, Any]:
    """Returns the task and the actions of an episode, as JSON data."""
    verdict = episode.verdict if episode.aborted else None
    return {
        "task_id": str(episode.built.id),
        "digest": episode.built.digest,
        "actions": [step.action for step in episode.steps],
        "abort": [verdict.outcome, verdict.feedback] if verdict else None,
        "cut_short": episode.cut_short,
    }


def play_again(episode: Episode, moves: Mapping[str, Any]) -> None:
    """Plays saved actions in a new episode of the same task. Recorders and curricula do not see them a second time."""
    if episode.built.digest != moves["digest"]:
        raise ValueError(f"{moves['task_id']} is another task here; was the state saved with another salt or source?")
    actions, abort = moves["actions"], moves["abort"]
    for action in actions[:-1] if abort else actions:
        if episode.verdict is None:
            episode.play(action)
    if abort and episode.verdict is None:
        episode.abort(abort[0], actions[-1], abort[1])
    if moves["cut_short"] and episode.verdict is None:
        episode.cut_after_last_step()
