"""Flux and permeate quality of a reverse-osmosis cell with concentration polarisation."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GAS_CONSTANT_L_BAR = 0.0831446


@dataclass(frozen=True)
class Case:
    feed_mmol_per_l: int
    temperature_k: int
    pressure_bar: float
    water_permeance: float
    salt_permeance: float
    film_coefficient: int
    allowed_mmol_per_l: float
    area_cm2: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        feed_mmol_per_l=rng.integer(80, 220),
        temperature_k=rng.integer(288, 308),
        pressure_bar=rng.decimal(18, 35, digits=1),
        water_permeance=rng.decimal(1.5, 4),
        salt_permeance=rng.decimal(0.2, 0.9),
        film_coefficient=rng.integer(50, 130),
        allowed_mmol_per_l=rng.decimal(2.1, 4.1, digits=1),
        area_cm2=rng.integer(40, 160),
    )
    require_margin(solve(case)["permeate_mmol_per_l"], case.allowed_mmol_per_l)
    return case


def operating_point(case: Case, *, ions: int = 2, polarised: bool = True) -> Answer:
    bar_per_mmol = ions * GAS_CONSTANT_L_BAR * case.temperature_k / 1000

    def concentrations(flux: float) -> tuple[float, float]:
        build_up = math.exp(flux / case.film_coefficient) if polarised else 1
        permeate = case.feed_mmol_per_l * case.salt_permeance * build_up / (flux + case.salt_permeance * build_up)
        return permeate + (case.feed_mmol_per_l - permeate) * build_up, permeate

    def excess_flux(flux: float) -> float:
        wall, permeate = concentrations(flux)
        return flux - case.water_permeance * (case.pressure_bar - bar_per_mmol * (wall - permeate))

    flux = brentq(excess_flux, 0, case.water_permeance * case.pressure_bar)
    wall, permeate = concentrations(flux)
    return {
        "water_flux": flux,
        "wall_mmol_per_l": wall,
        "permeate_mmol_per_l": permeate,
        "net_driving_bar": flux / case.water_permeance,
        "permeate_passes": permeate <= case.allowed_mmol_per_l,
    }


def solve(case: Case) -> Answer:
    """In the solution–diffusion model, the water flux follows the applied pressure less the osmotic difference across
    the membrane. The concentrations depend on that flux, so solve for it as a root.
    """
    return operating_point(case)


@mistake("Takes the concentration at the membrane to be that of the bulk feed.")
def ignores_polarisation(case: Case) -> Answer:
    return operating_point(case, polarised=False)


@mistake("Counts one particle for each NaCl in the osmotic pressure.")
def ignores_dissociation(case: Case) -> Answer:
    return operating_point(case, ions=1)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A reverse-osmosis test cell for wastewater recovery is fed {case.feed_mmol_per_l} mmol/L NaCl at "
        f"{case.temperature_k} K, {case.pressure_bar} bar above the permeate's pressure. Recovery is negligible. The "
        f"membrane follows the solution-diffusion model, with a water permeance A of {case.water_permeance} "
        f"L/(m²·h·bar) and a salt permeance B of {case.salt_permeance} L/(m²·h). The feed side follows stagnant-film "
        f"theory, allowing for the salt that passes, with a mass-transfer coefficient k of {case.film_coefficient} "
        "L/(m²·h). The permeate's concentration is the salt flux over the water flux. Solutions are ideal and fully "
        f"dissociated, and R = {GAS_CONSTANT_L_BAR} L·bar/(mol·K). The permeate may hold at most "
        f"{case.allowed_mmol_per_l} mmol/L."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith the feed, wall and permeate concentrations cf, cw and cp, the water flux J satisfies J "
            "= A·[Δp − 2RT(cw − cp)], J·cp = B(cw − cp) and (cw − cp)/(cf − cp) = exp(J/k)."
        )
    return f"{problem} The coupon's area is {case.area_cm2} cm²."


FIELDS = {
    "water_flux": Number("the water flux, in L/(m²·h)"),
    "wall_mmol_per_l": Number("the NaCl concentration at the membrane's feed face, in mmol/L"),
    "permeate_mmol_per_l": Number("the permeate's NaCl concentration, in mmol/L"),
    "net_driving_bar": Number("the applied less the osmotic pressure difference across the membrane itself, in bar"),
    "permeate_passes": Boolean("whether the permeate is within its limit"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_polarisation, ignores_dissociation]
)
