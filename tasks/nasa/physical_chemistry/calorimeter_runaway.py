"""Time to thermal runaway of a bulk propellant, from a calorimeter whose bomb soaks up heat."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GAS_CONSTANT = 8.31446


@dataclass(frozen=True)
class Case:
    sample_g: float
    sample_j_per_g_k: float
    bomb_g: float
    bomb_j_per_g_k: float
    onset_k: int
    onset_k_per_min: float
    later_k: int
    later_k_per_min: float
    final_k: int
    process_k: int
    final_bar: Spare[int]


def draw(rng: Draws) -> Case:
    onset_k, onset_k_per_min = rng.integer(360, 405), rng.decimal(0.02, 0.05, digits=3)
    case = Case(
        sample_g=rng.decimal(2.5, 6),
        sample_j_per_g_k=rng.decimal(1.7, 2.8),
        bomb_g=rng.decimal(8, 20),
        bomb_j_per_g_k=rng.decimal(0.4, 0.53),
        onset_k=onset_k,
        onset_k_per_min=onset_k_per_min,
        later_k=onset_k + rng.integer(25, 35),
        later_k_per_min=round(onset_k_per_min * rng.decimal(5, 14), 3),
        final_k=onset_k + rng.integer(70, 130),
        process_k=onset_k - rng.integer(10, 33),
        final_bar=rng.integer(25, 90),
    )
    require_margin(solve(case)["time_to_runaway_h"], 24)
    return case


def hazard(case: Case, *, depletes: bool = True) -> Answer:
    inertia = 1 + case.bomb_g * case.bomb_j_per_g_k / (case.sample_g * case.sample_j_per_g_k)
    observed_rise_k = case.final_k - case.onset_k
    unreacted = (case.final_k - case.later_k) / observed_rise_k if depletes else 1
    speed_up = case.later_k_per_min / unreacted / case.onset_k_per_min
    activation_k = math.log(speed_up) / (1 / case.onset_k - 1 / case.later_k)

    def runaway_h(start_k: float) -> float:
        k_per_h = 60 * inertia * case.onset_k_per_min * math.exp(activation_k * (1 / case.onset_k - 1 / start_k))
        return start_k**2 / (activation_k * k_per_h)

    return {
        "adiabatic_rise_k": inertia * observed_rise_k,
        "activation_kj_per_mol": activation_k * GAS_CONSTANT / 1000,
        "time_to_runaway_h": runaway_h(case.process_k),
        "one_day_temperature_c": brentq(lambda start_k: runaway_h(start_k) - 24, 200, 500) - 273.15,
        "process_allowed": runaway_h(case.process_k) >= 24,
    }


def solve(case: Case) -> Answer:
    """Two self-heating rates give the activation energy by Arrhenius's law. Scale the onset rate to the bulk, and use
    the adiabatic time to maximum rate, RT²/(E·dT/dt).
    """
    return hazard(case)


@mistake("Applies the calorimeter's rates to the bulk, though the bomb took part of the heat.")
def ignores_thermal_inertia(case: Case) -> Answer:
    return solve(replace(case, bomb_g=0))


@mistake("Fits Arrhenius to the raw self-heating rates, though reactant was used up between them.")
def ignores_depletion(case: Case) -> Answer:
    return hazard(case, depletes=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"An accelerating-rate calorimeter tests {case.sample_g} g of a liquid propellant, of specific heat "
        f"{case.sample_j_per_g_k} J/(g·K), in a {case.bomb_g} g bomb of {case.bomb_j_per_g_k} J/(g·K). Sample and bomb "
        f"share one temperature and lose no heat. Unreacted at {case.onset_k} K, the sample self-heats at "
        f"{case.onset_k_per_min} K/min; at {case.later_k} K the rate is {case.later_k_per_min} K/min; and the reaction "
        f"is complete at {case.final_k} K. It is a single first-order Arrhenius reaction, with R = {GAS_CONSTANT} "
        f"J/(mol·K).\n\nFresh propellant is to be processed in bulk at {case.process_k} K, in a vessel of negligible "
        "heat capacity. Estimate the adiabatic time to runaway from a temperature T as RT²/(E·s), where s is the "
        "fresh bulk's self-heating rate at T. The process is allowed if that time is at least 24 h."
    )
    if level == 1:
        return (
            f"{problem}\n\nIn the calorimeter dT/dt = k(T)·(T_final − T), with k ∝ exp[−E/(RT)]. The thermal inertia "
            "is φ = 1 + (mc)_bomb/(mc)_sample. The bulk's adiabatic rise is φ times the observed rise, and s is k(T) "
            "times the bulk's rise."
        )
    return f"{problem} The bomb's final pressure was {case.final_bar} bar."


FIELDS = {
    "adiabatic_rise_k": Number("the bulk's adiabatic temperature rise, in K"),
    "activation_kj_per_mol": Number("the activation energy E, in kJ/mol"),
    "time_to_runaway_h": Number("the estimated time to runaway from the process temperature, in hours"),
    "one_day_temperature_c": Number("the temperature, below 500 K, from which that time is 24 h, in °C (K − 273.15)"),
    "process_allowed": Boolean("whether the process is allowed"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_thermal_inertia, ignores_depletion]
)
