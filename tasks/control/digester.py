"""Feed a biogas plant whose substrates are barely known, so that it follows a demand for methane without souring."""

import inspect
import json
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...graders.marks import Marks, rounded_down, rounded_up
from ...sandbox import Files
from ..draws import Draws, require
from ..hashing import digest_of
from ..task import Task
from ._digester import adm1, simulator
from ._digester.adm1 import Kinetics
from ._digester.controllers import FIRM, USUAL_SHARE, WARY, Controller, ProportionalIntegral, program
from ._digester.expert import expert
from ._digester.plot import plot
from ._digester.simulator import DAYS, PREVIEW_STEPS, STEPS, STEPS_PER_DAY, Plant, Scenario, Substrate
from ._family import control_family, control_task
from ._loop import Control, Loop, Run, measure_of

JUDGED = 4
#: The ranges of a substrate's sugar, acetate, protein, lipid and rate, and those of the kinetics.
MAKE_UP = ((0, 0.4), (0, 0.1), (0.08, 0.35), (0, 0.4), (0.4, 5))
KINETICS = ((5, 15), (5, 15), (5, 15), (4.5, 8), (8, 14), (4.5, 6.5))
COD_DOUBT = 1.25
#: The hidden feeds that make the demand are between these shares of the limits.
PLANNED_SHARES = (0.1, 0.57)
#: Of methane, CO2, acids, nitrogen and pH.
NOISE = (3e-4, 5e-3, 0.03, 0.03, 0.01)
STRENGTH_WALK = 5e-4
#: The meter's noise and the strengths' walk keep even a perfect controller above this.
LIMIT_PERCENT = 0.01
#: Par leaves room for a model that was fitted to trials, where the witness has the true one.
PAR_MARGIN = 1.4


@dataclass(frozen=True)
class Difficulty:
    substrates: int
    open_daily: int
    surge: float  # a scenario's mean load, over the one that the digester is used to
    strength_scatter: float  # of each substrate, from one scenario to the next
    activity_loss: float  # the most that the acetate degraders lose in a scenario
    lab_delay_steps: int
    trials: int


def difficulty(level: int) -> Difficulty:
    return Difficulty(
        substrates=level + 1,
        open_daily=2 if level < 4 else 3,
        surge=round(1.2 + 0.05 * level, 2),
        strength_scatter=round(0.001 * level, 3),
        activity_loss=round(0.015 * (level - 1), 3),
        lab_delay_steps=6 + level,
        trials=6 - level // 2,
    )


@dataclass(frozen=True)
class Case:
    plant: Plant
    stated_cod_kg_per_m3: tuple[int, ...]
    pumps_m3_per_day: tuple[float, ...]
    key: int  # of the scenarios


def draw(rng: Draws, level: int) -> Case:
    sizes = difficulty(level)

    def within(low: float, high: float) -> float:
        return rng.scientific(low, high, 3) if low else rng.decimal(low, high, 3)

    stated = tuple(rng.integer(120, 300, 10) for _ in range(sizes.substrates))
    substrates = tuple(Substrate(*(within(*bounds) for bounds in ranges_of(cod))) for cod in stated)
    load_kg_per_day = rng.integer(8000, 10000, 100)
    pumps = tuple(round(load_kg_per_day / (USUAL_SHARE * sizes.open_daily * cod), 1) for cod in stated)
    usual = tuple(round(USUAL_SHARE * pump * sizes.open_daily / (sizes.substrates * sizes.surge), 2) for pump in pumps)
    return Case(
        Plant(substrates, Kinetics(*(within(*bounds) for bounds in KINETICS)), usual), stated, pumps, rng.word()
    )


def ranges_of(stated_cod: int) -> tuple[tuple[float, float], ...]:
    return ((stated_cod / COD_DOUBT, stated_cod * COD_DOUBT), *MAKE_UP)


