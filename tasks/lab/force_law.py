"""Find the law of a force from a few noisy flights, and predict launches beyond the range that can be tried."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...graders import Marks
from ...graders.marks import rounded_down, rounded_up
from ...sandbox import Files
from ..draws import Draws, require
from ..task import Task
from ._family import Array, Column, Experiment, Instrument, Study, lab_family, lab_task, mean_absolute_error
from ._forces.estimates import by_regression, coasting, expected_error, knowing_the_structure
from ._forces.expert import expert, spread_plan, tracks_of
from ._forces.plot import plot
from ._forces.search import search
from ._forces.simulator import (
    DIRECTIONS,
    FACTORS,
    FRAME_S,
    FRAMES,
    HIGHEST_K,
    LOWEST_K,
    SETTINGS,
    VARIABLES,
    Term,
    fly,
    predictions_of,
)

JUDGED, CANDIDATES = 24, 40
#: A judged launch's settings go up to this, and a trial's up to 1.
JUDGED_RANGE = 2
#: A judged flight magnifies a small change in its start by less than this.
MOST_MAGNIFICATION = 20
STRONGEST_M_PER_S2 = 2
NOISE_M = 0.002
#: The terms that each level adds. The launches grow more slowly, so this sets how scarce information becomes.
TERMS_PER_LEVEL = 1.2
#: Par is this many times the witness's error: the one that it has, or the one to be expected if that is more.
PAR_SLACK = 1.5
PAR_OVER_LIMIT = 30


@dataclass(frozen=True)
class Difficulty:
    terms: int
    most_factors: int
    launches: int
    weakest_m_per_s2: float

    @classmethod
    def of(cls, level: int) -> "Difficulty":
        return cls(
            terms=round(1 + TERMS_PER_LEVEL * level),
            most_factors=1 + (level >= 3) + (level >= 6),
            launches=8 + level,
            weakest_m_per_s2=round(1.2 / (1 + level), 2),
        )


@dataclass(frozen=True)
class Case:
    law: tuple[Term, ...]
    candidates: tuple[tuple[float, ...], ...]


def draw(rng: Draws, level: int) -> Case:
    """The strengths form a ladder, so that each further term that is found cuts the error by a like factor."""
    size, law = Difficulty.of(level), list[Term]()
    rungs = np.geomspace(size.weakest_m_per_s2, STRONGEST_M_PER_S2, size.terms + 1).round(3).tolist()
    for low, high in pairwise(rungs):
        variables = rng.sample(VARIABLES, rng.integer(max(1, size.most_factors - 1), size.most_factors))
        factors = tuple(rng.choice([each for each in FACTORS if each[1] == name]) for name in sorted(variables))
        strength = rng.choice((-1, 1)) * rng.scientific(low, high)
        ks = (rng.decimal(LOWEST_K, HIGHEST_K) for _ in factors)
        law.append(Term(rng.choice(DIRECTIONS), factors, (strength, *ks)))
    require(len({(term.direction, term.factors) for term in law}) == size.terms, "two terms have one shape")
    starts = (tuple(rng.decimal(-JUDGED_RANGE, JUDGED_RANGE) for _ in SETTINGS) for _ in range(CANDIDATES))
    return Case(tuple(law), tuple(starts))


def judged_launches(case: Case) -> Array:
    """The first candidates that cannot be tried, and whose flights are far from chaotic."""
    candidates, nudge = np.array(case.candidates), 1e-6
    starts = candidates + nudge * np.eye(5, len(SETTINGS), -1)[:, None]
    flights = fly(case.law, starts.reshape(-1, len(SETTINGS)), substeps=2).reshape(5, CANDIDATES, FRAMES)
    magnification = np.abs(flights[1:] - flights[0]).max(axis=(0, 2)) / nudge
    fair = candidates[(magnification < MOST_MAGNIFICATION) & (np.abs(candidates).max(axis=1) > 1)]
    require(len(fair) >= JUDGED, "too many flights are sensitive to their start")
    return np.asarray(fair[:JUDGED])


def launcher(case: Case, size: Difficulty) -> Instrument:
    def read(experiment: Experiment, noise: Draws) -> list[Column]:
        flight = fly(case.law, np.array([[experiment[name] for name in SETTINGS]], float), substeps=2)[0]
        x, y = np.array([flight.real, flight.imag]) + NOISE_M * noise.bell_array(2 * FRAMES).reshape(2, FRAMES)
        return [Column("time_s", FRAME_S * np.arange(1, FRAMES + 1), 1), Column("x_m", x, 4), Column("y_m", y, 4)]

    return Instrument(
        "Launches a probe of some charge and spin from (x, y) in m with the velocity (vx, vy) in m/s, and tracks it.",
        {
            "type": "object",
            "properties": {name: {"type": "number", "minimum": -1, "maximum": 1} for name in SETTINGS},
            "required": list(SETTINGS),
            "additionalProperties": False,
        },
        size.launches,
        system=case,
        read=read,
    )


def build(case: Case, level: int) -> Task:
    size, launches = Difficulty.of(level), judged_launches(case)
    neutral_launches = launches * [1, 1, 1, 1, 0, 0]
    truth, if_neutral = np.split(predictions_of(case.law, np.vstack([launches, neutral_launches])), 2)
    straight = coasting(launches)
    probe_matters = mean_absolute_error(if_neutral, truth) > 0.3 * mean_absolute_error(straight, truth)
    require(probe_matters, "the probe's charge and spin hardly matter")

    instrument, plan = launcher(case, size), spread_plan(size.launches)
    tracks = tracks_of(plan, instrument.data(plan), NOISE_M)
    fit = knowing_the_structure([(term.direction, term.factors) for term in case.law], tracks)
    require(np.mean(fit.residuals**2) < 1.3, "the witness has not found the best constants")
    witness, regressed = predictions_of(fit.law, launches), by_regression(tracks, launches)
    cheap = [straight, regressed, (straight + regressed) / 2]
    baseline = rounded_down(min(mean_absolute_error(predictions, truth) for predictions in cheap))
    par = rounded_up(PAR_SLACK * max(expected_error(fit, launches), mean_absolute_error(witness, truth)))
    require(baseline > 15 * par, "knowing the law gains too little")

    def shortcuts() -> dict[str, Study]:
        neutral_plan = [{**launch, "charge": 0, "spin": 0} for launch in plan]
        neutral_tracks = tracks_of(neutral_plan, instrument.data(neutral_plan), NOISE_M)
        neutral_law = search(neutral_tracks, size.terms, size.most_factors, moves=4 * size.terms).law
        return {
            "no-force": Study([], straight, "It takes each probe to coast in a straight line."),
            "regression": Study(plan, regressed, "It fits the deflection as a linear function of the settings."),
            "neutral-probes": Study(
                neutral_plan,
                predictions_of(neutral_law, launches),
                "It searches the grammar and fits its tracks well, but never gives a probe any charge or spin.",
            ),
        }

    table = "".join(",".join(map(str, row)) + "\n" for row in [SETTINGS, *launches.tolist()])
    return lab_task(
        _prompt(size),
        measure="the mean absolute error",
        instrument=instrument,
        truth=truth,
        error=mean_absolute_error,
        marks=Marks(baseline, par, float(f"{par / PAR_OVER_LIMIT:.3g}")),
        witness=Study(plan, witness),
        shortcuts=shortcuts,
        plot=lambda figure, predictions: plot(figure, predictions, case.law, launches),
        files=Files({"launches.csv": table.encode()}),
    )


def _prompt(size: Difficulty) -> str:
    return f"""\
