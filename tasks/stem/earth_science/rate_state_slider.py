"""A rate-and-state spring-slider after a velocity step: its Hopf point, first slip pulse and rebound."""

import math
from dataclasses import dataclass
from typing import Any

from scipy.integrate import solve_ivp

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import Inverse, stem_family

DIRECT_EFFECT_BOUNDS = (0.005, 0.01)


@dataclass(frozen=True)
class Case:
    direct_effect: float
    evolution_effect: float
    normal_stress_mpa: int
    slip_distance_um: int
    old_speed_um_per_s: float
    speed_ratio: float
    stiffness_ratio: float  # to the critical stiffness
    base_friction: Spare[float]
    shear_modulus_gpa: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        direct_effect=rng.decimal(0.0052, 0.0098, 6),
        evolution_effect=rng.decimal(0.013, 0.018, 4),
        normal_stress_mpa=rng.integer(20, 120),
        slip_distance_um=rng.integer(10, 120),
        old_speed_um_per_s=rng.decimal(0.3, 3),
        speed_ratio=rng.decimal(2, 6, 1),
        stiffness_ratio=rng.decimal(1.15, 1.7),
        base_friction=rng.decimal(0.55, 0.75),
        shear_modulus_gpa=rng.integer(22, 36),
    )


def excursion(case: Case, linear: bool = False, rtol: float = 1e-7) -> Any:
    """The path of (ln(V/V1), ln(V1·θ/D_c)) in the time V1·t/D_c. Its events are the peaks of speed and of stress."""
    a, b = case.direct_effect, case.evolution_effect
    stiffness = case.stiffness_ratio * (b - a)
    excess = float if linear else math.expm1

    def rates(time: float, point: list[float]) -> list[float]:
        log_speed, log_state = point
        ageing = excess(-log_state) - excess(log_speed)
        return [(-stiffness * excess(log_speed) - b * ageing) / a, ageing]

    def speed_peak(time: float, point: list[float]) -> float:
        return rates(time, point)[0]

    def stress_peak(time: float, point: list[float]) -> float:
        return point[0]

    vars(speed_peak).update(direction=-1, terminal=2)
    step = math.log(case.speed_ratio)
    events = [speed_peak, stress_peak]
    return solve_ivp(rates, (0, 200), [-step, step], "LSODA", events=events, rtol=rtol, atol=rtol / 100)


def solve(case: Case, linear: bool = False, rtol: float = 1e-7) -> Answer:
    """Linear stability gives the critical stiffness and the Hopf period. Integrate the slider's speed and state from
    the velocity step, and catch the peaks of speed and stress as events.
    """
    a, b = case.direct_effect, case.evolution_effect
    new_speed = case.old_speed_um_per_s * case.speed_ratio
    time_unit_s = case.slip_distance_um / new_speed
    path = excursion(case, linear, rtol)
    require(len(path.t_events[0]) == 2, "the slider does not rebound")
    (first_peak, _), (second_peak, _) = path.y_events[0]
    step, log_state = math.log(case.speed_ratio), path.y_events[1][0][1]
    return {
        "critical_stiffness_mpa_per_mm": case.normal_stress_mpa * (b - a) / (case.slip_distance_um * 1e-3),
        "hopf_period_s": 2 * math.pi * math.sqrt(a / (b - a)) * time_unit_s,
        "peak_stress_rise_mpa": case.normal_stress_mpa * (a * step + b * (log_state - step)),
        "peak_speed_um_per_s": new_speed * math.exp(first_peak),
        "rebound_speed_um_per_s": new_speed * math.exp(second_peak),
        "rebound_time_s": path.t_events[0][1] * time_unit_s,
    }


@mistake("Linearises the motion about steady sliding, although the step is large.")
def linearised_motion(case: Case) -> Answer:
    return solve(case, linear=True)


@mistake("Finds the Hopf period at the load point's old speed instead of its new one.")
def period_at_old_speed(case: Case) -> Answer:
    right = solve(case)
    return {**right, "hopf_period_s": right["hopf_period_s"] * case.speed_ratio}


def setting(case: Case, direct_effect: str) -> str:
    return (
        "A fault patch is a quasi-static spring-slider, with no inertia and no radiation damping, under a constant "
        f"effective normal stress of {case.normal_stress_mpa} MPa. It has logarithmic Dieterich–Ruina friction with "
        f"one state variable, which follows the ageing law, with {direct_effect}, b = {case.evolution_effect} and "
        f"D_c = {case.slip_distance_um} µm. The spring is {case.stiffness_ratio} times as stiff as the critical one, "
        f"at which steady sliding has its Hopf bifurcation. The patch slides steadily at {case.old_speed_um_per_s} "
        f"µm/s until t = 0, when the load point's speed jumps to {case.speed_ratio} times that and stays there."
    )


def aside(case: Case) -> str:
    return (
        f"The friction coefficient before the step is {case.base_friction}, and the wall rock has a shear modulus of "
        f"{case.shear_modulus_gpa} GPa. Follow the full nonlinear motion."
    )


EQUATIONS = (
    "With V0 and V1 the load point's old and new speeds, τ = σ·(μ0 + a·ln(V/V0) + b·ln(V0·θ/D_c)), "
    "dθ/dt = 1 − V·θ/D_c and dτ/dt = k·(V1 − V), from V = V0 and θ = D_c/V0. The critical stiffness is "
    "k_c = σ·(b − a)/D_c, and there small oscillations have the period 2π·√(a/(b − a))·D_c/V1."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'a = {case.direct_effect}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, time: str) -> str:
    unknown = "a direct-effect parameter a between {} and {}".format(*DIRECT_EFFECT_BOUNDS)
    return f"{setting(case, unknown)} The slip speed has its second local maximum at t = {time} s.\n\n{aside(case)}"


FIELDS = {
    "critical_stiffness_mpa_per_mm": Number("the critical stiffness, in MPa/mm"),
    "hopf_period_s": Number("the period of small oscillations at the critical stiffness and the new speed, in s"),
    "peak_stress_rise_mpa": Number("the first maximum of the shear stress, less its value before the step, in MPa"),
    "peak_speed_um_per_s": Number("the first maximum of the slip speed, in µm/s"),
    "rebound_speed_um_per_s": Number("the second local maximum of the slip speed (the rebound), in µm/s"),
    "rebound_time_s": Number("the time of that second maximum, in s"),
}

FAMILY = stem_family(
    "EARTH1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[linearised_motion, period_at_old_speed],
    inverse=Inverse(
        "direct_effect",
        Number("the friction parameter a"),
        DIRECT_EFFECT_BOUNDS,
        "rebound_time_s",
        pose_inverse,
    ),
)
