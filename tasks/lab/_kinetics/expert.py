"""The expert: it spreads its runs evenly over the pairs of species, and searches for a mechanism that explains them."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from ...draws import Draws
from ...expert import Script, run, submit_printed
from ...programs import assemble
from .._family import Experiment, measuring
from .search import Runs, search
from .simulator import JUDGED_TIMES, NONE, Array, concentrations, with_hidden

CHANNELS = 4
SETUP_COST = 2
#: The search may make this many fits divided by the number of species, which bounds its time without a clock.
EFFORT = 3500


def even_plan(names: Sequence[str], most_charged: int, budget: int) -> list[Experiment]:
    """Each run charges the species that have met least often, and reads those least often read beside them."""
    rng, plan = Draws("even plan"), list[Experiment]()
    met, watched = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for _ in range(budget // (SETUP_COST + CHANNELS)):
        choices = rng.shuffled(list(combinations(names, most_charged)))
        charged = min(choices, key=lambda choice: sum(met[pair] ** 2 for pair in product(choice, choice)))
        read = sorted(rng.shuffled(names), key=lambda name: sum(watched[one, name] for one in charged))[:CHANNELS]
        met.update(product(charged, charged))
        watched.update(product(charged, read))
        plan.append({"charge": {name: rng.decimal(0.5, 1, 1) for name in charged}, "read": sorted(read)})
    return plan


def runs_of(plan: Sequence[Experiment], tables: Sequence[Array], names: Sequence[str], hidden: int) -> Runs:
    charges = [[experiment["charge"].get(name, 0) for name in names] for experiment in plan]
    read = [[names.index(name) for name in experiment["read"]] for experiment in plan]
    return Runs(with_hidden(charges, hidden), np.array(read), np.array(tables)[..., 1:])


def identify(plan: list[Experiment], hidden: int, reactions: int, noise: float) -> None:
    names = Path("mixtures.csv").read_text().splitlines()[0].split(",")
    tables = [np.loadtxt(f"measurement-{number + 1}.csv", delimiter=",", skiprows=1) for number in range(len(plan))]
    with np.errstate(all="ignore"):
        model = search(runs_of(plan, tables, names, hidden), hidden, reactions, noise, EFFORT // (len(names) + hidden))
    labels = names + [f"X{number + 1}" for number in range(hidden)]
    for reaction, rate in zip(model.reactions, model.rates, strict=True):
        left, right = (" + ".join(labels[one] for one in side if one != NONE) for side in (reaction[:2], reaction[2:]))
        print(f"{left} -> {right}, k = {rate:.3f}")
    print(f"RMS residual {np.sqrt(np.mean(model.residuals**2)):.4f}, against noise of {noise}")
    mixtures = with_hidden(np.loadtxt("mixtures.csv", delimiter=",", skiprows=1), hidden)
    predicted = concentrations(model.reactions, model.rates, mixtures, JUDGED_TIMES)[..., : len(names)]
    print(json.dumps({"predictions": predicted.reshape(-1, len(names)).round(4).tolist()}))


def expert(prompt: str) -> Script:
    def stated(pattern: str) -> Any:
        return re.findall(pattern, prompt)[0]

    names = stated(r"can be charged and read: ([A-Z, ]+)\.").split(", ")
    plan = even_plan(names, int(stated(r"charges at most (\d+)")), int(stated(r"tool is (\d+) units")))
    facts = stated(r"hidden species is (\d+)"), stated(r"has (\d+) reactions"), stated(r"deviation of ([\d.]+)")
    remark = "I charge as many different pairs of species as I can, and read each species under several charges."
    for turn in measuring(remark, plan):  # noqa: UP028 (a list cannot be sent the observations)
        yield turn
    printed = yield run(
        "I build the mechanism one reaction at a time. Sensitivities rank every reaction that could be added, dropped "
        "or exchanged, a fit tests the most promising, and a shake gets the search out of a local minimum.",
        assemble(identify, last_line=f"identify({plan}, {', '.join(facts)})"),
    )
    yield submit_printed("These are the predictions of the best mechanism that I found.", printed)
