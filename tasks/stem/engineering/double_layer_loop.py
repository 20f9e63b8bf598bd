"""Free energy of a crowded electric double layer, and the stability of the delayed control loop that charges it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._chebyshev import Grid
from .._family import Inverse, stem_family

CHARGE, BOLTZMANN, AVOGADRO, EPSILON_0 = 1.602176634e-19, 1.380649e-23, 6.02214076e23, 8.854188e-12
SALT_BOUNDS_MM = (1, 20)


@dataclass(frozen=True)
class Case:
    salt_mm: float
    temperature_k: float
    permittivity: float
    ion_size_nm: float
    stern_uf_per_cm2: int
    bias_mv: int
    area_mm2: int
    resistance_ohm: int
    amplifier_lag_ms: float
    delay_us: int
    gain_per_s: int
    viscosity_cp: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        salt_mm=rng.scientific(1.2, 18, 4),
        temperature_k=rng.decimal(288, 308, 1),
        permittivity=rng.decimal(74, 82, 1),
        ion_size_nm=rng.decimal(0.6, 1),
        stern_uf_per_cm2=rng.integer(30, 80),
        bias_mv=rng.integer(70, 150),
        area_mm2=rng.integer(30, 100),
        resistance_ohm=rng.integer(80, 250, 5),
        amplifier_lag_ms=rng.decimal(3, 9, 1),
        delay_us=rng.integer(80, 400, 10),
        gain_per_s=rng.integer(40, 140),
        viscosity_cp=rng.decimal(0.75, 1.1),
    )


def double_layer(case: Case, intervals: int) -> tuple[float, float, float]:
    """Charge, differential capacitance and free energy per area, in SI units."""
    thermal_j, ions_per_m3 = BOLTZMANN * case.temperature_k, 2 * case.salt_mm * AVOGADRO
    packing = ions_per_m3 * (case.ion_size_nm * 1e-9) ** 3
    permittivity, stern = case.permittivity * EPSILON_0, case.stern_uf_per_cm2 * 1e-2

    def crowding(potential_v: Any) -> Any:
        return 2 * packing * np.sinh(CHARGE * potential_v / (2 * thermal_j)) ** 2

    def charge_at(potential_v: Any) -> Any:
        return np.sqrt(2 * permittivity * ions_per_m3 * thermal_j / packing * np.log1p(crowding(potential_v)))

    bias_v = case.bias_mv * 1e-3
    diffuse_v = brentq(lambda potential: potential + charge_at(potential) / stern - bias_v, 0, bias_v)
    charge = charge_at(diffuse_v)
    density = ions_per_m3 * CHARGE * math.sinh(CHARGE * diffuse_v / thermal_j) / (1 + crowding(diffuse_v))
    grid = Grid(intervals, diffuse_v)
    energy = charge**2 / (2 * stern) + grid.integral(charge_at(grid.points))
    return charge, 1 / (1 / stern + charge / (permittivity * density)), -energy


def margins(gain_per_s: float, lags_s: tuple[float, float], delay_s: float) -> tuple[float, float]:
    """The critical gain and the phase margin, in degrees, of an integrator with first-order lags and a delay."""

    def attenuation(omega: float) -> float:
        return omega * math.prod(math.hypot(1, omega * lag) for lag in lags_s)

    def phase_left(omega: float) -> float:
        return math.pi / 2 - omega * delay_s - sum(math.atan(omega * lag) for lag in lags_s)

    crossover = brentq(lambda omega: attenuation(omega) - gain_per_s, 0, gain_per_s)
    return attenuation(brentq(phase_left, 0, 2 / min(lags_s))), math.degrees(phase_left(crossover))


def solve(case: Case, differential: bool = True, intervals: int = 24) -> Answer:
    """Share the bias between the Stern layer and the crowded diffuse layer to get the charge, capacitance and free
    energy. The capacitance sets a lag of the loop, whose margins follow from its gain and phase crossovers.
    """
    charge, capacitance, energy = double_layer(case, intervals)
    if not differential:
        capacitance = charge / (case.bias_mv * 1e-3)
    lags_s = (case.resistance_ohm * capacitance * case.area_mm2 * 1e-6, case.amplifier_lag_ms * 1e-3)
    critical_gain, phase_margin = margins(case.gain_per_s, lags_s, case.delay_us * 1e-6)
    require(phase_margin > 5, "the loop is nearly unstable")
    return {
        "charge_uc_per_cm2": charge * 100,
        "capacitance_uf_per_cm2": capacitance * 100,
        "free_energy_mj_per_m2": energy * 1e3,
        "critical_gain_per_s": critical_gain,
        "phase_margin_deg": phase_margin,
    }


@mistake("Takes charge over voltage as the capacitance, where small signals see the differential one.")
def integral_capacitance(case: Case) -> Answer:
    return solve(case, differential=False)


@mistake("Takes the free energy as −σV/2, which holds only for a linear capacitor.")
def linear_capacitor_energy(case: Case) -> Answer:
    right = solve(case)
    return {**right, "free_energy_mj_per_m2": -right["charge_uc_per_cm2"] / 100 * case.bias_mv / 2}


def setting(case: Case, salt: str) -> str:
    return (
        f"A flat, ideally polarisable electrode of area A = {case.area_mm2} mm² is held V = {case.bias_mv} mV above "
        f"its potential of zero charge in a 1:1 electrolyte of {salt} mM, at {case.temperature_k} K and with a "
        f"relative permittivity of {case.permittivity}. A charge-free Stern layer of C_S = {case.stern_uf_per_cm2} "
        "µF/cm² is in series with a diffuse layer that follows Bikerman's lattice-gas form of the Poisson–Boltzmann "
        f"equation, in which each ion of either sign fills a site of volume a³, with a = {case.ion_size_nm} nm.\n\n"
        "A loop with unity negative feedback controls small changes in the voltage across the double layer. In series "
        f"are an integrator K/s with K = {case.gain_per_s} /s, an amplifier of unit gain with a first-order lag of "
        f"τ_a = {case.amplifier_lag_ms} ms, a pure delay of t_d = {case.delay_us} µs, and a total resistance "
        f"R = {case.resistance_ohm} Ω through which the double layer charges. Use ε0 = {EPSILON_0} F/m and the exact "
        "SI values of e, k and N_A."
    )


def aside(case: Case) -> str:
    return f"The double layer stays in equilibrium with the bulk, whose viscosity is {case.viscosity_cp} cP."


EQUATIONS = (
    "With n the bulk number density of each ion and ν = 2·n·a³, the excess osmotic pressure at a potential ψ is "
    "Π = (kT/a³)·ln(1 + 2ν·sinh²(eψ/2kT)), and it equals ε·ψ′²/2. So σ = √(2·ε·Π(ψ_d)), V = ψ_d + σ/C_S and C = dσ/dV. "
    "The free energy is −σ²/(2·C_S) − ∫(ε·ψ′²/2 + Π) dx = −∫₀^V σ dV. The open loop is "
    "L(s) = K·exp(−s·t_d)/(s·(1 + s·τ_a)·(1 + s·R·C·A))."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.salt_mm))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, gain: str) -> str:
    unknown = "between {} and {}".format(*SALT_BOUNDS_MM)
    return f"{setting(case, unknown)}\n\nIn a test, the loop loses stability when K reaches {gain} /s. {aside(case)}"


FIELDS = {
    "charge_uc_per_cm2": Number("the electrode's charge density, in µC/cm²"),
    "capacitance_uf_per_cm2": Number("the whole double layer's small-signal capacitance, in µF/cm²"),
    "free_energy_mj_per_m2": Number(
        "the electrostatic and osmotic free energy of both layers at fixed voltage (the grand potential, which is "
        "the change in interfacial tension from the point of zero charge, and negative), in mJ/m²"
    ),
    "critical_gain_per_s": Number("the value of K at which the loop loses stability, in 1/s"),
    "phase_margin_deg": Number("the phase margin at the loop's working value of K, in degrees"),
}

FAMILY = stem_family(
    "ENG4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[integral_capacitance, linear_capacitor_energy],
    inverse=Inverse(
        "salt_mm", Number("the salt's concentration, in mM"), SALT_BOUNDS_MM, "critical_gain_per_s", pose_inverse
    ),
)
