"""Compares two runs task by task. Pairing the tasks removes their own spread, so even a small gain shows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from ..envs.printing import printable
from ..tasks.task_id import TaskId
from . import store
from .estimates import mean_interval
from .format import is_scored, merit
from .output import replacing


@dataclass(frozen=True)
class Difference:
    """One row of a comparison. `difference` is B less A. `suite` and `level` are None in a row that takes them all.

    Each shared task counts once, with the mean of its samples: their scores where it has marks, or else their
    successes.
    """

    suite: str | None
    level: int | None
    tasks: int
    mean_a: float
    mean_b: float
    difference: float
    interval: tuple[float, float] | None
    better: int
    worse: int


@dataclass(frozen=True)
class RunComparison:
    """The rows of a comparison, of which the first takes every shared task.

    `only_a` and `only_b` count the tasks that only one run has scored.
    """

    policy_a: str
    policy_b: str
    only_a: int
    only_b: int
    rows: list[Difference]


def compare(a: store.Paths, b: store.Paths) -> RunComparison:
    """Compares two runs, each of one policy, on the tasks that both have scored."""
    (policy_a, first), (policy_b, second) = _results(a), _results(b)
    groups: dict[tuple[str | None, int | None], list[tuple[float, float]]] = defaultdict(list)
    for task in first.keys() & second.keys():
        task_id = TaskId.parse(task[0])
        suite = task_id.family.partition("/")[0]
        for group in [(None, None), (suite, None), (suite, task_id.level)]:
            groups[group].append((first[task], second[task]))
    if not groups:
        raise ValueError("the two runs share no scored task; play both with the same env, split, level, seed and salt")
    rows = [_difference(*group, groups[group]) for group in sorted(groups, key=lambda g: (g[0] or "", g[1] or 0))]
    return RunComparison(policy_a, policy_b, len(first) - rows[0].tasks, len(second) - rows[0].tasks, rows)


def write_comparison_plot(comparison: RunComparison, path: Path) -> None:
    """Plots score against level, with a colour for each suite."""
    from ..tasks.figures import picture, png

    if path.suffix.lower() != ".png":
        raise ValueError(f"the plot is a PNG, so {path} must end in .png")

    def draw(figure: Any) -> None:
        figure.set_layout_engine("constrained")
        axes, by_level = figure.subplots(), [row for row in comparison.rows if row.level]
        for number, suite in enumerate(dict.fromkeys(row.suite for row in by_level)):
            rows = [row for row in by_level if row.suite == suite]
            levels = [row.level for row in rows]
            for side, policy, means, style in [
                ("A", comparison.policy_a, [row.mean_a for row in rows], "o--"),
                ("B", comparison.policy_b, [row.mean_b for row in rows], "s-"),
            ]:
                axes.plot(levels, means, style, color=f"C{number}", label=printable(f"{side}, {suite}: {policy}")[:60])
        axes.set(xlabel="Level", ylabel="Mean score on shared tasks", ylim=(-0.03, 1.03))
        axes.set_xticks(sorted({row.level or 0 for row in by_level}))
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right upper", fontsize=8, frameon=False)

    with replacing(path) as draft:
        draft.write_bytes(png(picture(draw)))


def _results(paths: store.Paths) -> tuple[str, dict[tuple[str, str], float]]:
    """Returns the run's policy, and its mean result for each task id and digest."""
    policy = None
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    for place, episode in store.located(paths):
        played_by = episode["provenance"].get("policy", "unknown")
        if played_by != (policy := policy or played_by):
            raise ValueError(f"{place} was played by {played_by}, and earlier lines by {policy}; a run has one policy")
        if is_scored(episode):
            samples[episode["task_id"], episode["digest"]].append(merit(episode, episode["verdict"]))
    return policy or "unknown", {task: fmean(values) for task, values in samples.items()}


def _difference(suite: str | None, level: int | None, pairs: Sequence[tuple[float, float]]) -> Difference:
    gains = sorted(b - a for a, b in pairs)
    means = [fmean(side) for side in zip(*pairs, strict=True)]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return Difference(suite, level, len(gains), means[0], means[1], fmean(gains), mean_interval(gains), better, worse)
