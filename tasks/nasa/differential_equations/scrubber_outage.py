"""Carbon dioxide in a crewed chamber through a scrubber outage and the recovery from it."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

OUTSIDE_PPM = 420


@dataclass(frozen=True)
class Case:
    volume_m3: int
    source_l_per_min: float
    scrubber_m3_per_min: float
    efficiency: float
    fresh_m3_per_min: float
    outage_min: int
    alert_ppm: int
    allowed_min: int
    humidity_percent: Spare[int]


def draw(rng: Draws) -> Case:
    source, scrubber, efficiency = rng.decimal(1.4, 2.4), rng.decimal(0.7, 1.2), rng.decimal(0.65, 0.9)
    case = Case(
        volume_m3=rng.integer(50, 110),
        source_l_per_min=source,
        scrubber_m3_per_min=scrubber,
        efficiency=efficiency,
        fresh_m3_per_min=rng.decimal(0.06, 0.2),
        outage_min=rng.integer(150, 360, step=5),
        alert_ppm=100 * round(10 * source / (scrubber * efficiency) * rng.decimal(1.25, 1.6)),
        allowed_min=rng.integer(220, 380, step=10),
        humidity_percent=rng.integer(35, 60),
    )
    require_margin(solve(case)["minutes_above_alert"], case.allowed_min)
    return case


def regime(case: Case, cleaned_m3_per_min: float) -> tuple[float, float]:
    """The concentration that the air tends to, in ppm, and its time constant, in minutes."""
    removal = cleaned_m3_per_min + case.fresh_m3_per_min
    return (1000 * case.source_l_per_min + case.fresh_m3_per_min * OUTSIDE_PPM) / removal, case.volume_m3 / removal


def excursion(case: Case, *, counts_recovery: bool = True) -> Answer:
    normal_ppm, normal_min = regime(case, case.scrubber_m3_per_min * case.efficiency)
    ceiling_ppm, slow_min = regime(case, 0)
    peak_ppm = ceiling_ppm - (ceiling_ppm - normal_ppm) * math.exp(-case.outage_min / slow_min)
    require(peak_ppm > 1.05 * case.alert_ppm > 1.1 * normal_ppm, "the alert level is not clearly crossed")
    alert_min = slow_min * math.log((ceiling_ppm - normal_ppm) / (ceiling_ppm - case.alert_ppm))
    recovery_min = normal_min * math.log((peak_ppm - normal_ppm) / (case.alert_ppm - normal_ppm))
    above_min = case.outage_min - alert_min + (recovery_min if counts_recovery else 0)
    return {
        "normal_ppm": normal_ppm,
        "peak_ppm": peak_ppm,
        "minutes_to_alert": alert_min,
        "minutes_above_alert": above_min,
        "outage_allowed": above_min <= case.allowed_min,
    }


def solve(case: Case) -> Answer:
    """The well-mixed chamber relaxes exponentially towards a steady level, with or without the scrubber. Invert those
    exponentials for the times at which the alert level is crossed.
    """
    return excursion(case)


@mistake("Stops the clock when the scrubber restarts, though the air takes time to clear.")
def omits_recovery(case: Case) -> Answer:
    return excursion(case, counts_recovery=False)


@mistake("Takes the scrubber's whole air flow as cleaned.")
def assumes_perfect_scrubber(case: Case) -> Answer:
    return solve(replace(case, efficiency=1))


def pose(case: Case, level: int) -> str:
    problem = (
        f"The crew of a well-mixed {case.volume_m3} m³ chamber gives off {case.source_l_per_min} L/min of CO₂. A "
        f"scrubber recirculates {case.scrubber_m3_per_min} m³/min and removes a fraction {case.efficiency} of the CO₂ "
        f"that enters it. At all times {case.fresh_m3_per_min} m³/min of outside air at {OUTSIDE_PPM} ppm comes in, "
        "and as much chamber air leaves. All volumes are at chamber conditions. From steady state, maintenance will "
        f"stop the scrubber for {case.outage_min} min and then restart it. The air may be above the alert level of "
        f"{case.alert_ppm} ppm for at most {case.allowed_min} min in all."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe volume fraction c follows V·dc/dt = G + q(c_outside − c) − ηQc, with Q = 0 in the "
            "outage. In each phase c moves exponentially towards that phase's steady value."
        )
    return f"{problem} The relative humidity is {case.humidity_percent}%."


FIELDS = {
    "normal_ppm": Number("the steady CO₂ level before the outage, in ppm"),
    "peak_ppm": Number("the highest level, in ppm"),
    "minutes_to_alert": Number("the time from the stop until the alert level is reached, in minutes"),
    "minutes_above_alert": Number("the whole time above the alert level, in minutes"),
    "outage_allowed": Boolean("whether the outage is allowed"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[omits_recovery, assumes_perfect_scrubber]
)
