"""Breakthrough of a fixed adsorption bed, whose outlet signal drives a Pockels modulator that compresses a pulse."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import chndtr

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._chebyshev import Array
from .._family import Inverse, stem_family
from .._pulses import propagate

WAVELENGTH_NM, INDEX, POCKELS_PM_PER_V = 1550, 2.14, 30.8
PARTITION_BOUNDS = (300, 900)


@dataclass(frozen=True)
class Case:
    bed_length_cm: int
    superficial_cm_per_s: float
    voidage: float
    partition: float
    transfer_per_min: float
    sample_time_min: float
    full_scale_v: float
    gap_um: float
    electrode_mm: float
    drive_ghz: float
    pulse_ps: float
    dispersion_ps2: float
    bed_diameter_cm: Spare[int]
    feed_ppm: Spare[int]


def draw(rng: Draws) -> Case:
    length, speed, voidage = rng.integer(80, 160), rng.decimal(10, 25, 1), rng.decimal(0.36, 0.45)
    partition = rng.decimal(320, 880, 1)
    front_min = partition * (1 - voidage) * length / speed / 60
    return Case(
        bed_length_cm=length,
        superficial_cm_per_s=speed,
        voidage=voidage,
        partition=partition,
        transfer_per_min=rng.decimal(0.5, 1.2),
        sample_time_min=round(front_min * rng.decimal(0.88, 1.25), 1),
        full_scale_v=rng.decimal(5, 10, 1),
        gap_um=rng.decimal(8, 14, 1),
        electrode_mm=rng.decimal(10, 18, 1),
        drive_ghz=rng.decimal(8, 14, 1),
        pulse_ps=rng.decimal(18, 32, 1),
        dispersion_ps2=rng.decimal(15, 45, 1),
        bed_diameter_cm=rng.integer(20, 90),
        feed_ppm=rng.integer(100, 900, 10),
    )


def outlet_share(case: Case, time_min: float) -> float:
    """Anzelius's solution, which is the tail of a noncentral χ² distribution."""
    contact_min = case.bed_length_cm / case.superficial_cm_per_s / 60
    length = case.transfer_per_min * case.partition * (1 - case.voidage) * contact_min
    time = case.transfer_per_min * (time_min - case.voidage * contact_min)
    return 0.0 if time < 0 else float(1 - chndtr(2 * length, 2, 2 * time))


def breakthrough_min(case: Case) -> float:
    return float(brentq(lambda time_min: outlet_share(case, time_min) - 0.05, 0, 300))


def solve(case: Case, parabolic: bool = False, samples_per_fwhm: int = 128) -> Answer:
    """Anzelius's solution for a linear isotherm gives the bed's outlet concentration, which sets the depth of the phase
    modulation. Then carry the pulse through the modulator and the dispersive line by Fourier transform.
    """
    share = outlet_share(case, case.sample_time_min)
    half_wave_v = WAVELENGTH_NM * case.gap_um / (INDEX**3 * POCKELS_PM_PER_V * case.electrode_mm)
    depth_rad = math.pi * case.full_scale_v * share / half_wave_v

    def phase(time_ps: Array) -> Array:
        angle = 2 * math.pi * case.drive_ghz * 1e-3 * time_ps
        return -depth_rad * (1 - angle**2 / 2 if parabolic else np.cos(angle))

    pulse = propagate(
        case.pulse_ps, lambda offset: np.exp(0.5j * case.dispersion_ps2 * offset**2), phase, samples_per_fwhm
    )
    return {
        "breakthrough_min": breakthrough_min(case),
        "outlet_share": share,
        "modulation_depth_rad": depth_rad,
        "rms_width_ps": pulse.rms_width,
        "peak_power": pulse.peak,
    }


@mistake("Takes the superficial velocity for the gas's velocity between the particles.")
def superficial_as_interstitial(case: Case) -> Answer:
    return solve(replace(case, superficial_cm_per_s=case.superficial_cm_per_s * case.voidage))


@mistake("Treats the modulator as an ideal time lens, although the pulse spans much of the drive's cosine.")
def ideal_time_lens(case: Case) -> Answer:
    return solve(case, parabolic=True)


def setting(case: Case, partition: str) -> str:
    return (
        f"From t = 0, gas with a dilute solute at c0 enters a clean, isothermal bed, L = {case.bed_length_cm} cm long "
        f"and of voidage ε = {case.voidage}, in plug flow at a superficial velocity u = {case.superficial_cm_per_s} "
        "cm/s with no axial dispersion. The isotherm is linear, q* = K·c, with q per volume of particles (pores "
        f"included) and K {partition}. Uptake follows a linear driving force in q, with k = {case.transfer_per_min} "
        "per minute.\n\n"
        f"At t = {case.sample_time_min} min an analyser at the outlet sets the amplitude of a drive V0·cos(2π·f·t′) to "
        f"V0 = {case.full_scale_v} V × c/c0, with f = {case.drive_ghz} GHz. It acts across a gap d = {case.gap_um} µm "
        f"along ℓ = {case.electrode_mm} mm of a velocity-matched Pockels waveguide (n = {INDEX}, r = "
        f"{POCKELS_PM_PER_V} pm/V, full overlap, no dispersion of its own), where a positive voltage lowers the index "
        f"by n³·r·V/(2d). An unchirped Gaussian pulse at λ = {WAVELENGTH_NM} nm, whose power has a full width at half "
        f"maximum of {case.pulse_ps} ps, passes through, centred on t′ = 0. It then crosses a lossless, linear "
        f"waveguide with a normal group-delay dispersion of D = +{case.dispersion_ps2} ps² and no higher orders."
    )


def aside(case: Case) -> str:
    return f"The bed is {case.bed_diameter_cm} cm in diameter, and the feed holds {case.feed_ppm} ppm of solute."


EQUATIONS = (
    "The bed obeys ε·∂c/∂t + u·∂c/∂z + (1 − ε)·∂q/∂t = 0 and ∂q/∂t = k·(K·c − q), so at the outlet "
    "c/c0 = 1 − ∫₀^ξ exp(−τ − s)·I0(2√(τ·s)) ds, with ξ = k·K·(1 − ε)·L/u and τ = k·(t − ε·L/u). The envelope "
    "exp(−2·ln2·t′²/FWHM²) is multiplied by exp(−i·m·cos(2π·f·t′)), with m = π·n³·r·ℓ·V0/(λ·d), and then its component "
    "exp(−iΩt′) by exp(i·D·Ω²/2)."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.partition}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, time: str) -> str:
    unknown = "between {} and {}".format(*PARTITION_BOUNDS)
    return f"{setting(case, unknown)}\n\nThe outlet reaches 5% of c0 at t = {time} min. {aside(case)}"


FIELDS = {
    "breakthrough_min": Number("the time at which the outlet reaches 5% of c0, in minutes"),
    "outlet_share": Number("c/c0 at the outlet when the analyser reads it"),
    "modulation_depth_rad": Number("the amplitude of the optical phase modulation, in radians (positive)"),
    "rms_width_ps": Number("the standard deviation in time of the final pulse's power, in ps"),
    "peak_power": Number("the final pulse's peak power over the input's"),
}

FAMILY = stem_family(
    "ENG5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[superficial_as_interstitial, ideal_time_lens],
    inverse=Inverse(
        "partition",
        Number("the isotherm's constant K"),
        PARTITION_BOUNDS,
        "breakthrough_min",
        pose_inverse,
        observe=breakthrough_min,
    ),
)
