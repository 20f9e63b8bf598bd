"""Spore kill of a dry-heat bake at the hardware's coldest point, with credit for the ramps."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    spores: int
    d_value_min: float
    z_value_c: float
    oven_c: int
    shortfall_c: float
    heating_min: int
    hold_min: int
    cooling_min: int
    allowed_survivors: float
    hardware_kg: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        spores=rng.integer(2000, 90_000, step=500),
        d_value_min=rng.decimal(25, 45, digits=1),
        z_value_c=rng.decimal(18, 25, digits=1),
        oven_c=rng.integer(124, 131),
        shortfall_c=rng.decimal(1.5, 5, digits=1),
        heating_min=rng.integer(90, 240, step=5),
        hold_min=rng.integer(170, 330, step=5),
        cooling_min=rng.integer(60, 200, step=5),
        allowed_survivors=rng.choice((0.01, 0.001, 0.0001)),
        hardware_kg=rng.integer(8, 60),
    )
    require_margin(solve(case)["shortest_hold_min"], case.hold_min)
    return case


def solve(case: Case) -> Answer:
    """Convert the bake into equivalent minutes at 125 °C with the z-value. The D-value turns those into decades of
    kill, to compare with the reduction that is needed.
    """
    hold_c = case.oven_c - case.shortfall_c
    hold_rate = 10 ** ((hold_c - 125) / case.z_value_c)
    ramp_decades = (hold_c - 25) / case.z_value_c
    ramp_worth_min = (case.heating_min + case.cooling_min) * (1 - 10**-ramp_decades) / (ramp_decades * math.log(10))
    equivalent_min = hold_rate * (case.hold_min + ramp_worth_min)
    needed_min = case.d_value_min * math.log10(case.spores / case.allowed_survivors)
    return {
        "equivalent_min": equivalent_min,
        "log_reduction": equivalent_min / case.d_value_min,
        "shortest_hold_min": needed_min / hold_rate - ramp_worth_min,
        "bake_suffices": equivalent_min >= needed_min,
    }


@mistake("Works at the oven's set point, which the coldest point never reaches.")
def uses_oven_temperature(case: Case) -> Answer:
    return solve(replace(case, shortfall_c=0))


@mistake("Counts the hold alone, though the procedure credits the ramps.")
def omits_ramps(case: Case) -> Answer:
    return solve(replace(case, heating_min=0, cooling_min=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A lander's bracket carries {case.spores} spores into a dry-heat bake with the oven set to {case.oven_c} °C. "
        f"Its coldest point warms linearly from 25 °C in {case.heating_min} min, holds {case.shortfall_c} °C below the "
        f"set point for {case.hold_min} min, and cools linearly to 25 °C in {case.cooling_min} min. The procedure puts "
        "every spore at that point and credits the whole profile. The kill is log-linear, with a D-value of "
        f"{case.d_value_min} min at 125 °C and a z-value of {case.z_value_c} °C at all temperatures. The expected "
        f"number of survivors may be at most {case.allowed_survivors}."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe equivalent time at 125 °C is F = ∫10^[(T − 125)/z] dt, and the expected survivors are "
            "N₀·10^(−F/D)."
        )
    return f"{problem} The bracket's mass is {case.hardware_kg} kg."


FIELDS = {
    "equivalent_min": Number("the time at 125 °C that would kill as much as the whole profile, in minutes"),
    "log_reduction": Number("the base-10 log reduction"),
    "shortest_hold_min": Number("the hold that just meets the requirement with the same ramps, in minutes, unrounded"),
    "bake_suffices": Boolean("whether the planned bake meets the requirement"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[uses_oven_temperature, omits_ramps]
)
