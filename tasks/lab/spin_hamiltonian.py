"""Learn a network of coupled spins through the four that can be flipped and read, and predict what cannot be tried."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...graders import Marks
from ...graders.marks import rounded_down, rounded_up
from ...sandbox import Files
from ..draws import Draws, require
from ..task import Task
from ._family import Array, Column, Experiment, Instrument, Study, lab_family, lab_task
from ._spins.expert import balanced_plan, expert, sweep
from ._spins.fitting import Fit, fit, readings_of
from ._spins.plot import plot
from ._spins.simulator import (
    JUDGED_MS,
    LONGEST_MS,
    NAMES,
    READOUT_ERROR,
    SHOTS,
    State,
    as_read,
    pairs,
    populations,
    predictions_of,
    state_of,
)

#: The hidden spins at level 10. Nothing else makes the search so rugged: with one more, blind solvers miss the graph.
MOST_HIDDEN = 14
MOST_NEIGHBOURS = 4
DETUNING_KHZ = 0.5
FLIP_FLOP_KHZ = (0.2, 0.5)
ISING_KHZ = (0.1, 0.4)
MOST_TIMES = 40
#: The number of spins flipped in each judged state. An experiment flips two at most.
JUDGED_FLIPS = (1, 1, 2, 2, 2, 3, 3, 3)
#: A state's error counts as at least this, so that one exact state cannot make up for all the others.
ERROR_FLOOR = 1e-5
#: Par is this many times the witness's error: the one that it has, or the one to be expected if that is more.
PAR_SLACK = 1.5
PAR_OVER_LIMIT = 20


@dataclass(frozen=True)
class Difficulty:
    spins: int
    couplings: int
    budget: int

    @classmethod
    def of(cls, level: int) -> "Difficulty":
        spins = len(NAMES) + round(level - 1 + (MOST_HIDDEN - 9) * ((level - 1) / 9) ** 3)
        return cls(spins=spins, couplings=round(1.35 * spins), budget=120 + 40 * level)


@dataclass(frozen=True)
class Case:
    """Each coupling is two spins, their J and their K."""

    detunings_khz: tuple[float, ...]
    couplings: tuple[tuple[int, int, float, float], ...]
    states: tuple[State, ...]

    @property
    def model(self) -> Array:
        coupled = {(i, j): strengths for i, j, *strengths in self.couplings}
        strengths = [coupled.get(pair, [0, 0]) for pair in pairs(len(self.detunings_khz))]
        return np.concatenate([self.detunings_khz, *np.transpose(strengths)])


def draw(rng: Draws, level: int) -> Case:
    """A random tree joins all the spins. The other couplings go first to the spins that have only one."""
    size = Difficulty.of(level)
    order, edges, degree = rng.shuffled(range(size.spins)), list[tuple[int, int]](), Counter[int]()

    def couple(one: int, candidates: Sequence[int]) -> None:
        new = [(min(one, other), max(one, other)) for other in candidates if degree[other] < MOST_NEIGHBOURS]
        new = [(i, j) for i, j in new if i != j and (i, j) not in edges]
        require(new, "a spin has no partner left")
        edges.append(rng.choice(new))
        degree.update(edges[-1])

    def strength(bounds_khz: tuple[float, float]) -> float:
        return rng.choice((-1, 1)) * rng.decimal(*bounds_khz, digits=6)

    for place in range(1, size.spins):
        couple(order[place], order[:place])
    while len(edges) < size.couplings:
        couple(min(order, key=lambda spin: degree[spin]), order)
    require(min(degree.values()) >= 2, "a spin has only one coupling")
    states = [
        state
        for flips, count in Counter(JUDGED_FLIPS).items()
        for state in sorted(rng.sample(list(combinations(range(len(NAMES)), flips)), count))
    ]
    return Case(
        tuple(rng.decimal(-DETUNING_KHZ, DETUNING_KHZ, digits=6) for _ in order),
        tuple((i, j, strength(FLIP_FLOP_KHZ), strength(ISING_KHZ)) for i, j in sorted(edges)),
        tuple(states),
    )


def typical_error(predictions: Array, truth: Array) -> float:
    """A geometric mean over the states, so that a model which explains only some of them earns part of the score."""
    by_state = np.abs(predictions - truth).reshape(len(JUDGED_FLIPS), -1).mean(axis=1)
    return float(np.exp(np.log(np.maximum(by_state, ERROR_FLOOR)).mean()))


def spectrometer(case: Case, budget: int) -> Instrument:
    model = case.model

    def read(experiment: Experiment, noise: Draws) -> list[Column]:
        times_ms = experiment["times_ms"]
        chances = as_read(populations(model, [state_of(experiment["flip"])], times_ms)[0])
        columns = [Column("time_ms", times_ms, 6)]
        for name in experiment["read"]:
            # Each shot is drawn on its own: a library's binomial sampler may change with its version or the CPU.
            shots = noise.uniform_array(len(times_ms) * SHOTS).reshape(-1, SHOTS)
            columns.append(Column(name, np.sum(shots < chances[:, [NAMES.index(name)]], axis=1), 0))
        return columns

    names = {"type": "array", "items": {"enum": list(NAMES)}, "minItems": 1, "uniqueItems": True}
    time = {"type": "number", "minimum": 0, "maximum": LONGEST_MS}
    return Instrument(
        f"Flips some spins, waits for each of the times, and counts how many of {SHOTS} shots find each spin read up.",
        {
            "type": "object",
            "properties": {
                "flip": names | {"maxItems": 2},
                "times_ms": {"type": "array", "items": time, "minItems": 1, "maxItems": MOST_TIMES},
                "read": names | {"maxItems": len(NAMES)},
            },
            "required": ["flip", "times_ms", "read"],
            "additionalProperties": False,
        },
        budget,
        system=case,
        read=read,
        cost=lambda experiment: len(experiment["times_ms"]) * len(experiment["read"]),
        priced_by=("times_ms", "read"),
    )


def knowing_the_graph(case: Case, instrument: Instrument, plan: Sequence[Experiment]) -> Fit:
    """The most probable strengths on the true graph, given a plan's counts and a prior that is centred on zero.

    The descent starts at the truth, which picks the right minimum without a search. Where it ends is up to the data:
    a strength that they say nothing about goes to zero.
    """
    model, spins = case.model, len(case.detunings_khz)
    data = readings_of(plan, instrument.data(plan), spins)
    return fit(model, np.flatnonzero(model), data, [LONGEST_MS], steps=30)


def expected_error(case: Case, witness: Fit, truth: Array) -> float:
    """The mean error of some models that miss the truth as the witness might have, under other noise."""
    rng, free, errors = Draws("other noise"), np.flatnonzero(case.model), []
    factor = np.linalg.cholesky(witness.precision).T
    for _ in range(6):
        model = case.model
        model[free] += np.linalg.solve(factor, rng.bell_array(len(free)))
        errors.append(typical_error(predictions_of(model, case.states), truth))
    return float(np.mean(errors))


def late_averages(case: Case, instrument: Instrument, plan: Sequence[Experiment]) -> Array:
    """Takes each flip to spread on its own, and to stay as it was on average over the later half of its readings."""
    tables = instrument.data(plan[: len(NAMES)])
    shares = np.array([table[len(table) // 2 :, 1:].mean(axis=0) for table in tables]) / SHOTS
    spread = (shares - READOUT_ERROR) / (1 - 2 * READOUT_ERROR)
    return np.repeat([spread[list(state)].sum(axis=0) for state in case.states], len(JUDGED_MS), axis=0)


def build(case: Case, level: int) -> Task:
    size = Difficulty.of(level)
    truth = predictions_of(case.model, case.states)
    instrument, plan = spectrometer(case, size.budget), balanced_plan(size.budget)
    estimate = knowing_the_graph(case, instrument, plan)
    witness = predictions_of(estimate.model, case.states)
    par = rounded_up(PAR_SLACK * max(expected_error(case, estimate, truth), typical_error(witness, truth)))

    averages = late_averages(case, instrument, plan)
    even = np.repeat(JUDGED_FLIPS, truth.size // len(JUDGED_FLIPS)).reshape(truth.shape) / size.spins
    cheap = [share * averages + (1 - share) * even for share in (0, 0.5, 1)]
    baseline = rounded_down(min(typical_error(predictions, truth) for predictions in cheap))
    require(baseline > 5.01 * par, "the experiments say too little about what is judged")

    def fitted_to(calls: Sequence[Experiment], flaw: str) -> Study:
        return Study(calls, predictions_of(knowing_the_graph(case, instrument, calls).model, case.states), flaw)

    def shortcuts() -> dict[str, Study]:
        return {
            "late-averages": Study(plan, averages, "It takes the oscillations to die out, and adds up single flips."),
            "single-flips-only": fitted_to(
                sweep(1, size.budget), "It fits single flips to within the noise, but they show no Ising coupling."
            ),
            "early-times-only": fitted_to(
                sweep(1, size.budget // 2, 0.2) + sweep(2, size.budget // 2, 0.2),
                "It fits the first 0.2 ms to within the noise, but a small error in a frequency does not show so soon.",
            ),
        }

    states = "".join("".join(NAMES[spin] for spin in state) + "\n" for state in case.states)
    return lab_task(
        _prompt(size, states.split()),
        measure="this error",
        instrument=instrument,
        truth=truth,
        error=typical_error,
        marks=Marks(baseline, par, float(f"{par / PAR_OVER_LIMIT:.3g}")),
        witness=Study(plan, witness),
        shortcuts=shortcuts,
        plot=lambda figure, predictions: plot(figure, predictions, case.model, case.states),
        files=Files({"states.txt": states.encode()}),
    )


def _prompt(size: Difficulty, states: Sequence[str]) -> str:
    hidden = size.spins - len(NAMES)
    others = f" The rest, {hidden} in number, are hidden: they can be neither flipped nor read." if hidden else ""
    return f"""\
