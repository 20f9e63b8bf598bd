"""Shelf life of a food pouch that oxygen permeates against the total pressure."""

from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

OXYGEN_MG_PER_CM3 = 1.429


@dataclass(frozen=True)
class Case:
    area_cm2: int
    barrier_um: int
    barrier_permeability: float
    liner_um: int
    liner_permeability: float
    cabin_kpa: float
    oxygen_percent: float
    food_g: int
    tolerated_mg_per_kg: int
    mission_days: int
    seam_mm: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        area_cm2=rng.integer(300, 700, step=10),
        barrier_um=rng.integer(10, 25),
        barrier_permeability=rng.decimal(0.8, 3),
        liner_um=rng.integer(60, 120, step=5),
        liner_permeability=rng.decimal(10, 40, digits=1),
        cabin_kpa=rng.decimal(56, 75, digits=1),
        oxygen_percent=rng.decimal(26, 34, digits=1),
        food_g=rng.integer(120, 280, step=5),
        tolerated_mg_per_kg=rng.integer(200, 400, step=10),
        mission_days=rng.integer(400, 800, step=10),
        seam_mm=rng.integer(6, 14),
    )
    require_margin(solve(case)["shelf_life_days"], case.mission_days)
    return case


def ingress(case: Case, permeance: float) -> Answer:
    oxygen_kpa = case.cabin_kpa * case.oxygen_percent / 100
    flux = permeance * oxygen_kpa
    mg_per_day = flux * case.area_cm2 / 1e4 * OXYGEN_MG_PER_CM3
    life_days = case.tolerated_mg_per_kg * case.food_g / 1000 / mg_per_day
    return {
        "permeance": permeance,
        "interface_oxygen_kpa": flux * case.liner_um / case.liner_permeability,
        "ingress_mg_per_day": mg_per_day,
        "shelf_life_days": life_days,
        "lasts_the_mission": life_days >= case.mission_days,
    }


def solve(case: Case) -> Answer:
    """Combine the two layers into one permeance, and multiply by the driving pressure for the steady flux. The shelf
    life is the tolerated oxygen over the daily ingress.
    """
    return ingress(case, 1 / (case.barrier_um / case.barrier_permeability + case.liner_um / case.liner_permeability))


@mistake("Averages the permeabilities by thickness, where layers in series add their resistances.")
def averages_permeabilities(case: Case) -> Answer:
    total_um = case.barrier_um + case.liner_um
    mean = (case.barrier_um * case.barrier_permeability + case.liner_um * case.liner_permeability) / total_um
    return ingress(case, mean / total_um)


@mistake("Drives the oxygen with the cabin's total pressure instead of its partial pressure.")
def uses_total_pressure(case: Case) -> Answer:
    return solve(replace(case, oxygen_percent=100))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A pouch of {case.food_g} g of food is stored in a habitat mock-up at {case.cabin_kpa} kPa with "
        f"{case.oxygen_percent}% oxygen by volume. It holds nitrogen at 101 kPa, and the food takes up all oxygen as "
        f"it arrives. Its wall, {case.area_cm2} cm² in all, has an outer barrier {case.barrier_um} µm thick with an "
        f"oxygen permeability of {case.barrier_permeability} and an inner liner {case.liner_um} µm thick with one of "
        f"{case.liner_permeability}, both in cm³(STP)·µm/(m²·day·kPa). Permeation is steady, nothing leaks, and 1 "
        f"cm³(STP) of oxygen is {OXYGEN_MG_PER_CM3} mg. The food spoils once it has taken up "
        f"{case.tolerated_mg_per_kg} mg of oxygen per kg. The mission lasts {case.mission_days} days."
    )
    if level == 1:
        return (
            f"{problem}\n\nLayers in series have the permeance 1/Σ(thickness/permeability). The flux is the permeance "
            "times the difference in the partial pressure of oxygen, and is the same through each layer."
        )
    return f"{problem} The heat seals are {case.seam_mm} mm wide and pass no gas."


FIELDS = {
    "permeance": Number("the wall's oxygen permeance, in cm³(STP)/(m²·day·kPa)"),
    "interface_oxygen_kpa": Number("the equivalent partial pressure of oxygen between the layers, in kPa"),
    "ingress_mg_per_day": Number("the oxygen that enters the pouch, in mg/day"),
    "shelf_life_days": Number("the time until the food spoils, in days, unrounded"),
    "lasts_the_mission": Boolean("whether the shelf life covers the mission"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[averages_permeabilities, uses_total_pressure]
)
