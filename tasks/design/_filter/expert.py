"""The expert anneals the topology: it changes a branch or two, fits the values, and mostly keeps what is better."""

import json
import random
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from ...expert import Script, run, submit_printed
from ...programs import assemble
from .._design_rules import Infeasible
from .fitting import POWER, Fit, as_design, value_for
from .simulator import GROUND, INPUT, OUTPUT, Part, evaluate, joined_to_input

#: The program is given the par of its task.
PAR = 0.01
#: This bounds the number of networks tried, times the rough cost of each.
WORK = 24_000


def tidied(parts: list[Part]) -> list[Part]:
    """Without loose ends and twins, and with the nodes numbered in order. Empty if the output is cut off."""
    parts = list({(kind, *sorted((a, b))): (kind, a, b, value) for kind, a, b, value in parts if a != b}.values())
    live = joined_to_input(parts)
    ends = [node for _, a, b, _ in parts for node in (a, b)]
    kept = {GROUND, INPUT, OUTPUT} | {node for node in live if ends.count(node) > 1}
    number = {node: index for index, node in enumerate(sorted(kept))}
    parts = [(kind, number[a], number[b], value) for kind, a, b, value in parts if a in kept and b in kept]
    return parts if OUTPUT in live else []


def last_node(parts: list[Part]) -> int:
    return max(max(a, b) for _, a, b, _ in parts)


def with_branch(fit: Fit, parts: list[Part], rng: random.Random) -> list[Part]:
    """Adds the best of some random branches, each one part or a series resonator, wherever it helps most."""
    new = last_node(parts) + 1
    pairs = list(combinations(range(new), 2))
    pairs = rng.sample(pairs, min(len(pairs), 12))
    kinds = rng.choice(["L", "C", "L", "C", "R", "LC", "LC"])
    choices = [(20 * 100 ** rng.random(), rng.uniform(2, 12)) for _ in range(12)]
    branches = [[(kind, value_for(kind, *choice)) for kind in kinds] for choice in choices]
    added = [1 / sum(1 / (fit.unit[kind] * value ** POWER[kind]) for kind, value in branch) for branch in branches]
    errors = fit.errors_with(parts, np.array(pairs), np.array([added]))
    pair, choice = divmod(int(errors.round(9).argmin()), len(choices))
    a, b = pairs[pair]
    path = [a, new, b] if len(kinds) == 2 else [a, b]
    return parts + [(kind, path[i], path[i + 1], value) for i, (kind, value) in enumerate(branches[choice])]


def with_node_split(parts: list[Part], rng: random.Random) -> list[Part]:
    """Moves some of a node's parts to a new node, which a low impedance joins to the old one."""
    new, first = last_node(parts) + 1, rng.choice(parts)
    old, kind = rng.choice(first[1:3]), rng.choice("LC")
    moved = [part for part in parts if old in part[1:3] and (part == first or rng.random() < 0.35)]
    kept = [part for part in parts if part not in moved]
    link = (kind, old, new, value_for(kind, 3 * 10 ** rng.random()))
    return [*kept, *((k, new, a + b - old, value) for k, a, b, value in moved), link]


def without_weakest(fit: Fit, parts: list[Part], rng: random.Random, blur: float) -> list[Part]:
    """Opens or shorts the part that is missed least, judged with random errors of the relative size `blur`."""
    own = np.array([fit.unit[kind] * value ** POWER[kind] for kind, _, _, value in parts])
    errors = fit.errors_with(parts, np.array([part[1:3] for part in parts]), np.stack([-own, 1e6 * own], axis=1))
    errors[[max(a, b) <= OUTPUT for _, a, b, _ in parts], 1] = np.inf
    blurred = [error * rng.lognormvariate(0, blur) for error in errors.ravel()]
    index, shorted = divmod(int(np.argmin(blurred)), 2)
    kept, gone = sorted(parts[index][1:3])
    rest = parts[:index] + parts[index + 1 :]
    if not shorted:
        return rest
    return [(kind, kept if a == gone else a, kept if b == gone else b, value) for kind, a, b, value in rest]


def changed(fit: Fit, parts: list[Part], most: int, rng: random.Random) -> tuple[float, list[Part]]:
    """A neighbouring network of at most `most` parts with its values fitted, and its error."""
    for _ in range(rng.choice([1, 1, 2, 3])):
        move = rng.random()
        if move < 0.4:
            parts = tidied(with_branch(fit, parts, rng)) or parts
        elif move < 0.7:
            parts = tidied(with_node_split(parts, rng)) or parts
        else:
            parts = tidied(without_weakest(fit, parts, rng, 1.0)) or parts
    error, parts = fit.tune(parts, 14)
    while len(parts) > most:
        parts = tidied(without_weakest(fit, parts, rng, 0.1))
        if not parts:
            return np.inf, parts
        error, parts = fit.tune(parts, 8 if len(parts) <= most else 2)
    return error, parts


def search(requirement: dict[str, Any]) -> tuple[float, dict[str, Any]]:
    """The best design found, and its error. A search that stalls starts afresh."""
    most, rng = requirement["max_parts"], random.Random(0)
    fit = Fit(requirement, 5 if most < 24 else 4)
    start: list[Part] = [("R", INPUT, OUTPUT, 100.0)]
    parts, cost, record, stalled, found = start, np.inf, np.inf, 0, []
    for _ in range(min(100 * most, WORK // (most + most**2 // 100))):
        error, trial = changed(fit, parts, most, rng)
        found.append((error, trial))
        if error < PAR / 4:
            break
        # A small charge for each part keeps room for the ones that matter.
        trial_cost = np.log(error) + 0.3 * len(trial) / most
        if trial_cost < cost + 0.04 * rng.expovariate(1):
            parts, cost = trial, trial_cost
        stalled, record = (0, cost) if cost < record - 0.1 else (stalled + 1, record)
        if stalled > 8 * most:
            parts, cost, record = start, np.inf, np.inf
    finalists = [Fit(requirement).rounded(parts) for _, parts in sorted(found)[: 100 // most]]
    scored = []
    for design in map(as_design, [start, *finalists]):
        with suppress(Infeasible):
            scored.append((evaluate(design, requirement), design))
    return min(scored, key=lambda pair: pair[0])


def main() -> None:
    error, design = search(json.loads(Path("requirement.json").read_text()))
    print(f"RMS error {error:.3g} with {len(design['parts'])} parts")
    print(json.dumps(design))


def expert(prompt: str) -> Script:
    par = float(prompt.rpartition(", par ")[2].partition(",")[0])
    printed = yield run(
        "The topology is free, so I will anneal it: add a branch, split a node or drop a weak part, and fit the values "
        "by Levenberg-Marquardt each time. Good networks are rounded to the catalogue one part at a time.",
        assemble(main, constants={"PAR": par}, last_line="main()"),
    )
    yield submit_printed("This is the best network found, checked with its catalogue values.", printed)
