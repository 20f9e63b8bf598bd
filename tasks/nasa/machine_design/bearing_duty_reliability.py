"""The life of roller bearings under a mixed duty, and the chance that a set of them all survive."""

from dataclasses import dataclass

import numpy as np

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

LIFE_EXPONENT = 10 / 3
WEIBULL_SLOPE = 1.5


@dataclass(frozen=True)
class Case:
    rating_kn: int
    duty: tuple[tuple[int, ...], ...]
    bearings: int
    service_h: int
    allowed_percent: int
    bore_mm: Spare[int]


def draw(rng: Draws) -> Case:
    heavy, medium = rng.integer(5, 20), rng.integer(20, 45)
    duty = (
        (heavy, rng.integer(100, 400, step=10), rng.integer(24, 36)),
        (medium, rng.integer(500, 900, step=10), rng.integer(13, 20)),
        (100 - heavy - medium, rng.integer(1000, 1800, step=10), rng.integer(5, 10)),
    )
    return Case(
        rating_kn=rng.integer(95, 135),
        duty=duty,
        bearings=rng.choice([2, 4, 6, 8]),
        service_h=rng.integer(3000, 9000, step=100),
        allowed_percent=rng.integer(4, 12),
        bore_mm=rng.integer(50, 80, step=5),
    )


def solve(case: Case, by_revolutions: bool = True, exponent: float = LIFE_EXPONENT) -> Answer:
    """Reduce the duty to an equivalent load, and get the L10 life from the load–life law. A Weibull distribution then
    gives the chance that any bearing of the set fails.
    """
    percent, rpm, load_kn = np.array(case.duty, dtype=float).T
    equivalent_kn = np.average(load_kn**exponent, weights=percent * rpm if by_revolutions else percent) ** (
        1 / exponent
    )
    life_h = 1e6 * (case.rating_kn / equivalent_kn) ** exponent / (60 * np.average(rpm, weights=percent))
    failure_percent = 100 * (1 - 0.9 ** (case.bearings * (case.service_h / life_h) ** WEIBULL_SLOPE))
    require_margin(failure_percent, case.allowed_percent)
    return {
        "equivalent_load_kn": equivalent_kn,
        "rating_life_h": life_h,
        "set_failure_percent": failure_percent,
        "reliable_enough": failure_percent <= case.allowed_percent,
    }


@mistake("Weights the loads by time, although fatigue counts revolutions.")
def weights_by_time(case: Case) -> Answer:
    return solve(case, by_revolutions=False)


@mistake("Uses the ball bearing's exponent of 3 for rollers.")
def ball_exponent(case: Case) -> Answer:
    return solve(case, exponent=3)


def pose(case: Case, level: int) -> str:
    schedule = "\n".join(
        f"- {percent}% of the time at {rpm} rpm and {load_kn} kN" for percent, rpm, load_kn in case.duty
    )
    problem = (
        f"A centrifuge's drive has {case.bearings} equal roller bearings (load-life exponent 10/3), each with a basic "
        f"dynamic rating of {case.rating_kn} kN for a million revolutions at 90% survival. Each sees this radial "
        "duty:\n"
        f"{schedule}\n"
        "Damage adds linearly, and no life adjustment factors apply. Lives are independent and follow a "
        f"two-parameter Weibull law of slope {WEIBULL_SLOPE}. The chance that any bearing fails within "
        f"{case.service_h} h may be at most {case.allowed_percent}%."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith time shares q and speeds n, P = [Σq·n·Fᵖ/Σq·n]^(1/p). L10 = (C/P)ᵖ million "
            "revolutions, at the mean speed Σq·n. One bearing survives a time t with probability 0.9^[(t/L10)^slope]."
        )
    return f"{problem}\n\nThe bearings have a {case.bore_mm} mm bore."


FIELDS = {
    "equivalent_load_kn": Number("the constant load that gives the same life in revolutions, in kN"),
    "rating_life_h": Number("one bearing's L10 life, in h"),
    "set_failure_percent": Number("the chance that at least one fails in service, in percent"),
    "reliable_enough": Boolean("whether that is allowed"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[weights_by_time, ball_exponent]
)
