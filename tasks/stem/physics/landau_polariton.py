"""Quantum oscillations of a two-dimensional electron gas, and the spreading of its Landau-polariton wavepacket."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family
from .._pulses import propagate

CHARGE, PLANCK, BOLTZMANN, LIGHT_MM_PER_PS = 1.602176634e-19, 6.62607015e-34, 1.380649e-23, 0.299792458
ELECTRON_KG, EPSILON_0 = 9.109384e-31, 8.854188e-12
MASS_BOUNDS = (0.05, 0.12)


@dataclass(frozen=True)
class Case:
    mass: float  # in electron masses
    oscillation_frequency_t: float
    field_t: float
    temperature_k: float
    quantum_lifetime_ps: float
    permittivity: float
    cutoff_ghz: int
    mode_thickness_um: int
    wavenumber_per_mm: float
    packet_mm: float
    time_ps: int
    mobility: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        mass=rng.decimal(0.052, 0.099, 5),
        oscillation_frequency_t=rng.decimal(7, 16),
        field_t=rng.decimal(0.9, 1.5),
        temperature_k=rng.decimal(1.5, 4),
        quantum_lifetime_ps=rng.decimal(0.4, 0.9),
        permittivity=rng.decimal(11.5, 14, 1),
        cutoff_ghz=rng.integer(180, 300, 5),
        mode_thickness_um=rng.integer(15, 50),
        wavenumber_per_mm=rng.decimal(18, 32, 1),
        packet_mm=rng.decimal(0.5, 0.9),
        time_ps=rng.integer(60, 200, 5),
        mobility=rng.integer(40, 200, 5),
    )


def oscillation_amplitude(case: Case) -> float:
    cyclotron = CHARGE * case.field_t / (case.mass * ELECTRON_KG)
    thermal = 4 * math.pi**3 * BOLTZMANN * case.temperature_k / (PLANCK * cyclotron)
    return 4 * thermal / math.sinh(thermal) * math.exp(-math.pi / (cyclotron * case.quantum_lifetime_ps * 1e-12))


def solve(case: Case, spin_states: int = 2, diamagnetic: bool = True, samples_per_fwhm: int = 32) -> Answer:
    """The Lifshitz–Kosevich and Dingle factors give the amplitude, and the oscillation frequency gives the density.
    Propagate the packet along the lower polariton branch by Fourier transform.
    """
    density = spin_states * CHARGE * case.oscillation_frequency_t / PLANCK
    mass_kg = case.mass * ELECTRON_KG
    cyclotron_sq = (CHARGE * case.field_t / mass_kg * 1e-12) ** 2  # angular frequencies are in rad/ps
    plasma_sq = density * CHARGE**2 / (EPSILON_0 * case.permittivity * mass_kg * case.mode_thickness_um * 1e-6) * 1e-24

    def lower_branch(wavenumber: Any) -> Any:
        photon_sq = (2e-3 * math.pi * case.cutoff_ghz) ** 2 + (LIGHT_MM_PER_PS * wavenumber) ** 2 / case.permittivity
        total = photon_sq + cyclotron_sq + plasma_sq * diamagnetic
        product = cyclotron_sq * (photon_sq - plasma_sq * (not diamagnetic))
        return np.sqrt((total - np.sqrt(total**2 - 4 * product)) / 2 + 0j)

    centre, nudge = case.wavenumber_per_mm, 1e-3
    velocity = (lower_branch(centre + nudge) - lower_branch(centre - nudge)).real / (2 * nudge)
    # Position, in the frame that moves with the packet, stands in for time.
    packet = propagate(
        case.packet_mm,
        lambda offset: np.exp(-1j * (lower_branch(centre - offset).real + velocity * offset) * case.time_ps),
        samples_per_fwhm=samples_per_fwhm,
    )
    return {
        "oscillation_amplitude": oscillation_amplitude(case),
        "polariton_ghz": lower_branch(centre).real * 1e3 / (2 * math.pi),
        "centroid_mm": velocity * case.time_ps + packet.centroid,
        "rms_width_mm": packet.rms_width,
        "peak_intensity": packet.peak,
    }


@mistake("Leaves the two spin states out of Onsager's relation, and so halves the sheet density.")
def spinless_density(case: Case) -> Answer:
    return solve(case, spin_states=1)


@mistake("Drops the diamagnetic term from the Hopfield model, although the coupling is ultrastrong.")
def no_diamagnetic_term(case: Case) -> Answer:
    return solve(case, diamagnetic=False)


def setting(case: Case, mass: str) -> str:
    return (
        f"A two-dimensional electron gas has one parabolic, spin-degenerate band, of mass m* {mass} m_e, and a quantum "
        f"lifetime τ_q = {case.quantum_lifetime_ps} ps. Its Shubnikov–de Haas oscillations have the frequency "
        f"F = {case.oscillation_frequency_t} T in 1/B. It is at {case.temperature_k} K in a normal field of "
        f"B = {case.field_t} T. The oscillations' fundamental has the amplitude ΔR/R0 = 4·R_T·R_D, with the "
        "Lifshitz–Kosevich thermal factor R_T and the Dingle factor R_D = exp(−π/(ω_c·τ_q)), where ω_c is the "
        "cyclotron frequency.\n\n"
        f"The gas lies in a planar waveguide filled with a dielectric of ε = {case.permittivity}, whose mode with "
        f"the dielectric but without the electrons has a cutoff of f0 = {case.cutoff_ghz} GHz. "
        "The electrons act on that mode as a lossless "
        "medium that changes ε to ε·(1 − ω_p²/(ω² − ω_c²)), where ω_p is the plasma frequency, screened by ε, of the "
        f"sheet spread over a thickness d = {case.mode_thickness_um} µm. At t = 0 a one-dimensional wavepacket ψ(x), "
        f"wholly on the lower polariton branch, is an unchirped Gaussian at x = 0 with the mean wavenumber "
        f"k0 = {case.wavenumber_per_mm} rad/mm, and |ψ|² has a full width at half maximum of {case.packet_mm} mm. Each "
        f"Fourier component keeps its modulus and turns at that branch's exact frequency until t = {case.time_ps} ps."
    )


CONSTANTS = f"Use m_e = {ELECTRON_KG} kg, ε0 = {EPSILON_0} F/m and the exact SI values of e, h, k_B and c."
EQUATIONS = (
    "The sheet density is n = 2eF/h, ω_c = eB/m* and R_T = X/sinh X with X = 2π²·k_B·T/(ħ·ω_c). With "
    "ω_p² = n·e²/(ε0·ε·m*·d) and ω_k² = (2π·f0)² + c²k²/ε, the branches solve (ω² − ω_k²)·(ω² − ω_c²) = ω_p²·ω². "
    "Initially ψ = exp(i·k0·x − 2·ln2·x²/FWHM²), and its component exp(ikx) gains the factor exp(−i·ω(k)·t)."
)


def aside(case: Case) -> str:
    return (
        f"The transport mobility is {case.mobility} m²/(V·s). Neglect Zeeman splitting. The electrons leave the "
        "mode's transverse wavenumber unchanged."
    )


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.mass}')}\n\n{EQUATIONS if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, amplitude: str) -> str:
    unknown = "between {} and {}".format(*MASS_BOUNDS)
    return f"{setting(case, unknown)}\n\nThe amplitude ΔR/R0 is measured as {amplitude}. {aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "oscillation_amplitude": Number("the amplitude ΔR/R0"),
    "polariton_ghz": Number("the lower polariton's frequency ω/2π at k0, in GHz"),
    "centroid_mm": Number("the centroid of |ψ|² at the final time, in mm"),
    "rms_width_mm": Number("its standard deviation in x then, in mm"),
    "peak_intensity": Number("the maximum of |ψ|² then, over its maximum at t = 0"),
}

FAMILY = stem_family(
    "PHYS1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[spinless_density, no_diamagnetic_term],
    inverse=Inverse(
        "mass",
        Number("the effective mass m*/m_e"),
        MASS_BOUNDS,
        "oscillation_amplitude",
        pose_inverse,
        observe=oscillation_amplitude,
    ),
)
