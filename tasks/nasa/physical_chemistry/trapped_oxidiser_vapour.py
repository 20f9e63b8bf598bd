"""Pressure of nitrogen tetroxide vapour that dissociates as a closed line warms."""

import math
from dataclasses import dataclass

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GAS_CONSTANT, KP_AT_298, ENTHALPY_J_PER_MOL, MOLAR_MASS_G = 8.31446, 0.148, 57200, 92.01


@dataclass(frozen=True)
class Case:
    volume_l: float
    closed_k: int
    closed_kpa: float
    warm_k: int
    relief_kpa: int
    wall_mm: Spare[float]


def draw(rng: Draws) -> Case:
    closed_kpa = rng.decimal(35, 95, digits=1)
    case = Case(
        volume_l=rng.decimal(0.5, 9),
        closed_k=rng.integer(296, 312),
        closed_kpa=closed_kpa,
        warm_k=rng.integer(328, 368),
        relief_kpa=round(closed_kpa * rng.decimal(1.3, 1.75)),
        wall_mm=rng.decimal(0.9, 2.4, digits=1),
    )
    require_margin(solve(case)["warm_kpa"], case.relief_kpa)
    return case


def equilibrium_kpa(temperature_k: float) -> float:
    return 100 * KP_AT_298 * math.exp(ENTHALPY_J_PER_MOL / GAS_CONSTANT * (1 / 298.15 - 1 / temperature_k))


def dissociation_at_pressure(temperature_k: float, pressure_kpa: float) -> float:
    return 1 / math.sqrt(1 + 4 * pressure_kpa / equilibrium_kpa(temperature_k))


def undissociated_kpa_per_k(case: Case) -> float:
    return case.closed_kpa / (1 + dissociation_at_pressure(case.closed_k, case.closed_kpa)) / case.closed_k


def warmed(case: Case, dissociation: float) -> Answer:
    warm_kpa = undissociated_kpa_per_k(case) * case.warm_k * (1 + dissociation)
    return {
        "closed_dissociation": dissociation_at_pressure(case.closed_k, case.closed_kpa),
        "trapped_g": undissociated_kpa_per_k(case) * case.volume_l / GAS_CONSTANT * MOLAR_MASS_G,
        "warm_dissociation": dissociation,
        "warm_kpa": warm_kpa,
        "relief_opens": warm_kpa > case.relief_kpa,
    }


def solve(case: Case) -> Answer:
    """The equilibrium at closing, with van 't Hoff's constant, gives the amount of gas that is trapped. Its degree of
    dissociation when warm then gives the pressure by the ideal gas law.
    """
    ratio = equilibrium_kpa(case.warm_k) / (4 * undissociated_kpa_per_k(case) * case.warm_k)
    return warmed(case, (math.sqrt(ratio**2 + 4 * ratio) - ratio) / 2)


@mistake("Warms the vapour as a gas of fixed composition.")
def freezes_composition(case: Case) -> Answer:
    return warmed(case, dissociation_at_pressure(case.closed_k, case.closed_kpa))


@mistake("Finds the warm equilibrium at the initial pressure, though it is the volume that is fixed.")
def equilibrates_at_constant_pressure(case: Case) -> Answer:
    return warmed(case, dissociation_at_pressure(case.warm_k, case.closed_kpa))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A rigid {case.volume_l} L section of oxidiser line is closed at {case.closed_k} K and {case.closed_kpa} kPa "
        f"absolute. It holds only N₂O₄ and NO₂ vapour in equilibrium. A bake-out then warms it to {case.warm_k} K. For "
        f"N₂O₄ ⇌ 2 NO₂, Kp is {KP_AT_298} at 298.15 K on a standard state of 100 kPa, and ΔH° is {ENTHALPY_J_PER_MOL} "
        f"J/mol at all temperatures. The gases are ideal, R = {GAS_CONSTANT} J/(mol·K), and N₂O₄ is {MOLAR_MASS_G} "
        "g/mol. Find the warm state with nothing vented, and compare it with the relief valve's setting of "
        f"{case.relief_kpa} kPa absolute."
    )
    if level == 1:
        return (
            f"{problem}\n\nln[Kp(T)/Kp(T₀)] = (ΔH°/R)(1/T₀ − 1/T). If a fraction α of n moles of N₂O₄ has dissociated, "
            "pV = n(1 + α)RT and Kp = [4α²/(1 − α²)]·p/p°. Warming keeps n and V."
        )
    return f"{problem} The tube's wall is {case.wall_mm} mm thick."


FIELDS = {
    "closed_dissociation": Number("the fraction of all the N₂O₄ that is dissociated when the line is closed"),
    "trapped_g": Number("the mass of vapour, in g"),
    "warm_dissociation": Number("the fraction dissociated when warm"),
    "warm_kpa": Number("the absolute pressure when warm, in kPa"),
    "relief_opens": Boolean("whether that exceeds the relief setting"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[freezes_composition, equilibrates_at_constant_pressure],
)
