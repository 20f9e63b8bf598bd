"""Uncertainty of the mean of replicates that share part of their error."""

import math
from dataclasses import dataclass, replace

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    count: int
    sigma_n: float
    correlation: float
    mean_n: Spare[float]
    interval_s: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        count=rng.integer(8, 60),
        sigma_n=rng.decimal(0.5, 6),
        correlation=rng.decimal(0.05, 0.6),
        mean_n=rng.decimal(380, 520, digits=1),
        interval_s=rng.integer(20, 120, step=5),
    )


def uncertainty(case: Case, inflation: float) -> Answer:
    variance = case.sigma_n**2 / case.count * inflation
    return {
        "mean_variance": variance,
        "standard_error": math.sqrt(variance),
        "effective_sample_size": case.count / inflation,
        "naive_standard_error": case.sigma_n / math.sqrt(case.count),
    }


def solve(case: Case) -> Answer:
    """The variance of a mean is the sum of the measurements' covariance matrix, over n². The effective sample size is
    the number of independent measurements with that variance.
    """
    return uncertainty(case, 1 + (case.count - 1) * case.correlation)


@mistake("Treats correlated measurements as independent.")
def ignores_correlation(case: Case) -> Answer:
    return solve(replace(case, correlation=0))


@mistake("Counts each pair's covariance once, where the variance of a sum holds it twice.")
def counts_pairs_once(case: Case) -> Answer:
    return uncertainty(case, 1 + (case.count - 1) * case.correlation / 2)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A thruster's force was measured {case.count} times on one stand. Each measurement has a standard deviation "
        f"of {case.sigma_n} N. They share a calibration, so every pair has a correlation of {case.correlation}. "
        "Report the uncertainty of their unweighted mean."
    )
    if level == 1:
        return (
            f"{problem}\n\nFor n measurements of standard deviation σ and pairwise correlation ρ, the mean has the "
            "variance (σ²/n)·[1 + (n − 1)ρ], and the effective sample size is n/[1 + (n − 1)ρ]."
        )
    return f"{problem} The firings were {case.interval_s} s apart, and the mean was {case.mean_n} N."


FIELDS = {
    "mean_variance": Number("the variance of the mean, in N²"),
    "standard_error": Number("the standard error of the mean, in N"),
    "effective_sample_size": Number("how many independent measurements would give that variance, unrounded"),
    "naive_standard_error": Number("the standard error if the measurements were independent, in N"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_correlation, counts_pairs_once]
)
