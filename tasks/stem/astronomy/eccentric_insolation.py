"""Flux-averaged, time-averaged and peak temperatures of a planet with thermal inertia on an eccentric orbit."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.integrate import odeint, quad
from scipy.interpolate import CubicSpline
from scipy.optimize import newton

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

SIGMA, L_SUN, GM_SUN, AU = 5.670374e-8, 3.828e26, 1.3271244e20, 1.495979e11
DAY_S = 86400
ECCENTRICITY_BOUNDS = (0.1, 0.8)


@dataclass(frozen=True)
class Case:
    luminosity_lsun: float
    star_msun: float
    semi_major_au: float
    eccentricity: float
    albedo: float
    emissivity: float
    capacity_mj_per_m2_k: float
    radius_earths: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        luminosity_lsun=rng.decimal(0.5, 1.8),
        star_msun=rng.decimal(0.85, 1.15),
        semi_major_au=rng.decimal(0.5, 1.4),
        eccentricity=rng.decimal(0.2, 0.75, 4),
        albedo=rng.decimal(0.1, 0.45),
        emissivity=rng.decimal(0.6, 0.95),
        capacity_mj_per_m2_k=rng.decimal(4, 25, 1),
        radius_earths=rng.decimal(0.8, 1.9),
    )


def warmest(eccentricity: float, cooling: float, rtol: float) -> tuple[float, float]:
    """(mean anomaly, T/T₀) at the peak of the periodic state; `cooling` is the radiative rate at T₀ for each radian."""

    def warming(state: list[float], anomaly: float) -> float:
        distance = 1 - eccentricity * math.cos(anomaly)
        return cooling * (1 / distance - distance * state[0] ** 4)

    anomalies = np.linspace(-math.pi, math.pi, 721)

    def orbit(start: float) -> np.ndarray:
        return odeint(warming, [start], anomalies, rtol=rtol, atol=rtol)[:, 0]

    periodic = orbit(newton(lambda start: orbit(start)[-1] - start, 0.9, tol=1e-6))
    curve = CubicSpline(anomalies, periodic)
    peak = max(curve.derivative().roots(extrapolate=False), key=curve)
    return peak - eccentricity * math.sin(peak), float(curve(peak))


def mean_power_of_distance(eccentricity: float, power: float) -> float:
    """The time average of (r/a)^power."""
    return quad(lambda anomaly: (1 - eccentricity * math.cos(anomaly)) ** (power + 1), 0, math.pi)[0] / math.pi


def solve(case: Case, area_ratio: int = 4, rtol: float = 1e-9) -> Answer:
    """Average powers of the star's distance over the orbit for the equilibrium temperatures. For the actual one,
    integrate the surface's heat balance in the eccentric anomaly, and shoot for the cycle that repeats.
    """
    axis_m, eccentricity = case.semi_major_au * AU, case.eccentricity
    flux = case.luminosity_lsun * L_SUN / (4 * math.pi * axis_m**2)
    circular_k = (flux * (1 - case.albedo) / (area_ratio * case.emissivity * SIGMA)) ** 0.25
    motion_per_s = math.sqrt(case.star_msun * GM_SUN / axis_m**3)
    cooling = case.emissivity * SIGMA * circular_k**3 / (case.capacity_mj_per_m2_k * 1e6 * motion_per_s)
    lag, peak = warmest(eccentricity, cooling, rtol)
    return {
        "circular_k": circular_k,
        "periastron_w_per_m2": flux / (1 - eccentricity) ** 2,
        "flux_averaged_k": circular_k * mean_power_of_distance(eccentricity, -2) ** 0.25,
        "time_averaged_k": circular_k * mean_power_of_distance(eccentricity, -0.5),
        "peak_k": circular_k * peak,
        "lag_days": lag / motion_per_s / DAY_S,
    }


@mistake("Averages the temperature evenly over the eccentric anomaly, although the planet lingers far from its star.")
def averages_over_anomaly(case: Case) -> Answer:
    right = solve(case)
    return {**right, "time_averaged_k": right["circular_k"] * mean_power_of_distance(case.eccentricity, -1.5)}


@mistake("Spreads the absorbed light over the day side alone.")
def day_side_only(case: Case) -> Answer:
    return solve(case, area_ratio=2)


def setting(case: Case, eccentricity: str) -> str:
    return (
        f"A planet of negligible mass orbits a star of {case.star_msun} solar masses and {case.luminosity_lsun} solar "
        f"luminosities, with a semi-major axis a = {case.semi_major_au} au and an eccentricity e {eccentricity}. It "
        f"has a Bond albedo A = {case.albedo}, one temperature over its whole surface, no internal heat, and radiates "
        f"as a grey body of emissivity ε = {case.emissivity}. Its equilibrium temperature is the one at which it would "
        f"re-radiate at once what it absorbs. Its actual temperature lags, because the surface has a heat capacity "
        f"C = {case.capacity_mj_per_m2_k} MJ/(m²·K), and has settled into a cycle that repeats every orbit."
    )


def aside(case: Case) -> str:
    return f"Transits give the planet {case.radius_earths} times the Earth's radius. Treat the star as a point."


EQUATIONS = (
    "With E the eccentric anomaly and t the time since periastron, r = a(1 − e·cos E) and t·√(GM/a³) = E − e·sin E. "
    "The flux is F = L/(4πr²), whose time average is L/(4πa²·√(1 − e²)). The equilibrium temperature for a flux F is "
    "((1 − A)F/(4εσ))^(1/4), and the actual one is the periodic solution of C·dT/dt = (1 − A)F/4 − εσT⁴."
)
CONSTANTS = (
    f"Use σ = {SIGMA} W/(m²·K⁴), L_sun = {L_SUN} W, G·M_sun = {GM_SUN} m³/s², 1 au = {AU:.6e} m and 1 day = {DAY_S} s."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.eccentricity}')}\n\n{EQUATIONS if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, peak_k: str) -> str:
    unknown = setting(case, "between {} and {}".format(*ECCENTRICITY_BOUNDS))
    return f"{unknown} The actual temperature peaks at {peak_k} K.\n\n{aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "periastron_w_per_m2": Number("the stellar flux that reaches the planet at periastron, before reflection, in W/m²"),
    "flux_averaged_k": Number("the equilibrium temperature for the time-averaged flux, in K"),
    "time_averaged_k": Number("the time average of the instantaneous equilibrium temperature, in K"),
    "peak_k": Number("the highest actual temperature, in K"),
    "lag_days": Number("the time from periastron to that peak, in days"),
}

FAMILY = stem_family(
    "ASTRO5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[averages_over_anomaly, day_side_only],
    inverse=Inverse("eccentricity", Number("the orbit's eccentricity"), ECCENTRICITY_BOUNDS, "peak_k", pose_inverse),
)
