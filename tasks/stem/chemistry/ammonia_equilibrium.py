"""Equilibrium of ammonia synthesis at high pressure, with fugacities from the Peng–Robinson equation for mixtures."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.constants import R
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

#: Critical temperature in K, critical pressure in bar, and acentric factor.
GASES = {
    "N₂": (126.2, 33.98, 0.037),
    "H₂": (33.19, 13.13, -0.216),
    "NH₃": (405.4, 113.33, 0.256),
    "CH₄": (190.6, 45.99, 0.012),
}
STOICHIOMETRY = np.array([-1, -3, 2, 0])
OMEGA_A, OMEGA_B = 0.45723553, 0.07779607
STANDARD_K, ENTHALPY_KJ, GIBBS_KJ, HEAT_CAPACITY_J_PER_K = 298.15, -91.88, -32.8, -38.0
PRESSURE_BOUNDS_BAR = (100, 450)

#: From (mole fractions, K, bar) to (Z, the fugacity coefficients).
GasModel = Callable[[np.ndarray, float, float], tuple[float, np.ndarray]]


@dataclass(frozen=True)
class Case:
    temperature_k: float
    pressure_bar: float
    hydrogen_ratio: float
    ammonia_percent: float
    methane_percent: float
    catalyst_m3: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        temperature_k=rng.integer(620, 790),
        pressure_bar=rng.decimal(130, 400, 1),
        hydrogen_ratio=rng.decimal(2.2, 3.4),
        ammonia_percent=rng.decimal(1, 4, 1),
        methane_percent=rng.decimal(3, 15, 1),
        catalyst_m3=rng.integer(20, 90),
    )


def peng_robinson(fractions: np.ndarray, temperature_k: float, pressure_bar: float) -> tuple[float, np.ndarray]:
    critical_k, critical_bar, acentric = np.array(list(GASES.values())).T
    reduced_t, reduced_p = temperature_k / critical_k, pressure_bar / critical_bar
    kappa = 0.37464 + 1.54226 * acentric - 0.26992 * acentric**2
    root_attractions = np.sqrt(OMEGA_A * reduced_p) / reduced_t * np.abs(1 + kappa * (1 - np.sqrt(reduced_t)))
    volumes = OMEGA_B * reduced_p / reduced_t
    a, b = (fractions @ root_attractions) ** 2, fractions @ volumes
    z = brentq(lambda z: 1 / (z - b) - a / (z**2 + 2 * b * z - b**2) - 1, b + 1e-6, b + 1.5, xtol=1e-14)
    spread = math.log((z + (1 + math.sqrt(2)) * b) / (z + (1 - math.sqrt(2)) * b))
    attraction = a / (math.sqrt(8) * b) * (2 * root_attractions / math.sqrt(a) - volumes / b) * spread
    return z, np.exp(volumes / b * (z - 1) - math.log(z - b) - attraction)


def equilibrium_constant(temperature_k: float, heat_capacity: float = HEAT_CAPACITY_J_PER_K) -> float:
    enthalpy = 1000 * ENTHALPY_KJ + heat_capacity * (temperature_k - STANDARD_K)
    entropy = 1000 * (ENTHALPY_KJ - GIBBS_KJ) / STANDARD_K + heat_capacity * math.log(temperature_k / STANDARD_K)
    return math.exp(entropy / R - enthalpy / (R * temperature_k))


def equilibrium(case: Case, constant: float, gas: GasModel = peng_robinson) -> Answer:
    nitrogen = (100 - case.ammonia_percent - case.methane_percent) / (1 + case.hydrogen_ratio)
    feed = np.array([nitrogen, nitrogen * case.hydrogen_ratio, case.ammonia_percent, case.methane_percent])

    def fractions(extent: float) -> np.ndarray:
        return (feed + extent * STOICHIOMETRY) / (100 - 2 * extent)

    def affinity(extent: float) -> float:
        coefficients = gas(fractions(extent), case.temperature_k, case.pressure_bar)[1]
        return math.log(constant) - STOICHIOMETRY[:3] @ np.log(
            (coefficients * fractions(extent) * case.pressure_bar)[:3]
        )

    extent = brentq(affinity, 1e-6 - feed[2] / 2, min(feed[0], feed[1] / 3) - 1e-6)
    z, coefficients = gas(fractions(extent), case.temperature_k, case.pressure_bar)
    return {
        "conversion": extent / nitrogen,
        "ammonia_fraction": fractions(extent)[2],
        "molar_volume_cm3": z * R * case.temperature_k / case.pressure_bar * 10,
        "ammonia_fugacity_bar": coefficients[2] * fractions(extent)[2] * case.pressure_bar,
        "k_phi": np.prod(coefficients**STOICHIOMETRY),
    }


def solve(case: Case) -> Answer:
    """Carry the equilibrium constant to the reactor's temperature, and take fugacity coefficients from the
    Peng–Robinson equation. Then solve for the extent of reaction at which the affinity is zero.
    """
    return equilibrium(case, equilibrium_constant(case.temperature_k))


@mistake("Gives each gas the fugacity coefficient that it would have when pure (the Lewis–Randall rule).")
def lewis_randall(case: Case) -> Answer:
    def ideal_solution(fractions: np.ndarray, temperature_k: float, pressure_bar: float) -> tuple[float, np.ndarray]:
        pure = [peng_robinson(alone, temperature_k, pressure_bar) for alone in np.eye(len(GASES))]
        return float(fractions @ [z for z, _ in pure]), np.diag([coefficients for _, coefficients in pure])

    return equilibrium(case, equilibrium_constant(case.temperature_k), ideal_solution)


@mistake("Holds the reaction enthalpy at its value for 298.15 K.")
def constant_enthalpy(case: Case) -> Answer:
    return equilibrium(case, equilibrium_constant(case.temperature_k, heat_capacity=0))


def setting(case: Case, pressure: str) -> str:
    properties = "; ".join(f"{name} {values}" for name, values in GASES.items())
    return (
        f"A converter's feed has {case.ammonia_percent} mol% NH₃, {case.methane_percent} mol% inert CH₄, and the rest "
        f"H₂ and N₂ in the ratio {case.hydrogen_ratio}:1. It reaches equilibrium in N₂ + 3H₂ ⇌ 2NH₃ at {pressure}. For "
        f"the reaction as written, among ideal gases at 1 bar and T0 = {STANDARD_K} K, ΔH° = {ENTHALPY_KJ} kJ/mol and "
        f"ΔG° = {GIBBS_KJ} kJ/mol; take ΔCp° = {HEAT_CAPACITY_J_PER_K} J/(mol·K) at all temperatures, and R = 8.314463 "
        f"J/(mol·K). The mixture obeys the Peng–Robinson equation of 1976, with Ω_a = {OMEGA_A}, Ω_b = {OMEGA_B} and, "
        "for every gas, α = (1 + κ(1 − √(T/T_c)))² with κ = 0.37464 + 1.54226ω − 0.26992ω². Use van der Waals "
        f"one-fluid mixing, with no binary interaction parameters. For (T_c/K, P_c/bar, ω) use {properties}."
    )


def conditions(case: Case, pressure: str) -> str:
    return setting(case, f"{case.temperature_k - 273.15:.2f} °C and {pressure} MPa")


def aside(case: Case) -> str:
    return f"The converter holds {case.catalyst_m3} m³ of promoted iron catalyst."


EQUATIONS = (
    "ln K = −ΔG°/(R·T0) − (ΔH° − ΔCp°·T0)/R·(1/T − 1/T0) + (ΔCp°/R)·ln(T/T0), and K = Π(φ_i·y_i·P/bar)^ν_i. With "
    "A_i = Ω_a·α_i·(P/P_c)/(T/T_c)², B_i = Ω_b·(P/P_c)/(T/T_c), A = (Σy_i·√A_i)² and B = Σy_i·B_i, Z = Pv/RT is the "
    "largest root of Z³ − (1 − B)Z² + (A − 3B² − 2B)Z − (AB − B² − B³) = 0, and\n"
    "ln φ_i = (B_i/B)(Z − 1) − ln(Z − B) − A/(2√2·B)·(2√(A_i/A) − B_i/B)·ln((Z + (1 + √2)B)/(Z + (1 − √2)B))."
)


def pose(case: Case, level: int) -> str:
    if level == 1:
        return f"{setting(case, f'{case.temperature_k} K and {case.pressure_bar} bar')}\n\n{EQUATIONS}"
    return f"{conditions(case, f'{case.pressure_bar / 10:g}')}\n\n{aside(case)}"


def pose_inverse(case: Case, fraction: str) -> str:
    unknown = conditions(case, "a pressure between {:g} and {:g}".format(*(bar / 10 for bar in PRESSURE_BOUNDS_BAR)))
    return f"{unknown}\n\nAt equilibrium the mole fraction of NH₃ is {fraction}. {aside(case)}"


FIELDS = {
    "conversion": Number("the fraction of the feed's N₂ that reacts"),
    "ammonia_fraction": Number("the mole fraction of NH₃ at equilibrium"),
    "molar_volume_cm3": Number("the equilibrium mixture's molar volume, in cm³/mol"),
    "ammonia_fugacity_bar": Number("the fugacity of NH₃ in it, in bar"),
    "k_phi": Number("φ_NH₃²/(φ_N₂·φ_H₂³), from the fugacity coefficients in that mixture"),
}

FAMILY = stem_family(
    "CHEM5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[lewis_randall, constant_enthalpy],
    inverse=Inverse(
        "pressure_bar",
        Number("the pressure, in bar"),
        PRESSURE_BOUNDS_BAR,
        "ammonia_fraction",
        pose_inverse,
        drops=("conversion",),
    ),
)
