"""Stress under an eccentrically loaded strip footing, read by a pulse through a causal, stress-tuned optical line."""

import math
from dataclasses import dataclass, replace
from functools import wraps

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._chebyshev import Array, Grid
from .._family import Inverse, stem_family
from .._pulses import propagate

LOAD_BOUNDS_KN_PER_M = (200, 900)


@dataclass(frozen=True)
class Case:
    load_kn_per_m: float
    width_m: float
    eccentricity_cm: int
    offset_m: float
    depth_m: float
    tuning_mhz_per_kpa: int
    detuning_ghz: float
    linewidth_ghz: float
    optical_depth: float
    pulse_ps: int
    soil_modulus_mpa: Spare[int]
    poisson_ratio: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        load_kn_per_m=rng.decimal(220, 880, 1),
        width_m=rng.decimal(2, 4, 1),
        eccentricity_cm=rng.integer(10, 32),
        offset_m=rng.decimal(0.6, 2.4, 1),
        depth_m=rng.decimal(1.2, 3.5, 1),
        tuning_mhz_per_kpa=rng.integer(15, 40),
        detuning_ghz=rng.decimal(2.5, 4.5, 1),
        linewidth_ghz=rng.decimal(3, 6, 1),
        optical_depth=rng.decimal(4, 12, 1),
        pulse_ps=rng.integer(80, 200),
        soil_modulus_mpa=rng.integer(20, 90),
        poisson_ratio=rng.decimal(0.25, 0.4),
    )


def stresses_kpa(case: Case, intervals: int) -> tuple[float, float]:
    """The vertical and major principal stresses, by summing Flamant's line loads across the footing."""
    grid = Grid(intervals, case.width_m)
    position = grid.points - case.width_m / 2
    pressure = case.load_kn_per_m / case.width_m * (1 + 12 * case.eccentricity_cm / 100 * position / case.width_m**2)
    across, down = case.offset_m - position, case.depth_m
    kernel = 2 / math.pi * pressure * down / (across**2 + down**2) ** 2
    vertical, horizontal = grid.integral(kernel * down**2), grid.integral(kernel * across**2)
    shear = grid.integral(kernel * across * down)
    return vertical, (vertical + horizontal) / 2 + math.hypot((vertical - horizontal) / 2, shear)


def solve(case: Case, causal: bool = True, intervals: int = 40, samples_per_fwhm: int = 24) -> Answer:
    """Sum Flamant's line-load stresses across the footing, and take the major principal stress at the sensor. That
    tunes a Lorentzian line, which is applied to the pulse's spectrum.
    """
    vertical, major = stresses_kpa(case, intervals)
    line_ghz = case.detuning_ghz + case.tuning_mhz_per_kpa * 1e-3 * major

    def transfer(offset_rad_per_ps: Array) -> Array:
        from_line_ghz = offset_rad_per_ps * 1e3 / (2 * math.pi) - line_ghz
        exponent = -case.optical_depth / 2 / (1 - 2j * from_line_ghz / case.linewidth_ghz)
        return np.exp(exponent if causal else exponent.real)

    pulse = propagate(case.pulse_ps, transfer, samples_per_fwhm=samples_per_fwhm)
    return {
        "vertical_stress_kpa": vertical,
        "major_stress_kpa": major,
        "transmission": pulse.energy,
        "delay_ps": pulse.centroid,
        "rms_width_ps": pulse.rms_width,
    }


@wraps(solve)
def solve_delayed(case: Case) -> Answer:
    answer = solve(case)
    require(abs(answer["delay_ps"]) > 1, "the delay is too near zero")
    return answer


@mistake("Spreads the load evenly over the footing, although it acts off centre.")
def uniform_pressure(case: Case) -> Answer:
    return solve(replace(case, eccentricity_cm=0))


@mistake("Applies the line's absorption without the phase that causality ties to it.")
def absorption_only(case: Case) -> Answer:
    return solve(case, causal=False)


def setting(case: Case, load: str) -> str:
    return (
        f"A long strip footing, B = {case.width_m} m wide, rests on a homogeneous, isotropic, elastic half-space. It "
        f"carries a vertical load P of {load} kN per metre, e = {case.eccentricity_cm} cm from its centre line, and "
        "its contact pressure is normal to the surface and linear across the width. A small optical sensor lies "
        f"z = {case.depth_m} m deep and x = {case.offset_m} m from the centre line, on the same side as the load. "
        "Count only the stresses due to the footing, with compression positive.\n\n"
        f"The sensor has one Lorentzian absorption line, of full width at half maximum Γ = {case.linewidth_ghz} GHz. "
        f"At its centre it passes exp(−D) of the power, with D = {case.optical_depth}. Unstressed, the centre lies "
        f"{case.detuning_ghz} GHz above the laser's carrier, and it rises by {case.tuning_mhz_per_kpa} MHz per kPa of "
        "major principal stress. The laser sends an unchirped Gaussian pulse, whose power has a full width at half "
        f"maximum of {case.pulse_ps} ps."
    )


def aside(case: Case) -> str:
    return (
        "The sensor is linear, and its phase is the one that the Kramers–Kronig relations tie to the line; it has no "
        f"other loss, reflection or dispersion. The soil has E = {case.soil_modulus_mpa} MPa and ν = "
        f"{case.poisson_ratio}."
    )


EQUATIONS = (
    "The contact pressure is p(s) = (P/B)·(1 + 12·e·s/B²) for |s| ≤ B/2. With X = x − s, "
    "(σ_z, σ_x, τ) = (2/π)·∫ p·(z³, X²·z, X·z²)/(X² + z²)² ds, and σ_1 = (σ_z + σ_x)/2 + √((σ_z − σ_x)²/4 + τ²). The "
    "pulse enters with the envelope exp(−2·ln2·t²/FWHM²), and its component exp(−2πi·f·t) is multiplied by "
    "exp(−(D/2)/(1 − 2i·(f − f_line)/Γ))."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.load_kn_per_m))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, transmission: str) -> str:
    unknown = "between {} and {}".format(*LOAD_BOUNDS_KN_PER_M)
    return f"{setting(case, unknown)} A fraction {transmission} of its energy gets through.\n\n{aside(case)}"


FIELDS = {
    "vertical_stress_kpa": Number("the vertical stress at the sensor, in kPa"),
    "major_stress_kpa": Number("the major principal stress there, in kPa"),
    "transmission": Number("the fraction of the pulse's energy that gets through"),
    "delay_ps": Number(
        "how much later the output power's centroid comes than with no line, in ps (negative if earlier)"
    ),
    "rms_width_ps": Number("the standard deviation in time of the output power, in ps"),
}

FAMILY = stem_family(
    "ENG2",
    draw=draw,
    solve=solve_delayed,
    pose=pose,
    fields=FIELDS,
    mistakes=[uniform_pressure, absorption_only],
    inverse=Inverse(
        "load_kn_per_m",
        Number("the load P, in kN/m"),
        LOAD_BOUNDS_KN_PER_M,
        "transmission",
        pose_inverse,
        observe=lambda case: solve(case)["transmission"],
    ),
)
