"""Landau damping of a driven Langmuir wave, from the exact kinetic root, and the radiating probe that it heats."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import newton
from scipy.special import wofz

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family
from ._probe import Probe

CHARGE, ELECTRON_KG, EPSILON_0, STEFAN_BOLTZMANN = 1.602177e-19, 9.109384e-31, 8.854188e-12, 5.670374e-8
TEMPERATURE_BOUNDS_EV = (2, 6)


@dataclass(frozen=True)
class Case:
    temperature_ev: float
    density_per_cm3: float
    wavelength_mm: float
    amplitude_v_per_cm: float
    volume_l: float
    collected_share: float
    probe_length_mm: int
    probe_diameter_mm: float
    conductivity_w_per_m_k: int
    emissivity: float
    wall_c: int
    ion_temperature_ev: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        temperature_ev=rng.decimal(2.5, 5.8, 3),
        density_per_cm3=rng.scientific(8e9, 1.3e10),
        wavelength_mm=rng.decimal(1.9, 2.4),
        amplitude_v_per_cm=rng.decimal(1.5, 3),
        volume_l=rng.decimal(1.5, 4, 1),
        collected_share=rng.decimal(0.15, 0.4),
        probe_length_mm=rng.integer(40, 90),
        probe_diameter_mm=rng.decimal(0.4, 0.9),
        conductivity_w_per_m_k=rng.integer(60, 170),
        emissivity=rng.decimal(0.3, 0.8),
        wall_c=rng.integer(15, 60),
        ion_temperature_ev=rng.decimal(0.03, 0.2),
    )


def langmuir_root(wavenumber: float) -> complex:
    """The least damped root ω/ω_p, for a wavenumber of up to about one per Debye length."""

    def dielectric(frequency: complex) -> complex:
        zeta = frequency / (math.sqrt(2) * wavenumber)
        return complex(1 + (1 + 1j * math.sqrt(math.pi) * zeta * wofz(zeta)) / wavenumber**2)

    return complex(newton(dielectric, math.sqrt(1 + 3 * wavenumber**2) - 1j * wavenumber**3, tol=1e-12))


def weakly_damped_root(wavenumber: float) -> complex:
    damping = math.sqrt(math.pi / 8) / wavenumber**3 * math.exp(-1 / (2 * wavenumber**2) - 1.5)
    return complex(math.sqrt(1 + 3 * wavenumber**2), -damping)


def solve(case: Case, exact: bool = True, intervals: int = 32) -> Answer:
    """The complex frequency of the Langmuir wave gives its damping, and so the power that the plasma takes up. Solve
    the radiating probe's heat equation for its share of that power.
    """
    plasma_frequency = math.sqrt(case.density_per_cm3 * 1e6 * CHARGE**2 / (EPSILON_0 * ELECTRON_KG))
    debye_m = math.sqrt(case.temperature_ev * CHARGE / ELECTRON_KG) / plasma_frequency
    wavenumber = 2 * math.pi * debye_m / (case.wavelength_mm * 1e-3)
    root = plasma_frequency * (langmuir_root(wavenumber) if exact else weakly_damped_root(wavenumber))

    energy_j = EPSILON_0 * (case.amplitude_v_per_cm * 100) ** 2 / 2 * case.volume_l * 1e-3
    diameter_m = case.probe_diameter_mm * 1e-3
    probe = Probe(
        length_m=case.probe_length_mm * 1e-3,
        base_k=case.wall_c + 273.15,
        conduction=case.conductivity_w_per_m_k * math.pi * diameter_m**2 / 4,
        conduction_exponent=0,
        cooling=case.emissivity * STEFAN_BOLTZMANN * math.pi * diameter_m,
        cooling_exponent=4,
    )
    rise_k, base_w = probe.heated(-2 * root.imag * energy_j * case.collected_share, intervals)
    return {
        "frequency_mhz": root.real / (2e6 * math.pi),
        "damping_per_us": -root.imag * 1e-6,
        "tip_rise_k": rise_k,
        "base_heat_mw": base_w * 1e3,
    }


@mistake("Uses the Bohm–Gross frequency and Landau's weak-damping formula, although kλ_D is not small.")
def weak_damping_formula(case: Case) -> Answer:
    return solve(case, exact=False)


@mistake("Lets the wave's energy decay at the rate of its amplitude instead of twice that.")
def amplitude_rate_for_energy(case: Case) -> Answer:
    return solve(replace(case, collected_share=case.collected_share / 2))


def setting(case: Case, temperature: str) -> str:
    return (
        f"An unmagnetised, collisionless plasma has fixed ions and n = {case.density_per_cm3:g} Maxwellian electrons "
        f"per cm³, at a temperature T_e of {temperature} eV. A Langmuir wave of wavelength {case.wavelength_mm} mm "
        "follows the least damped root of the exact, linear, non-relativistic Vlasov–Poisson dispersion relation. A "
        f"drive holds its amplitude at E = {case.amplitude_v_per_cm} V/cm throughout V = {case.volume_l} litres. Take "
        "its energy density as ε0·E²/2, and the power that it loses as that energy times the rate at which a free "
        "wave's energy would decay.\n\n"
        f"A share s = {case.collected_share} of that power enters the tip of a thin rod, L = {case.probe_length_mm} mm "
        f"long and d = {case.probe_diameter_mm} mm in diameter, whose conductivity is κ = "
        f"{case.conductivity_w_per_m_k} W/(m·K). The rod's base and the distant walls are at T0 = {case.wall_c} °C. "
        "Its side, but not its end face, exchanges radiation with the walls as a grey body of emissivity ϵ = "
        f"{case.emissivity}. It exchanges no other heat, and its temperature is steady and varies only along its "
        "length."
    )


CONSTANTS = f"Use e = {CHARGE} C, m_e = {ELECTRON_KG} kg, ε0 = {EPSILON_0} F/m and σ = {STEFAN_BOLTZMANN} W/(m²·K⁴)."
EQUATIONS = (
    "With v² = T_e/m_e (T_e as an energy), ω_p² = n·e²/(ε0·m_e) and λ_D = v/ω_p, the root ω = ω_r − iγ solves "
    "1 + (1 + ζ·Z(ζ))/(k·λ_D)² = 0, where ζ = ω/(√2·k·v) and Z(ζ) = i·√π·exp(−ζ²)·erfc(−iζ). The tip receives "
    "P = s·γ·ε0·E²·V. In the rod, κ·T″ = (4·ϵ·σ/d)·(T⁴ − T0⁴), with T(0) = T0 and κ·T′(L) = 4P/(π·d²)."
)


def aside(case: Case) -> str:
    return f"Doppler broadening puts the ions at {case.ion_temperature_ev} eV."


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.temperature_ev))}\n\n{EQUATIONS if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, rise: str) -> str:
    unknown = "between {} and {}".format(*TEMPERATURE_BOUNDS_EV)
    return f"{setting(case, unknown)}\n\nThe tip is {rise} K warmer than the base. {aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "frequency_mhz": Number("the real part of the wave's frequency, ω_r/2π, in MHz"),
    "damping_per_us": Number("the rate at which a free wave's amplitude would decay, in 1/µs (positive)"),
    "tip_rise_k": Number("the tip's temperature less the base's, in K"),
    "base_heat_mw": Number("the heat conducted into the base, in mW"),
}

FAMILY = stem_family(
    "PHYS3",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[weak_damping_formula, amplitude_rate_for_energy],
    inverse=Inverse(
        "temperature_ev", Number("the electron temperature, in eV"), TEMPERATURE_BOUNDS_EV, "tip_rise_k", pose_inverse
    ),
)
