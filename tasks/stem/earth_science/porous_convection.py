"""Onset of convection in an anisotropic porous layer whose thermal conductivity varies with height."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._chebyshev import Array, Grid
from .._family import Inverse, stem_family

GRAVITY, DENSITY, HEAT_CAPACITY, MILLIDARCY_M2 = 9.81, 970, 4200, 9.869e-16
CONTRAST_BOUNDS = (0.3, 0.9)


@dataclass(frozen=True)
class Case:
    thickness_m: int
    permeability_md: int  # vertical
    permeability_ratio: float  # horizontal over vertical
    conductivity_w_per_m_k: float  # vertical, at the base
    conductivity_ratio: float  # horizontal over vertical
    conductivity_contrast: float  # top over base
    expansivity_per_k: float
    viscosity_cp: float
    open_top: bool
    porosity: Spare[float]
    grain_density: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        thickness_m=rng.integer(400, 1500, 10),
        permeability_md=rng.integer(15, 90),
        permeability_ratio=rng.decimal(1.5, 9, 1),
        conductivity_w_per_m_k=rng.decimal(2.2, 3.8),
        conductivity_ratio=rng.decimal(1.05, 1.8),
        conductivity_contrast=rng.decimal(0.32, 0.85, 4),
        expansivity_per_k=rng.scientific(5e-4, 8e-4),
        viscosity_cp=rng.decimal(0.28, 0.45),
        open_top=rng.chance(0.5),
        porosity=rng.decimal(0.08, 0.25),
        grain_density=rng.integer(2600, 2750, 10),
    )


def neutral_mode(case: Case, grid: Grid, gradient: Array, wavenumber: float) -> tuple[float, Array]:
    """The lowest Rayleigh number at this wavenumber, and its temperature perturbation."""
    conductivity = 1 + (case.conductivity_contrast - 1) * grid.points
    derivative, identity = grid.derivative, np.eye(len(grid.points))
    darcy = identity - derivative @ derivative / (case.permeability_ratio * wavenumber**2)
    heat = np.diag(case.conductivity_ratio * wavenumber**2 * conductivity) - derivative * conductivity @ derivative
    darcy[[0, -1]] = identity[0], derivative[-1] if case.open_top else identity[-1]
    heat[[0, -1]] = identity[[0, -1]]
    interior = identity.copy()
    interior[[0, -1]] = 0
    values, modes = np.linalg.eig(np.linalg.solve(heat, interior * gradient @ np.linalg.solve(darcy, interior)))
    lowest = values.real.argmax()
    return 1 / values[lowest].real, modes[:, lowest].real


def solve(case: Case, linear_profile: bool = False, intervals: int = 18) -> Answer:
    """Linearise Darcy's law and the heat equation about the conducting state, and solve the eigenvalue problem by
    Chebyshev collocation. Onset is the least Rayleigh number over all wavenumbers.
    """
    grid = Grid(intervals)
    resistivity = 1 / (1 + (case.conductivity_contrast - 1) * grid.points)
    resistance = grid.integral(resistivity)
    gradient = np.ones_like(resistivity) if linear_profile else resistivity / resistance
    onset = minimize_scalar(lambda wavenumber: neutral_mode(case, grid, gradient, wavenumber)[0], bounds=(0.5, 8))
    _, temperature = neutral_mode(case, grid, gradient, onset.x)
    warmest = minimize_scalar(lambda height: -abs(grid.at(temperature, height)), bounds=(0, 1))

    buoyancy = DENSITY**2 * HEAT_CAPACITY * GRAVITY * case.expansivity_per_k * case.thickness_m
    mobility = case.permeability_md * MILLIDARCY_M2 / (case.viscosity_cp * 1e-3)
    difference_k = onset.fun * case.conductivity_w_per_m_k / (buoyancy * mobility)
    return {
        "critical_rayleigh": onset.fun,
        "wavelength_m": 2 * math.pi * case.thickness_m / onset.x,
        "temperature_difference_k": difference_k,
        "heat_flux_mw_per_m2": 1e3 * case.conductivity_w_per_m_k * difference_k / (case.thickness_m * resistance),
        "anomaly_height_m": warmest.x * case.thickness_m,
    }


@mistake("Keeps a linear conduction profile, although the conductivity varies with height.")
def linear_base_state(case: Case) -> Answer:
    return solve(case, linear_profile=True)


@mistake("Puts the ratio of permeabilities into Darcy's law upside down.")
def inverted_anisotropy(case: Case) -> Answer:
    return solve(replace(case, permeability_ratio=1 / case.permeability_ratio))


def setting(case: Case, contrast: str) -> str:
    top = "open to flow at constant pressure" if case.open_top else "impermeable"
    return (
        f"A horizontal, water-saturated layer, H = {case.thickness_m} m thick and unbounded sideways, is heated from "
        f"below. Both faces are isothermal; the base is impermeable and the top is {top}. The vertical permeability is "
        f"K = {case.permeability_md} mD (1 mD = {MILLIDARCY_M2} m²), and the horizontal one ξ = "
        f"{case.permeability_ratio} times that. The bulk vertical thermal conductivity falls linearly with height, "
        f"from λ0 = {case.conductivity_w_per_m_k} W/(m·K) at the base to r·λ0 at the top, with {contrast}; the "
        f"horizontal one is everywhere η = {case.conductivity_ratio} times the vertical. The water has ρ = {DENSITY} "
        f"kg/m³, c = {HEAT_CAPACITY} J/(kg·K), α = {case.expansivity_per_k:g} /K and μ = {case.viscosity_cp} cP, and "
        f"g = {GRAVITY} m/s². Find the onset of steady convection from the state of steady conduction, in terms of "
        "Ra = ρ²·c·g·α·K·ΔT·H/(μ·λ0)."
    )


def aside(case: Case) -> str:
    return (
        "Use linear stability theory with Darcy's law, the Boussinesq approximation and local thermal equilibrium. "
        f"The porosity is {case.porosity}, and the grains have a density of {case.grain_density} kg/m³."
    )


def pose(case: Case, level: int) -> str:
    equations = (
        "With z the height over H, f = 1 + (r − 1)·z and I = ∫₀¹ dz/f, the conducted flux is λ0·ΔT/(H·I). A neutral "
        "mode of horizontal wavenumber a/H obeys W″/ξ − a²·W = −a²·Ra·Θ and (f·Θ′)′ − η·a²·f·Θ = −W/(f·I), with "
        f"Θ(0) = Θ(1) = W(0) = {'W′' if case.open_top else 'W'}(1) = 0. Onset is at the least Ra over all a."
    )
    return f"{setting(case, f'r = {case.conductivity_contrast}')}\n\n{equations if level == 1 else aside(case)}"


def pose_inverse(case: Case, flux: str) -> str:
    unknown = "r between {} and {}".format(*CONTRAST_BOUNDS)
    return f"{setting(case, unknown)} Convection sets in at a conducted heat flux of {flux} mW/m².\n\n{aside(case)}"


FIELDS = {
    "critical_rayleigh": Number("the critical value of Ra"),
    "wavelength_m": Number("the horizontal wavelength of the critical mode (two rolls), in m"),
    "temperature_difference_k": Number("ΔT between base and top at onset, in K"),
    "heat_flux_mw_per_m2": Number("the conducted heat flux at onset, in mW/m²"),
    "anomaly_height_m": Number("the height above the base of the mode's largest temperature perturbation, in m"),
}

FAMILY = stem_family(
    "EARTH2",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[linear_base_state, inverted_anisotropy],
    inverse=Inverse(
        "conductivity_contrast", Number("the ratio r"), CONTRAST_BOUNDS, "heat_flux_mw_per_m2", pose_inverse
    ),
)
