"""Dissolved iron along a hydrothermal plume, kept from scavenging by a decaying siderophore and a weaker ligand."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._chebyshev import Array, Grid, solve_collocation
from .._family import Inverse, stem_family

YEAR_S = 365.25 * 86400
SIDEROPHORE_BOUNDS_NM = (0.5, 3)


@dataclass(frozen=True)
class Case:
    length_km: int
    speed_mm_per_s: float
    diffusivity_m2_per_s: int
    vent_iron_nm: float
    scavenging_per_yr: float
    vent_siderophore_nm: float
    siderophore_life_yr: float
    siderophore_log_k: float
    background_ligand_nm: float
    background_log_k: float
    depth_m: Spare[int]
    manganese_nm: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        length_km=rng.integer(1000, 2500, 50),
        speed_mm_per_s=rng.decimal(1.5, 5, 1),
        diffusivity_m2_per_s=rng.integer(700, 2000, 50),
        vent_iron_nm=rng.decimal(4, 9, 1),
        scavenging_per_yr=rng.decimal(0.4, 2),
        vent_siderophore_nm=rng.decimal(1, 2.9, 3),
        siderophore_life_yr=rng.decimal(10, 40, 1),
        siderophore_log_k=rng.decimal(11.5, 12.5, 1),
        background_ligand_nm=rng.decimal(0.5, 1.2),
        background_log_k=rng.decimal(9.8, 10.8, 1),
        depth_m=rng.integer(2200, 3400, 50),
        manganese_nm=rng.decimal(2, 15, 1),
    )


def bound_iron(free_nm: Array, ligand_nm: Array | float, log_k: float) -> Array:
    return ligand_nm * free_nm / (10 ** (9 - log_k) + free_nm)


def solve(case: Case, intervals: int = 56) -> Answer:
    """Solve the steady advection–diffusion equations along the plume by collocation, first for the siderophore and then
    for iron. Ligand equilibrium gives the free iron, which alone is scavenged.
    """
    grid = Grid(intervals, case.length_km)
    speed = case.speed_mm_per_s * 1e-6 * YEAR_S  # km/yr
    diffusivity = case.diffusivity_m2_per_s * 1e-6 * YEAR_S  # km²/yr

    def imbalance(tracer: Array, loss: Array, at_vent: float) -> Array:
        gradient = grid.slope(tracer)
        residual = diffusivity * grid.slope(gradient) - speed * gradient - loss
        residual[..., 0], residual[..., -1] = tracer[..., 0] - at_vent, gradient[..., -1]
        return residual

    siderophore = solve_collocation(
        lambda ligand: imbalance(ligand, ligand / case.siderophore_life_yr, case.vent_siderophore_nm),
        np.zeros(intervals + 1),
    )

    def dissolved(free: Array) -> Array:
        weakly_bound = bound_iron(free, case.background_ligand_nm, case.background_log_k)
        return free + bound_iron(free, siderophore, case.siderophore_log_k) + weakly_bound

    def iron_balance(log_free: Array) -> Array:
        free = np.exp(log_free)
        return imbalance(dissolved(free), case.scavenging_per_yr * free, case.vent_iron_nm)

    free = np.exp(solve_collocation(iron_balance, np.full(intervals + 1, -2.0), max_step=1))
    iron = dissolved(free)
    exported, scavenged = speed * iron[-1], case.scavenging_per_yr * grid.integral(free)
    return {
        "far_iron_nm": iron[-1],
        "vent_free_iron_nm": free[0],
        "midway_free_iron_pm": 1e3 * grid.at(free, case.length_km / 2),
        "exported_share": exported / (exported + scavenged),
        "siderophore_share": grid.integral(bound_iron(free, siderophore, case.siderophore_log_k)) / grid.integral(iron),
    }


@mistake("Holds the siderophore at its vent concentration all along the plume.")
def undecayed_siderophore(case: Case) -> Answer:
    return solve(replace(case, siderophore_life_yr=math.inf))


@mistake("Counts only the current's share of the iron that leaves the vent field, and not the eddies'.")
def advective_supply_only(case: Case) -> Answer:
    right = solve(case)
    return {**right, "exported_share": right["far_iron_nm"] / case.vent_iron_nm}


def setting(case: Case, siderophore: str) -> str:
    return (
        f"A steady hydrothermal plume of constant cross-section runs from a vent field at x = 0 to the abyssal basin "
        f"at X = {case.length_km} km, with a current u = {case.speed_mm_per_s} mm/s and an eddy diffusivity "
        f"κ = {case.diffusivity_m2_per_s} m²/s along it. At x = 0, total dissolved iron is {case.vent_iron_nm} nM and "
        f"total siderophore is {siderophore} nM; at X both have zero gradient. The siderophore, whether it holds iron "
        f"or not, decays at first order with a mean life τ = {case.siderophore_life_yr} yr, and its iron stays in "
        f"solution. A weaker ligand has a total of {case.background_ligand_nm} nM everywhere. Both bind free inorganic "
        f"iron Fe′ one to one, at local equilibrium, with log10(K·1 M) = {case.siderophore_log_k} for the siderophore "
        f"and {case.background_log_k} for the other. Only Fe′ is scavenged, at first order, with "
        f"k = {case.scavenging_per_yr} per year; there is no other source or sink. A year has 365.25 days."
    )


def aside(case: Case) -> str:
    return (
        f"The plume lies at a depth of {case.depth_m} m, and starts with {case.manganese_nm} nM of unbound manganese."
    )


EQUATIONS = (
    "With S the total siderophore, B the total weaker ligand, f = [Fe′] and F the total dissolved iron: "
    "κ·S″ − u·S′ = S/τ, κ·F″ − u·F′ = k·f and F = f + S·K_S·f/(1 + K_S·f) + B·K_B·f/(1 + K_B·f). "
    "The flux of iron is u·F − κ·F′."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.vent_siderophore_nm))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, iron: str) -> str:
    unknown = "between {} and {}".format(*SIDEROPHORE_BOUNDS_NM)
    return f"{setting(case, unknown)}\n\nTotal dissolved iron at X is {iron} nM. {aside(case)}"


FIELDS = {
    "far_iron_nm": Number("total dissolved iron at X, in nM"),
    "midway_free_iron_pm": Number("Fe′ at X/2, in pM"),
    "exported_share": Number("the total flux of dissolved iron at X over that at x = 0"),
    "siderophore_share": Number("the fraction of all dissolved iron between 0 and X that the siderophore holds"),
}

FAMILY = stem_family(
    "EARTH4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[undecayed_siderophore, advective_supply_only],
    inverse=Inverse(
        "vent_siderophore_nm",
        Number("total siderophore at x = 0, in nM"),
        SIDEROPHORE_BOUNDS_NM,
        "far_iron_nm",
        pose_inverse,
    ),
)
