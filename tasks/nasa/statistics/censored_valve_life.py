"""Weibull life of a valve from a cycle test in which some units never failed."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    failures: tuple[int, ...]
    withdrawn: tuple[int, ...]
    running: int
    end_cycles: int
    service_cycles: int
    allowed_risk: float
    cycles_per_min: Spare[int]


def draw(rng: Draws) -> Case:
    end_cycles = rng.integer(20_000, 90_000, step=1000)

    def cycles(count: int) -> tuple[int, ...]:
        return tuple(sorted(rng.integer(end_cycles // 5, end_cycles - 500, step=10) for _ in range(count)))

    case = Case(
        failures=cycles(rng.integer(5, 8)),
        withdrawn=cycles(2),
        running=rng.integer(3, 9),
        end_cycles=end_cycles,
        service_cycles=100 * round(end_cycles * rng.decimal(0.1, 0.25) / 100),
        allowed_risk=rng.decimal(0.005, 0.032, digits=3),
        cycles_per_min=rng.integer(4, 30),
    )
    require_margin(solve(case)["service_risk"], case.allowed_risk)
    return case


def fit(case: Case, failures: tuple[int, ...], survivors: tuple[int, ...]) -> Answer:
    lives = np.array(failures + survivors) / case.end_cycles
    mean_log_failure = np.log(lives[: len(failures)]).mean()

    def score(shape: float) -> float:
        return float(1 / shape + mean_log_failure - np.average(np.log(lives), weights=lives**shape))

    require(score(20) < 0, "the failures are too close together")
    shape = brentq(score, 0.1, 20)
    scale = case.end_cycles * ((lives**shape).sum() / len(failures)) ** (1 / shape)
    risk = -math.expm1(-((case.service_cycles / scale) ** shape))
    return {
        "shape": shape,
        "scale_cycles": scale,
        "b10_cycles": scale * (-math.log(0.9)) ** (1 / shape),
        "service_risk": risk,
        "valve_qualifies": risk <= case.allowed_risk,
    }


def unfailed(case: Case) -> tuple[int, ...]:
    return case.withdrawn + (case.end_cycles,) * case.running


def solve(case: Case) -> Answer:
    """Fit the Weibull distribution by maximum likelihood: solve the profile equation for the shape, and the scale
    follows. The fitted distribution gives the B10 life and the risk in service.
    """
    return fit(case, case.failures, unfailed(case))


@mistake("Fits the failures alone, discarding the units that lasted.")
def drops_survivors(case: Case) -> Answer:
    return fit(case, case.failures, ())


@mistake("Counts each unfailed unit as failing when its test stopped.")
def counts_survivors_as_failures(case: Case) -> Answer:
    return fit(case, case.failures + unfailed(case), ())


def pose(case: Case, level: int) -> str:
    problem = (
        f"In a life test of solenoid valves, {len(case.failures)} failed, at {', '.join(map(str, case.failures))} "
        f"cycles. Two were taken off in working order for unrelated reasons, at {case.withdrawn[0]} and "
        f"{case.withdrawn[1]} cycles. Another {case.running} still worked when the test ended at {case.end_cycles} "
        "cycles. Fit a two-parameter Weibull distribution by maximum likelihood, with no bias correction. The valve "
        f"qualifies if the fitted probability that a new one fails within {case.service_cycles} cycles is at most "
        f"{case.allowed_risk}."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe survival function is exp[−(t/η)^β]. With r failures, β solves 1/β + (Σ_failed ln t)/r = "
            "Σ_all t^β·ln t/Σ_all t^β, and η^β = Σ_all t^β/r, where the sums over all units include the unfailed ones."
        )
    return f"{problem} The rig ran at {case.cycles_per_min} cycles a minute."


FIELDS = {
    "shape": Number("the Weibull shape"),
    "scale_cycles": Number("the characteristic life, in cycles"),
    "b10_cycles": Number("the life by which 10% fail, in cycles"),
    "service_risk": Number("the probability of failure within the service life"),
    "valve_qualifies": Boolean("whether the valve qualifies"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[drops_survivors, counts_survivors_as_failures],
)
