"""Limiting reagent, water yield and vent gas of a Sabatier reactor."""

from dataclasses import dataclass, replace

from ....graders import Number, Text
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

CO2_G, HYDROGEN_G, METHANE_G, WATER_G = 44.01, 2.016, 16.04, 18.015


@dataclass(frozen=True)
class Case:
    co2_g_per_h: int
    hydrogen_g_per_h: float
    conversion: float
    condenser_kpa: float
    vapour_kpa: float
    catalyst_g: Spare[int]


def draw(rng: Draws) -> Case:
    co2_g_per_h = rng.integer(80, 260)
    case = Case(
        co2_g_per_h=co2_g_per_h,
        hydrogen_g_per_h=round(co2_g_per_h * rng.decimal(0.143, 0.223, digits=3), 1),
        conversion=rng.decimal(0.82, 0.97),
        condenser_kpa=rng.decimal(55, 100, digits=1),
        vapour_kpa=rng.decimal(1.5, 4.2),
        catalyst_g=rng.integer(150, 500, step=10),
    )
    require_margin(case.co2_g_per_h / CO2_G, case.hydrogen_g_per_h / HYDROGEN_G / 4)
    return case


def balance(case: Case, *, hydrogen_per_co2: int = 4) -> Answer:
    co2_mol, hydrogen_mol = case.co2_g_per_h / CO2_G, case.hydrogen_g_per_h / HYDROGEN_G
    methane_mol = case.conversion * min(co2_mol, hydrogen_mol / hydrogen_per_co2)
    spare_hydrogen_mol = hydrogen_mol - hydrogen_per_co2 * methane_mol
    dry_mol = co2_mol + spare_hydrogen_mol  # each methane replaces one carbon dioxide
    vapour_mol = dry_mol * case.vapour_kpa / (case.condenser_kpa - case.vapour_kpa)
    return {
        "limiting_reagent": "CO2" if co2_mol < hydrogen_mol / hydrogen_per_co2 else "H2",
        "methane_g_per_h": methane_mol * METHANE_G,
        "liquid_water_g_per_h": (2 * methane_mol - vapour_mol) * WATER_G,
        "vent_hydrogen_fraction": spare_hydrogen_mol / (dry_mol + vapour_mol),
    }


def solve(case: Case) -> Answer:
    """Convert the feeds to moles, and react the limiting one to the stated conversion. A mole balance over the
    condenser gives the liquid water and the vent gas.
    """
    return balance(case)


@mistake("Collects all the water, though the vent gas leaves saturated.")
def condenses_everything(case: Case) -> Answer:
    return solve(replace(case, vapour_kpa=0))


@mistake("Balances only the hydrogen that ends in methane, two molecules for each carbon dioxide.")
def forgets_hydrogen_in_water(case: Case) -> Answer:
    return balance(case, hydrogen_per_co2=2)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A Sabatier reactor on a life-support test bed is fed {case.co2_g_per_h} g/h of dry CO₂ and "
        f"{case.hydrogen_g_per_h} g/h of dry H₂. It converts a fraction {case.conversion} of the limiting reagent to "
        f"methane and water, with no side reaction. The products pass a condenser at {case.condenser_kpa} kPa, where "
        f"water's vapour pressure is {case.vapour_kpa} kPa, and the gas is vented in equilibrium with the liquid. "
        f"Gases are ideal and do not dissolve. The molar masses, in g/mol, are CO₂ {CO2_G}, H₂ {HYDROGEN_G}, CH₄ "
        f"{METHANE_G} and H₂O {WATER_G}."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe reaction is CO₂ + 4 H₂ → CH₄ + 2 H₂O. Each mole of dry vent gas carries off pv/(p − pv) "
            "moles of water, where pv is the vapour pressure."
        )
    return f"{problem} The reactor holds {case.catalyst_g} g of ruthenium on alumina."


FIELDS = {
    "limiting_reagent": Text("the limiting reagent", choices=("CO2", "H2")),
    "methane_g_per_h": Number("the methane made, in g/h"),
    "liquid_water_g_per_h": Number("the liquid water collected, in g/h"),
    "vent_hydrogen_fraction": Number("the mole fraction of H₂ in the vent gas, water vapour included"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[condenses_everything, forgets_hydrogen_in_water]
)
