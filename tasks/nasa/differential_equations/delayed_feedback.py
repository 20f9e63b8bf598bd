"""Stability and early response of a dosing loop whose analyser reports late."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    washout_per_s: float
    gain_per_s: float
    delay_s: float
    initial_ppm: int
    tube_m: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        washout_per_s=rng.decimal(0.02, 0.06, digits=3),
        gain_per_s=rng.decimal(0.12, 0.3, digits=3),
        delay_s=rng.decimal(5, 13, digits=1),
        initial_ppm=rng.integer(20, 200),
        tube_m=rng.integer(4, 15),
    )
    answer = solve(case)
    require(abs(answer["deviation_ppm"]) > 0.05 * case.initial_ppm, "the deviation is close to a zero crossing")
    require_margin(answer["critical_delay_s"], case.delay_s)
    return case


def loop(case: Case, *, washout_helps: bool = True, second_step: bool = True) -> Answer:
    washout, gain, delay = case.washout_per_s, case.gain_per_s, case.delay_s
    frequency = math.sqrt(gain**2 - washout**2)
    critical_delay_s = math.acos(-washout / gain) / frequency
    phase = brentq(lambda angle: angle * math.cos(angle) + washout * delay * math.sin(angle), math.pi / 2, math.pi)
    critical_gain = math.hypot(washout, phase / delay)
    if not washout_helps:
        critical_delay_s, critical_gain = math.pi / (2 * gain), math.pi / (2 * delay)

    ratio, decay = gain / washout, math.exp(-washout * delay)
    after_one = (1 + ratio) * decay - ratio
    after_two = ratio**2 + (after_one - ratio**2 - gain * (1 + ratio) * delay) * decay
    if not second_step:
        after_two = (1 + ratio) * decay**2 - ratio
    return {
        "deviation_ppm": case.initial_ppm * after_two,
        "critical_delay_s": critical_delay_s,
        "oscillation_period_s": 2 * math.pi / frequency,
        "critical_gain_per_s": critical_gain,
        "loop_stable": delay < critical_delay_s,
    }


def solve(case: Case) -> Answer:
    """Put an imaginary root into the delay equation's characteristic equation to find the stability limits. The early
    response follows by the method of steps.
    """
    return loop(case)


@mistake("Uses the pure integrator's limit, gain × delay = π/2, which leaves out the washout.")
def uses_integrator_limit(case: Case) -> Answer:
    return loop(case, washout_helps=False)


@mistake("Feeds back the initial history throughout, though it runs out after one delay.")
def keeps_initial_history(case: Case) -> Answer:
    return loop(case, second_step=False)


def pose(case: Case, level: int) -> str:
    problem = (
        "A growth chamber's CO₂ doser acts on an analyser at the end of a sample tube. The deviation x from the set "
        f"point obeys x′(t) = −a·x(t) − k·x(t − τ), with a = {case.washout_per_s} 1/s, k = {case.gain_per_s} 1/s and τ "
        f"= {case.delay_s} s. For all t ≤ 0, x was {case.initial_ppm} ppm. Find the early response and the loop's "
        "limits of stability."
    )
    if level == 1:
        return (
            f"{problem}\n\nSolve one delay at a time, with the previous interval's solution as the forcing. The "
            "characteristic equation is s + a + k·exp(−sτ) = 0. At the limit of stability s = iω, so k² = a² + ω² and "
            "cos(ωτ) = −a/k, with ωτ between π/2 and π."
        )
    return f"{problem} The sample tube is {case.tube_m} m long."


FIELDS = {
    "deviation_ppm": Number("x at t = 2τ, with its sign, in ppm"),
    "critical_delay_s": Number("the delay at which the loop first loses stability, for the given a and k, in s"),
    "oscillation_period_s": Number("the period of its oscillation at that delay, in s"),
    "critical_gain_per_s": Number("the positive k at which it first loses stability, for the given a and τ, in 1/s"),
    "loop_stable": Boolean("whether the loop as given is stable"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[uses_integrator_limit, keeps_initial_history],
)
