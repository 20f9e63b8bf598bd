"""Real power, power factors and distortion from a rack's sampled mains waveforms."""

import math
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
    per_cycle: int
    amps_per_volt: float
    samples: int
    peak_v: int
    peak_a: float
    lag: float
    peakiness: float
    offset_a: float
    noise_seed: int
    breaker_a: Spare[int]


def draw(rng: Draws) -> Case:
    per_cycle = rng.integer(96, 200)
    return Case(
        per_cycle=per_cycle,
        amps_per_volt=rng.decimal(8, 12),
        samples=per_cycle * rng.integer(6, 10) + rng.integer(25, 45),
        peak_v=rng.integer(160, 178),
        peak_a=rng.decimal(6, 25),
        lag=rng.decimal(0.03, 0.12, digits=3),
        peakiness=rng.decimal(0.3, 0.95),
        offset_a=rng.decimal(0.6, 1.8),
        noise_seed=rng.word(),
        breaker_a=rng.choice([20, 30]),
    )


def wave(cycles: Array) -> Array:
    """Within 0.2% of a sinusoid, from arithmetic that is the same on every CPU."""
    phase = 2 * (cycles % 1) - 1
    arch = 4 * phase * (1 - np.abs(phase))
    return arch * (0.775 + 0.225 * np.abs(arch))


def write(case: Case) -> bytes:
    rng = Draws("mains", case.noise_seed)
    cycles = np.arange(case.samples) / case.per_cycle + rng.decimal(0, 1)
    volts = case.peak_v * wave(cycles) + 0.3 * rng.bell_array(case.samples)
    lagging = wave(cycles - case.lag)
    shape = lagging * (1 - case.peakiness + case.peakiness * np.square(np.square(lagging)))
    amps = case.peak_a * shape + case.offset_a + 0.03 * rng.bell_array(case.samples)
    return "\n".join(
        ["mains_v,clamp_v", *(f"{v:.2f},{a / case.amps_per_volt:.4f}" for v, a in zip(volts, amps, strict=True)), ""]
    ).encode()


def without_offset(samples: Array) -> Array:
    return samples - samples.mean(axis=0)


def distortion(total_a: float, fundamental_a: float) -> float:
    return math.sqrt(total_a**2 - fundamental_a**2) / fundamental_a


def analyse(file: BinaryIO, per_cycle: int, amps_per_volt: float) -> Answer:
    """Take a whole number of cycles and remove the offsets. Means of the samples give the power and the rms values, and
    a Fourier transform gives the fundamental phasors.
    """
    samples = np.loadtxt(file, delimiter=",", skiprows=1) * [1, amps_per_volt]
    cycles = len(samples) // per_cycle
    samples = without_offset(samples[: cycles * per_cycle])
    rms_v, rms_a = np.sqrt(np.mean(samples**2, axis=0)).tolist()
    phasor_v, phasor_a = (np.fft.rfft(samples, axis=0)[cycles] * math.sqrt(2) / len(samples)).tolist()
    power_w = float(np.mean(samples[:, 0] * samples[:, 1]))
    return {
        "real_power_w": power_w,
        "power_factor": power_w / (rms_v * rms_a),
        "fundamental_reactive_var": (phasor_v * phasor_a.conjugate()).imag,
        "current_distortion_percent": 100 * distortion(rms_a, abs(phasor_a)),
    }


@mistake("Removes the mean of both channels together instead of each channel's own.", instead_of=without_offset)
def one_offset_for_both(samples: Array) -> Array:
    return samples - samples.mean()


@mistake("Refers the distortion to the total rms current rather than to the fundamental.", instead_of=distortion)
def distortion_over_total(total_a: float, fundamental_a: float) -> float:
    return math.sqrt(max(total_a**2 - fundamental_a**2, 0)) / total_a


def pose(case: Case, level: int) -> str:
    problem = (
        "mains.csv holds simultaneous samples of the voltage and current of an equipment rack, exactly "
        f"{case.per_cycle} to a mains cycle. The current was read with a clamp that gives 1 V for "
        f"{case.amps_per_volt} A. The capture stops partway through a cycle: use as many whole cycles as it holds, "
        "counted from its first line. The probes have DC offsets, so subtract from each channel its mean over those "
        "cycles. Count as distortion all of the remaining current that is not at the mains frequency."
    )
    if level == 1:
        return (
            f"{problem}\n\nP is the mean of v·i, and the power factor is P/(V_rms·I_rms). With V₁ and I₁ the rms "
            "phasors at the mains frequency, from a discrete Fourier transform, Q₁ = Im(V₁·I₁*) and the distortion "
            "is √(I_rms² − |I₁|²)/|I₁|."
        )
    return f"{problem}\n\nThe rack is on a {case.breaker_a} A breaker."


FIELDS = {
    "real_power_w": Number("the real power, in W"),
    "power_factor": Number("the true power factor"),
    "fundamental_reactive_var": Number(
        "the reactive power at the mains frequency, positive for a lagging current, in var"
    ),
    "current_distortion_percent": Number("the rms distortion current over the rms fundamental, in percent"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="mains.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[one_offset_for_both, distortion_over_total],
)
