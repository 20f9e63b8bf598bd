"""The two steady states of a self-heating slab, and the thickness beyond which it has none."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    thickness_mm: int
    conductivity: float
    e_folding_k: float
    source_w_per_m3: int
    oven_c: int
    density_kg_per_m3: Spare[int]


def draw(rng: Draws) -> Case:
    thickness_mm, conductivity, e_folding_k = rng.integer(60, 240), rng.decimal(0.2, 0.55), rng.decimal(8, 16, digits=1)
    scale_w_per_m3 = 4e6 * conductivity * e_folding_k / thickness_mm**2
    return Case(
        thickness_mm=thickness_mm,
        conductivity=conductivity,
        e_folding_k=e_folding_k,
        source_w_per_m3=round(scale_w_per_m3 * rng.decimal(0.3, 0.82)),
        oven_c=rng.integer(50, 90),
        density_kg_per_m3=rng.integer(1500, 1800, step=10),
    )


def heating_number(shape: float) -> float:
    """Frank-Kamenetskii's δ for the profile whose centre is 2·ln cosh(shape) e-foldings above its faces."""
    return 2 * (shape / math.cosh(shape)) ** 2


def solve(case: Case) -> Answer:
    """This is Frank-Kamenetskii's slab, whose steady profiles are known in closed form. The heating number has one root
    on each side of its fold, and the fold is the critical thickness.
    """
    half_m = case.thickness_mm / 2000
    number = case.source_w_per_m3 * half_m**2 / (case.conductivity * case.e_folding_k)
    fold = brentq(lambda shape: shape * math.tanh(shape) - 1, 1, 2)
    cool, hot = (brentq(lambda shape: heating_number(shape) - number, fold, end) for end in (0, 20))
    return {
        "stable_rise_k": 2 * case.e_folding_k * math.log(math.cosh(cool)),
        "face_flux_w_per_m2": 2 * case.conductivity * case.e_folding_k / half_m * cool * math.tanh(cool),
        "unstable_rise_k": 2 * case.e_folding_k * math.log(math.cosh(hot)),
        "critical_thickness_mm": case.thickness_mm * math.sqrt(heating_number(fold) / number),
    }


@mistake("Heats the slab uniformly at the faces' rate, though its warmer middle reacts faster.")
def heats_uniformly(case: Case) -> Answer:
    half_m = case.thickness_mm / 2000
    flux = case.source_w_per_m3 * half_m
    return {**solve(case), "stable_rise_k": flux * half_m / (2 * case.conductivity), "face_flux_w_per_m2": flux}


@mistake("Reports the length in the critical Frank-Kamenetskii number, which is half the thickness.")
def reports_half_thickness(case: Case) -> Answer:
    answer = solve(case)
    return {**answer, "critical_thickness_mm": answer["critical_thickness_mm"] / 2}


def pose(case: Case, level: int) -> str:
    problem = (
        f"A wide slab of propellant simulant, {case.thickness_mm} mm thick, cures with both faces held at T₀ = "
        f"{case.oven_c} °C. Its conductivity is {case.conductivity} W/(m·K). It releases heat at q₀·exp[(T − T₀)/B] "
        f"per unit volume, with q₀ = {case.source_w_per_m3} W/m³ and B = {case.e_folding_k} K, and the reactant is not "
        "used up. Steady one-dimensional conduction has two solutions, one stable and one unstable."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith the half-thickness L and θ = (T − T₀)/B, the equation θ″ + δ·e^θ = 0 in x/L has δ = "
            "q₀L²/(kB). Its solutions are θ = 2·ln[cosh b/cosh(bx/L)], where δ = 2b²/cosh²b. The smaller root b is "
            "stable, and the roots merge where b·tanh b = 1."
        )
    return f"{problem} The density is {case.density_kg_per_m3} kg/m³."


FIELDS = {
    "stable_rise_k": Number("the mid-plane's temperature above the faces' in the stable state, in K"),
    "face_flux_w_per_m2": Number("the heat flux out of each face in that state, in W/m²"),
    "unstable_rise_k": Number("the mid-plane's rise in the unstable state, in K"),
    "critical_thickness_mm": Number("the full thickness above which there is no steady state, in mm"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[heats_uniformly, reports_half_thickness]
)
