"""Feed a biogas plant whose substrates are barely known, so that it follows a demand for methane without souring."""

import inspect
import json
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...graders.marks import Marks, rounded_down
from ...sandbox import Files
from ..draws import Draws, require
from ..hashing import digest_of
from ..task import Task
from ._digester import adm1, simulator
from ._digester.adm1 import Kinetics
from ._digester.controllers import FIRM, LAB_METHANE_NOISE, USUAL_SHARE, WARY, Controller, ProportionalIntegral, program
from ._digester.expert import expert
from ._digester.plot import plot
from ._digester.simulator import DAYS, PREVIEW_STEPS, STEPS, STEPS_PER_DAY, Plant, Scenario, Substrate
from ._family import control_family, control_task
from ._loop import Control, Loop, Reading, Run, measure_of

JUDGED = 4
#: The ranges of a substrate's sugar, acetate, protein, lipid and rate, and those of the kinetics.
MAKE_UP = ((0, 0.4), (0, 0.1), (0.08, 0.35), (0, 0.4), (0.4, 5))
KINETICS = ((5, 15), (5, 15), (5, 15), (4.5, 8), (8, 14), (4.5, 6.5))
COD_DOUBT = 1.25
#: The top of a batch's range over its bottom. It is so wide that no command is sure to give just one batch.
BATCH_SPREAD = 3
#: The demand's waves: the range of each one's period in days, and its amplitude.
WAVES = ((0.8, 1.2, 0.015), (2, 3, 0.03), (4, 7, 0.05))
#: The demand closes this share of its gap to the final level in each step.
RISE = 0.07
#: The sludge's methane in m³/d, and that of a kg of a substrate's COD in m³, in round figures.
SLUDGE_METHANE, METHANE_YIELD = 850, 0.3
LAB_NOISE, PH_NOISE = 0.03, 0.01
STRENGTH_WALK = 2e-4
#: The strengths' walk keeps even a perfect controller above this.
LIMIT_PERCENT = 0.01
#: Par leaves room for a model that was fitted to trials, where the witness has the true one.
PAR_MARGIN = 1.4


@dataclass(frozen=True)
class Difficulty:
    substrates: int
    open_daily: int
    surge: float  # a scenario's mean load, over the one that the digester is used to
    activity_loss: float  # the most that the acetate degraders lose in a scenario
    largest_batch: float  # as a share of the pump's limit, or 0 if the feeders dose any amount
    lab_delay_steps: int
    meter_noise: float  # of the methane that is read at once; the laboratory's figure is finer, but late
    co2_noise: float
    trials: int
    par_percent: float


def difficulty(level: int) -> Difficulty:
    return Difficulty(
        substrates=level + 1,
        open_daily=2 + (level - 1) // 3,
        surge=round(1.15 + 0.09 * level, 2),
        activity_loss=round(0.015 * (level - 1), 3),
        largest_batch=max(level - 4, 0) / 20,
        lab_delay_steps=6 + level,
        meter_noise=round(0.0003 * level**2, 4),
        co2_noise=round(max(0.0003 * level**2, 0.005), 4),
        trials=6 - level // 2,
        par_percent=round(0.02 + 0.03 * level, 2),
    )


@dataclass(frozen=True)
class Case:
    plant: Plant
    stated_cod_kg_per_m3: tuple[int, ...]
    pumps_m3_per_day: tuple[float, ...]
    key: int  # of the batches and the scenarios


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


def batch_ranges(case: Case, sizes: Difficulty) -> list[tuple[float, float]]:
    tops = [sizes.largest_batch * pump for pump in case.pumps_m3_per_day if sizes.largest_batch]
    return [(round(top / BATCH_SPREAD, 2), round(top, 2)) for top in tops]


def draw_batches(case: Case, sizes: Difficulty) -> list[float]:
    """Each feeder's batch, as the flow in m³/d that it makes over a step. The lower levels have none."""
    rng = Draws(case.key, "batches")
    return [rng.scientific(low, high, 3) for low, high in batch_ranges(case, sizes)]


def demand_levels(case: Case, sizes: Difficulty) -> tuple[int, int]:
    """Where the demand starts and where it settles. The data sheet alone decides, so they tell nothing of the plant."""
    load = math.fsum(feed * cod for feed, cod in zip(case.plant.usual_feeds, case.stated_cod_kg_per_m3, strict=True))
    return round(SLUDGE_METHANE + METHANE_YIELD * load), round(SLUDGE_METHANE + METHANE_YIELD * load * sizes.surge)


