"""A helium dewar's heat leak from a scale log with refills and lost readings."""

from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]
FILL = -999.0
LIQUID_KG_PER_M3 = 124.7
VAPOUR_KG_PER_M3 = 16.8
LATENT_J_PER_G = 20.7


@dataclass(frozen=True)
class Case:
    capacity_l: int
    loss_g_per_h: int
    readings: int
    refills: int
    noise_seed: int
    room_c: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        capacity_l=rng.integer(250, 500, step=2),
        loss_g_per_h=rng.integer(60, 260),
        readings=rng.integer(700, 1000),
        refills=rng.integer(3, 8),
        noise_seed=rng.word(),
        room_c=rng.integer(18, 25),
    )


def write(case: Case) -> bytes:
    rng = Draws("scale", case.noise_seed)
    spacing = case.readings // (case.refills + 1)
    refills = {spacing * number + rng.integer(-20, 20) for number in range(1, case.refills + 1)}
    full_kg = 190 + case.capacity_l / 10
    minute, mass_kg, rows = 0, full_kg, []
    for index, noise in enumerate(rng.bell_array(case.readings)):
        gap_min = rng.integer(120, 400) if index in refills else rng.integer(10, 30)
        minute += gap_min
        mass_kg = full_kg if index in refills else mass_kg - case.loss_g_per_h * gap_min / 60000
        rows.append(f"{minute},{FILL if rng.chance(0.03) else mass_kg + case.loss_g_per_h / 5000 * noise:.3f}")
    return "\n".join(["minute,gross_kg", *rows, ""]).encode()


def venting_g_per_h(losses_kg: Array, gaps_min: Array, quiet: Array) -> float:
    return float(60000 * losses_kg[quiet].sum() / gaps_min[quiet].sum())


def evaporation_g_per_h(vented: float) -> float:
    return vented / (1 - VAPOUR_KG_PER_M3 / LIQUID_KG_PER_M3)


def analyse(file: BinaryIO, capacity_l: int) -> Answer:
    """Difference the valid scale readings, and leave out the refills to get the vent rate. The evaporation rate times
    the latent heat is the heat leak.
    """
    log = np.loadtxt(file, delimiter=",", skiprows=1)
    gaps_min, gains_kg = np.diff(log[log[:, 1] != FILL], axis=0).T
    quiet = gains_kg <= 0.5
    vented = venting_g_per_h(-gains_kg, gaps_min, quiet)
    evaporated = evaporation_g_per_h(vented)
    return {
        "refill_count": int((~quiet).sum()),
        "vent_rate_g_per_h": vented,
        "heat_leak_w": evaporated * LATENT_J_PER_G / 3600,
        "hold_time_h": capacity_l * LIQUID_KG_PER_M3 / evaporated,
    }


@mistake("Adds up only the falls in mass, which turns the scale's noise into boil-off.", instead_of=venting_g_per_h)
def counts_only_falls(losses_kg: Array, gaps_min: Array, quiet: Array) -> float:
    return float(60000 * losses_kg[quiet].clip(min=0).sum() / gaps_min[quiet].sum())


@mistake(
    "Equates evaporation with venting, although some vapour stays to fill the space left by the liquid.",
    instead_of=evaporation_g_per_h,
)
def all_vapour_leaves(vented: float) -> float:
    return vented


def pose(case: Case, level: int) -> str:
    problem = (
        f"scale.csv logs the gross mass of a rigid {case.capacity_l} L liquid-helium dewar that vents at constant "
        f"pressure. A mass of {FILL:.0f} is a lost reading: delete those lines first. An interval between successive "
        "readings in which the mass then rises by more than 0.5 kg is a refill, and neither its mass change nor its "
        "time counts. The vent rate is the net mass lost in all other intervals over their total time. All the "
        f"helium inside, liquid and vapour, stays saturated, at {LIQUID_KG_PER_M3} and {VAPOUR_KG_PER_M3} kg/m³, and "
        f"it vents as saturated vapour. The latent heat is {LATENT_J_PER_G} J/g."
    )
    if level == 1:
        return (
            f"{problem}\n\nVapour fills the space that the liquid leaves, so evaporation = venting/(1 − "
            "ρ_vapour/ρ_liquid). The heat leak is evaporation times latent heat, and the hold time is the liquid's "
            "mass over the evaporation rate."
        )
    return f"{problem}\n\nThe room is at {case.room_c} °C."


FIELDS = {
    "refill_count": Integer("how many refills the log holds", guessable=True),
    "vent_rate_g_per_h": Number("the vent rate, in g/h"),
    "heat_leak_w": Number("the heat leak into the helium, in W"),
    "hold_time_h": Number("how long that heat leak takes to evaporate all the liquid of a brim-full dewar, in h"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="scale.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[counts_only_falls, all_vapour_leaves],
)
