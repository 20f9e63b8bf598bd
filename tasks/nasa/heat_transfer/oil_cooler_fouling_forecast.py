"""Fouling inferred from one run of a shell-and-tube cooler, carried to a different duty."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

OIL_CP = 2.1
WATER_CP = 4.18


@dataclass(frozen=True)
class Case:
    oil_kg_per_s: float
    water_kg_per_s: float
    oil_in_c: int
    oil_out_c: float
    water_in_c: int
    oil_film_k_per_kw: float
    water_film_k_per_kw: float
    new_oil_kg_per_s: float
    new_oil_in_c: int
    new_water_in_c: int
    limit_c: int
    tubes: Spare[int]


def draw(rng: Draws) -> Case:
    oil_kg_per_s, oil_in_c, water_in_c = rng.decimal(2, 6), rng.integer(70, 90), rng.integer(15, 28)
    return Case(
        oil_kg_per_s=oil_kg_per_s,
        water_kg_per_s=round(oil_kg_per_s * rng.decimal(0.55, 0.9), 2),
        oil_in_c=oil_in_c,
        oil_out_c=round(oil_in_c - (oil_in_c - water_in_c) * rng.decimal(0.38, 0.52), 1),
        water_in_c=water_in_c,
        oil_film_k_per_kw=round(rng.decimal(0.14, 0.24) / oil_kg_per_s, 4),
        water_film_k_per_kw=round(rng.decimal(0.05, 0.1) / oil_kg_per_s, 4),
        new_oil_kg_per_s=round(oil_kg_per_s * rng.decimal(1.3, 2), 2),
        new_oil_in_c=rng.integer(85, 100),
        new_water_in_c=rng.integer(26, 34),
        limit_c=rng.integer(67, 78),
        tubes=rng.integer(60, 240, step=2),
    )


def one_shell(units: float, ratio: float) -> float:
    root = math.hypot(1, ratio)
    return 2 / (1 + ratio + root / math.tanh(units * root / 2))


def counterflow(units: float, ratio: float) -> float:
    return 1 / (1 + (1 - ratio) / math.expm1(units * (1 - ratio))) if ratio != 1 else units / (1 + units)


def solve(case: Case, effectiveness: Callable[[float, float], float] = one_shell, film_power: float = 0.6) -> Answer:
    """Invert the effectiveness–NTU relation for the measured run, and subtract the films to get the fouling. Then rate
    the cooler at the new duty with that fouling.
    """

    def duty_kw(resistance: float, oil_kg_per_s: float, approach_k: float) -> float:
        least, most = sorted([oil_kg_per_s * OIL_CP, case.water_kg_per_s * WATER_CP])
        return effectiveness(1 / (resistance * least), least / most) * least * approach_k

    measured_kw = case.oil_kg_per_s * OIL_CP * (case.oil_in_c - case.oil_out_c)
    approach_k = case.oil_in_c - case.water_in_c
    resistance = brentq(lambda trial: duty_kw(trial, case.oil_kg_per_s, approach_k) - measured_kw, 0.002, 10)
    fouling = resistance - case.oil_film_k_per_kw - case.water_film_k_per_kw
    require(fouling > 0.15 * resistance, "the fouling is a small difference")
    oil_film = case.oil_film_k_per_kw * (case.oil_kg_per_s / case.new_oil_kg_per_s) ** film_power
    new_kw = duty_kw(
        oil_film + case.water_film_k_per_kw + fouling, case.new_oil_kg_per_s, case.new_oil_in_c - case.new_water_in_c
    )
    outlet_c = case.new_oil_in_c - new_kw / (case.new_oil_kg_per_s * OIL_CP)
    require_margin(outlet_c, case.limit_c, share=0.005)
    return {
        "measured_ua_kw_per_k": 1 / resistance,
        "fouling_k_per_kw": fouling,
        "new_duty_kw": new_kw,
        "new_oil_out_c": outlet_c,
        "cool_enough": outlet_c <= case.limit_c,
    }


@mistake("Treats a two-pass exchanger as pure counterflow.")
def pure_counterflow(case: Case) -> Answer:
    return solve(case, effectiveness=counterflow)


@mistake("Carries the measured UA over unchanged to the higher oil flow.")
def constant_ua(case: Case) -> Answer:
    return solve(case, film_power=0)


def pose(case: Case, level: int) -> str:
    problem = (
        "A test stand's oil cooler has one shell pass and two tube passes, and loses no heat to the room. In a check "
        f"run, {case.oil_kg_per_s} kg/s of oil (c_p = {OIL_CP} kJ/(kg·K)) went from {case.oil_in_c} to "
        f"{case.oil_out_c} °C against {case.water_kg_per_s} kg/s of water (c_p = {WATER_CP}) entering at "
        f"{case.water_in_c} °C. At those flows the film resistances of the whole unit are {case.oil_film_k_per_kw} "
        f"K/kW for the oil and {case.water_film_k_per_kw} K/kW for the water; the rest of its resistance is fouling, "
        "which stays constant. The oil's film coefficient scales as its flow to the power 0.6, and neither film "
        f"depends on temperature. The next test sends {case.new_oil_kg_per_s} kg/s of oil in at {case.new_oil_in_c} "
        f"°C, with the same water flow entering at {case.new_water_in_c} °C. The oil must leave at no more than "
        f"{case.limit_c} °C."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith C = ṁc_p, r = C_min/C_max, N = UA/C_min and s = √(1 + r²), the effectiveness is ε = "
            "2/[1 + r + s·coth(Ns/2)], and the duty is ε·C_min·(T_oil,in − T_water,in). 1/UA is the sum of the three "
            "resistances. C_min may change sides between the runs."
        )
    return f"{problem}\n\nThe bundle has {case.tubes} tubes."


FIELDS = {
    "measured_ua_kw_per_k": Number("UA in the check run, in kW/K"),
    "fouling_k_per_kw": Number("the fouling resistance, in K/kW"),
    "new_duty_kw": Number("the duty in the next test, in kW"),
    "new_oil_out_c": Number("the oil's outlet temperature then, in °C"),
    "cool_enough": Boolean("whether that is within the limit"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[pure_counterflow, constant_ua]
)
