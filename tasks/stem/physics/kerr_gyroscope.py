"""Precession of a gyroscope on an eccentric Kerr orbit, read out by a dispersing pulse in a waveguide that it tunes."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family
from .._pulses import WAVEGUIDE_EQUATIONS, through_waveguide, waveguide_setting

SOLAR_TIME_US = 4.925491
SPIN_BOUNDS = (0.2, 0.98)


@dataclass(frozen=True)
class Case:
    mass_msun: float
    spin: float
    prograde: bool
    periapsis: float  # in GM/c²
    apoapsis: float
    shift_mhz_per_deg: float
    cutoff_ghz: float
    carrier_ghz: float
    pulse_ns: float
    guide_m: float
    rotor_hz: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        mass_msun=rng.scientific(1e5, 1e7),
        spin=rng.decimal(0.35, 0.95, 4),
        prograde=rng.chance(0.5),
        periapsis=rng.decimal(10, 16, 1),
        apoapsis=rng.decimal(20, 60, 1),
        shift_mhz_per_deg=rng.decimal(5, 11, 1),
        cutoff_ghz=rng.decimal(5.2, 5.8),
        carrier_ghz=rng.decimal(9, 10),
        pulse_ns=rng.decimal(0.8, 1.5),
        guide_m=rng.decimal(8, 25, 1),
        rotor_hz=rng.integer(60, 160),
    )


def radial_period(case: Case, intervals: int) -> tuple[float, float, float]:
    """Coordinate time, azimuth and the turn of a parallel frame (Marck 1983) from one periapsis to the next.

    With u = M/r and x = L − aE, (dr/dτ)² = 2x²·(u_peri − u)·(u − u_apo)·(u_3 − u).
    """
    spin = case.spin if case.prograde else -case.spin
    total, product = 1 / case.periapsis + 1 / case.apoapsis, 1 / (case.periapsis * case.apoapsis)

    def third_root_and_energy(momentum: float) -> tuple[float, float]:
        third = (1 / momentum**2 - product) / total
        return third, math.sqrt(1 - 2 * momentum**2 * product * third)

    def mismatch(momentum: float) -> float:
        third, energy = third_root_and_energy(momentum)
        return momentum**2 + 2 * spin * energy * momentum + spin**2 - 2 * momentum**2 * (total + third)

    newtonian = math.sqrt(2 / total)
    momentum = brentq(mismatch, newtonian / 2, 2 * newtonian)
    third, energy = third_root_and_energy(momentum)

    # The integrands are periodic in the anomaly, so the midpoint rule converges geometrically.
    anomaly = (np.arange(intervals) + 0.5) * math.pi / intervals
    radius = 2 / (total + (1 / case.periapsis - 1 / case.apoapsis) * np.cos(anomaly))
    proper_time = 2 * math.pi / intervals * radius**2 / np.sqrt(2 * momentum**2 * (third - 1 / radius))
    shared = (energy * radius**2 - spin * momentum) / (radius**2 - 2 * radius + spin**2)
    return (
        proper_time @ ((spin * momentum + (radius**2 + spin**2) * shared) / radius**2),
        proper_time @ ((momentum + spin * shared) / radius**2),
        proper_time @ ((energy * momentum + spin) / (radius**2 + momentum**2)),
    )


def readout(case: Case, precession_deg: float, samples_per_fwhm: int = 48) -> Answer:
    cutoff_ghz = case.cutoff_ghz + case.shift_mhz_per_deg * 1e-3 * precession_deg
    pulse = through_waveguide(case.pulse_ns, case.carrier_ghz, cutoff_ghz, case.guide_m, samples_per_fwhm)
    return {"precession_deg": precession_deg, **pulse}


def solve(case: Case, intervals: int = 32, samples_per_fwhm: int = 48) -> Answer:
    """Find the orbit's constants of motion from its turning points, and integrate over one radial period. The
    gyroscope's precession shifts the waveguide's cutoff, and the pulse is propagated through it by Fourier transform.
    """
    time, azimuth, frame_turn = radial_period(case, intervals)
    return {
        "period_s": time * case.mass_msun * SOLAR_TIME_US * 1e-6,
        "periapsis_advance_deg": math.degrees(azimuth) - 360,
        **readout(case, math.degrees(azimuth - frame_turn), samples_per_fwhm),
    }


@mistake("Uses the weak-field geodetic and Lense–Thirring precessions deep in the strong field.")
def weak_field_precession(case: Case) -> Answer:
    semilatus = 2 / (1 / case.periapsis + 1 / case.apoapsis)
    dragging = (case.spin if case.prograde else -case.spin) / semilatus**1.5
    return {**solve(case), **readout(case, 360 * (1.5 / semilatus - dragging))}


@mistake("Gives frame dragging the wrong sign for the sense of the orbit.")
def reversed_frame_dragging(case: Case) -> Answer:
    return solve(replace(case, prograde=not case.prograde))


def setting(case: Case, spin: str) -> str:
    return (
        f"A test gyroscope follows a bound, {'prograde' if case.prograde else 'retrograde'}, equatorial geodesic of a "
        f"Kerr black hole of {case.mass_msun:.0f} solar masses (GM_sun/c³ = {SOLAR_TIME_US} µs), whose spin "
        f"χ = cJ/(GM²) is {spin}. Its Boyer–Lindquist radius runs from {case.periapsis} to {case.apoapsis} GM/c². Its "
        "axis lies in the orbital plane and is parallel-transported. From one periapsis to the next, the azimuth "
        "advances by Φ, while in the gyroscope's rest frame the axis turns backward by a total angle Ψ relative to the "
        "outward radial direction. Both angles are positive, and tend to 360° for a wide orbit. The precession per "
        "radial period is Φ − Ψ.\n\n"
        f"In a distant laboratory, a readout sets the cutoff of a waveguide's mode to {case.cutoff_ghz} GHz plus "
        f"{case.shift_mhz_per_deg} MHz per degree of that precession. "
        f"{waveguide_setting(case.pulse_ns, case.carrier_ghz, case.guide_m)}"
    )


def aside(case: Case) -> str:
    return f"The rotor turns at {case.rotor_hz} Hz. Neglect spin–curvature forces, but make no weak-field expansion."


EQUATIONS = (
    "With G = c = M = 1, let a = χ for a prograde orbit and −χ for a retrograde one. The energy E and the constant "
    "x = L_z − a·E > 0 make (dr/dτ)² = E² − 1 + 2/r − (x² + 2·a·E·x + a²)/r² + 2x²/r³ vanish at both turning points. "
    "With P = (E·r² − a·x)/(r² − 2r + a²), dφ/dτ = (x + a·P)/r², dt/dτ = (a·x + (r² + a²)·P)/r² and "
    f"dΨ/dτ = (E·x + a)/(r² + x²). {WAVEGUIDE_EQUATIONS}"
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.spin))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, precession: str) -> str:
    unknown = "between {} and {}".format(*SPIN_BOUNDS)
    return f"{setting(case, unknown)}\n\nThe precession per radial period is {precession}°. {aside(case)}"


FIELDS = {
    "period_s": Number("the radial period in Boyer–Lindquist time, in s"),
    "periapsis_advance_deg": Number("Φ − 360°, in degrees"),
    "precession_deg": Number("Φ − Ψ, in degrees"),
    "delay_ns": Number("the time from the centroid of the input's power to that of the output's, in ns", relative=1e-4),
    "rms_width_ns": Number("the standard deviation in time of the output power, in ns"),
    "peak_power": Number("the output's peak power over the input's"),
}

FAMILY = stem_family(
    "PHYS5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[weak_field_precession, reversed_frame_dragging],
    inverse=Inverse("spin", Number("the black hole's spin χ"), SPIN_BOUNDS, "precession_deg", pose_inverse),
)
