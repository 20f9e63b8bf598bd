"""Whether an insulated cold line sweats, and how much insulation would stop it."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    pipe_mm: int
    fluid_c: int
    air_c: int
    dew_c: float
    thickness_mm: int
    conductivity: float
    convection: float
    radiation: float
    length_m: Spare[int]


def draw(rng: Draws) -> Case:
    air_c = rng.integer(22, 34)
    return Case(
        pipe_mm=rng.integer(25, 115),
        fluid_c=rng.integer(-90, -30),
        air_c=air_c,
        dew_c=round(air_c - rng.decimal(3, 8, digits=1), 1),
        thickness_mm=rng.integer(22, 60),
        conductivity=rng.decimal(0.022, 0.04, digits=3),
        convection=rng.decimal(3, 6, digits=1),
        radiation=rng.decimal(1, 5.5, digits=1),
        length_m=rng.integer(10, 80),
    )


def solve(case: Case, curved: bool = True) -> Answer:
    """The insulation and the outer film are thermal resistances in series, which fixes the surface's temperature. Solve
    for the thickness that puts it at the dew point.
    """
    film, inner_m = case.convection + case.radiation, case.pipe_mm / 2000

    def surface_depression_k(thickness_m: float) -> float:
        outer_m = inner_m + thickness_m
        equivalent_m = outer_m * math.log(outer_m / inner_m) if curved else thickness_m
        return (case.air_c - case.fluid_c) / (1 + film * equivalent_m / case.conductivity)

    thickness_m, allowed_k = case.thickness_mm / 1000, case.air_c - case.dew_c
    depression_k = surface_depression_k(thickness_m)
    require_margin(depression_k, allowed_k)
    return {
        "heat_gain_w_per_m": 2 * math.pi * (inner_m + thickness_m) * film * depression_k,
        "surface_below_air_k": depression_k,
        "least_thickness_mm": 1000 * brentq(lambda metres: surface_depression_k(metres) - allowed_k, 0, 2),
        "stays_dry": depression_k <= allowed_k,
    }


@mistake("Treats the insulation as a flat slab.")
def flat_wall(case: Case) -> Answer:
    return solve(case, curved=False)


@mistake("Leaves out the radiation that warms the jacket.")
def convection_alone(case: Case) -> Answer:
    return solve(replace(case, radiation=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A shroud's coolant line, {case.pipe_mm} mm in outside diameter, has its wall at {case.fluid_c} °C and "
        f"carries {case.thickness_mm} mm of insulation with k = {case.conductivity} W/(m·K). It crosses a high bay "
        f"whose air and walls are at {case.air_c} °C, with a dew point of {case.dew_c} °C. At any thickness, the "
        f"outer surface has a convective coefficient of {case.convection} and a linearised radiative one of "
        f"{case.radiation} W/(m²·K). No water may condense on it. Neglect latent heat."
    )
    if level == 1:
        return (
            f"{problem}\n\nPer metre, the insulation's resistance ln(r₂/r₁)/(2πk) is in series with the surface's "
            "1/[2πr₂(h_c + h_r)]. The surface stays dry if it is at or above the dew point."
        )
    return f"{problem}\n\nThe line is {case.length_m} m long."


FIELDS = {
    "heat_gain_w_per_m": Number("the heat gained per metre, in W/m"),
    "surface_below_air_k": Number("how much colder than the air the outer surface is, in K"),
    "least_thickness_mm": Number("the least total thickness of insulation that keeps it dry, in mm"),
    "stays_dry": Boolean("whether the present thickness does"),
}

FAMILY = ground_family("work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[flat_wall, convection_alone])
