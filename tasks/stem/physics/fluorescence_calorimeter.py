"""Photon statistics of a driven, dephased two-level emitter, and the cryogenic wire that its fluorescence heats."""

from dataclasses import dataclass, replace
from functools import wraps

import numpy as np
from scipy.linalg import expm

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import Inverse, stem_family
from ._probe import Probe

PLANCK_TIMES_LIGHT = 6.62607015e-34 * 299792458
RABI_BOUNDS_MHZ = (3, 12)


@dataclass(frozen=True)
class Case:
    lifetime_ns: float
    rabi_mhz: float
    detuning_mhz: float
    dephasing_per_us: float
    wavelength_nm: int
    efficiency: float
    lag_ns: int
    window_ns: int
    wire_length_um: int
    wire_area_um2: float
    base_mk: int
    conductivity_w_per_m_k2: float
    phonon_nw_per_um3_k5: float
    beam_waist_um: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        lifetime_ns=rng.decimal(14, 30, 1),
        rabi_mhz=rng.decimal(3.2, 9.9, 3),
        detuning_mhz=rng.decimal(1, 4, 1),
        dephasing_per_us=rng.decimal(2, 12, 1),
        wavelength_nm=rng.integer(580, 900),
        efficiency=rng.decimal(0.1, 0.4),
        lag_ns=rng.integer(15, 60),
        window_ns=rng.integer(60, 250, 5),
        wire_length_um=rng.integer(200, 600, 10),
        wire_area_um2=rng.decimal(0.01, 0.04, 3),
        base_mk=rng.integer(50, 110),
        conductivity_w_per_m_k2=rng.decimal(0.6, 1.6),
        phonon_nw_per_um3_k5=rng.decimal(1.5, 3, 1),
        beam_waist_um=rng.integer(20, 120),
    )


def photon_statistics(case: Case, long_window: bool) -> tuple[float, float, float]:
    """The emission rate per µs, g² at the lag, and the Mandel parameter of the absorbed photons."""
    decay = 1e3 / case.lifetime_ns
    coherence_decay = decay / 2 + case.dephasing_per_us
    rabi, detuning = 2 * np.pi * case.rabi_mhz, 2 * np.pi * case.detuning_mhz
    bloch = np.array([[-coherence_decay, detuning, 0], [-detuning, -coherence_decay, -rabi], [0, rabi, -decay]])
    inverse, ground = np.linalg.inv(bloch), np.array([0, 0, -1])
    steady = inverse @ ground * -decay
    # A jump leaves the ground state, so g² − 1 follows the decay of this departure from the steady state.
    departure = (ground - steady) / (1 + steady[2])
    correlation = 1 + (expm(bloch * case.lag_ns * 1e-3) @ departure)[2]
    window_us = case.window_ns * 1e-3
    finite_part = inverse @ inverse @ (expm(bloch * window_us) - np.eye(3)) / window_us
    integral = (-inverse if long_window else finite_part - inverse) @ departure
    rate = decay * (1 + steady[2]) / 2
    return rate, correlation, 2 * case.efficiency * rate * integral[2]


def solve(case: Case, long_window: bool = False, intervals: int = 32) -> Answer:
    """The optical Bloch equations give the emission rate and, by quantum regression, the photon correlations. The
    absorbed photons heat the wire's tip, so solve its nonlinear heat equation for that power.
    """
    rate, correlation, mandel = photon_statistics(case, long_window)
    area_m2 = case.wire_area_um2 * 1e-12
    wire = Probe(
        length_m=case.wire_length_um * 1e-6,
        base_k=case.base_mk * 1e-3,
        conduction=case.conductivity_w_per_m_k2 * area_m2,
        conduction_exponent=1,
        cooling=case.phonon_nw_per_um3_k5 * 1e9 * area_m2,
        cooling_exponent=5,
    )
    power_w = case.efficiency * rate * 1e6 * PLANCK_TIMES_LIGHT / (case.wavelength_nm * 1e-9)
    rise_k, base_w = wire.heated(power_w, intervals)
    return {
        "emission_rate_per_us": rate,
        "correlation": correlation,
        "mandel_q": mandel,
        "tip_rise_mk": rise_k * 1e3,
        "base_heat_fw": base_w * 1e15,
    }


