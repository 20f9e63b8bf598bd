"""How the stress in a two-layer high-voltage feedthrough moves during a DC hold, and what stays after it."""

import math
from dataclasses import dataclass

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

EPSILON_0 = 8.8541878e-12


@dataclass(frozen=True)
class Case:
    radii_mm: tuple[float, ...]
    permittivities: tuple[float, ...]
    conductivities_fs_per_m: tuple[int, ...]
    voltage_kv: int
    hold_min: int
    length_mm: Spare[int]


def draw(rng: Draws) -> Case:
    core_mm = rng.decimal(1.5, 4, digits=1)
    interface_mm = round(core_mm + rng.decimal(2, 5, digits=1), 1)
    return Case(
        radii_mm=(core_mm, interface_mm, round(interface_mm + rng.decimal(1, 4, digits=1), 1)),
        permittivities=(rng.decimal(3.2, 5.5, digits=1), rng.decimal(2, 3, digits=1)),
        conductivities_fs_per_m=(rng.integer(40, 200), rng.integer(2, 12)),
        voltage_kv=rng.integer(10, 50),
        hold_min=rng.integer(8, 45),
        length_mm=rng.integer(150, 400, step=10),
    )


def solve(case: Case, at_steady_state: bool = False, charge_stays: bool = True) -> Answer:
    """The two coaxial layers are leaky capacitors in series. The voltage divides by capacitance at first, and relaxes
    towards division by conductance with one time constant.
    """
    core_mm, interface_mm, sheath_mm = case.radii_mm
    logs = np.log([interface_mm / core_mm, sheath_mm / interface_mm])
    capacitance = EPSILON_0 * np.array(case.permittivities) / logs
    conductance = 1e-15 * np.array(case.conductivities_fs_per_m) / logs
    start_kv = case.voltage_kv * capacitance[0] / capacitance.sum()
    steady_kv = case.voltage_kv * conductance[0] / conductance.sum()
    tau_min = capacitance.sum() / conductance.sum() / 60
    end_kv = steady_kv + (start_kv - steady_kv) * (0 if at_steady_state else math.exp(-case.hold_min / tau_min))
    return {
        "inner_start_kv_per_mm": (case.voltage_kv - start_kv) / (core_mm * logs[0]),
        "time_constant_min": tau_min,
        "outer_end_kv_per_mm": end_kv / (interface_mm * logs[1]),
        "trapped_kv": end_kv - start_kv if charge_stays else 0,
    }


@mistake("Divides the voltage by resistance alone, as if the hold had lasted for ever.")
def hold_reaches_steady_state(case: Case) -> Answer:
    return solve(case, at_steady_state=True)


@mistake("Assumes that grounding the conductor discharges the interface at once.")
def grounding_clears_the_charge(case: Case) -> Answer:
    return solve(case, charge_stays=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A long coaxial feedthrough for an ion-thruster chamber has a conductor of radius {case.radii_mm[0]} mm, an "
        f"inner insulator out to {case.radii_mm[1]} mm and an outer one out to a grounded sheath at "
        f"{case.radii_mm[2]} mm. Their relative permittivities are {case.permittivities[0]} (inner) and "
        f"{case.permittivities[1]} (outer), and their conductivities {case.conductivities_fs_per_m[0]} and "
        f"{case.conductivities_fs_per_m[1]} fS/m (10⁻¹⁵ S/m). With no charge anywhere at first, the conductor is "
        f"stepped to +{case.voltage_kv} kV, held for {case.hold_min} min and then suddenly grounded. ε₀ = {EPSILON_0} "
        "F/m."
    )
    if level == 1:
        return (
            f"{problem}\n\nPer unit length a layer has C = 2πε/ln(r_out/r_in) and G = 2πσ/ln(r_out/r_in). The "
            "interface starts at V·C₁/(C₁ + C₂) and relaxes toward V·G₁/(G₁ + G₂) with τ = (C₁ + C₂)/(G₁ + G₂). "
            "Grounding is a step of −V, which divides as the first did. A layer with U across it has the peak field "
            "U/[r_in·ln(r_out/r_in)]."
        )
    return f"{problem}\n\nThe feedthrough is {case.length_mm} mm long; neglect its ends."


FIELDS = {
    "inner_start_kv_per_mm": Number("the peak field in the inner layer just after the step, in kV/mm"),
    "time_constant_min": Number("the time constant with which the fields then shift, in min"),
    "outer_end_kv_per_mm": Number("the peak field in the outer layer just before grounding, in kV/mm"),
    "trapped_kv": Number("the interface's potential just after grounding, in kV"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[hold_reaches_steady_state, grounding_clears_the_charge],
)
