"""Isothermal flash of a three-component cleaning solvent given by mass."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

GAS_CONSTANT = 8.31446
NAMES = ("pentane", "hexane", "octane")
MOLAR_MASSES_G = (72.15, 86.18, 114.23)
BOILING_K = (309.2, 341.9, 398.8)
ENTHALPIES_J_PER_MOL = (25800, 28900, 34400)


@dataclass(frozen=True)
class Case:
    mass_percents: tuple[int, ...]
    feed_kg_per_h: float
    drum_k: int
    drum_kpa: float
    drum_l: Spare[int]


def draw(rng: Draws) -> Case:
    pentane, octane = rng.integer(20, 42), rng.integer(25, 45)
    case = Case(
        mass_percents=(pentane, 100 - pentane - octane, octane),
        feed_kg_per_h=rng.decimal(10, 90, digits=1),
        drum_k=rng.integer(333, 352),
        drum_kpa=rng.decimal(62, 112, digits=1),
        drum_l=rng.integer(40, 200, step=10),
    )
    require(0.1 < solve(case)["vapour_mole_fraction"] < 0.9, "the drum is close to holding one phase")
    return case


def flash(case: Case, amounts: NDArray[np.float64]) -> Answer:
    feed = amounts / amounts.sum()
    exponents = np.array(ENTHALPIES_J_PER_MOL) / GAS_CONSTANT * (1 / np.array(BOILING_K) - 1 / case.drum_k)
    vapour_kpa = 101.325 * np.exp(exponents)
    ratios = vapour_kpa / case.drum_kpa
    bubble_kpa, dew_kpa = feed @ vapour_kpa, 1 / (feed / vapour_kpa).sum()
    require(dew_kpa < case.drum_kpa < bubble_kpa, "the drum holds one phase")
    boiled = brentq(lambda share: (feed * (ratios - 1) / (1 + share * (ratios - 1))).sum(), 0, 1)
    liquid = feed / (1 + boiled * (ratios - 1))
    boiled_by_mass = boiled * ((liquid * ratios) @ MOLAR_MASSES_G) / (feed @ MOLAR_MASSES_G)
    return {
        "bubble_kpa": bubble_kpa,
        "dew_kpa": dew_kpa,
        "vapour_mole_fraction": boiled,
        "liquid_pentane_fraction": liquid[0],
        "vapour_kg_per_h": boiled_by_mass * case.feed_kg_per_h,
    }


def solve(case: Case) -> Answer:
    """Clausius–Clapeyron and Raoult's law give each component's K-value, and the bubble and dew pressures. Solve the
    Rachford–Rice equation for the vapour fraction.
    """
    return flash(case, np.divide(case.mass_percents, MOLAR_MASSES_G))


@mistake("Puts the mass fractions into Raoult's law as if they were mole fractions.")
def uses_mass_fractions(case: Case) -> Answer:
    return flash(case, np.array(case.mass_percents, dtype=float))


@mistake("Applies the molar vapour fraction to the mass flow, though the vapour is the lighter phase.")
def splits_mass_by_moles(case: Case) -> Answer:
    answer = solve(case)
    return {**answer, "vapour_kg_per_h": answer["vapour_mole_fraction"] * case.feed_kg_per_h}


def pose(case: Case, level: int) -> str:
    components = zip(NAMES, case.mass_percents, MOLAR_MASSES_G, BOILING_K, ENTHALPIES_J_PER_MOL, strict=True)
    table = "\n".join(
        f"- {name}: {percent}% by mass, {mass} g/mol, boils at {boiling} K, ΔHvap {enthalpy} J/mol"
        for name, percent, mass, boiling, enthalpy in components
    )
    problem = (
        f"A precision-cleaning shop feeds {case.feed_kg_per_h} kg/h of spent solvent to a drum held at {case.drum_k} K "
        f"and {case.drum_kpa} kPa absolute, where liquid and vapour leave in equilibrium. The feed is:\n\n"
        f"{table}\n\nBoiling points are at 101.325 kPa. Both phases are ideal, and vapour pressures follow the "
        f"Clausius–Clapeyron equation with constant ΔHvap and R = {GAS_CONSTANT} J/(mol·K)."
    )
    if level == 1:
        return (
            f"{problem}\n\nEach vapour pressure is p* = 101.325·exp[(ΔHvap/R)(1/Tb − 1/T)] kPa, and K = p*/p. With "
            "feed mole fractions z, the bubble pressure is Σz·p* and the dew pressure is 1/Σ(z/p*). The molar vapour "
            "fraction V solves Σz(K − 1)/[1 + V(K − 1)] = 0; then x = z/[1 + V(K − 1)] and y = Kx."
        )
    return f"{problem} The drum's volume is {case.drum_l} L."


FIELDS = {
    "bubble_kpa": Number("the feed's bubble pressure at the drum's temperature, in kPa"),
    "dew_kpa": Number("the feed's dew pressure at that temperature, in kPa"),
    "vapour_mole_fraction": Number("the fraction of the feed's moles that leaves as vapour"),
    "liquid_pentane_fraction": Number("the mole fraction of pentane in the liquid"),
    "vapour_kg_per_h": Number("the flow of vapour, in kg/h"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[uses_mass_fractions, splits_mass_by_moles]
)
