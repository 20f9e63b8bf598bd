"""A whole compact welding episode (reset, one `python` call, submit), beside a cold interpreter's imports alone."""

import itertools
import subprocess
import sys

import gymnasium as gym

import assaygym  # noqa: F401  (registers the ids)

from ._timing import Work, median_seconds, print_table

FAMILIES = ("joint-statistics", "gas-volume", "path-geometry", "cadence-audit", "electrical-ledger", "gas-ledger")


def cold_imports() -> None:
    subprocess.run([sys.executable, "-c", "import numpy, h5py"], check=True)


def episodes(family: str, level: int, *, fresh: bool) -> Work:
    """Plays the solution: on a task never seen before, or on one task again, as a group of rollouts does."""
    env = gym.make(f"bam/{family}-v0", level=level)
    seeds = itertools.count(1) if fresh else itertools.repeat(0)

    def play() -> None:
        env.reset(seed=next(seeds))
        rewards = [env.step(action)[1] for action in env.get_wrapper_attr("solution")()]
        if rewards != [0.0, 1.0]:
            raise RuntimeError(f"the solution of {family} earned {rewards}")

    return play


def row(family: str, level: int) -> list[object]:
    contenders = {"new": episodes(family, level, fresh=True), "same": episodes(family, level, fresh=False)}
    seconds = median_seconds({"cold": cold_imports, **contenders}, seconds_each=0.9)
    shares = [f"{1000 * seconds[name]:.0f} ({seconds[name] / seconds['cold']:.2f})" for name in contenders]
    return [family, level, f"{1000 * seconds['cold']:.0f}", *shares]


def main() -> None:
    print_table(
        'Median ms an episode (and its share of a cold `python -c "import numpy, h5py"`)',
        ["Family", "Level", "Cold imports", "A new task", "The same task again"],
        (row(family, level) for family in FAMILIES for level in (1, 3)),
    )
