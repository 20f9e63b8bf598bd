"""Count rates from an infrared detector's ramps, through saturation, nonlinearity and cosmic-ray jumps."""

import io
import statistics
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
READS = 12
JUMP_ADU = 600


@dataclass(frozen=True)
class Case:
    pixels: int
    brightest_adu: int
    saturation_adu: int
    nonlinearity_ppm: float
    gain: float
    read_interval_s: float
    noise_seed: int
    detector_k: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        pixels=rng.integer(300, 500),
        brightest_adu=rng.integer(6000, 9000, step=50),
        saturation_adu=rng.integer(48000, 56000, step=500),
        nonlinearity_ppm=rng.decimal(0.8, 2.5),
        gain=rng.decimal(1.2, 2.8),
        read_interval_s=rng.decimal(2, 11),
        noise_seed=rng.word(),
        detector_k=rng.integer(36, 42),
    )


def write(case: Case) -> bytes:
    rng = Draws("ramps", case.noise_seed)
    bias = np.rint(5000 + 3000 * rng.uniform_array(case.pixels))
    per_read = 200 + case.brightest_adu * rng.uniform_array(case.pixels)
    charge = per_read[:, None] * np.arange(1, READS + 1) + 12 * rng.bell_array(case.pixels * READS).reshape(-1, READS)
    for pixel in range(case.pixels):
        if rng.chance(0.25):
            charge[pixel, rng.integer(1, READS - 1) :] += rng.integer(1500, 6000)
    signal = 2 * charge / (1 + np.sqrt(1 + 4e-6 * case.nonlinearity_ppm * charge))
    raw = np.minimum(np.rint(bias[:, None] + signal), case.saturation_adu)
    quality = np.array([rng.choice([0] * 12 + [1, 2, 2, 3, 4, 6]) for _ in range(case.pixels)], dtype="u1")
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as store:
        for name, values in {"raw": raw.astype("<u2"), "bias": bias.astype("<u2"), "quality": quality}.items():
            store.create_dataset(name, data=values, track_times=False)
    return buffer.getvalue()


def science_pixels(quality: Array) -> Array:
    return quality & 5 == 0


def linearised(raw: Array, bias: float, nonlinearity_ppm: float) -> Array:
    signal = raw - bias
    return signal + nonlinearity_ppm * 1e-6 * signal**2


def analyse(
    file: BinaryIO, saturation_adu: int, nonlinearity_ppm: float, gain: float, read_interval_s: float
) -> Answer:
    """Select the science pixels, and linearise each ramp's unsaturated reads. A pixel's rate is the mean of its
    differences, once the jumps are left out.
    """
    with h5py.File(file) as store:
        kept = science_pixels(store["quality"][:])
        ramps, biases = store["raw"][:][kept].astype(float), store["bias"][:][kept].astype(float)
    rates, jumps = [], 0
    for raw, bias in zip(ramps, biases, strict=True):
        steps = np.diff(linearised(raw[raw < saturation_adu], bias, nonlinearity_ppm)).tolist()
        ceiling = statistics.median(steps) + JUMP_ADU
        clean = [step for step in steps if step <= ceiling]
        jumps += len(steps) - len(clean)
        rates.append(statistics.fmean(clean) * gain / read_interval_s)
    return {
        "pixel_count": len(rates),
        "jump_count": jumps,
        "mean_rate_e_per_s": statistics.fmean(rates),
        "highest_rate_e_per_s": max(rates),
    }


@mistake("Discards the warm pixels too, although their flag is only advisory.", instead_of=science_pixels)
def drops_warm_pixels(quality: Array) -> Array:
    return quality == 0


@mistake("Corrects the nonlinearity before it subtracts the bias.", instead_of=linearised)
def linearises_with_bias(raw: Array, bias: float, nonlinearity_ppm: float) -> Array:
    corrected = raw + nonlinearity_ppm * 1e-6 * raw**2
    return corrected - bias


def pose(case: Case, level: int) -> str:
    problem = (
        "ramps.h5 holds one exposure of an infrared array on a test bench: `raw` (pixel × read, ADU, unsigned "
        f"16-bit; non-destructive reads {case.read_interval_s} s apart), `bias` (ADU per pixel) and `quality` (bit 0, "
        "the lowest: dead; bit 1: warm, advisory only; bit 2: reference pixel). Dead and reference pixels are left "
        f"out of everything. A raw read of {case.saturation_adu} ADU or more is saturated and is discarded. A signal "
        f"x ADU above bias is linearised to x + {case.nonlinearity_ppm}×10⁻⁶·x². In each pixel, a difference between "
        f"successive linearised reads that exceeds that pixel's median difference by more than {JUMP_ADU} ADU is a "
        "cosmic-ray jump. The pixel's rate comes from the plain mean of its other differences. The gain is "
        f"{case.gain} e⁻/ADU."
    )
    if level == 1:
        return (
            f"{problem}\n\nA pixel is kept if (quality AND 5) = 0. Drop its saturated reads, subtract its bias, "
            "linearise, take differences and drop the jumps; then rate = mean difference × gain / read interval."
        )
    return f"{problem}\n\nThe array was held at {case.detector_k} K."


FIELDS = {
    "pixel_count": Integer("how many pixels are kept"),
    "jump_count": Integer("how many jumps they hold in all"),
    "mean_rate_e_per_s": Number("the mean of their rates, in e⁻/s"),
    "highest_rate_e_per_s": Number("the highest of their rates, in e⁻/s"),
}

FAMILY = data_family(
    "challenge",
    draw=draw,
    file_name="ramps.h5",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[drops_warm_pixels, linearises_with_bias],
)
