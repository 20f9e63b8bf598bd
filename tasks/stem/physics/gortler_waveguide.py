"""Growth of Görtler vortices in a Blasius layer, sensed by a dispersing pulse in a waveguide that they tune."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.integrate import solve_ivp

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._chebyshev import Array, Grid
from .._family import Inverse, stem_family
from .._pulses import WAVEGUIDE_EQUATIONS, through_waveguide, waveguide_setting

RADIUS_BOUNDS_M = (2, 8)
#: The grid's top and its middle point, in units of δ.
TOP, MIDDLE = 80, 4


@dataclass(frozen=True)
class Case:
    speed_m_per_s: float
    viscosity_cst: float
    station_cm: int
    radius_m: float
    wavelength_mm: float
    run_mm: int
    shift_mhz: int
    cutoff_ghz: float
    carrier_ghz: float
    pulse_ns: float
    guide_m: float
    air_density: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        speed_m_per_s=rng.decimal(4, 10, 1),
        viscosity_cst=rng.decimal(14.5, 16, 1),
        station_cm=rng.integer(35, 80),
        radius_m=rng.decimal(2.1, 7.8, 3),
        wavelength_mm=rng.decimal(10, 18, 1),
        run_mm=rng.integer(50, 110),
        shift_mhz=rng.integer(80, 160),
        cutoff_ghz=rng.decimal(5.8, 6.4),
        carrier_ghz=rng.decimal(9, 10),
        pulse_ns=rng.decimal(0.8, 1.5),
        guide_m=rng.decimal(8, 25, 1),
        air_density=rng.decimal(1.15, 1.25),
    )


@lru_cache(maxsize=4)
def blasius(intervals: int) -> tuple[Array, Array, Array, Array]:
    """d/dy on a grid that crowds towards the wall, and U, U′ and U″ there."""
    grid, stretch = Grid(intervals), MIDDLE / (TOP - 2 * MIDDLE)
    heights = TOP * stretch * grid.points / (1 + stretch - grid.points)
    metric = (1 + stretch - grid.points) ** 2 / (TOP * stretch * (1 + stretch))
    # Töpfer's scaling turns the solution with f″(0) = 1 into the one with f′(∞) = 1.
    unit = solve_ivp(
        lambda _, f: [f[1], f[2], -f[0] * f[2] / 2],
        (0, 12),
        [0, 0, 1],
        "DOP853",
        dense_output=True,
        rtol=1e-11,
        atol=1e-13,
    )
    scale = unit.y[1, -1] ** -0.5
    stream, speed, shear = unit.sol(np.minimum(scale * heights, 12)) * scale ** np.array([[1], [2], [3]])
    return metric[:, None] * grid.derivative, speed, shear, -stream * shear / 2


def disturbance_operators(wavenumber: float, intervals: int) -> tuple[Array, Array, Array]:
    """A, B and C in (A + G²·B)·q = σ·C·q, where q is u and then v. The boundary conditions are rows of A."""
    derivative, speed, shear, curvature = blasius(intervals)
    size = intervals + 1
    identity, zero = np.eye(size), np.zeros((size, size))
    laplacian = derivative @ derivative - wavenumber**2 * identity
    viscous = np.block([[laplacian, -np.diag(shear)], [zero, laplacian @ laplacian]])
    centrifugal = np.block([[zero, zero], [np.diag(2 * wavenumber**2 * speed), zero]])
    advective = np.block([[np.diag(speed), zero], [zero, speed[:, None] * laplacian - np.diag(curvature)]])
    values, slopes = [0, size - 1, size, -1], [size + 1, -2]
    for operator in (viscous, centrifugal, advective):
        operator[values + slopes] = 0
    viscous[values, values] = 1
    viscous[slopes, size:] = derivative[[0, -1]]
    return viscous, centrifugal, advective


def lowest_eigenvalue(left: Array, right: Array) -> float:
    """The least positive λ in left·q = λ·right·q."""
    scale = abs(left).max(axis=1, keepdims=True)
    return float(1 / np.linalg.eigvals(np.linalg.solve(left / scale, right / scale)).real.max())


def layer_numbers(case: Case) -> tuple[float, float]:
    """The Görtler number and the spanwise wavenumber."""
    viscosity = case.viscosity_cst * 1e-6
    thickness_m = math.sqrt(viscosity * case.station_cm / 100 / case.speed_m_per_s)
    gortler = case.speed_m_per_s * thickness_m / viscosity * math.sqrt(thickness_m / case.radius_m)
    return gortler, 2 * math.pi * thickness_m / (case.wavelength_mm * 1e-3)


def growth_per_m(case: Case, intervals: int = 40) -> float:
    gortler, wavenumber = layer_numbers(case)
    viscous, centrifugal, advective = disturbance_operators(wavenumber, intervals)
    # No mode grows as fast as σ = G, so the fastest is the nearest below it.
    shortfall = lowest_eigenvalue(viscous + gortler**2 * centrifugal - gortler * advective, -advective)
    return (gortler - shortfall) / (case.station_cm / 100)


def solve(case: Case, intervals: int = 40, samples_per_fwhm: int = 48) -> Answer:
    """Solve the Görtler eigenvalue problem on the Blasius profile by Chebyshev collocation. The vortices' growth shifts
    the waveguide's cutoff, and the pulse is propagated through it by Fourier transform.
    """
    growth = growth_per_m(case, intervals)
    require(growth * case.station_cm / 100 > 0.2, "the vortices hardly grow")
    viscous, centrifugal, _ = disturbance_operators(layer_numbers(case)[1], intervals)
    cutoff_ghz = case.cutoff_ghz + case.shift_mhz * 1e-3 * math.exp(growth * case.run_mm * 1e-3)
    require(case.carrier_ghz - cutoff_ghz > 1.5 / case.pulse_ns, "the pulse's spectrum reaches the cutoff")
    return {
        "neutral_gortler": math.sqrt(lowest_eigenvalue(viscous, -centrifugal)),
        "growth_per_m": growth,
        **through_waveguide(case.pulse_ns, case.carrier_ghz, cutoff_ghz, case.guide_m, samples_per_fwhm),
    }


@mistake("Drops the factor 2 from the centrifugal term, which halves G² in effect.")
def half_the_centrifugal_force(case: Case) -> Answer:
    halved = solve(replace(case, radius_m=2 * case.radius_m))
    return {**halved, "neutral_gortler": halved["neutral_gortler"] * math.sqrt(2)}


@mistake("Shifts the cutoff by the gain in the vortices' energy instead of in their amplitude.")
def energy_gain(case: Case) -> Answer:
    return solve(replace(case, run_mm=2 * case.run_mm))


def setting(case: Case, radius: str) -> str:
    return (
        f"Air (ν = {case.viscosity_cst} cSt) flows at U∞ = {case.speed_m_per_s} m/s along a concave wall whose radius "
        f"of curvature R is {radius} m. At x0 = {case.station_cm} cm from the leading edge, the Blasius layer carries "
        f"steady Görtler vortices of spanwise wavelength λ = {case.wavelength_mm} mm (one pair). Let δ = √(ν·x0/U∞) "
        "and G = (U∞·δ/ν)·√(δ/R). Use local, linear, spatial normal modes on a strictly parallel base flow: the "
        "Blasius U(y) at x0, with no wall-normal velocity and no change along x. Take the boundary-layer (Görtler) "
        "limit, in which the disturbance has no streamwise pressure gradient or streamwise diffusion, and curvature "
        "enters only by the centrifugal term. Keep its streamwise derivatives in advection and in continuity. It "
        "vanishes at the wall and far away.\n\n"
        f"The fastest mode keeps its growth rate at x0 over the next {case.run_mm} mm, where its amplitude has grown "
        f"by a factor A. There a transducer sets the cutoff of a waveguide's mode to {case.cutoff_ghz} GHz + "
        f"A × {case.shift_mhz} MHz. {waveguide_setting(case.pulse_ns, case.carrier_ghz, case.guide_m)}"
    )


def aside(case: Case) -> str:
    return f"The air is incompressible, with a density of {case.air_density} kg/m³."


EQUATIONS = (
    "With y in units of δ, U = f′, where f‴ + f·f″/2 = 0, f(0) = f′(0) = 0 and f′(∞) = 1. With β = 2πδ/λ and "
    "M = d²/dy² − β², a mode that grows as exp(σ·x/x0) obeys M·u − σ·U·u = U′·v and "
    "M²·v − σ·(U·M·v − U″·v) = −2·β²·G²·U·u, with u = v = v′ = 0 at the wall and at infinity. It is neutral if σ = 0. "
    f"{WAVEGUIDE_EQUATIONS}"
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.radius_m))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, growth: str) -> str:
    unknown = "between {} and {}".format(*RADIUS_BOUNDS_M)
    return f"{setting(case, unknown)}\n\nThat mode's amplitude grows at the rate {growth} per metre. {aside(case)}"


FIELDS = {
    "neutral_gortler": Number("the least G at which a mode with this value of δ/λ is neutral"),
    "growth_per_m": Number("the fastest mode's growth rate, d(ln amplitude)/dx, in 1/m"),
    "delay_ns": Number("the time from the centroid of the input's power to that of the output's, in ns", relative=1e-4),
    "rms_width_ns": Number("the standard deviation in time of the output power, in ns"),
    "peak_power": Number("the output's peak power over the input's"),
}

FAMILY = stem_family(
    "PHYS4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[half_the_centrifugal_force, energy_gain],
    inverse=Inverse(
        "radius_m",
        Number("the wall's radius of curvature, in m"),
        RADIUS_BOUNDS_M,
        "growth_per_m",
        pose_inverse,
        observe=growth_per_m,
    ),
)
