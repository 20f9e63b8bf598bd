"""Peebles recombination with s- and p-wave annihilation of Dirac dark matter, and the Silk damping scale."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.constants import c, eV, h, k
from scipy.integrate import odeint, quad
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

M_E, M_H, SIGMA_T, MEGAPARSEC = 9.109384e-31, 1.67353e-27, 6.652459e-29, 3.085678e22
CRITICAL_DENSITY, OMEGA_PHOTONS, OMEGA_RADIATION, CMB_K = 1.87834e-26, 2.473e-5, 4.184e-5, 2.7255
IONISATION_EV, TWO_PHOTON_PER_S = 13.5984, 8.2246
IONISATION_J = IONISATION_EV * eV
LYMAN_ALPHA_J = 0.75 * IONISATION_J
FIRST_Z, LAST_Z = 1800, 200
S_WAVE_BOUNDS = (0.5, 12)


@dataclass(frozen=True)
class Case:
    omega_baryons: float
    omega_dark: float
    helium_fraction: float
    fudge: float
    mass_gev: float
    s_wave: float  # 1e-26 cm³/s
    p_wave: float  # 1e-22 cm³/s at 100 km/s
    dispersion_km_per_s: float  # in one dimension, at 1 + z = 1000
    deposited_share: float
    spectral_index: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        omega_baryons=rng.decimal(0.018, 0.027, 4),
        omega_dark=rng.decimal(0.1, 0.14, 3),
        helium_fraction=rng.decimal(0.23, 0.26, 3),
        fudge=rng.decimal(1, 1.15),
        mass_gev=rng.decimal(1, 6, 1),
        s_wave=rng.decimal(1, 9.999, 3),
        p_wave=rng.decimal(2, 9, 1),
        dispersion_km_per_s=rng.decimal(0.3, 0.7),
        deposited_share=rng.decimal(0.2, 0.7),
        spectral_index=rng.decimal(0.95, 0.98, 3),
    )


def hubble_per_s(case: Case, z: float) -> float:
    matter = case.omega_baryons + case.omega_dark
    return 1e5 / MEGAPARSEC * math.sqrt((matter + OMEGA_RADIATION * (1 + z)) * (1 + z) ** 3)


def hydrogen_per_m3(case: Case, z: float) -> float:
    return (1 - case.helium_fraction) * case.omega_baryons * CRITICAL_DENSITY / M_H * (1 + z) ** 3


def thermal_density_per_m3(z: float, binding_j: float) -> float:
    """(2π·m_e·kT/h²)^(3/2)·exp(−binding/kT)."""
    thermal_j = k * CMB_K * (1 + z)
    return (2 * math.pi * M_E * thermal_j / h**2) ** 1.5 * math.exp(-binding_j / thermal_j)


def saha_fraction(case: Case, z: float) -> float:
    return 2 / (1 + math.sqrt(1 + 4 * hydrogen_per_m3(case, z) / thermal_density_per_m3(z, IONISATION_J)))


def deposited_w_per_m3(case: Case, z: float) -> float:
    relative_speed_sq = 6 * (case.dispersion_km_per_s / 100 * (1 + z) / 1000) ** 2
    cross_section_m3_per_s = case.s_wave * 1e-32 + case.p_wave * 1e-28 * relative_speed_sq
    energy_density = case.omega_dark * CRITICAL_DENSITY * (1 + z) ** 3 * c**2
    return case.deposited_share * energy_density**2 * cross_section_m3_per_s / (2 * case.mass_gev * 1e9 * eV)


def ionisation_per_s(case: Case, z: float, fraction: float) -> float:
    hydrogen, temperature_k = hydrogen_per_m3(case, z), CMB_K * (1 + z)
    scaled = temperature_k / 1e4
    capture = case.fudge * 4.309e-19 * scaled**-0.6166 / (1 + 0.6703 * scaled**0.53)
    photoionisation = capture * thermal_density_per_m3(z, IONISATION_J / 4)
    trapping_s = (h * c / LYMAN_ALPHA_J) ** 3 / (8 * math.pi * hubble_per_s(case, z)) * hydrogen * (1 - fraction)
    peebles = (1 + trapping_s * TWO_PHOTON_PER_S) / (1 + trapping_s * (TWO_PHOTON_PER_S + photoionisation))
    thermal = photoionisation * (1 - fraction) * math.exp(-LYMAN_ALPHA_J / (k * temperature_k))
    per_joule = (1 - fraction) / 3 * (1 / IONISATION_J + (1 - peebles) / LYMAN_ALPHA_J)
    return peebles * (thermal - capture * hydrogen * fraction**2) + per_joule * deposited_w_per_m3(case, z) / hydrogen


def solve(case: Case, shear: float = 16 / 15, rtol: float = 1e-8) -> Answer:
    """Integrate the Peebles three-level equation down in redshift from Saha equilibrium, with annihilation as a source.
    Carry the optical depth and the photons' diffusion length along, and read them where the depth is 1.
    """

    def scattering(z: float, fraction: float) -> tuple[float, float]:
        """Optical depth and squared damping length (Mpc²) for each unit of redshift."""
        opacity_per_m = fraction * hydrogen_per_m3(case, z) * SIGMA_T / (1 + z)
        loading = 0.75 * case.omega_baryons / OMEGA_PHOTONS / (1 + z)
        path_m = c / hubble_per_s(case, z)
        diffusion_m = (loading**2 / (1 + loading) + shear) / (6 * (1 + loading) * opacity_per_m)
        return opacity_per_m * path_m, diffusion_m * path_m / MEGAPARSEC**2

    def slopes(state: np.ndarray, z: float) -> list[float]:
        fraction = float(state[0])
        depth, damping = scattering(z, fraction)
        return [-ionisation_per_s(case, z, fraction) / (hubble_per_s(case, z) * (1 + z)), -depth, -damping]

    early_damping = quad(lambda scale: scattering(1 / scale - 1, 1)[1] / scale**2, 0, 1 / (1 + FIRST_Z))[0]
    redshifts = np.arange(FIRST_Z, LAST_Z - 1, -5.0)
    path = odeint(slopes, [saha_fraction(case, FIRST_Z), 0, early_damping], redshifts, rtol=rtol, atol=rtol * 1e-3)
    fraction, depth, damping = (CubicSpline(redshifts[::-1], column[::-1]) for column in path.T)
    last_scattering = brentq(lambda z: depth(LAST_Z) - depth(z) - 1, LAST_Z, FIRST_Z)
    return {
        **{f"ionised_fraction_{z}": float(fraction(z)) for z in (1100, 800, 300)},
        "last_scattering_z": last_scattering,
        "damping_per_mpc": float(damping(last_scattering)) ** -0.5,
    }


@mistake("Uses the annihilation rate of a self-conjugate particle, twice that of a Dirac one at the same density.")
def majorana_rate(case: Case) -> Answer:
    return solve(replace(case, deposited_share=2 * case.deposited_share))


@mistake("Takes the mean square speed of one particle, 3σ², for the mean square relative speed, 6σ².")
def single_particle_speed(case: Case) -> Answer:
    return solve(replace(case, p_wave=case.p_wave / 2))


@mistake("Uses the shear coefficient 8/9, which leaves out polarisation, in place of 16/15.")
def unpolarised_damping(case: Case) -> Answer:
    return solve(case, shear=8 / 9)


def setting(case: Case, s_wave: str) -> str:
    return (
        f"A flat universe has ω_b = Ω_b·h² = {case.omega_baryons}, dark matter ω_c = {case.omega_dark}, photons ω_γ = "
        f"{OMEGA_PHOTONS} and total radiation ω_r = {OMEGA_RADIATION}; neglect dark energy. Helium, a mass fraction "
        f"Y = {case.helium_fraction} of the baryons, is taken as neutral at all times. Gas and radiation both stay at "
        f"T = {CMB_K}·(1 + z) K. The ionised fraction of hydrogen, x, is 1 above z = {FIRST_Z}, takes its Saha value "
        f"there, and then follows Peebles' three-level atom, with a two-photon rate Λ = {TWO_PHOTON_PER_S}/s, an "
        f"ionisation energy E_H = {IONISATION_EV} eV, a Lyman-α energy E_α = 3E_H/4, and the recombination coefficient "
        f"α = {case.fudge}·4.309e-19·t^−0.6166/(1 + 0.6703·t^0.53) m³/s, where t = T/(1e4 K).\n\n"
        f"The dark matter is smooth, and made of equal numbers of Dirac particles and antiparticles of mass m = "
        f"{case.mass_gev} GeV/c². A particle and an antiparticle annihilate with σv = a + b·(v/(100 km/s))², where v "
        f"is their relative speed, a is {s_wave} and b is {case.p_wave}e-22 cm³/s. Their velocities are Maxwellian, "
        f"with a one-dimensional dispersion σ_1 = {case.dispersion_km_per_s}·(1 + z)/1000 km/s. A share f = "
        f"{case.deposited_share} of the rest energy released is deposited on the spot. Of that, (1 − x)/3 ionises "
        "hydrogen from the ground state, and another (1 − x)/3 excites it to n = 2, whence it is ionised with "
        "probability 1 − C, C being the Peebles factor. Heating is neglected. Last scattering, z*, is where the "
        f"Thomson depth counted from z = {LAST_Z} reaches 1."
    )


def in_words(case: Case) -> str:
    return (
        "Photoionisation from n = 2 follows from α by detailed balance, and Lyman-α photons escape by redshifting "
        "(the optically thick Sobolev limit). For Silk damping use the standard tight-coupling integral, with baryon "
        "loading, heat conduction, and shear viscosity including polarisation, taken from the big bang to z*. The "
        f"primordial spectral index is {case.spectral_index}."
    )


EQUATIONS = (
    "H = (100 km/s/Mpc)·√((ω_b + ω_c)(1 + z)³ + ω_r(1 + z)⁴), n_H = (1 − Y)·ρ_b/m_H and dz/dt = −(1 + z)H. With "
    "n_Q = (2π·m_e·kT/h²)^(3/2), Saha's equation is x²/(1 − x) = n_Q·exp(−E_H/kT)/n_H, and afterwards\n"
    "dx/dt = C·[β(1 − x)·exp(−E_α/kT) − α·n_H·x²] + (1 − x)/3·(ε/n_H)·[1/E_H + (1 − C)/E_α],\n"
    "where β = α·n_Q·exp(−E_H/4kT), C = (1 + KΛ·n_H(1 − x))/(1 + K(Λ + β)·n_H(1 − x)), K = (hc/E_α)³/(8πH), "
    "ε = f·ρ_c²·c²·⟨σv⟩/(2m) with ρ_c the dark-matter density, and ⟨v²⟩ = 6σ_1². The depth is τ = ∫κ·c·dz/H, with "
    "κ = x·n_H·σ_T/(1 + z). With R = 3ω_b/(4ω_γ(1 + z)), 1/k_D² = ∫[R²/(1 + R) + 16/15]/(6(1 + R)κ)·c·dz/H, from z* "
    "to infinity."
)
CONSTANTS = (
    f"A component's density today is its ω times {CRITICAL_DENSITY} kg/m³. Use m_H = {M_H} kg, m_e = {M_E} kg, σ_T = "
    f"{SIGMA_T} m², 1 Mpc = {MEGAPARSEC} m, and the exact SI values of Planck's constant, k, c and e."
)


def pose(case: Case, level: int) -> str:
    model = EQUATIONS if level == 1 else in_words(case)
    return f"{setting(case, f'{case.s_wave}e-26 cm³/s')}\n\n{model}\n\n{CONSTANTS}"


def pose_inverse(case: Case, fraction: str) -> str:
    unknown = setting(case, "between {}e-26 and {}e-26 cm³/s".format(*S_WAVE_BOUNDS))
    return f"{unknown} At z = 300, x is found to be {fraction}.\n\n{in_words(case)}\n\n{CONSTANTS}"


FIELDS = {
    "ionised_fraction_1100": Number("x at z = 1100"),
    "ionised_fraction_800": Number("x at z = 800"),
    "ionised_fraction_300": Number("x at z = 300"),
    "last_scattering_z": Number("z*", relative=1e-4),
    "damping_per_mpc": Number("the comoving k_D at z*, in 1/Mpc; acoustic amplitudes are damped by exp(−k²/k_D²)"),
}

FAMILY = stem_family(
    "ASTRO1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[majorana_rate, single_particle_speed, unpolarised_damping],
    inverse=Inverse("s_wave", Number("a, in 1e-26 cm³/s"), S_WAVE_BOUNDS, "ionised_fraction_300", pose_inverse),
)