def draw_demand(rng: Draws, first: int, final: int) -> list[float]:
    waves = [(rng.decimal(low, high, 6), rng.decimal(0, 1, 6), amplitude) for low, high, amplitude in WAVES]
    demand = []
    for step in range(STEPS + PREVIEW_STEPS):
        day = step / STEPS_PER_DAY
        swing = sum(amplitude * math.sin(math.tau * (day / period + phase)) for period, phase, amplitude in waves)
        demand.append(round((final + (first - final) * (1 - RISE) ** step) * (1 + swing), 1))
    return demand


def draw_scenario(case: Case, sizes: Difficulty, name: str, number: int) -> Scenario:
    rng, count = Draws(case.key, name, number), sizes.substrates
    limits = []
    for _ in range(DAYS + 1):
        opened = rng.sample(range(count), sizes.open_daily)
        limits.append([pump if place in opened else 0.0 for place, pump in enumerate(case.pumps_m3_per_day)])
    noise = (sizes.meter_noise, sizes.co2_noise, LAB_NOISE, LAB_NOISE, LAB_METHANE_NOISE, PH_NOISE)
    return Scenario(
        demand=draw_demand(rng, *demand_levels(case, sizes)),
        limits=limits,
        strengths=1 + STRENGTH_WALK * rng.bell_array(STEPS * count).reshape(STEPS, count).cumsum(axis=0),
        activity=1 - sizes.activity_loss * rng.decimal(0, 1, 6) * np.arange(STEPS) / STEPS,
        noise=rng.bell_array(STEPS * len(noise)).reshape(STEPS, -1) * noise,
        lab_delay_steps=sizes.lab_delay_steps,
    )


def operate(plant: Plant, batches: list[float], scenario: Scenario, control: Control) -> Run:
    def dosed(reading: Reading) -> Any:
        # Twice the limit rounds to more than the limit, so this clip changes no feed. It keeps the quotient finite.
        commands = np.clip(control(reading), 0, 2 * np.array(reading["limit_today"]))
        return np.round(commands / batches) * batches

    rows = simulator.operate(plant, scenario, dosed if batches else control)
    return Run(simulator.error_percent(rows), rows)


def data_sheet(case: Case, sizes: Difficulty) -> dict[str, Any]:
    sheet = {
        "substrates": [ranges_of(cod) for cod in case.stated_cod_kg_per_m3],
        "kinetics": KINETICS,
        "usual_feeds": case.plant.usual_feeds,
        "pumps": case.pumps_m3_per_day,
        "meter_noise": sizes.meter_noise,
        "co2_noise": sizes.co2_noise,
        "activity_loss": sizes.activity_loss,
        "lab_delay_steps": sizes.lab_delay_steps,
    }
    if sizes.largest_batch:
        sheet["batch_ranges"] = batch_ranges(case, sizes)
    return sheet


def loop_of(case: Case, sizes: Difficulty) -> Loop:
    def scenario(name: str, number: int) -> Any:
        return partial(operate, case.plant, draw_batches(case, sizes), draw_scenario(case, sizes, name, number))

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


def model_of(plant: Plant, case: Case, sizes: Difficulty) -> dict[str, Any]:
    """The data sheet, with a plant's figures in place of their ranges."""
    substrates = [tuple(substrate) for substrate in plant.substrates]
    return data_sheet(case, sizes) | {"substrates": substrates, "kinetics": tuple(plant.kinetics)}


