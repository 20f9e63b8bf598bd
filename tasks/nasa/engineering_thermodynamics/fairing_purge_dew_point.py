"""The dew point in a purged enclosure, when the dryer is rated at line pressure."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

AMBIENT_KPA = 101.325


@dataclass(frozen=True)
class Case:
    outside_c: float
    humidity_percent: int
    leak_slpm: int
    purge_slpm: int
    line_gauge_kpa: float
    line_dew_c: float
    allowed_dew_c: float
    enclosure_m3: Spare[int]


def draw(rng: Draws) -> Case:
    leak = rng.integer(40, 200, step=5)
    return Case(
        outside_c=rng.decimal(27, 35, digits=1),
        humidity_percent=rng.integer(65, 95),
        leak_slpm=leak,
        purge_slpm=round(leak * rng.decimal(1, 2.8)),
        line_gauge_kpa=rng.integer(400, 800, step=10),
        line_dew_c=rng.decimal(2, 10, digits=1),
        allowed_dew_c=rng.decimal(7, 15, digits=1),
        enclosure_m3=rng.integer(5, 40),
    )


def saturation_kpa(celsius: float) -> float:
    return 0.6112 * math.exp(17.62 * celsius / (243.12 + celsius))


def solve(case: Case) -> Answer:
    """Turn each stream's humidity into a mole fraction of water with the Magnus formula, and mix them by flow. Invert
    the formula for the dew point, and the balance for the least purge.
    """
    outside = case.humidity_percent / 100 * saturation_kpa(case.outside_c) / AMBIENT_KPA
    purge = saturation_kpa(case.line_dew_c) / (case.line_gauge_kpa + AMBIENT_KPA)
    mixed = (outside * case.leak_slpm + purge * case.purge_slpm) / (case.leak_slpm + case.purge_slpm)
    allowed = saturation_kpa(case.allowed_dew_c) / AMBIENT_KPA
    exponent = math.log(mixed * AMBIENT_KPA / saturation_kpa(0))
    dew_c = 243.12 * exponent / (17.62 - exponent)
    require(dew_c > 2 and allowed > purge, "the dew point is near zero, or no purge would do")
    require_margin(dew_c, case.allowed_dew_c)
    return {
        "purge_water_ppm": 1e6 * purge,
        "dew_point_c": dew_c,
        "least_purge_slpm": case.leak_slpm * (outside - allowed) / (allowed - purge),
        "dry_enough": dew_c <= case.allowed_dew_c,
    }


@mistake("Divides the vapour pressure in the line by its gauge pressure.")
def line_gauge_as_absolute(case: Case) -> Answer:
    return solve(replace(case, line_gauge_kpa=case.line_gauge_kpa - AMBIENT_KPA))


@mistake("Takes the dew point at line pressure to hold after the air has expanded.")
def dew_point_survives_expansion(case: Case) -> Answer:
    return solve(replace(case, line_gauge_kpa=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A payload enclosure at the ambient {AMBIENT_KPA} kPa takes in {case.leak_slpm} standard L/min of outside "
        f"air at {case.outside_c} °C and {case.humidity_percent}% relative humidity. It is purged with "
        f"{case.purge_slpm} standard L/min of air whose dew point is {case.line_dew_c} °C in its supply line, at "
        f"{case.line_gauge_kpa} kPa gauge. Both flows include their vapour. The gases are ideal and well mixed, the "
        "state is steady and nothing condenses. Use the saturation pressure 0.6112·exp[17.62t/(243.12 + t)] kPa at t "
        f"°C. The dew point inside may be at most {case.allowed_dew_c} °C."
    )
    if level == 1:
        return (
            f"{problem}\n\nWater's mole fraction is its partial pressure over the absolute pressure, and is unchanged "
            "by expansion. The partial pressure is the saturation pressure at the dew point, or the relative "
            "humidity times that at the air's temperature. Mole fractions mix in proportion to the standard flows."
        )
    return f"{problem}\n\nThe enclosure holds {case.enclosure_m3} m³."


FIELDS = {
    "purge_water_ppm": Number("water's mole fraction in the purge air, in ppm"),
    "dew_point_c": Number("the dew point inside, in °C"),
    "least_purge_slpm": Number("the least purge flow that meets the limit, in standard L/min"),
    "dry_enough": Boolean("whether the present purge meets it"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[line_gauge_as_absolute, dew_point_survives_expansion],
)
