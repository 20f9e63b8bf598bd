"""A mirror's zero-gravity figure from interferograms taken upright and turned half a turn."""

import io
import math
from dataclasses import dataclass
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]
FILL = -9999.0
SIZE = 49


@dataclass(frozen=True)
class Case:
    wavelength_nm: float
    science_nm: int
    coma: float
    astigmatism: float
    sag: float
    obscuration: float
    noise_seed: int
    mass_kg: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        wavelength_nm=rng.choice([532.0, 543.5, 594.1, 632.8, 658.0, 1064.0]),
        science_nm=rng.integer(400, 900, step=50),
        coma=rng.decimal(0.05, 0.2, digits=3),
        astigmatism=rng.decimal(0.03, 0.15, digits=3),
        sag=rng.decimal(0.15, 0.5),
        obscuration=rng.decimal(0.15, 0.35),
        noise_seed=rng.word(),
        mass_kg=rng.integer(20, 90),
    )


def write(case: Case) -> bytes:
    rng = Draws("figure", case.noise_seed)
    down, across = (np.indices((SIZE, SIZE)) - SIZE // 2) / (SIZE // 2)
    radius2 = across * across + down * down
    mirror = case.coma * across * (3 * radius2 - 2) + case.astigmatism * across * down * 2
    gravity = case.sag * down * (3 * radius2 - 2)
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as store:
        for name, figure, sag in [("upright", mirror, gravity), ("turned", mirror[::-1, ::-1], gravity)]:
            alignment = sum(rng.decimal(-0.6, 0.6) * term for term in (1, across, down, radius2))
            waves = figure + sag + alignment + 0.01 * rng.bell_array(SIZE**2).reshape(SIZE, SIZE)
            dropout = rng.uniform_array(SIZE**2).reshape(SIZE, SIZE) < 0.04
            waves[dropout | (radius2 > 1) | (radius2 < case.obscuration * case.obscuration)] = FILL
            store.create_dataset(name, data=np.rint(waves * 1e4) / 1e4, track_times=False)
    return buffer.getvalue()


def in_mirror_frame(turned: Array) -> Array:
    return np.flip(turned)


def surface_nm(waves: Array, wavelength_nm: float) -> Array:
    return waves * wavelength_nm / 2


def analyse(file: BinaryIO, wavelength_nm: float, science_nm: int) -> Answer:
    """Bring the turned map into the mirror's frame, where gravity's sag changes sign. Half the sum is the figure and
    half the difference is the sag, each with piston, tilt and focus removed.
    """
    with h5py.File(file) as store:
        upright, turned = store["upright"][:], in_mirror_frame(store["turned"][:])
    valid = (upright != FILL) & (turned != FILL)
    row, column = np.nonzero(valid)
    alignment = np.column_stack([np.ones(len(row)), row, column, row**2 + column**2])

    def rms_nm(waves: Array) -> float:
        heights = surface_nm(waves[valid], wavelength_nm)
        return float(np.std(heights - alignment @ np.linalg.lstsq(alignment, heights)[0]))

    figure_nm = rms_nm((upright + turned) / 2)
    return {
        "pixel_count": len(row),
        "figure_rms_nm": figure_nm,
        "gravity_rms_nm": rms_nm((upright - turned) / 2),
        "strehl_ratio": math.exp(-((4 * math.pi * figure_nm / science_nm) ** 2)),
    }


@mistake("Mirrors the turned map top to bottom, where half a turn reverses both axes.", instead_of=in_mirror_frame)
def flips_one_axis(turned: Array) -> Array:
    return np.flip(turned, axis=0)


@mistake("Reports wavefront as surface height, although reflection doubles the error.", instead_of=surface_nm)
def wavefront_as_surface(waves: Array, wavelength_nm: float) -> Array:
    return waves * wavelength_nm


def pose(case: Case, level: int) -> str:
    problem = (
        "figure.h5 holds two maps of the wavefront reflected once, at normal incidence, from a mirror whose axis is "
        f"horizontal, in waves of {case.wavelength_nm} nm. `upright` was taken first; for `turned` the mirror was "
        "rotated 180° about its axis, which passes through the central pixel. Both are in the fixed camera's frame, "
        f"with square pixels, and {FILL:.0f} marks no data. In the mirror's own frame the gravity sag changes sign "
        "between the two, and the zero-gravity figure does not. Use only points of the mirror that have data in both "
        "maps. From each of figure and sag, remove piston, both tilts and power (x² + y²) by one joint, unweighted "
        "least-squares fit over those points. An rms divides by the number of points. In use the mirror reflects "
        f"{case.science_nm} nm light once at normal incidence; take the Strehl ratio as exp(−σ²), for an rms phase "
        "error of σ radians."
    )
    if level == 1:
        return (
            f"{problem}\n\nReverse both axes of `turned`. The figure is then half the sum of the maps and the sag "
            "half their difference. Surface height is half the wavefront error, so σ = 4π·(surface rms)/λ."
        )
    return f"{problem}\n\nThe mirror's mass is {case.mass_kg} kg."


FIELDS = {
    "pixel_count": Integer("how many points are used"),
    "figure_rms_nm": Number("the rms surface height of the zero-gravity figure after the fit, in nm"),
    "gravity_rms_nm": Number("the rms surface height of the gravity sag after the fit, in nm"),
    "strehl_ratio": Number("the Strehl ratio in use, in zero gravity"),
}

FAMILY = data_family(
    "challenge",
    draw=draw,
    file_name="figure.h5",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[flips_one_axis, wavefront_as_surface],
)
