"""Whether a hot solenoid with a saturating core opens its valve against line pressure."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

MU_0 = 4e-7 * math.pi
COPPER_PER_K = 0.00393


@dataclass(frozen=True)
class Case:
    turns: int
    cold_ohm: float
    coil_c: int
    bus_v: float
    pole_mm2: int
    gap_mm: float
    iron_mm: int
    permeability: int
    saturation_t: float
    spring_n: int
    seat_mm: float
    pressure_mpa: float
    armature_g: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        turns=rng.integer(1000, 1500, step=10),
        cold_ohm=rng.decimal(22, 34, digits=1),
        coil_c=rng.integer(60, 120),
        bus_v=rng.decimal(22, 28, digits=1),
        pole_mm2=rng.integer(120, 200),
        gap_mm=rng.decimal(0.3, 0.6),
        iron_mm=rng.integer(90, 160),
        permeability=rng.integer(900, 2000, step=50),
        saturation_t=rng.decimal(1.5, 1.9),
        spring_n=rng.integer(15, 40),
        seat_mm=rng.decimal(4, 5.5, digits=1),
        pressure_mpa=rng.decimal(3.5, 7.5, digits=1),
        armature_g=rng.integer(20, 80),
    )


def solve(case: Case, saturates: bool = True, gaps: int = 2) -> Answer:
    """Ampère's law around the magnetic circuit ties the coil's voltage to the flux density. Compare the Maxwell pull at
    the bus voltage with the spring and pressure load.
    """
    hot_ohm = case.cold_ohm * (1 + COPPER_PER_K * (case.coil_c - 20))
    pull_n_per_t2 = case.pole_mm2 * 1e-6 / MU_0

    def voltage_v(flux_t: float) -> float:
        permeability = case.permeability * (1 - flux_t / case.saturation_t if saturates else 1)
        air_equivalent_m = (gaps * case.gap_mm + case.iron_mm / permeability) / 1000
        return flux_t / MU_0 * air_equivalent_m / case.turns * hot_ohm

    load_n = case.spring_n + case.pressure_mpa * math.pi * case.seat_mm**2 / 4
    needed_t = math.sqrt(load_n / pull_n_per_t2)
    require(needed_t < 0.85 * case.saturation_t, "the core saturates before it carries the load")
    flux_t = brentq(lambda tesla: voltage_v(tesla) - case.bus_v, 0, 0.9999 * case.saturation_t if saturates else 9)
    require_margin(flux_t, needed_t)
    return {
        "flux_density_t": flux_t,
        "pull_n": pull_n_per_t2 * flux_t**2,
        "pull_in_v": voltage_v(needed_t),
        "valve_opens": flux_t > needed_t,
    }


@mistake("Keeps the iron at its initial permeability.")
def linear_iron(case: Case) -> Answer:
    return solve(case, saturates=False)


@mistake("Counts one air gap, although the flux crosses two.")
def one_gap(case: Case) -> Answer:
    return solve(case, gaps=1)


@mistake("Uses the coil's resistance at 20 °C.")
def cold_coil(case: Case) -> Answer:
    return solve(replace(case, coil_c=20))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A test stand's valve has a U-shaped core that pulls a flat armature across a gap of {case.gap_mm} mm at "
        f"each of its two poles. Poles and iron have a section of {case.pole_mm2} mm² throughout, and the iron path, "
        f"armature included, is {case.iron_mm} mm long. Neglect fringing and leakage. The iron follows H = "
        f"B/[μ₀·{case.permeability}·(1 − B/{case.saturation_t} T)], with μ₀ = 4π×10⁻⁷ H/m. The coil has {case.turns} "
        f"turns and {case.cold_ohm} Ω at 20 °C, rising by {COPPER_PER_K} of that value per kelvin. It is at "
        f"{case.coil_c} °C, on a {case.bus_v} V DC bus. The valve is held shut by a {case.spring_n} N spring and by a "
        f"pressure difference of {case.pressure_mpa} MPa over a seat {case.seat_mm} mm in diameter. Take each pole's "
        "pull from the Maxwell stress in its gap, with the valve still shut."
    )
    if level == 1:
        return (
            f"{problem}\n\nRound the circuit, NI = 2gB/μ₀ + H(B)·ℓ, with I = V/R. Each pole pulls with B²A/(2μ₀). The "
            "load is the spring's force plus Δp·πd²/4."
        )
    return f"{problem}\n\nThe armature's mass is {case.armature_g} g; neglect its weight."


FIELDS = {
    "flux_density_t": Number("the steady flux density at the bus voltage, in T"),
    "pull_n": Number("the total pull then, in N"),
    "pull_in_v": Number("the least voltage at which the hot coil opens the valve, in V"),
    "valve_opens": Boolean("whether the bus opens it"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[linear_iron, one_gap, cold_coil]
)
