"""Sizing a trace-contaminant oxidiser from bench kinetics that pore diffusion has disguised."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    bench_diameter_mm: float
    bench_rate_per_s: float
    diffusivity_mm2_per_s: float
    diameter_mm: float
    film_mm_per_s: int
    voidage: float
    flow_l_per_s: float
    conversion: float
    surface_m2_per_g: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        bench_diameter_mm=rng.decimal(1, 2, digits=1),
        bench_rate_per_s=rng.decimal(30, 120, digits=1),
        diffusivity_mm2_per_s=rng.decimal(2, 8),
        diameter_mm=rng.decimal(3, 6, digits=1),
        film_mm_per_s=rng.integer(50, 200),
        voidage=rng.decimal(0.36, 0.46),
        flow_l_per_s=rng.decimal(1.5, 8),
        conversion=rng.decimal(0.9, 0.995, digits=3),
        surface_m2_per_g=rng.integer(90, 240),
    )


def effectiveness(case: Case, rate_per_s: float, diameter_mm: float) -> float:
    thiele = diameter_mm / 2 * math.sqrt(rate_per_s / case.diffusivity_mm2_per_s)
    return 3 * (thiele / math.tanh(thiele) - 1) / thiele**2


def intrinsic_rate_per_s(case: Case) -> float:
    def excess(rate_per_s: float) -> float:
        return rate_per_s * effectiveness(case, rate_per_s, case.bench_diameter_mm) - case.bench_rate_per_s

    return brentq(excess, case.bench_rate_per_s, 1000 * case.bench_rate_per_s)


def bed(case: Case, rate_per_s: float, *, film: bool = True) -> Answer:
    factor = effectiveness(case, rate_per_s, case.diameter_mm)
    film_resistance_s = case.diameter_mm / (6 * case.film_mm_per_s) if film else 0
    overall_per_s = 1 / (1 / (factor * rate_per_s) + film_resistance_s)
    pellets_l = -case.flow_l_per_s * math.log(1 - case.conversion) / overall_per_s
    return {
        "intrinsic_rate_per_s": rate_per_s,
        "effectiveness_factor": factor,
        "overall_rate_per_s": overall_per_s,
        "bed_volume_l": pellets_l / (1 - case.voidage),
    }


def solve(case: Case) -> Answer:
    """The Thiele modulus of a sphere gives the effectiveness factor, which links intrinsic and observed rates. Size the
    bed as a first-order plug-flow reactor with the full-size pellets' overall rate.
    """
    return bed(case, intrinsic_rate_per_s(case))


@mistake("Takes the bench rate constant as intrinsic, though diffusion limits the small pellets too.")
def trusts_bench_rate(case: Case) -> Answer:
    return bed(case, case.bench_rate_per_s)


@mistake("Leaves out the gas film around the full-size pellets.")
def ignores_gas_film(case: Case) -> Answer:
    return bed(case, intrinsic_rate_per_s(case), film=False)


def pose(case: Case, level: int) -> str:
    problem = (
        "A catalytic oxidiser removes a trace contaminant from cabin air by an irreversible first-order reaction. On "
        f"the bench, with no external film resistance, porous spheres {case.bench_diameter_mm} mm in diameter gave an "
        f"observed rate constant of {case.bench_rate_per_s} 1/s. All rate constants are per unit of pellet volume. The "
        f"full-size bed uses the same material at the same temperature, as spheres {case.diameter_mm} mm in diameter "
        f"with a voidage of {case.voidage} and an external mass-transfer coefficient of {case.film_mm_per_s} mm/s. The "
        f"effective diffusivity in the pellets is {case.diffusivity_mm2_per_s} mm²/s. The bed must convert a fraction "
        f"{case.conversion} of the contaminant in {case.flow_l_per_s} L/s of air, measured at bed conditions. Assume "
        "isothermal plug flow with no pressure drop."
    )
    if level == 1:
        return (
            f"{problem}\n\nA sphere of radius r has φ = r·√(k/D) and η = 3(φ·coth φ − 1)/φ², and shows the rate "
            "constant ηk. With a film, 1/K = 1/(ηk) + r/(3km). The bed needs the volume −Q·ln(1 − X)/[(1 − ε)K]."
        )
    return f"{problem} The catalyst's BET area is {case.surface_m2_per_g} m²/g."


FIELDS = {
    "intrinsic_rate_per_s": Number("the rate constant free of all diffusion limits, in 1/s"),
    "effectiveness_factor": Number("the internal effectiveness factor of the full-size pellets"),
    "overall_rate_per_s": Number("their rate constant on the bulk gas concentration, film included, in 1/s"),
    "bed_volume_l": Number("the volume of the bed, voids included, in L"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[trusts_bench_rate, ignores_gas_film]
)
