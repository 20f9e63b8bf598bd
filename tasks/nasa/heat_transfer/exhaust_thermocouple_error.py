"""The gas temperature behind a bare thermocouple that radiates to cooler walls."""

import math
from dataclasses import dataclass

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

STEFAN = 5.670374e-8
ZERO_C = 273.15


@dataclass(frozen=True)
class Case:
    reading_c: int
    wall_c: int
    bead_mm: float
    emissivity: float
    speed_m_per_s: int
    viscosity_mm2_per_s: int
    conductivity: float
    prandtl: float
    capacity_mj_per_m3_k: float
    duct_m: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        reading_c=rng.integer(650, 1050),
        wall_c=rng.integer(200, 500),
        bead_mm=rng.decimal(0.6, 2.5, digits=1),
        emissivity=rng.decimal(0.3, 0.85),
        speed_m_per_s=rng.integer(8, 40),
        viscosity_mm2_per_s=rng.integer(130, 220),
        conductivity=rng.decimal(0.065, 0.09, digits=3),
        prandtl=rng.decimal(0.69, 0.74),
        capacity_mj_per_m3_k=rng.decimal(3.8, 4.9, digits=1),
        duct_m=rng.decimal(0.6, 2, digits=1),
    )


def solve(case: Case, zero_k: float = ZERO_C, radiation_damps: bool = True) -> Answer:
    """The Ranz–Marshall correlation gives the bead's film coefficient. At steady state, convection to the bead equals
    its radiation to the walls; its heat capacity gives the time constant.
    """
    bead_m, bead_k, wall_k = case.bead_mm / 1000, case.reading_c + zero_k, case.wall_c + zero_k
    reynolds = case.speed_m_per_s * bead_m / (1e-6 * case.viscosity_mm2_per_s)
    film = (2 + 0.6 * math.sqrt(reynolds) * case.prandtl ** (1 / 3)) * case.conductivity / bead_m
    error_k = case.emissivity * STEFAN * (bead_k**4 - wall_k**4) / film
    radiative = 4 * case.emissivity * STEFAN * bead_k**3 if radiation_damps else 0
    return {
        "film_w_per_m2_k": film,
        "correction_k": error_k,
        "time_constant_s": 1e6 * case.capacity_mj_per_m3_k * bead_m / 6 / (film + radiative),
        "sensitivity": film / (film + radiative),
    }


@mistake("Raises Celsius temperatures to the fourth power.")
def radiates_in_celsius(case: Case) -> Answer:
    return solve(case, zero_k=0)


@mistake("Leaves radiation out of the bead's response to a change.")
def convection_sets_the_response(case: Case) -> Answer:
    return solve(case, radiation_damps=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A bare thermocouple in a test cell's exhaust duct reads a steady {case.reading_c} °C. Its bead is a grey, "
        f"isothermal sphere {case.bead_mm} mm across, of emissivity {case.emissivity} and heat capacity "
        f"{case.capacity_mj_per_m3_k} MJ/(m³·K), and the walls all round it are held at {case.wall_c} °C. The "
        f"transparent gas moves at {case.speed_m_per_s} m/s, with a constant ν = {case.viscosity_mm2_per_s} mm²/s, k "
        f"= {case.conductivity} W/(m·K) and Pr = {case.prandtl}. Use Nu = 2 + 0.6·Re^(1/2)·Pr^(1/3) on the diameter. "
        f"Neglect conduction along the wires and kinetic heating. σ = {STEFAN} W/(m²·K⁴), and 0 °C is {ZERO_C} K."
    )
    if level == 1:
        return (
            f"{problem}\n\nIn the steady state h(T_gas − T) = εσ(T⁴ − T_wall⁴). For small changes radiation adds h_r "
            "= 4εσT³, so that τ = ρc·(d/6)/(h + h_r) and dT/dT_gas = h/(h + h_r)."
        )
    return f"{problem}\n\nThe duct is {case.duct_m} m across."


FIELDS = {
    "film_w_per_m2_k": Number("the convective coefficient, in W/(m²·K)"),
    "correction_k": Number("the gas temperature minus the reading, in K"),
    "time_constant_s": Number("the bead's time constant for a small step in gas temperature from this state, in s"),
    "sensitivity": Number("the fraction of such a step that the reading finally shows"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[radiates_in_celsius, convection_sets_the_response],
)