A molecule has {size.spins} spins of one half, whose couplings are unknown. Learn its Hamiltonian, and predict states \
and times that you cannot try.

The spins {", ".join(NAMES)} can be flipped and read.{others} In the rotating frame, the Hamiltonian in kHz is

H = sum over spins of d_i n_i + sum over coupled pairs of [J_ij (s+_i s-_j + s-_i s+_j) + K_ij n_i n_j].

Here n_i is 1 if spin i is up and 0 if it is down, s+ = |up><down| and s- = |down><up|. So H conserves the number of \
spins up, and the matrix element that moves an up spin from i to j is J_ij. Each pair is counted once. A state \
evolves by exp(-2 pi i H t), with t in ms, and nothing relaxes or dephases.

Exactly {size.couplings} pairs are coupled. They join all the spins into one graph, in which each spin has from 2 to \
{MOST_NEIGHBOURS} neighbours. Each detuning d was drawn evenly from -{DETUNING_KHZ} to {DETUNING_KHZ} kHz. For each \
coupled pair, the size of the flip-flop coupling J was drawn evenly from {FLIP_FLOP_KHZ[0]} to {FLIP_FLOP_KHZ[1]} kHz, \
and that of the Ising coupling K from {ISING_KHZ[0]} to {ISING_KHZ[1]} kHz. Each has a random sign of its own.

