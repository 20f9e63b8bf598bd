"""The expert: it varies every setting in every launch, and searches the grammar for a law that explains the tracks."""

import json
import re
from collections.abc import Sequence

import numpy as np

from ...draws import Draws
from ...expert import Script, run, submit_printed
from ...programs import assemble
from .._family import Experiment, measuring
from .fitting import Tracks
from .search import search
from .simulator import SETTINGS, Array, predictions_of

#: The search may add or exchange a term about this many times, which bounds its time without a clock.
MOVES = 100


def spread_plan(launches: int) -> list[Experiment]:
    """A Latin hypercube whose points crowd towards the ends of each range, where they say most about what is beyond."""
    rng, even = Draws("spread plan"), [2 * place / (launches - 1) - 1 for place in range(launches)]
    columns = [rng.shuffled([round(u * (3 - u * u) / 2, 2) for u in even]) for _ in SETTINGS]
    return [dict(zip(SETTINGS, row, strict=True)) for row in zip(*columns, strict=True)]


def tracks_of(plan: Sequence[Experiment], tables: Sequence[Array], noise_m: float) -> Tracks:
    _, x, y = np.moveaxis(np.array(tables), -1, 0)
    return Tracks(np.array([[launch[name] for name in SETTINGS] for launch in plan], float), x + 1j * y, noise_m)


def identify(plan: list[Experiment], terms: int, most_factors: int, noise_m: float) -> None:
    tables = [np.loadtxt(f"measurement-{number + 1}.csv", delimiter=",", skiprows=1) for number in range(len(plan))]
    fit = search(tracks_of(plan, tables, noise_m), terms, most_factors, MOVES)
    for term in sorted(fit.law, key=lambda term: -abs(term.constants[0])):
        factors = zip(term.factors, term.constants[1:], strict=True)
        print(f"{term.constants[0]:+.2f}", *[f"{form}({k:.2f} {name})" for (form, name), k in factors], term.direction)
    print(f"The RMS residual is {np.sqrt(np.mean(fit.residuals**2)):.2f} times the noise.")
    predictions = predictions_of(fit.law, np.loadtxt("launches.csv", delimiter=",", skiprows=1))
    print(json.dumps({"predictions": predictions.round(4).tolist()}))


def expert(prompt: str) -> Script:
    plan = spread_plan(int(re.findall(r"tool is (\d+) units", prompt)[0]))
    patterns = r"sum of (\d+) terms", r"factors in a term is at most (\d+)", r"deviation of ([\d.]+) m"
    facts = [re.findall(pattern, prompt)[0] for pattern in patterns]
    remark = (
        "I change every setting from launch to launch, and favour the ends of the ranges, since I must extrapolate."
    )
    for turn in measuring(remark, plan):  # noqa: UP028 (a list cannot be sent the observations)
        yield turn
    printed = yield run(
        "Along the smoothed tracks, a term's effect is a double integral, so I can rank many terms without simulating. "
        "I add, exchange and prune terms, and then fit the constants to the positions by simulation.",
        assemble(identify, last_line=f"identify({plan}, {', '.join(facts)})"),
    )
    yield submit_printed("These are the predictions of the best law that I found.", printed)