@wraps(solve)
def solve_sub_poissonian(case: Case) -> Answer:
    answer = solve(case)
    require(answer["mandel_q"] < -0.005, "the counts are nearly Poissonian")
    return answer


@mistake("Uses the long-time Mandel parameter, although the counting window is only a few lifetimes.")
def long_counting_window(case: Case) -> Answer:
    return solve(case, long_window=True)


@mistake("Lets all the heat reach the base, with none lost to the phonons on the way.")
def no_phonon_cooling(case: Case) -> Answer:
    return solve(replace(case, phonon_nw_per_um3_k5=0))


def setting(case: Case, rabi: str) -> str:
    return (
        f"A two-level emitter with a radiative lifetime 1/γ = {case.lifetime_ns} ns is in its steady state under a "
        f"laser with a Rabi frequency Ω/2π of {rabi} MHz (on resonance and undamped, the populations would oscillate "
        f"at Ω) and a detuning Δ/2π = {case.detuning_mhz} MHz. Pure dephasing adds γ_φ = {case.dephasing_per_us} per "
        "µs to the decay rate of the off-diagonal element of its density matrix. Each emitted photon has a wavelength "
        f"of {case.wavelength_nm} nm and, independently with probability η = {case.efficiency}, is absorbed at the tip "
        f"of a metal wire. Take a lag τ = {case.lag_ns} ns and a counting window t_w = {case.window_ns} ns.\n\n"
        f"The wire is L = {case.wire_length_um} µm long and A = {case.wire_area_um2} µm² in cross-section. Its base "
        f"and all its phonons stay at T0 = {case.base_mk} mK. Its electrons, at T(x), take up the mean absorbed power "
        f"at the tip, conduct with a conductivity κ·T, where κ = {case.conductivity_w_per_m_k2} W/(m·K²), and lose "
        f"Σ·(T⁵ − T0⁵) per volume to the phonons, where Σ = {case.phonon_nw_per_um3_k5} nW/(µm³·K⁵). Use the exact SI "
        "values of h and c."
    )


def aside(case: Case) -> str:
    return (
        "Use the Markovian optical Bloch equations in the rotating-wave approximation, with no thermal photons. The "
        f"laser beam has a waist of {case.beam_waist_um} µm and misses the wire."
    )


EQUATIONS = (
    "With Γ = γ/2 + γ_φ, the Bloch vector obeys u′ = −Γ·u + Δ·v, v′ = −Δ·u − Γ·v − Ω·w and w′ = Ω·v − γ·(w + 1). The "
    "excited population is p = (1 + w)/2, and the emission rate R = γ·p(∞). Starting from the ground state, "
    "g²(t) = p(t)/p(∞), and Q = 2ηR·∫ (1 − t/t_w)·(g²(t) − 1) dt from 0 to t_w. In the wire, (κ·T·T′)′ = Σ·(T⁵ − T0⁵), "
    "with T(0) = T0 and A·κ·T·T′ = η·R·hc/λ at x = L."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.rabi_mhz))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, rise: str) -> str:
    unknown = "between {} and {}".format(*RABI_BOUNDS_MHZ)
    return f"{setting(case, unknown)}\n\nThe electrons at the tip are {rise} mK warmer than the base. {aside(case)}"


FIELDS = {
    "emission_rate_per_us": Number("the mean number of photons emitted per µs"),
    "correlation": Number("the fluorescence's normalised intensity correlation g² at the lag τ"),
    "mandel_q": Number("Q = variance/mean − 1 for the number of photons absorbed in one counting window"),
    "tip_rise_mk": Number("the electrons' steady temperature at the tip less T0, in mK"),
    "base_heat_fw": Number("the heat that the electrons conduct into the base, in fW"),
}

FAMILY = stem_family(
    "PHYS2",
    draw=draw,
    solve=solve_sub_poissonian,
    pose=pose,
    fields=FIELDS,
    mistakes=[long_counting_window, no_phonon_cooling],
    inverse=Inverse(
        "rabi_mhz",
        Number("the Rabi frequency Ω/2π, in MHz"),
        RABI_BOUNDS_MHZ,
        "tip_rise_mk",
        pose_inverse,
        observe=lambda case: solve(case)["tip_rise_mk"],
    ),
)