A shot starts with all spins down, flips one or two named spins up at time 0, waits, and reads one named spin as up or \
down. Flips and times are exact, but the readout reports the wrong value with a probability of {READOUT_ERROR}, either \
way. A call of measure names the spins to flip, up to {MOST_TIMES} waiting times from 0 to {LONGEST_MS} ms, and the \
spins to read. For each time and each spin read, it makes {SHOTS} independent shots, and counts those that report up. \
Each count costs 1 unit. The file has a row for each time, and the columns time_ms and the spins read, in your order.

Predict the true probability, without readout error, that each named spin is up at \
{", ".join(map(str, JUDGED_MS))} ms, after each of these {len(states)} sets of spins is flipped at time 0: \
{", ".join(states)}. They are also the lines of states.txt. The columns are {", ".join(NAMES)}. The rows are the first \
state at the {len(JUDGED_MS)} times in order, then the second state, and so on. Only these probabilities are judged, \
so the labels of hidden spins, a shift of all detunings, and signs that no experiment can tell apart do not matter.

A state's error is the mean absolute error of its {len(JUDGED_MS) * len(NAMES)} numbers, or {ERROR_FLOOR:.5f} if that \
is more. Your error is the geometric mean of the {len(states)} states' errors."""


FAMILY = lab_family(draw, build, expert, most_calls=lambda level: len(balanced_plan(Difficulty.of(level).budget)))