def cheap_controllers(case: Case, sizes: Difficulty) -> dict[str, tuple[str, str]]:
    def middles(ranges: Any) -> list[float]:
        return [round(math.sqrt(low * high) if low else high / 2, 3) for low, high in ranges]

    substrates = [Substrate(*middles(ranges_of(cod))) for cod in case.stated_cod_kg_per_m3]
    guess = model_of(Plant(substrates, Kinetics(*middles(KINETICS)), case.plant.usual_feeds), case, sizes)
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
    loop, shortcuts = loop_of(case, sizes), cheap_controllers(case, sizes)
    witness = program(Controller, model_of(case.plant, case, sizes) | {"batches": draw_batches(case, sizes)}, FIRM)
    runs = [loop.play_ours(witness, scenario) for scenario in loop.judged]
    require(max(run.trace[:, 2].max() for run in runs) < 0.9 * simulator.SOUR_KG_PER_M3, "the demand sours the plant")
    require(PAR_MARGIN * measure_of(runs) < sizes.par_percent, "the plant cannot follow the demand closely")
    # The steady feed is never the best of the shortcuts, so it is not run.
    baseline = rounded_down(min(loop.measure_ours(shortcuts[name][1]) for name in ("plain-pi", "data-sheet")))
    require(baseline > 3.001 * sizes.par_percent, "the witness gains too little over a cheap controller")
    marks = Marks(baseline, sizes.par_percent, LIMIT_PERCENT)
    return control_task(
        problem(case, sizes),
        error="the error",
        loop=loop,
        trials=sizes.trials,
        marks=marks,
        witness=witness,
        shortcuts=lambda: shortcuts,
        plot=partial(plot, sizes.substrates, marks),
        unit=digest_of(case.plant)[:12],
    )


def problem(case: Case, sizes: Difficulty) -> str:
    first, final = demand_levels(case, sizes)
    waves = "; ".join(f"{amplitude:g} and {low:g} to {high:g} days" for low, high, amplitude in WAVES)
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
    dosing = (
        " Before that clipping, and before simulator.py sees it, the feeder rounds your command u to whole batches: it "
        "becomes b * round(u / b). So the limit can cut the last batch short, and nothing carries over to the next "
        "step. Each feeder has its own unknown b, in m³/d, which is the same in every scenario. It was drawn uniformly "
        "in its logarithm, to three figures, from that feeder's entry in the data sheet's `batch_ranges`. No reading "
        "shows what was really fed."
        if sizes.largest_batch
        else ""
    )
    return f"""\
Feed a biogas plant so that its methane follows a demand, without souring it. The digester holds \
{adm1.LIQUID_M3:g} m³ at 35 °C, and takes a steady {simulator.SLUDGE_M3_PER_DAY:g} m³/d of sewage sludge. You add \
{sizes.substrates} substrates. {supply}. A scenario lasts {DAYS} days, in {STEPS} steps of {24 // STEPS_PER_DAY} hours.

A reading holds `step`, from 0; `methane` and `co2`, the mean flows of the step before in normal m³/d, with noise of \
{sizes.meter_noise:.2%} and {sizes.co2_noise:.2%} RMS; `ph`, with noise of {PH_NOISE:g}; `lab_acids`, `lab_nitrogen` \
and `lab_methane`; `demand`, the mean methane flow wanted in this step and in each of the next {PREVIEW_STEPS - 1}; \
and `limit_today` and `limit_tomorrow`, the most of each substrate that can be fed, in m³/d. Return each substrate's \
feed in m³/d. It is clipped between 0 and today's limit, and acts at once and for the whole step. A log holds it \
unclipped.{dosing}

The laboratory reports {sizes.lab_delay_steps} steps late. `lab_methane` is a second measurement, with its own noise \
of {LAB_METHANE_NOISE:.2%}, of the flow that `methane` showed {sizes.lab_delay_steps} steps before. It comes at every \
step from step {sizes.lab_delay_steps} on. The liquid is sampled only as each day begins, at steps 0, {STEPS_PER_DAY} \
and so on, for the volatile fatty acids in kg COD/m³ and the inorganic nitrogen in kmol/m³, each with noise of \
{LAB_NOISE:.0%}. A value that is not reported at a step is None, which a log shows as nan.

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
own: uniformly, to three decimals, if its range starts at 0, and otherwise uniformly in its logarithm, to three \
figures. A plant was drawn again if a controller that knew it could not stay well below par and the acids' limit, or \
if the baseline was under three times par. The sheet also has the exact `pumps`, which are the limits of the \
substrates that are on hand, and the `usual_feeds`.

That plant is the same in every scenario, and always starts from `simulator.start`, nearly steady on the usual feeds.

The rest is drawn anew each time, uniformly unless it is noise. The COD of each substrate that you feed is multiplied \
by a strength, which starts from 1 and takes a random walk of {STRENGTH_WALK:.2%} RMS a step, from step 0 on.{loss} \
The demand at step k is ({final} - {final - first} * {1 - RISE:g}^k) m³/d, times 1 plus the sum of three sine waves of \
any phase. Their amplitudes and the ranges of their periods are: {waves}. The demand does not depend on the plant's \
unknown figures."""


FAMILY = control_family(draw, build, expert)