A probe moves in a plane under an unknown force. Find the law of that force from a few trial flights, and predict \
launches that you cannot try.

The probe has a position (x, y) in m and a velocity (vx, vy) in m/s. Its distance from the origin is \
r = sqrt(x^2 + y^2), its speed is v = sqrt(vx^2 + vy^2), and t is the time since its launch in s. It also has a \
charge and a spin, two pure numbers that stay as they were set. Formulas take the numerical values in these units.

The acceleration is the sum of {size.terms} terms. Each term is a strength, times one or more factors, times a \
direction. The number of factors in a term is at most {size.most_factors}\
{f" and at least {size.most_factors - 1}, and each takes a different variable" if size.most_factors > 1 else ""}.

A factor is sin(k u), tanh(k u), cos(k u) or bell(k u) = 1 / (1 + (k u)^2). Its variable u is one of x, y, r, v, t, \
charge and spin, but r and v occur only in cos and bell. Each factor has its own k, drawn evenly from {LOWEST_K} to \
{HIGHEST_K}. A direction is one of these six vectors:
- east = (1, 0) and north = (0, 1);
- radial = (x, y) / sqrt(1 + r^2) and swirl = (-y, x) / sqrt(1 + r^2);
- along = (vx, vy) / sqrt(1 + v^2) and across = (-vy, vx) / sqrt(1 + v^2).

A strength has either sign. The range from {size.weakest_m_per_s2} to {STRONGEST_M_PER_S2} m/s^2 was cut into \
{size.terms} equal parts on a logarithmic scale, and the size of one strength was drawn from each. No two terms have \
both the same direction and the same kinds of factor. The charge or the spin matters to the flights.

A call of measure is one flight, and costs 1 unit. You set x, y, vx, vy, charge and spin at t = 0, each from -1 to 1. \
A camera records x and y every {FRAME_S} s, from {FRAME_S} s to 2 s, wherever the probe goes. Each reading has \
independent, nearly Gaussian noise with a standard deviation of {NOISE_M} m, and is rounded to 0.0001 m. The settings \
and the times are exact.

The {JUDGED} rows of launches.csv are the launches to be predicted. Their settings were drawn evenly from \
-{JUDGED_RANGE} to {JUDGED_RANGE}. Any launch that you could try was left out, and so was any whose flight magnifies \
a small change in its starting position or velocity {MOST_MAGNIFICATION} times or more. Give a row for each launch, in \
the file's order: x at 1 s, y at 1 s, x at 2 s, y at 2 s. You are judged by the mean absolute error of all these \
numbers against the true positions, in m."""


FAMILY = lab_family(draw, build, expert, most_calls=lambda level: Difficulty.of(level).launches)