def draw_scenario(case: Case, sizes: Difficulty, name: str, number: int) -> Scenario:
    rng, count = Draws(case.key, name, number), sizes.substrates
    limits = []
    for _ in range(DAYS + 1):
        opened = rng.sample(range(count), sizes.open_daily)
        limits.append([pump if place in opened else 0.0 for place, pump in enumerate(case.pumps_m3_per_day)])
    # A demand that the plant itself has produced can be met, so no unavoidable transient enters the measure.
    state, demand, share = simulator.start(case.plant), [], USUAL_SHARE
    for step in range(STEPS + PREVIEW_STEPS):
        if rng.chance(0.5):
            share = rng.decimal(*PLANNED_SHARES)
        feeds = [share * limit for limit in limits[step // STEPS_PER_DAY]]
        state = simulator.advance(case.plant, state, feeds, [1.0] * count)
        demand.append(round(state.methane, 1))
    walk = STRENGTH_WALK * rng.bell_array(STEPS * count).reshape(STEPS, count).cumsum(axis=0)
    return Scenario(
        demand=demand,
        limits=limits,
        strengths=1 + sizes.strength_scatter * (2 * rng.uniform_array(count) - 1) + walk,
        activity=1 - sizes.activity_loss * rng.decimal(0, 1) * np.arange(STEPS) / STEPS,
        noise=rng.bell_array(STEPS * len(NOISE)).reshape(STEPS, -1) * NOISE,
        lab_delay_steps=sizes.lab_delay_steps,
    )


def operate(plant: Plant, scenario: Scenario, control: Control) -> Run:
    rows = simulator.operate(plant, scenario, control)
    return Run(simulator.error_percent(rows), rows)


def data_sheet(case: Case, sizes: Difficulty) -> dict[str, Any]:
    return {
        "substrates": [ranges_of(cod) for cod in case.stated_cod_kg_per_m3],
        "kinetics": KINETICS,
        "usual_feeds": case.plant.usual_feeds,
        "pumps": case.pumps_m3_per_day,
        "strength_scatter": sizes.strength_scatter,
        "activity_loss": sizes.activity_loss,
        "lab_delay_steps": sizes.lab_delay_steps,
    }


def loop_of(case: Case, sizes: Difficulty) -> Loop:
    def scenario(name: str, number: int) -> Any:
        return partial(operate, case.plant, draw_scenario(case, sizes, name, number))

    files = {
        "data_sheet.json": json.dumps(data_sheet(case, sizes)),
        "adm1.py": inspect.getsource(adm1),
        "simulator.py": inspect.getsource(simulator).replace("from .adm1", "from adm1"),
    }
    return Loop(
        commands=tuple(f"feed_{number + 1}" for number in range(sizes.substrates)),
        judged=[scenario("judged", number) for number in range(JUDGED)],
        trial=partial(scenario, "trial"),
        files=Files({name: text.encode() for name, text in files.items()}),
    )


def true_model(plant: Plant) -> dict[str, Any]:
    substrates = [tuple(substrate) for substrate in plant.substrates]
    return {"substrates": substrates, "kinetics": tuple(plant.kinetics), "usual_feeds": plant.usual_feeds}


def cheap_controllers(case: Case) -> dict[str, tuple[str, str]]:
    def middles(ranges: Any) -> list[float]:
        return [round(math.sqrt(low * high) if low else high / 2, 3) for low, high in ranges]

    substrates = [Substrate(*middles(ranges_of(cod))) for cod in case.stated_cod_kg_per_m3]
    guess = true_model(Plant(substrates, Kinetics(*middles(KINETICS)), case.plant.usual_feeds))
    return {
        "steady-feed": (
            "It feeds a third of every limit, whatever the demand is.",
            program(ProportionalIntegral, {}, {"proportional": 0, "integral": 0}),
        ),
        "plain-pi": (
            "It moves all feeds together by a PI law, which is always late for the demand.",
            program(ProportionalIntegral, {}, {"proportional": 1.5, "integral": 0.2}),
        ),
        "data-sheet": (
            "It plans ahead with ADM1, but takes the middle of every range in place of what trials would show.",
            program(Controller, guess, WARY),
        ),
    }


def build(case: Case, level: int) -> Task:
    sizes = difficulty(level)
    loop, shortcuts = loop_of(case, sizes), cheap_controllers(case)
    witness = program(Controller, true_model(case.plant), FIRM)
    runs = [loop.play_ours(witness, scenario) for scenario in loop.judged]
    require(max(run.trace[:, 2].max() for run in runs) < 0.9 * simulator.SOUR_KG_PER_M3, "the demand sours the plant")
    par = rounded_up(PAR_MARGIN * measure_of(runs))
    # The steady feed is never the best of the shortcuts, so it is not run.
    baseline = rounded_down(min(loop.measure_ours(shortcuts[name][1]) for name in ("plain-pi", "data-sheet")))
    require(baseline > 3.001 * par, "the witness gains too little over a cheap controller")
    marks = Marks(baseline, par, LIMIT_PERCENT)
    return control_task(
        problem(sizes),
        error="the error",
        loop=loop,
        trials=sizes.trials,
        marks=marks,
        witness=witness,
        shortcuts=lambda: shortcuts,
        plot=partial(plot, sizes.substrates, marks),
        unit=digest_of(case.plant)[:12],
    )


def problem(sizes: Difficulty) -> str:
    supply = (
        "Both are on hand every day"
        if sizes.open_daily == sizes.substrates
        else f"Each day {sizes.open_daily} of them, picked at random, are on hand, and the others' limits are 0"
    )
    loss = (
        f" The acetate degraders' k_m_ac falls at a steady rate, by up to {sizes.activity_loss:.1%} over the scenario."
        if sizes.activity_loss
        else ""
    )
    return f"""\
Feed a biogas plant so that its methane follows a demand, without souring it. The digester holds \
{adm1.LIQUID_M3:g} m³ at 35 °C, and takes a steady {simulator.SLUDGE_M3_PER_DAY:g} m³/d of sewage sludge. You add \
{sizes.substrates} substrates. {supply}. A scenario lasts {DAYS} days, in {STEPS} steps of {24 // STEPS_PER_DAY} hours.

A reading holds `step`, from 0; `methane` and `co2`, the mean flows of the step before in normal m³/d, with noise of \
{NOISE[0]:.2%} and {NOISE[1]:.1%} RMS; `ph`, with noise of {NOISE[4]:g}; `lab_acids` and `lab_nitrogen`; `demand`, \
the mean methane flow wanted in this step and in each of the next {PREVIEW_STEPS - 1}; and `limit_today` and \
`limit_tomorrow`, the most of each substrate that can be fed, in m³/d. The laboratory takes a sample as each day \
begins, at steps 0, {STEPS_PER_DAY} and so on, and reports it {sizes.lab_delay_steps} steps later: the volatile fatty \
acids in kg COD/m³ and the inorganic nitrogen in kmol/m³, each with noise of {NOISE[2]:.0%}. At other steps both are \
None, which a log shows as nan. Return each substrate's feed in m³/d. It is clipped between 0 and today's limit, and \
acts at once and for the whole step. A log holds it unclipped.

A scenario's error, in per cent, is the RMS of 100 (methane / demand - 1) over all steps after the first day, with \
the true mean flow of each step. To that is added {simulator.SOURING_PERCENT:g} for each kg COD/m³ by which the \
acids, at their highest at the end of any step, pass {simulator.SOUR_KG_PER_M3:g} kg COD/m³. The sum is capped at \
{simulator.WORST_PERCENT:g}.

simulator.py and adm1.py are the very code that runs the plant. You and your controller can read and import them. \
The digester is ADM1 in its BSM2 form. A substrate brings `cod_kg_per_m3` of degradable COD, of which the shares \
`sugar` and `acetate` are dissolved. The rest is solid, and disintegrates at the substrate's own `rate_per_day` into \
the shares `protein` and `lipid`, and carbohydrate for the remainder.

Those six figures of each substrate are unknown, and so are six of ADM1's constants: {", ".join(Kinetics._fields)}. \
data_sheet.json gives their ranges, in the orders named here, as `substrates` and `kinetics`. Each was drawn on its \
own: uniformly if its range starts at 0, and otherwise uniformly in its logarithm. The sheet also has the exact \
`pumps`, which are the limits of the substrates that are on hand, and the `usual_feeds`.

That plant is the same in every scenario, and always starts from `simulator.start`, nearly steady on the usual feeds. \
The demand calls for about {sizes.surge:g} times as much.

The rest is drawn anew each time, uniformly unless it is noise. \
From step 0, the COD of each substrate that you feed \
is multiplied by a strength, which is off 1 by up to {sizes.strength_scatter:.1%} either way, and also takes a random \
walk of {STRENGTH_WALK:.2%} RMS a step.{loss} The demand is the methane that this plant would give without those \
disturbances if every feed were one hidden share of its limit. That share starts at a third, and at each step, with \
probability 0.5, is drawn anew between {PLANNED_SHARES[0]:g} and {PLANNED_SHARES[1]:g}."""


FAMILY = control_family(draw, build, expert)
