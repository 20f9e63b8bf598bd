"""A biogas plant: an ADM1 digester that takes a steady flow of sludge, and substrates at the controller's command.

Flows are in m³/d, and gas is counted in normal m³. `start` and `advance` take arrays for a batch, as ADM1 does.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .adm1 import LIQUID_M3, Kinetics, extrapolated_step, implicit_step

Array = np.ndarray[Any, Any]

STEPS_PER_DAY, DAYS, SUBSTEPS = 8, 10, 3
STEPS, UNSCORED_STEPS, PREVIEW_STEPS = DAYS * STEPS_PER_DAY, STEPS_PER_DAY, STEPS_PER_DAY
SLUDGE_M3_PER_DAY = 80.0
METHANE_M3_PER_KG_COD, GAS_M3_PER_KMOL = 0.35, 22.4
SOUR_KG_PER_M3, SOURING_PERCENT, WORST_PERCENT = 1.0, 5.0, 30.0

# fmt: off
#: BSM2's test influent, and its steady state in round figures, in the order of `adm1.NAMES`.
SLUDGE = (
    0.01, 0.001, 0.001, 0.001, 0.001, 0.001, 0.001, 1e-8, 1e-5, 0.02, 2.0, 5.0, 20.0, 5.0,
    0.0, 0.01, 0.01, 0.01, 0.01, 0.01, 0.01, 25.0, 0.04, 0.01, 0.04, 0.02,
)
INOCULUM = (
    0.01, 0.005, 0.1, 0.01, 0.01, 0.02, 0.2, 2e-7, 0.06, 0.3, 0.3, 0.03, 0.1, 0.03,
    0.4, 1.2, 0.2, 0.4, 0.1, 0.8, 0.3, 26.0, 0.15, 0.13, 0.04, 0.02, 1e-5, 1.6, 0.014, 0.0, 0.0, 3e-8, 2800.0,
)
# fmt: on


class Substrate(NamedTuple):
    """`sugar` and `acetate` are shares of the degradable COD. The rest is solid, and disintegrates at `rate_per_day`.

    `protein` and `lipid` are shares of the solids, and the rest of those is carbohydrate.
    """

    cod_kg_per_m3: Any
    sugar: Any
    acetate: Any
    protein: Any
    lipid: Any
    rate_per_day: Any


class Plant(NamedTuple):
    substrates: Sequence[Substrate]
    kinetics: Kinetics
    usual_feeds: Sequence[float]


class State(NamedTuple):
    """`methane` and `co2` are the mean flows of the step that led here."""

    adm1: Sequence[Any]
    solids_kg_per_m3: Sequence[Any]  # of each substrate
    methane: Any
    co2: Any


class Scenario(NamedTuple):
    demand: Sequence[float]  # by step, for a day more than is run
    limits: Sequence[Sequence[float]]  # by day and substrate, for a day more too
    strengths: Array  # by step and substrate, a factor on its COD
    activity: Array  # by step, a factor on k_m_ac
    noise: Array  # by step: relative for methane, CO2, acids, nitrogen and the lab's methane, then absolute for pH
    lab_delay_steps: int


def mix(
    plant: Plant, solids: Sequence[Any], feeds: Sequence[Any], strengths: Sequence[Any], days: float
) -> tuple[list[Any], Any, list[Any]]:
    """ADM1's mean load and dilution over a time, and each substrate's solids after it, which are solved exactly."""
    dilution = (SLUDGE_M3_PER_DAY + sum(feeds)) / LIQUID_M3
    load, after = [part * (SLUDGE_M3_PER_DAY / LIQUID_M3) for part in SLUDGE], []
    for substrate, before, feed, strength in zip(plant.substrates, solids, feeds, strengths, strict=True):
        cod, sugar, acetate, protein, lipid, rate = substrate
        fed, loss = feed * strength * cod / LIQUID_M3, rate + dilution
        settled = fed * (1 - sugar - acetate) / loss
        change = (settled - before) * (1 - math.e ** (-loss * days))
        freed = rate * (settled - change / (loss * days))
        after.append(before + change)
        load[0], load[6] = load[0] + fed * sugar, load[6] + fed * acetate
        load[11] = load[11] + freed * (1 - protein - lipid)
        load[12], load[13] = load[12] + freed * protein, load[13] + freed * lipid
    return load, dilution, after


def advance(plant: Plant, state: State, feeds: Sequence[Any], strengths: Sequence[Any], activity: Any = 1.0) -> State:
    """One step of the controller. The feeds must not be negative."""
    days = 1 / (STEPS_PER_DAY * SUBSTEPS)
    kinetics = Kinetics(*plant.kinetics[:5], plant.kinetics.k_m_ac * activity)
    adm1, solids = [*state.adm1[:29], 0.0, 0.0, *state.adm1[31:]], state.solids_kg_per_m3
    for _ in range(SUBSTEPS):
        load, dilution, solids = mix(plant, solids, feeds, strengths, days)
        adm1 = extrapolated_step(adm1, load, dilution, kinetics, days)
    methane, co2 = adm1[29] * METHANE_M3_PER_KG_COD, adm1[30] * GAS_M3_PER_KMOL
    return State(adm1, solids, methane * STEPS_PER_DAY, co2 * STEPS_PER_DAY)


def start(plant: Plant) -> State:
    """The nearly steady state in which every scenario begins: the usual feeds, brought in gently, for 120 days."""
    ones = [1.0] * len(plant.substrates)
    adm1: Sequence[Any] = INOCULUM
    solids = [0.0] * len(ones)
    for day in range(1, 121):
        load, dilution, solids = mix(plant, solids, [feed * min(day / 30, 1) for feed in plant.usual_feeds], ones, 1)
        adm1 = implicit_step(adm1, load, dilution, plant.kinetics, 1)
    return advance(plant, State(adm1, solids, 0, 0), plant.usual_feeds, ones)


def measurable(state: State) -> list[Any]:
    """Methane, CO2, the volatile fatty acids in kg COD/m³, inorganic nitrogen in kmol/m³, and pH."""
    return [state.methane, state.co2, sum(state.adm1[3:7]), state.adm1[23], -np.log10(state.adm1[31])]


def operate(plant: Plant, scenario: Scenario, step: Callable[[dict[str, Any]], Any]) -> Array:
    """Returns a row for each step: the demand, the true methane flow, and the acids at its end.

    The vectors of a reading are lists here. A submitted controller gets them as arrays.
    """
    state, rows = start(plant), []
    samples: dict[int, tuple[float, float]] = {}
    flows: dict[int, float] = {}
    for count, noise in enumerate(scenario.noise.tolist()):
        day, true = count // STEPS_PER_DAY, measurable(state)
        methane, co2, acids, nitrogen = (value * (1 + error) for value, error in zip(true[:4], noise, strict=False))
        if count % STEPS_PER_DAY == 0:
            samples[count + scenario.lab_delay_steps] = round(acids, 3), round(nitrogen, 4)
        flows[count + scenario.lab_delay_steps] = round(true[0] * (1 + noise[4]), 1)
        lab_acids, lab_nitrogen = samples.get(count, (None, None))
        reading = {
            "step": count,
            "methane": round(methane, 1),
            "co2": round(co2, 1),
            "ph": round(float(true[4]) + noise[5], 3),
            "lab_acids": lab_acids,
            "lab_nitrogen": lab_nitrogen,
            "lab_methane": flows.get(count),
            "demand": list(scenario.demand[count : count + PREVIEW_STEPS]),
            "limit_today": list(scenario.limits[day]),
            "limit_tomorrow": list(scenario.limits[day + 1]),
        }
        feeds = np.clip(step(reading), 0, scenario.limits[day]).tolist()
        state = advance(plant, state, feeds, scenario.strengths[count].tolist(), float(scenario.activity[count]))
        rows.append((scenario.demand[count], state.methane, sum(state.adm1[3:7])))
    return np.array(rows)


def error_percent(rows: Array) -> float:
    """The RMS miss of the demand after the first day, plus the penalty for souring, up to a cap."""
    demand, methane, acids = rows.T
    miss = 100 * math.sqrt(np.mean((methane / demand - 1)[UNSCORED_STEPS:] ** 2))
    return min(miss + SOURING_PERCENT * max(float(acids.max()) - SOUR_KG_PER_M3, 0), WORST_PERCENT)
