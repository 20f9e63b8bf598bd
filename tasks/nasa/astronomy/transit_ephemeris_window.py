"""The observing window for a transit, from an old ephemeris with correlated errors."""

import math
from dataclasses import dataclass, replace

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

MJD_ZERO = 2400000.5


@dataclass(frozen=True)
class Case:
    epoch_jd: float
    period_d: float
    epoch_sigma_min: float
    period_sigma_s: float
    correlation: float
    duration_h: float
    start_mjd: float
    depth_ppm: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        epoch_jd=rng.decimal(2457000, 2458500, digits=4),
        period_d=rng.decimal(2, 14, digits=6),
        epoch_sigma_min=rng.decimal(2, 9, digits=1),
        period_sigma_s=rng.decimal(0.5, 4),
        correlation=rng.decimal(-0.85, -0.3),
        duration_h=rng.decimal(1.5, 4.5),
        start_mjd=rng.decimal(60000, 61000),
        depth_ppm=rng.integer(900, 15000, step=100),
    )


def solve(case: Case, mjd_zero: float = MJD_ZERO) -> Answer:
    """Count whole periods from the epoch to the first transit of the run. Propagate the errors of the epoch and the
    period to that transit, and widen the window by them.
    """
    orbits = (case.start_mjd + mjd_zero - case.epoch_jd) / case.period_d
    require(0.02 < orbits % 1 < 0.98, "a transit falls on the start of the run")
    number = math.ceil(orbits)
    drift_min = number * case.period_sigma_s / 60
    cross_term = 2 * case.correlation * case.epoch_sigma_min * drift_min
    sigma_min = math.sqrt(case.epoch_sigma_min**2 + drift_min**2 + cross_term)
    return {
        "transit_number": number,
        "wait_h": 24 * case.period_d * (number - orbits),
        "timing_sigma_min": sigma_min,
        "window_h": case.duration_h + 6 * sigma_min / 60,
    }


@mistake("Converts the Modified Julian Date without its half day.")
def drops_half_day(case: Case) -> Answer:
    return solve(case, mjd_zero=2400000)


@mistake("Adds the errors of epoch and period as if they were independent.")
def ignores_covariance(case: Case) -> Answer:
    return solve(replace(case, correlation=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A planet's transit number 0 was centred on Julian Date {case.epoch_jd} ± {case.epoch_sigma_min} min, and "
        f"its period is {case.period_d} d ± {case.period_sigma_s} s. Both errors are 1σ, and their correlation "
        f"coefficient is {case.correlation}. A transit lasts {case.duration_h} h. An observing run starts at Modified "
        f"Julian Date {case.start_mjd}; both dates are barycentric and on one time scale. Plan for the first transit "
        "whose predicted centre comes after the start. The window must hold the whole transit even if it comes 3σ "
        "early or 3σ late."
    )
    if level == 1:
        return (
            f"{problem}\n\nJD = MJD + 2400000.5. Transit n is centred on T₀ + nP, with variance σ_T² + n²σ_P² + "
            "2nρσ_Tσ_P. The window is the duration plus 6σ."
        )
    return f"{problem}\n\nThe transit is {case.depth_ppm} ppm deep."


FIELDS = {
    "transit_number": Integer("the number of that transit"),
    "wait_h": Number("the time from the start of the run to its predicted centre, in h"),
    "timing_sigma_min": Number("the 1σ error of that prediction, in min"),
    "window_h": Number("the length of the shortest window, in h"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[drops_half_day, ignores_covariance]
)
