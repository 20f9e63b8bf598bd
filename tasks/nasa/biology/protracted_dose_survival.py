"""Survival of a mixed cell culture after slow, repeated irradiation, and the acute dose that matches it."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    resistant_share: float
    sensitive_alpha: float
    sensitive_beta: float
    resistant_alpha: float
    resistant_beta: float
    exposures: int
    exposure_gy: float
    exposure_h: float
    repair_half_h: float
    flask_cm2: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        resistant_share=rng.decimal(0.04, 0.25),
        sensitive_alpha=rng.decimal(0.28, 0.5),
        sensitive_beta=rng.decimal(0.03, 0.07, digits=3),
        resistant_alpha=rng.decimal(0.08, 0.2),
        resistant_beta=rng.decimal(0.015, 0.03, digits=3),
        exposures=rng.integer(2, 5),
        exposure_gy=rng.decimal(1.2, 3, digits=1),
        exposure_h=rng.decimal(1, 6, digits=1),
        repair_half_h=rng.decimal(0.5, 2),
        flask_cm2=rng.choice((25, 75, 175)),
    )


def survivors(case: Case, dose_gy: float, quadratic_weight: float) -> tuple[float, float]:
    """The sensitive and the resistant survivors, as shares of the initial culture."""
    quadratic = quadratic_weight * dose_gy**2
    sensitive = math.exp(-case.sensitive_alpha * dose_gy - case.sensitive_beta * quadratic)
    resistant = math.exp(-case.resistant_alpha * dose_gy - case.resistant_beta * quadratic)
    return (1 - case.resistant_share) * sensitive, case.resistant_share * resistant


def outcome(case: Case, *, repairs_between: bool = True) -> Answer:
    repairs = math.log(2) * case.exposure_h / case.repair_half_h
    protraction = 2 * (repairs - 1 + math.exp(-repairs)) / repairs**2
    total_gy = case.exposures * case.exposure_gy
    sensitive, resistant = survivors(case, total_gy, protraction / case.exposures if repairs_between else protraction)
    surviving = sensitive + resistant
    return {
        "protraction_factor": protraction,
        "surviving_fraction": surviving,
        "resistant_share_after": resistant / surviving,
        "acute_dose_gy": brentq(lambda dose_gy: sum(survivors(case, dose_gy, 1)) - surviving, 0, total_gy),
    }


def solve(case: Case) -> Answer:
    """Apply the linear–quadratic model to each population, with the Lea–Catcheside factor on the quadratic term. Then
    solve for the acute dose that leaves the same total.
    """
    return outcome(case)


@mistake("Squares the total dose, though damage from different exposures cannot interact.")
def squares_total_dose(case: Case) -> Answer:
    return outcome(case, repairs_between=False)


@mistake("Takes the repair rate as one over the half-time, without ln 2.")
def half_time_as_lifetime(case: Case) -> Answer:
    return solve(replace(case, repair_half_h=case.repair_half_h * math.log(2)))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A space-radiation laboratory gives a cell culture {case.exposures} gamma exposures of {case.exposure_gy} Gy, "
        f"each at a constant rate over {case.exposure_h} h. A fraction {case.resistant_share} of the cells is "
        f"resistant, with α = {case.resistant_alpha} Gy⁻¹ and β = {case.resistant_beta} Gy⁻²; the rest have α = "
        f"{case.sensitive_alpha} Gy⁻¹ and β = {case.sensitive_beta} Gy⁻². Each kind follows the linear-quadratic model "
        f"with the Lea–Catcheside factor, for first-order repair with a half-time of {case.repair_half_h} h. Repair is "
        "complete between exposures, and cells neither divide nor change kind."
    )
    if level == 1:
        return (
            f"{problem}\n\nAn exposure of dose d and duration T leaves the fraction exp(−αd − Gβd²) of each kind, "
            "where G = 2(x − 1 + e^(−x))/x² and x = T·ln 2/half-time. An instantaneous exposure has G = 1."
        )
    return f"{problem} The cells grow in {case.flask_cm2} cm² flasks."


FIELDS = {
    "protraction_factor": Number("the Lea–Catcheside factor of one exposure"),
    "surviving_fraction": Number("the fraction of all cells that survives the series"),
    "resistant_share_after": Number("the fraction of the survivors that is resistant"),
    "acute_dose_gy": Number("the one instantaneous dose that leaves the same fraction of a fresh culture, in Gy"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[squares_total_dose, half_time_as_lifetime]
)
