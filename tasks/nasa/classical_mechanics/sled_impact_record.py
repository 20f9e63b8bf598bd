"""Peak load, velocity change and stroke from an impact sled's raw accelerometer words."""

from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]
GRAVITY = 9.80665


@dataclass(frozen=True)
class Case:
    speed_m_per_s: float
    counts_per_g: int
    pulse_ms: int
    rebound: float
    bias_counts: int
    noise_seed: int
    sled_kg: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        speed_m_per_s=rng.decimal(6, 13),
        counts_per_g=rng.integer(200, 400),
        pulse_ms=rng.integer(50, 95),
        rebound=rng.decimal(0.1, 0.4),
        bias_counts=rng.integer(120, 500) * rng.choice([-1, 1]),
        noise_seed=rng.word(),
        sled_kg=rng.integer(300, 900, step=10),
    )


def write(case: Case) -> bytes:
    time_ms = np.arange(-300, 1201) / 10
    phase = np.clip(time_ms / case.pulse_ms, 0, 1)
    mean_g = case.speed_m_per_s * (1 + case.rebound) / (GRAVITY * case.pulse_ms / 1000)
    signal_g = -mean_g * 12 * phase * phase * (1 - phase)
    noise = 15 * Draws("sled", case.noise_seed).bell_array(len(time_ms))
    words = np.rint(signal_g * case.counts_per_g + case.bias_counts + noise).astype(int) % 65536
    return "\n".join(
        ["time_ms,word", *(f"{ms:.1f},{word}" for ms, word in zip(time_ms, words, strict=True)), ""]
    ).encode()


def signed(words: Array) -> Array:
    return np.where(words >= 32768, words - 65536, words)


def zero_level(reading_g: Array, time_ms: Array) -> float:
    return float(np.mean(reading_g[time_ms < 0]))


def analyse(file: BinaryIO, speed_m_per_s: float, counts_per_g: int) -> Answer:
    """Decode the words to g and remove the sensor's bias. Integrate once for the change of velocity, and again for the
    stroke.
    """
    time_ms, words = np.loadtxt(file, delimiter=",", skiprows=1, unpack=True)
    reading_g = signed(words) / counts_per_g
    bias_g = zero_level(reading_g, time_ms)
    load_g, time_s = reading_g[time_ms >= 0] - bias_g, time_ms[time_ms >= 0] / 1000
    change = cumulative_trapezoid(GRAVITY * load_g, time_s, initial=0)
    travel_m = cumulative_trapezoid(speed_m_per_s + change, time_s)
    return {
        "bias_g": bias_g,
        "peak_deceleration_g": float(-load_g.min()),
        "velocity_change_m_per_s": float(change[-1]),
        "stroke_m": float(travel_m.max()),
    }


@mistake("Decodes the words as offset binary rather than two's complement.", instead_of=signed)
def reads_offset_binary(words: Array) -> Array:
    return words - 32768


@mistake("Zeroes on the first ten samples alone, which leaves their noise in every integral.", instead_of=zero_level)
def bias_from_first_samples(reading_g: Array, time_ms: Array) -> float:
    return float(np.mean(reading_g[time_ms < 0][:10]))


def pose(case: Case, level: int) -> str:
    problem = (
        "sled.csv is the accelerometer record of a level sled that coasts into a crushable barrier, touching it at "
        f"time 0 at {case.speed_m_per_s} m/s. Each word is a 16-bit two's-complement reading that the recorder "
        f"printed as an unsigned integer. The scale is {case.counts_per_g} counts per g ({GRAVITY} m/s²), positive "
        "along the direction of approach. The sensor's bias is the mean reading before time 0; remove it. Do not "
        "filter, and integrate by the trapezoidal rule from time 0."
    )
    if level == 1:
        return (
            f"{problem}\n\nA word of 32768 or more stands for word − 65536. Then v(t) = v₀ + ∫a dt and x(t) = ∫v dt; "
            "the stroke is the largest x."
        )
    return f"{problem}\n\nThe sled's mass is {case.sled_kg} kg."


FIELDS = {
    "bias_g": Number("the bias, signed, in g"),
    "peak_deceleration_g": Number("the largest deceleration of any sample, positive, in g"),
    "velocity_change_m_per_s": Number("the velocity at the end of the record minus that at time 0, in m/s"),
    "stroke_m": Number("the farthest that the sled travels past first contact, in m"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="sled.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[reads_offset_binary, bias_from_first_samples],
)
