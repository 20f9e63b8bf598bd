"""Delay, loss and heating of a waveguide run between a transmitter and its feed."""

import math
from dataclasses import dataclass

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

LIGHT_M_PER_S = 299792458.0
MU_0 = 4e-7 * math.pi
GUIDES = [(34.85, 15.8, 5.9), (28.5, 12.62, 7.1), (22.86, 10.16, 8.3)]  # width and height in mm, lowest GHz


@dataclass(frozen=True)
class Case:
    width_mm: float
    height_mm: float
    frequency_ghz: float
    length_m: float
    wall_ms_per_m: int
    input_kw: float
    flanges: Spare[int]


def draw(rng: Draws) -> Case:
    width_mm, height_mm, lowest_ghz = rng.choice(GUIDES)
    return Case(
        width_mm=width_mm,
        height_mm=height_mm,
        frequency_ghz=round(lowest_ghz * rng.decimal(1, 1.35), 2),
        length_m=rng.decimal(6, 35, digits=1),
        wall_ms_per_m=rng.integer(25, 58),
        input_kw=rng.decimal(1, 20, digits=1),
        flanges=rng.integer(4, 14),
    )


def solve(case: Case, delay_by_phase: bool = False, db_per_neper: float = 20 / math.log(10)) -> Answer:
    """The TE₁₀ cutoff sets the speed in the guide and, with the walls' surface resistance, the attenuation. The power
    that is lost becomes heat, most densely at the input.
    """
    frequency_hz = 1e9 * case.frequency_ghz
    cutoff_ratio = LIGHT_M_PER_S / (2 * case.width_mm / 1000) / frequency_hz
    slowing = math.sqrt(1 - cutoff_ratio**2)
    surface_ohm = math.sqrt(math.pi * frequency_hz * MU_0 / (1e6 * case.wall_ms_per_m))
    walls = 1 + 2 * case.height_mm / case.width_mm * cutoff_ratio**2
    nepers_per_m = surface_ohm * walls / (case.height_mm / 1000 * MU_0 * LIGHT_M_PER_S * slowing)
    loss_db = db_per_neper * nepers_per_m * case.length_m
    speed = LIGHT_M_PER_S / slowing if delay_by_phase else LIGHT_M_PER_S * slowing
    return {
        "ranging_delay_ns": 1e9 * case.length_m / speed,
        "loss_db": loss_db,
        "heat_w": 1000 * case.input_kw * (1 - 10 ** (-loss_db / 10)),
        "peak_heat_w_per_m": 1000 * case.input_kw * loss_db / case.length_m * math.log(10) / 10,
    }


@mistake("Times the ranging modulation with the phase velocity.")
def phase_velocity_delay(case: Case) -> Answer:
    return solve(case, delay_by_phase=True)


@mistake("Reads the field's attenuation constant as that of the power.")
def nepers_of_power(case: Case) -> Answer:
    return solve(case, db_per_neper=10 / math.log(10))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A ground station feeds {case.input_kw} kW at {case.frequency_ghz} GHz into {case.length_m} m of matched "
        f"rectangular waveguide, {case.width_mm} by {case.height_mm} mm inside, in the TE10 mode. Treat its filling "
        f"as vacuum. Its smooth, non-magnetic walls have a conductivity of {case.wall_ms_per_m} MS/m, and are the "
        f"only loss; use the usual small-loss perturbation. c = {LIGHT_M_PER_S:.0f} m/s and μ₀ = 4π×10⁻⁷ H/m."
    )
    if level == 1:
        return (
            f"{problem}\n\nFor width a and height b, f_c = c/(2a) and s = √(1 − (f_c/f)²). Modulation travels at c·s. "
            "The field decays by α = R_s[1 + (2b/a)(f_c/f)²]/(b·μ₀c·s) nepers per metre, with R_s = √(πfμ₀/σ), so "
            "the power falls as exp(−2αz)."
        )
    return f"{problem}\n\nThe run has {case.flanges} flanges, all lossless."


FIELDS = {
    "ranging_delay_ns": Number("the one-way delay of the ranging modulation, in ns"),
    "loss_db": Number("the run's loss, positive, in dB"),
    "heat_w": Number("the power left in its walls, in W"),
    "peak_heat_w_per_m": Number("the heat per unit length at the input end, in W/m"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[phase_velocity_delay, nepers_of_power]
)
