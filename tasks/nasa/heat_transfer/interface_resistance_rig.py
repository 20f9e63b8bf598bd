"""A thermal pad's resistance from a meter-bar log with sensor offsets and a warm-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]


@dataclass(frozen=True)
class Case:
    depths_mm: tuple[int, ...]
    conductivity: int
    flux_kw_per_m2: int
    pad_mm2_k_per_w: int
    side_loss: float
    soak_c: float
    noise_seed: int
    clamp_kpa: Spare[int]


def draw(rng: Draws) -> Case:
    first_mm, pitch_mm = rng.integer(3, 7), rng.integer(8, 15)
    return Case(
        depths_mm=(first_mm, first_mm + pitch_mm, first_mm + 2 * pitch_mm),
        conductivity=rng.integer(110, 200),
        flux_kw_per_m2=rng.integer(25, 70),
        pad_mm2_k_per_w=rng.integer(60, 300),
        side_loss=rng.decimal(0.02, 0.08),
        soak_c=rng.decimal(20, 24),
        noise_seed=rng.word(),
        clamp_kpa=rng.integer(100, 700, step=50),
    )


def write(case: Case) -> bytes:
    rng = Draws("rig", case.noise_seed)
    soak, warmup, steady = (rng.integer(150, 260) for _ in range(3))
    falls_k = np.array(case.depths_mm) * case.flux_kw_per_m2 / case.conductivity
    jump_k = case.flux_kw_per_m2 * case.pad_mm2_k_per_w / 1000
    rises_k = 20 + np.concatenate([jump_k + falls_k, -falls_k * (1 - case.side_loss)])
    progress = np.clip((np.arange(soak + warmup + steady) - soak) / warmup, 0, 1)
    offsets_k = np.array([rng.decimal(-0.4, 0.4) for _ in range(6)])
    readings = (
        case.soak_c
        + offsets_k
        + np.outer(progress * (2 - progress), rises_k)
        + 0.02 * rng.bell_array(6 * len(progress)).reshape(-1, 6)
    )
    phases = ["soak"] * soak + ["warmup"] * warmup + ["steady"] * steady
    rows = [
        ",".join([phase, *(f"{celsius:.3f}" for celsius in row)])
        for phase, row in zip(phases, readings.tolist(), strict=True)
    ]
    return "\n".join(["phase,hot_1,hot_2,hot_3,cold_1,cold_2,cold_3", *rows, ""]).encode()


def corrected(steady: Array, soak: Array) -> Array:
    return steady.mean(axis=0) - soak.mean(axis=0)


def face_and_slope(depths_mm: Sequence[int], rises_k: Array) -> tuple[float, float]:
    slope, face = np.polyfit(depths_mm, rises_k, 1).tolist()
    return face, abs(slope)


def analyse(file: BinaryIO, depths_mm: Sequence[int], conductivity: int) -> Answer:
    """Correct the steady readings with the soak, and fit a line along each bar. The slopes give the heat flux, and the
    resistance is the jump between the faces over the mean flux.
    """
    log = np.loadtxt(file, delimiter=",", skiprows=1, dtype=str)
    steady, soak = (log[log[:, 0] == phase, 1:].astype(float) for phase in ("steady", "soak"))
    rises_k = corrected(steady, soak)
    hot_face, hot_slope = face_and_slope(depths_mm, rises_k[:3])
    cold_face, cold_slope = face_and_slope(depths_mm, rises_k[3:])
    jump_k = hot_face - cold_face
    return {
        "hot_flux_kw_per_m2": conductivity * hot_slope,
        "cold_flux_kw_per_m2": conductivity * cold_slope,
        "jump_k": jump_k,
        "resistance_mm2_k_per_w": 2000 * jump_k / (conductivity * (hot_slope + cold_slope)),
    }


@mistake("Subtracts one soak temperature from all the sensors, which leaves their offsets in.", instead_of=corrected)
def common_zero(steady: Array, soak: Array) -> Array:
    return steady.mean(axis=0) - soak.mean()


@mistake("Takes the nearest sensor for the face, and so charges some of the bar to the pad.", instead_of=face_and_slope)
def nearest_sensor_as_face(depths_mm: Sequence[int], rises_k: Array) -> tuple[float, float]:
    slope = float(np.polyfit(depths_mm, rises_k, 1)[0])
    return float(rises_k[0]), abs(slope)


def pose(case: Case, level: int) -> str:
    problem = (
        f"rig.csv logs six thermocouples, in °C, in two meter bars of conductivity {case.conductivity} W/(m·K) that "
        f"clamp a thermal pad. In each bar, sensors 1, 2 and 3 lie {case.depths_mm[0]}, {case.depths_mm[1]} and "
        f"{case.depths_mm[2]} mm from the face that touches the pad. Each sensor has its own constant offset. During "
        "the phase `soak` the whole rig was at one temperature; only `steady` is in equilibrium under power. Work "
        "from each sensor's mean in each phase, fit a least-squares line in each bar, and take the flux through the "
        "pad as the mean of the two bars' fluxes."
    )
    if level == 1:
        return (
            f"{problem}\n\nSubtract each sensor's soak mean from its steady mean. A bar's flux is k·|slope|, and its "
            "face's temperature is the line's value at zero depth. The resistance is the jump between the faces over "
            "the mean flux."
        )
    return f"{problem}\n\nThe clamping pressure was {case.clamp_kpa} kPa."


FIELDS = {
    "hot_flux_kw_per_m2": Number("the heat flux in the hot bar, positive, in kW/m²"),
    "cold_flux_kw_per_m2": Number("that in the cold bar, positive, in kW/m²"),
    "jump_k": Number("the hot face's temperature minus the cold face's, in K"),
    "resistance_mm2_k_per_w": Number("the pad's area-specific resistance, contacts included, in mm²·K/W"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="rig.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[common_zero, nearest_sensor_as_face],
)
