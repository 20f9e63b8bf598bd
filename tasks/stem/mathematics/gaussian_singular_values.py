"""Exact expected sums of singular values of a complex Gaussian matrix, and the variance of its nuclear norm."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom, gammaln

from ....graders import Integer, Number, Rational
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

COLUMN_BOUNDS = (3, 36)


@dataclass(frozen=True)
class Case:
    rows: int
    columns: int
    scale: float  # the root mean square modulus of an entry
    power: int  # odd
    samples: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        rows=rng.integer(3, 24),
        columns=rng.integer(*COLUMN_BOUNDS),
        scale=rng.decimal(0.5, 3),
        power=rng.integer(3, 9, 2),
        samples=rng.integer(200, 900, 50),
    )


def power_sum(case: Case, power: int) -> Fraction:
    """E[Σ σ^power]/√π for an odd power and entries of unit scale.

    With s = power/2, L_j^a = Σ_i (−1)^(j − i)·C(s, j − i)·L_i^(a + s), which are orthogonal under x^(a + s)·exp(−x).
    """
    count, excess, half = min(case.rows, case.columns), abs(case.rows - case.columns), Fraction(power, 2)
    gamma = math.prod(Fraction(odd, 2) for odd in range(1, 2 * excess + power + 1, 2))  # Γ(a + s + 1)/√π
    binomials, norms = [Fraction(1)], [Fraction(gamma)]
    for index in range(1, count):
        binomials.append(binomials[-1] * (half - index + 1) / index)
        norms.append(norms[-1] * (excess + half + index) / index)
    total = Fraction(0)
    for degree in range(count):
        moment = sum(binomials[degree - index] ** 2 * norms[index] for index in range(degree + 1))
        total += moment / Fraction(math.perm(degree + excess, excess))
    return total


def singular_value_operator(case: Case) -> NDArray[np.float64]:
    """The matrix of √x between the orthonormal Laguerre functions, by the same expansion in floating point."""
    degree, excess = np.arange(min(case.rows, case.columns)), abs(case.rows - case.columns)
    log_norms = gammaln(degree + excess + 1.5) - gammaln(degree + 1)
    log_own_norms = gammaln(degree + excess + 1) - gammaln(degree + 1)
    factor = np.tril(binom(0.5, abs(degree[:, None] - degree))) * np.exp((log_norms - log_own_norms[:, None]) / 2)
    return factor @ factor.T


def normalised_sum(case: Case) -> float:
    return float(case.scale * singular_value_operator(case).trace() / (case.columns * math.sqrt(case.rows)))


def solve(case: Case) -> Answer:
    """The squared singular values form a Laguerre ensemble. Expanding its polynomials in those of a shifted parameter
    turns each moment into a finite sum, which fractions keep exact.
    """
    scale = Fraction(str(case.scale))
    return {
        "normalised_sum": normalised_sum(case),
        "sum_over_sqrt_pi": scale * power_sum(case, 1),
        "power_sum_over_sqrt_pi": scale**case.power * power_sum(case, case.power),
        "variance": case.scale**2 * (case.rows * case.columns - np.sum(singular_value_operator(case) ** 2)),
    }


@mistake("Treats the singular values as independent, although they repel each other.")
def independent_singular_values(case: Case) -> Answer:
    mean_sum_sq = math.pi * power_sum(case, 1) ** 2
    variance = case.scale**2 * (case.rows * case.columns - mean_sum_sq / min(case.rows, case.columns))
    return {**solve(case), "variance": variance}


@mistake("Scales the singular values by the entries' variance instead of by its square root.")
def scaled_by_variance(case: Case) -> Answer:
    return solve(replace(case, scale=round(case.scale**2, 4)))


def setting(case: Case, columns: str) -> str:
    return (
        f"X is a matrix of m = {case.rows} rows and {columns}. Its entries are independent, circularly symmetric "
        f"complex Gaussians of mean zero, with E|X_ij|² = s² and s = {case.scale} exactly. Let σ_i be its min(m, n) "
        f"singular values, S = Σ σ_i and T = Σ σ_i^{case.power}. Both E[S] and E[T] are rational multiples of √π."
    )


def aside(case: Case) -> str:
    return f"A colleague means to check the results on {case.samples} random matrices. No large-size limit is taken."


EQUATIONS = (
    "With a = |m − n|, the values x = (σ/s)² form a determinantal process on x > 0 with the kernel "
    "K(x, y) = Σ φ_j(x)·φ_j(y), over j = 0 to min(m, n) − 1, where φ_j(x) = √(j!/(j + a)!)·x^(a/2)·exp(−x/2)·L_j^a(x) "
    "and L is the generalised Laguerre polynomial. So E[Σ g(x_i)] = ∫ g(x)·K(x, x) dx, and the variance of that sum is "
    "∫ g(x)²·K(x, x) dx − ∬ g(x)·g(y)·K(x, y)² dx dy."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'n = {case.columns} columns')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, mean: str) -> str:
    unknown = "n columns, where n is from {} to {}".format(*COLUMN_BOUNDS)
    return f"{setting(case, unknown)} To six significant figures, E[S]/(n·√m) = {mean}.\n\n{aside(case)}"


FIELDS = {
    "normalised_sum": Number("E[S]/(n·√m)", relative=1e-5),
    "sum_over_sqrt_pi": Rational("E[S]/√π"),
    "power_sum_over_sqrt_pi": Rational("E[T]/√π"),
    "variance": Number("the variance of S"),
}

FAMILY = stem_family(
    "MATH3",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[independent_singular_values, scaled_by_variance],
    inverse=Inverse(
        "columns",
        Integer("the number of columns, n", guessable=True),
        COLUMN_BOUNDS,
        "normalised_sum",
        pose_inverse,
        observe=normalised_sum,
    ),
)
