"""Scoring a plant through `env.step` beside a cold import of numpy and scipy, and pairing at its hardest."""

import itertools
import random
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import gymnasium as gym

from assaygym.graders.plant import Connection, Measure, Part, Reference, compare

from ._timing import Work, median_seconds, print_table

COLD = "import numpy, scipy.integrate"
TANKS, SEEDS = 12, 8


def scoring(level: int, wrong: bool) -> Work:
    """Resets and submits, going through a few tasks and all their mistakes."""
    episodes = []
    for seed in range(SEEDS):
        env: Any = gym.make("biogas/specified-v0", level=level).unwrapped
        env.reset(seed=seed)
        attempts = env.mistakes().values() if wrong else [env.solution()]
        episodes += [(env, seed, actions[-1]) for actions in attempts]
    turns = itertools.cycle(episodes)

    def score() -> None:
        env, seed, program = next(turns)
        env.reset(seed=seed)
        if env.step(program)[4]["outcome"] != ("wrong_answer" if wrong else "success"):
            raise RuntimeError(f"seed {seed} of level {level} got another verdict than it should")

    return score


def identical_tanks(pipes: Iterable[tuple[int, int]]) -> Reference:
    parts = [Part("chp", "chp"), Part("flare", "flare")]
    connections = [Connection("chp", "flare", "gas")]
    for number in range(TANKS):
        tank, storage = f"tank{number}", f"storage{number}"
        parts += [Part(tank, "digester", {"V_liq": Measure(2000, 1998, 2002)}), Part(storage, "storage")]
        connections += [Connection(tank, storage, "gas"), Connection(storage, "chp", "gas")]
    connections += [Connection(f"tank{source}", f"tank{target}", "liquid") for source, target in pipes]
    return Reference(tuple(parts), tuple(connections))


def pairings() -> dict[str, Work]:
    rng = random.Random(0)
    wirings: dict[str, Callable[[int, int], bool]] = {
        "right": lambda source, target: target == source + 1,
        "every pipe": lambda source, target: True,
        "half the pipes, at random": lambda source, target: rng.random() < 0.5,
        "a fifth of the pipes, at random": lambda source, target: rng.random() < 0.2,
        "three cliques": lambda source, target: source % 3 == target % 3,
        "three tanks joined to the other nine": lambda source, target: (source < 3) != (target < 3),
    }
    cascade = identical_tanks(itertools.pairwise(range(TANKS)))
    pairs = list(itertools.permutations(range(TANKS), 2))
    return {
        name: partial(compare, cascade, identical_tanks(pair for pair in pairs if joined(*pair)).plant())
        for name, joined in wirings.items()
    }


def main() -> None:
    contenders: dict[str, Work] = {COLD: lambda: subprocess.run([sys.executable, "-c", COLD], check=True)}
    for level, wrong in itertools.product((1, 2, 3), (False, True)):
        contenders[f"level {level}, {'wrong' if wrong else 'right'} program"] = scoring(level, wrong)
    seconds = median_seconds(contenders)
    print_table(
        "Scoring a program, with its run in the sandbox",
        ["Work", "Median ms", "Share of the cold import"],
        ([name, f"{1000 * each:.1f}", f"{each / seconds[COLD]:.3f}"] for name, each in seconds.items()),
    )
    print_table(
        f"Pairing with a cascade of {TANKS} identical tanks",
        ["The candidate's pipes", "Median ms", "Share of the cold import"],
        (
            [name, f"{1000 * each:.1f}", f"{each / seconds[COLD]:.3f}"]
            for name, each in median_seconds(pairings(), 0.6).items()
        ),
    )
