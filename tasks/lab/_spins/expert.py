"""The expert: single flips give the detunings and the graph, and double flips then give the Ising couplings."""

import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np

from ...expert import Script, run, submit_printed
from ...programs import assemble
from .._family import Experiment, measuring
from .fitting import Fit, Readings, fit, readings_of
from .simulator import LONGEST_MS, NAMES, Array, hamiltonian, pairs, predictions_of, spins_in, state_of

HORIZONS_MS = (0.7, 1.0, 1.4, 1.9, 2.5, 3.2, 4.0, 5.0, 6.3, 8.0)
#: A search makes this many starts divided by a power of the number of spins, which bounds its time without a clock.
EFFORT = 2000


def sweep(flips: int, readings: int, longest_ms: float = LONGEST_MS) -> list[Experiment]:
    """A call for each way to flip so many spins. The calls take turns on one grid of times, which is denser early."""
    states = list(combinations(NAMES, flips))
    times = longest_ms * np.linspace(0.1, 1, readings // len(NAMES)) ** 1.5
    return [
        {"flip": list(state), "times_ms": times[number :: len(states)].round(2).tolist(), "read": list(NAMES)}
        for number, state in enumerate(states)
    ]


def balanced_plan(budget: int) -> list[Experiment]:
    return sweep(1, budget * 3 // 5) + sweep(2, budget * 2 // 5)


def explains(result: Fit, data: list[Readings]) -> bool:
    return result.cost < 1.5 * sum(readings.shares.size for readings in data) + 30


def fit_single_flips(singles: Readings, spins: int, rng: np.random.Generator) -> Fit:
    """Lets every pair of spins be coupled. After two fresh starts, each other one is a shake of the best so far."""
    free, fits = np.arange(spins + len(pairs(spins))), list[Fit]()
    for attempt in range(EFFORT // spins**2 + 8):
        model = np.zeros(spins**2)
        model[free] = rng.normal(0, 0.2, len(free))
        if attempt > 1 and attempt % 2:
            model = fits[0].model + model / 2
        fits = sorted([*fits, fit(model, free, [singles], HORIZONS_MS, 20)], key=lambda result: result.cost)
        if explains(fits[0], [singles]):
            break
    return fits[0]


def sparsest_rotation(model: Array, rng: np.random.Generator) -> tuple[float, Array]:
    """Single flips cannot tell the hidden spins from mixtures of them, so this turns them to leave few couplings."""
    matrix, spins = hamiltonian(model, 1), spins_in(model)
    hidden, upper = range(len(NAMES), spins), np.triu_indices(spins, 1)
    turn = np.eye(spins)
    turn[len(NAMES) :, len(NAMES) :] = np.linalg.qr(rng.normal(size=(len(hidden), len(hidden))))[0]
    matrix = turn @ matrix @ turn.T
    for width in np.geomspace(np.pi / 4, 0.1, 6):
        angles = np.linspace(-width, width, 41)
        for i, j in combinations(hidden, 2):
            turns = np.tile(np.eye(spins), (len(angles), 1, 1))
            turns[:, i, i] = turns[:, j, j] = np.cos(angles)
            turns[:, i, j], turns[:, j, i] = np.sin(angles), -np.sin(angles)
            turned = turns @ matrix @ turns.transpose(0, 2, 1)
            matrix = turned[np.log(np.abs(turned[:, *upper]) + 0.05).sum(axis=1).argmin()]
    rotated = np.concatenate([matrix.diagonal(), matrix[upper], 0 * matrix[upper]])
    return float(np.log(np.abs(matrix[upper]) + 0.05).sum()), rotated


def fit_double_flips(dense: Array, data: list[Readings], couplings: int, rng: np.random.Generator) -> Fit:
    """Keeps the strongest couplings of a sparse rotation, and fits their Ising terms from a random start."""
    spins, fits = spins_in(dense), list[Fit]()
    count = len(pairs(spins))
    for _ in range(max(1, 2 * EFFORT // spins**3)):
        _, rotated = min((sparsest_rotation(dense, rng) for _ in range(4)), key=lambda result: result[0])
        edges = spins + np.argsort(-np.abs(rotated[spins : spins + count]))[:couplings]
        free, model = np.concatenate([np.arange(spins), edges, edges + count]), np.zeros(spins**2)
        model[free] = rotated[free]
        model[edges + count] = rng.normal(0, 0.2, couplings)
        model = fit(model, edges + count, data[1:], HORIZONS_MS[2:7], 6).model
        fits.append(fit(model, free, data, HORIZONS_MS[5:], 6))
        if explains(fits[-1], data):
            break
    return min(fits, key=lambda result: result.cost)


def identify(flipped: list[list[str]], spins: int, couplings: int) -> None:
    tables = [np.loadtxt(f"measurement-{number + 1}.csv", delimiter=",", skiprows=1) for number in range(len(flipped))]
    data, rng = readings_of([{"flip": flip} for flip in flipped], tables, spins), np.random.default_rng(0)
    dense = fit_single_flips(data[0], spins, rng)
    sparse = fit_double_flips(dense.model, data, couplings, rng)
    print(f"Single flips, all pairs coupled: chi-squared {dense.cost:.2g} on {data[0].shares.size} readings")
    print(f"All data, {couplings} couplings: chi-squared {sparse.cost:.2g} on {sum(d.shares.size for d in data)}")
    predicted = []
    for names in Path("states.txt").read_text().split():
        best = dense if len(names) == 1 and not explains(sparse, data) else sparse
        predicted += predictions_of(best.model, [state_of(names)]).round(4).tolist()
    print(json.dumps({"predictions": predicted}))


def expert(prompt: str) -> Script:
    patterns = r"has (\d+) spins", r"Exactly (\d+) pairs", r"tool is (\d+) units"
    spins, couplings, budget = (int(re.findall(pattern, prompt)[0]) for pattern in patterns)
    plan = balanced_plan(budget)
    remark = (
        "Only double flips show the Ising couplings, so I make both kinds. Early times will guide the fit to the right "
        "minimum, and late ones will make it precise."
    )
    for turn in measuring(remark, plan):  # noqa: UP028 (a list cannot be sent the observations)
        yield turn
    printed = yield run(
        "I fit the single flips with all pairs coupled, taking in later times step by step. Then I rotate the hidden "
        "spins until the graph is sparse, and fit that graph to all the data.",
        assemble(identify, last_line=f"identify({[call['flip'] for call in plan]}, {spins}, {couplings})"),
    )
    yield submit_printed("These are the predictions of the best Hamiltonian that I found.", printed)
