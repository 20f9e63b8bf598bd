"""Flow and reaction force of a long nitrogen vent that may or may not choke."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GAMMA = 1.4
GAS_CONSTANT = 296.8


@dataclass(frozen=True)
class Case:
    vessel_gauge_kpa: float
    ambient_kpa: float
    vessel_k: int
    bore_mm: int
    length_m: float
    darcy: float
    vessel_m3: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        vessel_gauge_kpa=rng.integer(110, 480, step=5),
        ambient_kpa=rng.decimal(95, 102, digits=1),
        vessel_k=rng.integer(260, 320),
        bore_mm=rng.integer(25, 80),
        length_m=rng.decimal(6, 24, digits=1),
        darcy=rng.decimal(0.015, 0.024, digits=3),
        vessel_m3=rng.integer(20, 200),
    )


def length_to_choke(mach: float) -> float:
    """Fanno flow's fL*/D, with the Darcy factor."""
    square = mach**2
    return (1 - square) / (GAMMA * square) + (GAMMA + 1) / (2 * GAMMA) * math.log(
        (GAMMA + 1) * square / (2 + (GAMMA - 1) * square)
    )


def cooling(mach: float) -> float:
    return 1 / (1 + (GAMMA - 1) / 2 * mach**2)


def solve(case: Case) -> Answer:
    """The vent is Fanno flow behind an isentropic inlet. It chokes if a sonic exit would lie above ambient pressure;
    otherwise, solve for the exit Mach number that matches ambient.
    """
    resistance = case.darcy * case.length_m * 1000 / case.bore_mm

    def inlet_mach(exit_mach: float) -> float:
        return brentq(lambda mach: length_to_choke(mach) - length_to_choke(exit_mach) - resistance, 1e-3, 1)

    def exit_kpa(exit_mach: float) -> float:
        mach = inlet_mach(exit_mach)
        inlet_kpa = (case.vessel_gauge_kpa + case.ambient_kpa) * cooling(mach) ** (GAMMA / (GAMMA - 1))
        return inlet_kpa * mach / exit_mach * math.sqrt(cooling(exit_mach) / cooling(mach))

    require_margin(exit_kpa(1), case.ambient_kpa)
    choked = exit_kpa(1) > case.ambient_kpa
    exit_mach = 1 if choked else brentq(lambda mach: exit_kpa(mach) - case.ambient_kpa, 0.01, 1)
    exit_pa, exit_k = 1000 * exit_kpa(exit_mach), case.vessel_k * cooling(exit_mach)
    area_m2, speed = math.pi * (case.bore_mm / 2000) ** 2, exit_mach * math.sqrt(GAMMA * GAS_CONSTANT * exit_k)
    flow = exit_pa / (GAS_CONSTANT * exit_k) * speed * area_m2
    return {
        "choked": choked,
        "inlet_mach": inlet_mach(exit_mach),
        "flow_kg_per_s": flow,
        "reaction_n": flow * speed + (exit_pa - 1000 * case.ambient_kpa) * area_m2,
    }


@mistake("Puts the Darcy factor into tables of 4fL/D, which expect the Fanning factor.")
def darcy_taken_for_fanning(case: Case) -> Answer:
    return solve(replace(case, darcy=4 * case.darcy))


@mistake("Uses the vessel's gauge pressure as its stagnation pressure.")
def vessel_gauge_as_absolute(case: Case) -> Answer:
    return solve(replace(case, vessel_gauge_kpa=case.vessel_gauge_kpa - case.ambient_kpa))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A large vessel holds nitrogen (ideal, γ = {GAMMA}, R = {GAS_CONSTANT} J/(kg·K)) at rest at "
        f"{case.vessel_gauge_kpa} kPa gauge and {case.vessel_k} K. It vents through a loss-free converging entry and "
        f"{case.length_m} m of insulated pipe, of {case.bore_mm} mm bore and constant Darcy friction factor "
        f"{case.darcy}, to an ambient {case.ambient_kpa} kPa. Treat the flow as steady and one-dimensional."
    )
    if level == 1:
        return (
            f"{problem}\n\nEverywhere T/T₀ = 1/[1 + (γ − 1)M²/2], and in the entry p/p₀ = (T/T₀)^(γ/(γ−1)). In the "
            "pipe pM/√T is constant, and fL/D = F(M_in) − F(M_exit), with F = (1 − M²)/(γM²) + [(γ + 1)/(2γ)]·ln[(γ "
            "+ 1)M²/(2 + (γ − 1)M²)]. The exit is sonic if its pressure would then exceed ambient; otherwise it is "
            "at ambient pressure. The reaction is ṁV_exit + (p_exit − p_ambient)A."
        )
    return f"{problem}\n\nThe vessel holds {case.vessel_m3} m³; consider the start of venting."


FIELDS = {
    "choked": Boolean("whether the exit is choked"),
    "inlet_mach": Number("the Mach number at the start of the pipe"),
    "flow_kg_per_s": Number("the mass flow, in kg/s"),
    "reaction_n": Number("the jet's thrust at the exit plane, momentum and pressure together, in N"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[darcy_taken_for_fanning, vessel_gauge_as_absolute],
)
