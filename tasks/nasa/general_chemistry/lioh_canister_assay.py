"""Carbon dioxide capacity of lithium hydroxide canisters that have aged in storage."""

import math
from dataclasses import dataclass

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

LIOH_G, HYDRATE_G, WATER_G, CO2_G = 23.95, 41.97, 18.02, 44.01


@dataclass(frozen=True)
class Case:
    fill_kg: float
    anhydrous_percent: float
    hydrate_percent: float
    utilisation: float
    crew: int
    co2_kg_per_day: float
    days: int
    fan_l_per_s: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        fill_kg=rng.decimal(1.8, 3.6),
        anhydrous_percent=rng.decimal(55, 72, digits=1),
        hydrate_percent=rng.decimal(12, 25, digits=1),
        utilisation=rng.decimal(0.7, 0.92),
        crew=rng.integer(2, 6),
        co2_kg_per_day=rng.decimal(0.85, 1.2),
        days=rng.integer(6, 30),
        fan_l_per_s=rng.integer(8, 20),
    )
    canisters = case.days * 24 / solve(case)["canister_life_h"]
    require(0.1 < canisters % 1 < 0.9, "the number of canisters is too close to call")
    return case


def scrubbing(case: Case, *, hydrate_g: float = HYDRATE_G, co2_per_lioh: float = 0.5) -> Answer:
    reacting_kg = case.fill_kg * case.utilisation
    hydrate_kmol = reacting_kg * case.hydrate_percent / 100 / hydrate_g
    co2_kmol = (reacting_kg * case.anhydrous_percent / 100 / LIOH_G + hydrate_kmol) * co2_per_lioh
    life_h = 24 * co2_kmol * CO2_G / (case.crew * case.co2_kg_per_day)
    return {
        "capacity_kg": co2_kmol * CO2_G,
        "water_released_kg": (co2_kmol + hydrate_kmol) * WATER_G,
        "canister_life_h": life_h,
        "canisters_needed": math.ceil(case.days * 24 / life_h),
    }


def solve(case: Case) -> Answer:
    """Convert the usable fill to moles of hydroxide, and those to carbon dioxide and water by stoichiometry. The crew's
    output then gives a canister's life.
    """
    return scrubbing(case)


@mistake("Counts the monohydrate's whole mass as lithium hydroxide.")
def ignores_water_of_hydration(case: Case) -> Answer:
    return scrubbing(case, hydrate_g=LIOH_G)


@mistake("Lets one hydroxide take up one carbon dioxide, where the carbonate needs two.")
def reacts_one_to_one(case: Case) -> Answer:
    return scrubbing(case, co2_per_lioh=1)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A sealed-chamber test with a crew of {case.crew} will run for {case.days} days. Each person gives off "
        f"{case.co2_kg_per_day} kg of CO₂ a day, all of it taken up by stored canisters, used one after another. Each "
        f"holds {case.fill_kg} kg of granules that assay, by mass, at {case.anhydrous_percent}% LiOH and "
        f"{case.hydrate_percent}% LiOH·H₂O; the rest is Li₂CO₃. A canister is changed when a fraction "
        f"{case.utilisation} of each form of the hydroxide has turned into anhydrous Li₂CO₃; the remainder is "
        f"unchanged. The molar masses, in g/mol, are LiOH {LIOH_G}, LiOH·H₂O {HYDRATE_G}, H₂O {WATER_G} and CO₂ "
        f"{CO2_G}."
    )
    if level == 1:
        return f"{problem}\n\nThe reactions are 2 LiOH + CO₂ → Li₂CO₃ + H₂O and 2 LiOH·H₂O + CO₂ → Li₂CO₃ + 3 H₂O."
    return f"{problem} The fan moves {case.fan_l_per_s} L/s."


FIELDS = {
    "capacity_kg": Number("the CO₂ that a canister takes up in service, in kg"),
    "water_released_kg": Number("all the water that it sets free in doing so, in kg"),
    "canister_life_h": Number("how long it lasts, in hours"),
    "canisters_needed": Integer("how many canisters the test opens, with no spares", guessable=True),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_water_of_hydration, reacts_one_to_one]
)
