"""The eye-hazard distance of a Gaussian uplink laser, and whether the fence lies beyond it."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    power_w: float
    wavelength_nm: int
    waist_diameter_mm: float
    beam_quality: float
    limit_mw_per_cm2: float
    fence_m: int
    wall_power_w: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        power_w=rng.decimal(2, 12, digits=1),
        wavelength_nm=rng.choice([1030, 1064, 1070]),
        waist_diameter_mm=rng.decimal(2, 6, digits=1),
        beam_quality=rng.decimal(1.1, 1.8),
        limit_mw_per_cm2=rng.decimal(3, 5, digits=1),
        fence_m=rng.integer(800, 1800, step=10),
        wall_power_w=rng.integer(150, 400, step=10),
    )


def solve(case: Case, peak_to_mean: float = 2) -> Answer:
    """The Gaussian beam's radius grows hyperbolically from its waist. The hazard distance is where its irradiance has
    fallen to the exposure limit.
    """
    waist_m = case.waist_diameter_mm / 2000
    half_angle = case.beam_quality * case.wavelength_nm * 1e-9 / (math.pi * waist_m)
    limit_w_per_m2 = 10 * case.limit_mw_per_cm2

    def on_axis_w_per_m2(distance_m: float) -> float:
        return peak_to_mean * case.power_w / (math.pi * (waist_m**2 + (half_angle * distance_m) ** 2))

    exit_excess = on_axis_w_per_m2(0) / limit_w_per_m2
    hazard_m = waist_m / half_angle * math.sqrt(exit_excess - 1)
    require_margin(hazard_m, case.fence_m)
    return {
        "eyewear_density": math.log10(exit_excess),
        "fence_mw_per_cm2": on_axis_w_per_m2(case.fence_m) / 10,
        "hazard_distance_m": hazard_m,
        "fence_is_safe": hazard_m <= case.fence_m,
    }


@mistake("Spreads the power evenly over the 1/e² circle, which halves the on-axis irradiance.")
def averages_over_the_beam(case: Case) -> Answer:
    return solve(case, peak_to_mean=1)


@mistake("Uses the waist's diameter as its radius.")
def diameter_as_radius(case: Case) -> Answer:
    return solve(replace(case, waist_diameter_mm=2 * case.waist_diameter_mm))


def pose(case: Case, level: int) -> str:
    problem = (
        f"An optical ground station tests a {case.power_w} W continuous laser at {case.wavelength_nm} nm on a level "
        f"range. The beam leaves at its waist, {case.waist_diameter_mm} mm in 1/e² diameter, with M² = "
        f"{case.beam_quality}; take its profile as Gaussian at every distance. The site's exposure limit of "
        f"{case.limit_mw_per_cm2} mW/cm² applies to the on-axis irradiance, with no averaging over an aperture. "
        f"Neglect the atmosphere. The beam crosses the fence at {case.fence_m} m."
    )
    if level == 1:
        return (
            f"{problem}\n\nFor waist radius w₀, the radius at distance z is w = √(w₀² + θ²z²), with θ = M²λ/(πw₀). "
            "The on-axis irradiance is 2P/(πw²). Optical density is log₁₀ of irradiance over limit."
        )
    return f"{problem}\n\nThe laser draws {case.wall_power_w} W from the mains."


FIELDS = {
    "eyewear_density": Number(
        "the optical density that brings the irradiance at the exit down to the limit, unrounded"
    ),
    "fence_mw_per_cm2": Number("the on-axis irradiance at the fence, in mW/cm²"),
    "hazard_distance_m": Number("the distance at which it falls to the limit, in m"),
    "fence_is_safe": Boolean("whether the irradiance at the fence is within the limit"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[averages_over_the_beam, diameter_as_radius]
)
