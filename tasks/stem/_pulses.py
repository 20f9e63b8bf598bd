"""A Gaussian pulse after a linear, dispersive element, by Fourier transform with no expansion of the phase."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..calculation import Answer
from ..draws import Redraw

Array = NDArray[Any]
LIGHT_M_PER_NS = 0.299792458


@dataclass(frozen=True)
class Pulse:
    """Energy and peak power as shares of the input's; the centroid and standard deviation of the power."""

    energy: float
    peak: float
    centroid: float
    rms_width: float


def propagate(
    fwhm: float,
    transfer: Callable[[Array], Array],
    phase: Callable[[Array], Array] = np.zeros_like,
    samples_per_fwhm: int = 48,
) -> Pulse:
    """The envelope gains exp(i·phase(t)), then its component exp(−iΩt) is multiplied by transfer(Ω).

    `fwhm` is that of the input's power. The window grows until the output lies within its middle half.
    """
    step = fwhm / samples_per_fwhm
    for count in (2**exponent for exponent in range(10, 18)):
        times = (np.arange(count) - count // 2) * step
        envelope = np.exp(-2 * math.log(2) * (times / fwhm) ** 2 + 1j * phase(times))
        offsets = -2 * math.pi * np.fft.fftfreq(count, step)
        power = np.abs(np.fft.ifft(np.fft.fft(envelope) * transfer(offsets))) ** 2
        weights = power / power.sum()
        if weights[count // 4 : -count // 4].sum() > 1 - 1e-9:
            centroid = weights @ times
            before, top, after = power[power.argmax() - 1 :][:3]
            return Pulse(
                energy=power.sum() / np.sum(np.abs(envelope) ** 2),
                peak=top + (after - before) ** 2 / (8 * (2 * top - before - after)),
                centroid=centroid,
                rms_width=math.sqrt(weights @ (times - centroid) ** 2),
            )
    raise Redraw("the pulse spreads too far")


def through_waveguide(
    fwhm_ns: float, carrier_ghz: float, cutoff_ghz: float, length_m: float, samples_per_fwhm: int = 48
) -> Answer:
    """One mode of a lossless, evacuated waveguide, with k = √(ω² − ω_c²)/c."""
    carrier, cutoff = 2 * math.pi * carrier_ghz, 2 * math.pi * cutoff_ghz
    vacuum_delay_ns = length_m / LIGHT_M_PER_NS
    group_delay_ns = vacuum_delay_ns * carrier / math.sqrt(carrier**2 - cutoff**2)

    def transfer(offset: Array) -> Array:
        phase = vacuum_delay_ns * np.sqrt((carrier + offset) ** 2 - cutoff**2 + 0j)
        return np.exp(1j * (phase - group_delay_ns * offset))

    pulse = propagate(fwhm_ns, transfer, samples_per_fwhm=samples_per_fwhm)
    return {"delay_ns": group_delay_ns + pulse.centroid, "rms_width_ns": pulse.rms_width, "peak_power": pulse.peak}


def waveguide_setting(fwhm_ns: float, carrier_ghz: float, length_m: float) -> str:
    return (
        f"An unchirped Gaussian pulse, whose power has a full width at half maximum of {fwhm_ns} ns, on a carrier of "
        f"{carrier_ghz} GHz, travels {length_m} m in that mode. The guide is evacuated, lossless and free of "
        "reflections; use its exact dispersion relation, with c = 299792458 m/s. Power means the squared modulus of "
        "the pulse's envelope."
    )


WAVEGUIDE_EQUATIONS = (
    "The pulse enters with the envelope exp(−2·ln2·t²/FWHM²), and its component exp(−iωt) is multiplied by "
    "exp(i·L·√(ω² − ω_c²)/c), where ω_c is 2π times the cutoff frequency."
)
