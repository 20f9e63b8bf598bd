"""A drift line through frequency readings whose changes lie in the last digits of a double."""

import io
import math
from dataclasses import dataclass
from typing import BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

NOMINAL_HZ = 10_000_000
Array = NDArray[np.float64]


@dataclass(frozen=True)
class Case:
    offset_mhz: float
    drift_mhz_per_day: float
    noise_mhz: float
    forecast_days: int
    noise_seed: int
    oven_c: Spare[int]


def draw(rng: Draws) -> Case:
    sign = rng.choice((-1, 1))
    return Case(
        offset_mhz=sign * rng.decimal(5, 60),
        drift_mhz_per_day=sign * rng.decimal(0.2, 2),
        noise_mhz=rng.decimal(0.3, 1.5),
        forecast_days=rng.integer(20, 180),
        noise_seed=rng.word(),
        oven_c=rng.integer(70, 85),
    )


def write(case: Case) -> bytes:
    rng = Draws("oscillator", case.noise_seed)
    count = rng.integer(2000, 3500)
    steps_s = np.full(count, 600)
    steps_s[rng.integer(200, count - 200)] += rng.integer(200_000, 600_000)  # an outage of the counter
    elapsed_s = np.cumsum(steps_s)
    offset_mhz = case.offset_mhz + case.drift_mhz_per_day * elapsed_s / 86400 + case.noise_mhz * rng.bell_array(count)
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as record:
        record.create_dataset(
            "unix_time_s", data=elapsed_s + rng.integer(1_700_000_000, 1_750_000_000), track_times=False
        )
        record.create_dataset("frequency_hz", data=NOMINAL_HZ + offset_mhz / 1000, track_times=False)
    return buffer.getvalue()


def days_from_last(times_s: Array) -> Array:
    return (times_s - times_s[-1]) / 86400


def squared_deviations(values: Array) -> float:
    offsets = values - values[0]
    return math.fsum((offsets - offsets.mean()) ** 2)


def analyse(file: BinaryIO, forecast_days: int) -> Answer:
    """Fit a least-squares line to the frequency's offset from nominal against time. Its sums of squares give the
    residual variance, and the line gives the forecast.
    """
    with h5py.File(file, "r") as record:
        days, frequency_hz = days_from_last(record["unix_time_s"][:]), record["frequency_hz"][:]
    offset_mhz = (frequency_hz - NOMINAL_HZ) * 1000
    mean_mhz = float(offset_mhz.mean())
    products = math.fsum((days - days.mean()) * (offset_mhz - mean_mhz))
    drift = products / squared_deviations(days)
    return {
        "mean_offset_mhz": mean_mhz,
        "drift_mhz_per_day": drift,
        "residual_variance_mhz2": (1e6 * squared_deviations(frequency_hz) - drift * products) / (len(days) - 2),
        "forecast_offset_mhz": mean_mhz + drift * (forecast_days - float(days.mean())),
    }


@mistake("Uses Σx² − (Σx)²/n, in which rounding at 10 MHz swamps the scatter.", instead_of=squared_deviations)
def subtracts_large_sums(values: Array) -> float:
    total = math.fsum(values)
    return math.fsum(values * values) - total * total / len(values)


@mistake("Builds the time axis from the sampling interval, across an outage.", instead_of=days_from_last)
def ignores_outage(times_s: Array) -> Array:
    return np.arange(1 - len(times_s), 1) * (times_s[1] - times_s[0]) / 86400


def pose(case: Case, level: int) -> str:
    problem = (
        "oscillator.h5 holds a ground station's readings of its 10 MHz reference, in the datasets `unix_time_s` and "
        "`frequency_hz`. Fit frequency against time with a straight line by unweighted least squares, and forecast "
        f"the frequency {case.forecast_days} days after the last reading. An offset is the frequency less 10 MHz, in "
        "millihertz (mHz), and a day is 86400 s."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith deviations from the means, the slope is Σ(Δt·Δf)/ΣΔt², and the line passes through the "
            "means. The residual variance is the sum of the squared residuals over n − 2. Subtract the large constant "
            "parts before squaring anything."
        )
    return f"{problem} The crystal's oven runs at {case.oven_c} °C."


FIELDS = {
    "mean_offset_mhz": Number("the mean offset of the readings, in mHz"),
    "drift_mhz_per_day": Number("the line's slope, in mHz/day"),
    "residual_variance_mhz2": Number("the unbiased variance of the readings about the line, in mHz²"),
    "forecast_offset_mhz": Number("the forecast offset, in mHz"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="oscillator.h5",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[subtracts_large_sums, ignores_outage],
)
