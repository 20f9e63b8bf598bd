"""A consensus value from laboratories that disagree by more than their stated uncertainties."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

#: A laboratory's value, its expanded uncertainty and the coverage factor.
Result = tuple[float, float, int]


@dataclass(frozen=True)
class Case:
    results: tuple[Result, ...]
    specimen_mg: Spare[int]


def draw(rng: Draws) -> Case:
    centre = rng.integer(150, 700)
    results = []
    for _ in range(rng.integer(5, 7)):
        coverage = rng.choice((1, 2, 2, 3))
        value = round(centre * rng.decimal(0.85, 1.15, digits=3), 1)
        results.append((value, round(centre * rng.decimal(0.01, 0.06, digits=3) * coverage, 1), coverage))
    case = Case(results=tuple(results), specimen_mg=rng.integer(100, 300, step=10))
    require(solve(case)["chi_square"] > 3 * len(results), "the laboratories nearly agree")
    return case


def consensus(case: Case, *, adds_spread: bool = True, divides_coverage: bool = True) -> Answer:
    values, expanded, coverage = np.array(case.results).T
    freedom = len(values) - 1

    def weights(spread: float) -> NDArray[np.float64]:
        return 1 / ((expanded / coverage if divides_coverage else expanded) ** 2 + spread**2)

    def chi_square(spread: float) -> float:
        return float(weights(spread) @ (values - np.average(values, weights=weights(spread))) ** 2)

    spread = 0.0
    if adds_spread and chi_square(0) > freedom:
        spread = brentq(lambda trial: chi_square(trial) - freedom, 0, np.ptp(values))
    return {
        "chi_square": chi_square(0),
        "between_sigma": spread,
        "consensus": np.average(values, weights=weights(spread)),
        "consensus_sigma": weights(spread).sum() ** -0.5,
    }


def solve(case: Case) -> Answer:
    """Weight each laboratory by its inverse variance, and test their agreement with chi-square. The between-laboratory
    spread is that of the Paule–Mandel method.
    """
    return consensus(case)


@mistake("Takes the plain weighted mean, whose uncertainty ignores the laboratories' disagreement.")
def trusts_stated_uncertainties(case: Case) -> Answer:
    return consensus(case, adds_spread=False)


@mistake("Weights by the expanded uncertainties without dividing out their coverage factors.")
def ignores_coverage_factors(case: Case) -> Answer:
    return consensus(case, divides_coverage=False)


def pose(case: Case, level: int) -> str:
    table = "\n".join(f"- {value} ± {expanded} (k = {coverage})" for value, expanded, coverage in case.results)
    problem = (
        "Independent laboratories measured the condensable outgassing of one batch of adhesive, in µg/g. Each gives "
        "an expanded uncertainty and its coverage factor:\n\n"
        f"{table}\n\nCombine them in a random-effects model by the Paule–Mandel method, with n − 1 degrees of freedom."
    )
    if level == 1:
        return (
            f"{problem}\n\nEach standard uncertainty is u = U/k. With the weights w = 1/(u² + τ²) and their weighted "
            "mean m, choose τ so that Σw(x − m)² = n − 1. The consensus is m, with the standard uncertainty 1/√Σw."
        )
    return f"{problem} Each specimen weighed about {case.specimen_mg} mg."


FIELDS = {
    "chi_square": Number("Cochran's Q: chi-square about the inverse-variance mean, with no between-laboratory term"),
    "between_sigma": Number("the between-laboratory standard deviation, in µg/g"),
    "consensus": Number("the consensus value, in µg/g"),
    "consensus_sigma": Number("its standard uncertainty, taking the final weights as known, in µg/g"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[trusts_stated_uncertainties, ignores_coverage_factors],
)
