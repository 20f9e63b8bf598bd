"""The pH of cabin condensate under carbon dioxide, and the caustic dose that raises it."""

from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

HENRY_MOL_PER_L_KPA = 3.3e-4
CARBONIC_K1, CARBONIC_K2, ACETIC_K, AMMONIUM_K, WATER_K = 4.45e-7, 4.69e-11, 1.75e-5, 5.6e-10, 1e-14


@dataclass(frozen=True)
class Case:
    co2_kpa: float
    ammonia_mmol_per_l: float
    acetate_mmol_per_l: float
    target_ph: float
    tank_l: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        co2_kpa=rng.decimal(0.25, 0.7),
        ammonia_mmol_per_l=rng.decimal(0.8, 3.5),
        acetate_mmol_per_l=rng.decimal(0.2, 2),
        target_ph=rng.decimal(8.2, 8.7),
        tank_l=rng.integer(20, 70),
    )


def carbon_shares(ph: float) -> tuple[float, float]:
    """The total carbon and its negative charge, for each mole of dissolved CO₂."""
    bicarbonate = CARBONIC_K1 * 10**ph
    carbonate = bicarbonate * CARBONIC_K2 * 10**ph
    return 1 + bicarbonate + carbonate, bicarbonate + 2 * carbonate


def sodium_needed(case: Case, ph: float, co2_mol_per_l: float) -> float:
    hydrogen = 10**-ph
    acetate = case.acetate_mmol_per_l / 1000 * ACETIC_K / (ACETIC_K + hydrogen)
    ammonium = case.ammonia_mmol_per_l / 1000 * hydrogen / (AMMONIUM_K + hydrogen)
    return co2_mol_per_l * carbon_shares(ph)[1] + acetate + WATER_K / hydrogen - ammonium - hydrogen


def speciation(case: Case, *, stays_open: bool = True) -> Answer:
    co2 = HENRY_MOL_PER_L_KPA * case.co2_kpa
    ph = brentq(lambda trial: sodium_needed(case, trial, co2), 2, 12)
    carbon = co2 * carbon_shares(ph)[0]
    dosed_co2 = co2 if stays_open else carbon / carbon_shares(case.target_ph)[0]
    return {
        "ph": ph,
        "inorganic_carbon_mmol_per_l": carbon * 1000,
        "free_ammonia_umol_per_l": case.ammonia_mmol_per_l * 1000 * AMMONIUM_K / (AMMONIUM_K + 10**-ph),
        "naoh_mmol_per_l": sodium_needed(case, case.target_ph, dosed_co2) * 1000,
    }


def solve(case: Case) -> Answer:
    """Write every species as a function of pH, and solve the charge balance. At the target pH, the same balance gives
    the sodium that must be added.
    """
    return speciation(case)


@mistake("Holds the carbon fixed while dosing, though the water goes on taking up carbon dioxide.")
def doses_a_closed_tank(case: Case) -> Answer:
    return speciation(case, stays_open=False)


@mistake("Balances the ammonia against carbonic acid alone, leaving out the acetic acid.")
def omits_acetate(case: Case) -> Answer:
    return solve(replace(case, acetate_mmol_per_l=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"Humidity condensate from a crewed chamber is pure water that has taken up {case.ammonia_mmol_per_l} mmol/L "
        f"of ammonia and {case.acetate_mmol_per_l} mmol/L of acetic acid, both as totals over their forms; neither "
        f"escapes. It stays in equilibrium at all times with air whose CO₂ partial pressure is {case.co2_kpa} kPa. "
        f"Dissolved CO₂, H₂CO₃ included, is {HENRY_MOL_PER_L_KPA} mol/L for each kPa. The acid constants, in mol/L, "
        f"are {CARBONIC_K1} and {CARBONIC_K2} for dissolved CO₂, {ACETIC_K} for acetic acid and {AMMONIUM_K} for "
        f"ammonium, and Kw = {WATER_K}. Take activities as concentrations. Describe the condensate, then find the NaOH "
        f"that brings it to pH {case.target_ph} with no change of volume."
    )
    if level == 1:
        return (
            f"{problem}\n\nEach acid has K = [H⁺][base]/[acid], and the charges balance: [Na⁺] + [NH₄⁺] + [H⁺] = "
            "[HCO₃⁻] + 2[CO₃²⁻] + [CH₃COO⁻] + [OH⁻]. The air fixes the dissolved CO₂ before and after dosing."
        )
    return f"{problem} The tank holds {case.tank_l} L."


FIELDS = {
    "ph": Number("the pH before dosing"),
    "inorganic_carbon_mmol_per_l": Number("dissolved CO₂, bicarbonate and carbonate before dosing, in mmol/L"),
    "free_ammonia_umol_per_l": Number("the un-ionised NH₃ before dosing, in µmol/L"),
    "naoh_mmol_per_l": Number("the NaOH dose, in mmol/L"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[doses_a_closed_tank, omits_acetate]
)
