"""Stability of a pressure-bounded isothermal core, and the submillimetre flux of its dust."""

import math
from dataclasses import dataclass
from functools import cache

from scipy.integrate import solve_ivp

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

G, K_B, H, C = 6.6743e-11, 1.380649e-23, 6.62607015e-34, 299792458.0
M_H, M_SUN, PARSEC, AU = 1.6735e-27, 1.98841e30, 3.085678e16, 1.495979e11
TEMPERATURE_BOUNDS_K = (6, 30)


@dataclass(frozen=True)
class Case:
    temperature_k: float
    particle_mass: float  # in hydrogen masses
    pressure_over_k: float  # K/cm³
    distance_pc: int
    wavelength_um: int
    opacity_cm2_per_g: float  # of dust
    gas_to_dust: int
    field_ug: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        temperature_k=rng.decimal(8, 24),
        particle_mass=rng.decimal(2.3, 2.4),
        pressure_over_k=rng.scientific(2e4, 2e6),
        distance_pc=rng.integer(120, 900),
        wavelength_um=rng.choice((350, 450, 850, 1100)),
        opacity_cm2_per_g=rng.decimal(0.8, 6),
        gas_to_dust=rng.integer(90, 160),
        field_ug=rng.integer(5, 40),
    )


@cache
def critical_sphere(rtol: float = 1e-11) -> tuple[float, float, float]:
    """(ξ, ψ, ψ′) at the first maximum of the boundary pressure at fixed mass, where ψ′² = 2·exp(−ψ)."""

    def emden(xi: float, state: list[float]) -> list[float]:
        psi, slope = state
        return [slope, math.exp(-psi) - 2 * slope / xi]

    def turning_point(xi: float, state: list[float]) -> float:
        return state[1] ** 2 - 2 * math.exp(-state[0])

    start = 1e-4
    path = solve_ivp(
        emden, (start, 8), [start**2 / 6, start / 3], "DOP853", events=turning_point, rtol=rtol, atol=1e-14
    )
    return path.t_events[0][0], *path.y_events[0][0]


def planck(frequency_hz: float, temperature_k: float) -> float:
    return 2 * H * frequency_hz**3 / C**2 / math.expm1(H * frequency_hz / (K_B * temperature_k))


def solve(case: Case, gamma: float = 1.0, rtol: float = 1e-11) -> Answer:
    """Integrate the isothermal Lane–Emden equation out to the critical edge, and scale that sphere by the sound speed
    and the outside pressure. The flux is the optically thin emission of its dust.
    """
    xi, psi, slope = critical_sphere(rtol)
    sound_speed_sq = gamma * K_B * case.temperature_k / (case.particle_mass * M_H)
    central_density = case.pressure_over_k * 1e6 * K_B / sound_speed_sq * math.exp(psi)
    scale_m = math.sqrt(sound_speed_sq / (4 * math.pi * G * central_density))
    mass_kg = 4 * math.pi * central_density * scale_m**3 * xi**2 * slope
    emitting_area_m2 = mass_kg / case.gas_to_dust * case.opacity_cm2_per_g * 0.1
    intensity = planck(C / (case.wavelength_um * 1e-6), case.temperature_k)
    return {
        "mass_msun": mass_kg / M_SUN,
        "radius_au": xi * scale_m / AU,
        "central_density_cm3": central_density / (case.particle_mass * M_H) * 1e-6,
        "flux_jy": emitting_area_m2 * intensity / (case.distance_pc * PARSEC) ** 2 * 1e26,
    }


@mistake("Uses the Rayleigh–Jeans limit, although hν is comparable with kT in a cold core.")
def rayleigh_jeans(case: Case) -> Answer:
    right = solve(case)
    ratio = H * C / (case.wavelength_um * 1e-6 * K_B * case.temperature_k)
    return {**right, "flux_jy": right["flux_jy"] * math.expm1(ratio) / ratio}


@mistake("Takes the adiabatic sound speed of a monatomic gas where the isothermal one belongs.")
def adiabatic_sound_speed(case: Case) -> Answer:
    return solve(case, gamma=5 / 3)


CONSTANTS = (
    f"Use G = {G} m³/(kg·s²), m_H = {M_H} kg, M_sun = {M_SUN} kg, 1 pc = {PARSEC:.6e} m, 1 au = {AU:.6e} m, "
    "1 Jy = 1e-26 W/(m²·Hz), and the exact SI values of h, k and c."
)


def setting(case: Case, temperature: str) -> str:
    return (
        f"A starless core is a non-rotating isothermal sphere of ideal gas at {temperature}, with a mean particle mass "
        f"of {case.particle_mass} m_H, held by its own gravity and an outside pressure P/k = {case.pressure_over_k:g} "
        "K/cm³. It is exactly at the Bonnor–Ebert limit of stability. Its dust is optically thin, at the gas "
        f"temperature, and has an opacity of {case.opacity_cm2_per_g} cm² per gram of dust at {case.wavelength_um} µm. "
        f"The core's mass is {case.gas_to_dust} times that of its dust, and it lies {case.distance_pc} pc away."
    )


def aside(case: Case) -> str:
    return f"Zeeman splitting shows a field of {case.field_ug} µG nearby. Only thermal pressure supports the core."


def pose(case: Case, level: int) -> str:
    equations = (
        "With c_s² = kT/(μ·m_H), ρ = ρ_c·exp(−ψ) and r = ξ·a, where a² = c_s²/(4πGρ_c), the structure obeys "
        "ψ″ + 2ψ′/ξ = exp(−ψ) with ψ(0) = ψ′(0) = 0. The critical edge is the first ξ at which ψ′² = 2·exp(−ψ), and "
        "there P = ρ·c_s². The mass is M = 4πρ_c·a³·ξ²·ψ′. The flux density is S = M_dust·κ·B_ν(T)/d², with "
        "B_ν = (2hν³/c²)/(exp(hν/kT) − 1)."
    )
    return f"{setting(case, f'{case.temperature_k} K')}\n\n{equations if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, flux_jy: str) -> str:
    low, high = TEMPERATURE_BOUNDS_K
    observation = f"The whole core has a flux density of {flux_jy} Jy at that wavelength, with no background."
    return f"{setting(case, f'a temperature between {low} and {high} K')} {observation}\n\n{aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "mass_msun": Number("the core's mass, in solar masses"),
    "radius_au": Number("its radius, in au"),
    "central_density_cm3": Number("the number of particles per cm³ at its centre"),
    "flux_jy": Number("its total flux density at the given wavelength, with no background, in Jy"),
}

FAMILY = stem_family(
    "ASTRO4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[rayleigh_jeans, adiabatic_sound_speed],
    inverse=Inverse(
        "temperature_k", Number("the core's temperature, in K"), TEMPERATURE_BOUNDS_K, "flux_jy", pose_inverse
    ),
)
