"""Drift and overlapping Allan deviation of a station oscillator from a phase log with gaps."""

import math
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]


@dataclass(frozen=True)
class Case:
    seconds: int
    short_s: int
    long_s: int
    offset_ps_per_s: int
    drift_ps_per_s2: float
    noise_ps: float
    noise_seed: int
    output_mhz: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        seconds=rng.integer(1800, 2600),
        short_s=rng.choice([2, 4, 5, 10]),
        long_s=rng.integer(60, 150, step=10),
        offset_ps_per_s=rng.integer(20, 90),
        drift_ps_per_s2=rng.decimal(0.002, 0.008, digits=4) * rng.choice([-1, 1]),
        noise_ps=rng.decimal(1, 4),
        noise_seed=rng.word(),
        output_mhz=rng.choice([5, 10, 100]),
    )


def write(case: Case) -> bytes:
    rng = Draws("phase", case.noise_seed)
    time_s = np.arange(case.seconds)
    phase_ps = time_s * (case.offset_ps_per_s + case.drift_ps_per_s2 * time_s / 2) + case.noise_ps * np.cumsum(
        rng.bell_array(case.seconds)
    )
    locked = rng.uniform_array(case.seconds) > 0.02
    phase_ps += np.where(locked, 0, 400 * rng.bell_array(case.seconds))
    logged = np.ones(case.seconds, dtype=bool)
    for _ in range(4):
        start = rng.integer(100, case.seconds - 200)
        logged[start : start + rng.integer(5, 60)] = False
    rows = [f"{second},{phase_ps[second]:.2f},{locked[second]:d}" for second in time_s[logged].tolist()]
    return "\n".join(["second,phase_ps,locked", *rows, ""]).encode()


def residuals(time_s: Array, phase_s: Array, fit: Array) -> Array:
    return phase_s - np.polyval(fit, time_s)


def second_differences(series: Array, tau_s: int) -> Array:
    differences = series[2 * tau_s :] - 2 * series[tau_s:-tau_s] + series[: -2 * tau_s]
    return differences[np.isfinite(differences)]


def analyse(file: BinaryIO, short_s: int, long_s: int) -> Answer:
    """Fit a quadratic to the valid phase readings for the drift. The overlapping Allan deviation is built from second
    differences of the phase at each averaging time.
    """
    log = np.loadtxt(file, delimiter=",", skiprows=1)
    time_s, phase_ps, _ = log[log[:, 2] == 1].T
    fit = np.polyfit(time_s, 1e-12 * phase_ps, 2)
    series = np.full(int(time_s.max()) + 1, np.nan)
    series[time_s.astype(int)] = residuals(time_s, 1e-12 * phase_ps, fit)
    short, long = second_differences(series, short_s), second_differences(series, long_s)
    return {
        "drift_per_day": float(2 * fit[0] * 86400),
        "short_deviation": math.sqrt(np.mean(short**2) / 2) / short_s,
        "long_deviation": math.sqrt(np.mean(long**2) / 2) / long_s,
        "long_term_count": len(long),
    }


@mistake("Removes the frequency offset but leaves the drift in the phase.", instead_of=residuals)
def leaves_the_drift(time_s: Array, phase_s: Array, fit: Array) -> Array:
    return phase_s - np.polyval(fit[1:], time_s)


@mistake("Closes up the gaps, so that samples are no longer τ apart.", instead_of=second_differences)
def closes_the_gaps(series: Array, tau_s: int) -> Array:
    series = series[np.isfinite(series)]
    return series[2 * tau_s :] - 2 * series[tau_s:-tau_s] + series[: -2 * tau_s]


def pose(case: Case, level: int) -> str:
    problem = (
        "phase.csv logs the time error of a tracking station's oscillator against a perfect reference, in ps, on a 1 "
        "s grid. Some seconds are absent, and lines with locked = 0 are invalid. Fit one quadratic in time to all "
        "valid samples by unweighted least squares; it gives the frequency drift. From its residuals find the "
        f"overlapping Allan deviation at τ = {case.short_s} s and {case.long_s} s. Use every second difference whose "
        "three samples, at t, t + τ and t + 2τ, are valid, whatever lies between them, and average over those. Do "
        "not interpolate."
    )
    if level == 1:
        return (
            f"{problem}\n\nFor the fit x = a + bt + ct², with x in seconds, fractional frequency drifts by 2c per "
            "second. For residuals r, σ²(τ) = mean[(r(t + 2τ) − 2r(t + τ) + r(t))²]/(2τ²)."
        )
    return f"{problem}\n\nThe oscillator's output is at {case.output_mhz} MHz."


FIELDS = {
    "drift_per_day": Number("the change of fractional frequency (the slope of the time error) per 86400 s, signed"),
    "short_deviation": Number("the Allan deviation at the shorter τ, dimensionless"),
    "long_deviation": Number("that at the longer τ"),
    "long_term_count": Integer("how many second differences are used at the longer τ"),
}

FAMILY = data_family(
    "challenge",
    draw=draw,
    file_name="phase.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[leaves_the_drift, closes_the_gaps],
)
