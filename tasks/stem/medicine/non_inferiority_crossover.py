"""Margin and size of a non-inferiority survival trial, corrected for constancy drift and for crossover."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import exprel, ndtr, ndtri, roots_legendre

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

ALPHA = 0.025
SWITCHING_BOUNDS = (0.02, 0.5)


@dataclass(frozen=True)
class Case:
    historical_ratio: float  # placebo over control
    historical_error: float  # of its logarithm
    drift_percent_per_year: float
    years_since: int
    preserved_percent: int
    median_months: int
    accrual_months: int
    follow_up_months: int
    switching_per_year: float
    power_percent: int
    centres: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        historical_ratio=rng.decimal(1.9, 3.2),
        historical_error=rng.decimal(0.06, 0.13, 3),
        drift_percent_per_year=rng.decimal(1, 3, 1),
        years_since=rng.integer(5, 14),
        preserved_percent=rng.integer(40, 60, 5),
        median_months=rng.integer(14, 40),
        accrual_months=rng.integer(18, 36),
        follow_up_months=rng.integer(12, 30),
        switching_per_year=rng.decimal(0.1, 0.45, 4),
        power_percent=rng.choice((80, 85, 90)),
        centres=rng.integer(30, 140),
    )


def log_margin(case: Case, lower_limit: bool) -> float:
    assured = math.log(case.historical_ratio) - lower_limit * ndtri(0.975) * case.historical_error
    remaining = (1 - case.drift_percent_per_year / 100) ** case.years_since
    return assured * remaining * (1 - case.preserved_percent / 100)


@lru_cache(maxsize=4)
def unit_quadrature(points: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = roots_legendre(points)
    return (nodes + 1) / 2, weights / 2


def follow_up(case: Case, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Months since entry, and quadrature weights that include the chance of still being observed then."""
    nodes, weights = unit_quadrature(points)
    months = np.append(case.follow_up_months * nodes, case.follow_up_months + case.accrual_months * nodes)
    return months, np.append(case.follow_up_months * weights, case.accrual_months * weights * (1 - nodes))


def diluted_log_ratio(case: Case, log_ratio: float, points: int) -> float:
    """The limit of the intention-to-treat Cox estimate: the root of the expected score."""
    months, weights = follow_up(case, points)
    hazard, switching = math.log(2) / case.median_months, case.switching_per_year / 12
    new_hazard = hazard * math.exp(log_ratio)
    control = np.exp(-hazard * months)
    on_new = np.exp(-(new_hazard + switching) * months)
    switched = switching * months * control * exprel((hazard - new_hazard - switching) * months)
    alive, dying = on_new + switched, new_hazard * on_new + hazard * switched

    def score(trial: float) -> float:
        ratio = math.exp(trial)
        return weights @ (control * (dying - ratio * hazard * alive) / (control + ratio * alive))

    return brentq(score, -1, 2, xtol=1e-14)


def events_needed(log_ratio: float, power: float) -> float:
    return 4 * (ndtri(1 - ALPHA) + ndtri(power)) ** 2 / log_ratio**2


def solve(case: Case, lower_limit: bool = True, points: int = 24) -> Answer:
    """Discount the historical effect to get the margin, and find what crossover dilutes it to from the root of the
    expected Cox score. Schoenfeld's formula then gives the events, and the chance of an event the patients.
    """
    margin, power = log_margin(case, lower_limit), case.power_percent / 100
    diluted = diluted_log_ratio(case, margin, points)
    months, weights = follow_up(case, points)
    hazard = math.log(2) / case.median_months
    naive_error = 2 / math.sqrt(events_needed(margin, power))
    return {
        "margin": math.exp(margin),
        "corrected_margin": math.exp(diluted),
        "events": events_needed(diluted, power),
        "patients": events_needed(diluted, power) / (weights @ (hazard * np.exp(-hazard * months))),
        "naive_type_one_error": ndtr((margin - diluted) / naive_error - ndtri(1 - ALPHA)),
    }


