"""What three integrators make of a stiff pair of rate equations."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    forward_per_s: int
    reverse_per_s: int
    loss_per_s: float
    initial: float
    step_s: float
    steps: int
    cell_k: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        forward_per_s=rng.integer(200, 900),
        reverse_per_s=rng.integer(200, 900),
        loss_per_s=rng.decimal(0.8, 3),
        initial=rng.decimal(2, 20, digits=1),
        step_s=rng.decimal(0.03, 0.1, digits=3),
        steps=rng.integer(7, 20),
        cell_k=rng.integer(500, 800, step=10),
    )
    answer = solve(case)
    require(abs(answer["trapezoidal_a"]) > 0.1 * answer["exact_a"], "the two modes nearly cancel")
    return case


def integrators(case: Case, *, ringing: bool = True, stable_span: float = 2) -> Answer:
    trace = case.forward_per_s + case.reverse_per_s + case.loss_per_s
    product = case.forward_per_s * case.loss_per_s
    fast = (trace + math.sqrt(trace**2 - 4 * product)) / 2
    slow = product / fast
    fast_part = case.initial * (case.forward_per_s - slow) / (fast - slow)

    def final(growth: Callable[[float], float], fast_weight: float = 1) -> float:
        slow_left, fast_left = (growth(rate * case.step_s) ** case.steps for rate in (slow, fast))
        return (case.initial - fast_part) * slow_left + fast_weight * fast_part * fast_left

    return {
        "stiffness_ratio": fast / slow,
        "euler_step_limit_ms": 1000 * stable_span / fast,
        "exact_a": final(lambda decay: math.exp(-decay)),
        "backward_euler_a": final(lambda decay: 1 / (1 + decay)),
        "trapezoidal_a": final(lambda decay: (2 - decay) / (2 + decay), fast_weight=1 if ringing else 0),
    }


def solve(case: Case) -> Answer:
    """Split the linear system into its slow and fast modes. Each integrator multiplies a mode by its own amplification
    factor at every step.
    """
    return integrators(case)


@mistake("Assumes that an A-stable rule damps the fast mode, which the trapezoidal rule leaves ringing.")
def drops_ringing_mode(case: Case) -> Answer:
    return integrators(case, ringing=False)


@mistake("Limits Euler's step to the fast time constant, which bounds oscillation and not stability.")
def limits_step_to_time_constant(case: Case) -> Answer:
    return integrators(case, stable_span=1)


def pose(case: Case, level: int) -> str:
    problem = (
        "A kinetics code for a decomposition test is to be verified on the first-order scheme A ⇌ B → C. The rate "
        f"constants are {case.forward_per_s} 1/s from A to B, {case.reverse_per_s} 1/s from B to A and "
        f"{case.loss_per_s} 1/s from B to C. At first A is {case.initial} mmol/L and there is no B. The code "
        f"integrates the two equations for A and B over {case.steps} fixed steps of {case.step_s} s, solves its "
        "implicit equations exactly and never clips negative values. Give the values that it should be checked "
        "against."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe system y′ = J·y has J = [[−kf, kr], [kf, −kr − kl]]. A step h multiplies the mode of "
            "eigenvalue λ by 1 + hλ in forward Euler, by 1/(1 − hλ) in backward Euler, by (2 + hλ)/(2 − hλ) in the "
            "trapezoidal rule, and by exp(hλ) exactly. A method is stable if no factor exceeds 1 in magnitude."
        )
    return f"{problem} The constants were measured at {case.cell_k} K."


FIELDS = {
    "stiffness_ratio": Number("the ratio of the two eigenvalues' magnitudes, larger over smaller"),
    "euler_step_limit_ms": Number("the step above which forward Euler is unstable, in ms"),
    "exact_a": Number("the exact A at the end, in mmol/L"),
    "backward_euler_a": Number("A at the end by backward Euler, in mmol/L"),
    "trapezoidal_a": Number("A at the end by the trapezoidal rule (Crank–Nicolson), in mmol/L"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[drops_ringing_mode, limits_step_to_time_constant],
)
