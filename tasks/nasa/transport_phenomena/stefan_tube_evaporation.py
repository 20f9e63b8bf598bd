"""Solvent lost from an open tube, with Stefan flow and a falling level."""

import math
from dataclasses import dataclass

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

GAS_CONSTANT = 8.31446


@dataclass(frozen=True)
class Case:
    temperature_k: int
    chamber_kpa: float
    vapour_kpa: float
    diffusivity_cm2_per_s: float
    density_kg_per_m3: int
    molar_mass_g: float
    depth_mm: int
    hours: int
    viscosity_mpa_s: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        temperature_k=rng.integer(290, 315),
        chamber_kpa=rng.decimal(55, 85, digits=1),
        vapour_kpa=rng.decimal(15, 45, digits=1),
        diffusivity_cm2_per_s=rng.decimal(0.08, 0.14, digits=3),
        density_kg_per_m3=rng.integer(680, 900),
        molar_mass_g=rng.decimal(46, 90, digits=1),
        depth_mm=rng.integer(20, 70),
        hours=rng.integer(12, 72),
        viscosity_mpa_s=rng.decimal(0.3, 0.9),
    )


def evaporation(case: Case, *, bulk_flow: bool = True, level_falls: bool = True) -> Answer:
    fraction = case.vapour_kpa / case.chamber_kpa
    driving_force = -math.log(1 - fraction) if bulk_flow else fraction
    gas_mol_per_m3 = case.chamber_kpa * 1000 / (GAS_CONSTANT * case.temperature_k)
    depth_m = case.depth_mm / 1000
    flux = gas_mol_per_m3 * case.diffusivity_cm2_per_s * 1e-4 * driving_force / depth_m
    steady_fall_m = flux * case.molar_mass_g / 1000 / case.density_kg_per_m3 * case.hours * 3600
    fall_m = math.sqrt(depth_m**2 + 2 * depth_m * steady_fall_m) - depth_m if level_falls else steady_fall_m
    return {
        "initial_flux": flux,
        "bulk_flow_factor": driving_force / fraction,
        "level_fall_mm": fall_m * 1000,
        "final_flux": flux * depth_m / (depth_m + fall_m),
    }


def solve(case: Case) -> Answer:
    """The vapour diffuses through a stagnant column of gas, with a flux that is inversely proportional to the column's
    depth. A mass balance on the liquid gives the fall of its level.
    """
    return evaporation(case)


@mistake("Uses Fick's law for a dilute vapour, which leaves out the bulk flow.")
def ignores_stefan_flow(case: Case) -> Answer:
    return evaporation(case, bulk_flow=False)


@mistake("Holds the initial flux throughout, though the diffusion path lengthens.")
def keeps_initial_flux(case: Case) -> Answer:
    return evaporation(case, level_falls=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A deep, straight tube of cleaning solvent is left open for {case.hours} h in an altitude chamber at "
        f"{case.chamber_kpa} kPa and {case.temperature_k} K. The liquid starts {case.depth_mm} mm below the mouth, "
        f"which solvent-free air sweeps. The solvent has a vapour pressure of {case.vapour_kpa} kPa, a liquid density "
        f"of {case.density_kg_per_m3} kg/m³ and a molar mass of {case.molar_mass_g} g/mol. At the chamber's conditions "
        f"its vapour's diffusivity in air is {case.diffusivity_cm2_per_s} cm²/s. Treat the transport as isothermal, "
        f"quasi-steady diffusion through stagnant, insoluble air, with ideal gases and R = {GAS_CONSTANT} J/(mol·K). "
        "Neglect the vapour held in the tube."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith the liquid at depth z, the molar flux is N = (cD/z)·ln[1/(1 − y)], where c = p/(RT) "
            "and y is the vapour's mole fraction at the surface. The level follows dz/dt = N·M/ρ."
        )
    return f"{problem} The liquid's viscosity is {case.viscosity_mpa_s} mPa·s."


FIELDS = {
    "initial_flux": Number("the solvent's molar flux at the start, in mol/(m²·s)"),
    "bulk_flow_factor": Number("that flux divided by what Fick's law gives without bulk flow"),
    "level_fall_mm": Number("how far the level falls, in mm"),
    "final_flux": Number("the molar flux at the end, in mol/(m²·s)"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_stefan_flow, keeps_initial_flux]
)