@mistake("Builds the margin on the historical point estimate, and not on its lower confidence limit.")
def point_estimate(case: Case) -> Answer:
    return solve(case, lower_limit=False)


@mistake("Takes the yearly losses of effect to add up, although they compound.")
def linear_drift(case: Case) -> Answer:
    return solve(replace(case, drift_percent_per_year=case.drift_percent_per_year * case.years_since, years_since=1))


def setting(case: Case, switching: str) -> str:
    return (
        f"A 1:1 non-inferiority trial compares survival on a new drug and on an active control. {case.years_since} "
        f"years ago, placebo had a hazard ratio of {case.historical_ratio} against the control, with a standard error "
        f"of {case.historical_error} on the log scale. The control's effect is taken at the lower limit of the "
        f"two-sided 95% interval. Constancy is not assumed: that log effect has since lost "
        f"{case.drift_percent_per_year}% a year, compounded yearly. The margin M, a hazard ratio of new drug to "
        f"control, preserves {case.preserved_percent}% of what remains, on the log scale.\n\n"
        f"Survival on the control is exponential, with a median of {case.median_months} months. Patients enter "
        f"uniformly over a = {case.accrual_months} months, the analysis comes f = {case.follow_up_months} months after "
        "the last entry, and nobody drops out. Patients on the new drug cross over to the control at a constant "
        f"hazard ν {switching} a year, independent of prognosis, and at once take on the control's hazard of death. "
        "Nobody crosses the other way. The corrected margin M* is the large-sample limit of the intention-to-treat "
        "Cox hazard ratio when the drug's true hazard ratio, while taken, is M. The trial is tested against M* at a "
        f"one-sided level of {ALPHA}, with {case.power_percent}% power if the drugs are equally good. Throughout, take "
        "the estimated log hazard ratio as normal, with Schoenfeld's variance of 4 over the number of deaths, and "
        "round no count. A naive trial is sized and tested in the same way, but against M, and has the same crossover, "
        "accrual and follow-up. In each trial, the variance takes the number of deaths that its design calls for, "
        "whatever the true ratio is."
    )


def aside(case: Case) -> str:
    return f"The trial will run at {case.centres} centres, and its analysis is unstratified."


EQUATIONS = (
    "ln M = (1 − preserved)·(1 − loss)^years·(ln HR − z_0.975·SE). With λ = ln 2/median, S0 = exp(−λt). In the new "
    "drug's arm, U = exp(−(Mλ + ν)t) are alive and unswitched and V = ν(S0 − U)/(Mλ + ν − λ) alive and switched, so S1 "
    "= U + V and the density of deaths is d1 = λ(MU + V). With G(t) = min(1, (a + f − t)/a), M* solves "
    "∫G·S0·(d1 − M*·λ·S1)/(S0 + M*·S1)·dt = 0 over 0 ≤ t ≤ a + f. With z = z_0.975 + z_power, the deaths needed are "
    "4z²/(ln M*)², the patients are that over ∫G·λ·S0·dt, and the naive error is Φ(z·(1 − ln M*/ln M) − z_0.975)."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.switching_per_year}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, patients: str) -> str:
    unknown = setting(case, "between {} and {}".format(*SWITCHING_BOUNDS))
    return f"{unknown}\n\nBefore rounding, the corrected design needs {patients} patients in all. {aside(case)}"


FIELDS = {
    "margin": Number("M", relative=1e-4),
    "corrected_margin": Number("M*", relative=1e-4),
    "events": Number("the deaths that the corrected design needs, unrounded"),
    "patients": Number("the patients, in both arms together, expected to give them if the drugs are equally good"),
    "naive_type_one_error": Number("the chance that the naive trial claims non-inferiority if the ratio on drug is M"),
}

FAMILY = stem_family(
    "MED5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[point_estimate, linear_drift],
    inverse=Inverse("switching_per_year", Number("ν, per year"), SWITCHING_BOUNDS, "patients", pose_inverse),
)
