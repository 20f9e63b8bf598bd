"""Coefficients, critical values and first zero of the twisted L-function of Ramanujan's Δ or a kindred cusp form."""

from dataclasses import dataclass

import numpy as np

from ....graders import Integer, Number, Rational
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import OBSERVED_FIGURES, Inverse, stem_family
from ._cusp_forms import (
    EISENSTEIN_FACTORS,
    LARGEST_MODULUS,
    TwistedL,
    coefficients,
    even_critical_values,
    is_fundamental,
)

DISCRIMINANT_BOUNDS = (-LARGEST_MODULUS, LARGEST_MODULUS)


@dataclass(frozen=True)
class Case:
    weight: int
    discriminant: int
    point: float
    squared_prime: int
    single_prime: int
    critical_points: tuple[int, int]
    known_terms: Spare[int]

    @property
    def index(self) -> int:
        """N, which the prompt gives without its factors."""
        return self.squared_prime**2 * self.single_prime


def draw(rng: Draws) -> Case:
    weight = rng.choice((12, *EISENSTEIN_FACTORS))
    primes = [number for number in range(2, 200) if all(number % factor for factor in range(2, number))]
    above, below = rng.sample(range(2, weight // 2 + 1, 2), 2)
    return Case(
        weight=weight,
        discriminant=rng.choice(list(filter(is_fundamental, range(-LARGEST_MODULUS, LARGEST_MODULUS + 1)))),
        point=round(weight / 2 + rng.decimal(0.1, 0.6), 2),
        squared_prime=rng.choice(primes[4:16]),
        single_prime=rng.choice(primes[16:]),
        critical_points=(above, below),
        known_terms=rng.integer(12, 40),
    )


def value_at_point(case: Case) -> float | None:
    """Rounded as level 3 prints it, so that a twist that is unique here is unique there."""
    if not is_fundamental(case.discriminant):
        return None
    return float(f"{TwistedL(case.weight, case.discriminant).value(case.point):.{OBSERVED_FIGURES}g}")


def prime_factors(index: int) -> tuple[int, int]:
    """p and q, for an index of the form p²·q."""
    squared = next(factor for factor in range(2, index) if index % factor**2 == 0)
    return squared, index // squared**2


def solve(case: Case, intervals: int = 128) -> Answer:
    """Take the cusp form's coefficients from its q-expansion, and the ratio of critical values from its periods.
    Evaluate the twisted L-function numerically, and find its first zero on the critical line.
    """
    series = coefficients(case.weight)
    twisted = TwistedL(case.weight, case.discriminant, intervals)
    require(twisted.leading_coefficient() > 1e-3, "the zero at the centre is of higher order")
    squared, single = prime_factors(case.index)
    at_square = series[squared] ** 2 - squared ** (case.weight - 1)
    above, below = (even_critical_values(case.weight)[point] for point in case.critical_points)
    return {
        "coefficient": at_square * series[single],
        "critical_ratio": above / below,
        "l_value": value_at_point(case),
        "leading_coefficient": twisted.leading_coefficient(),
        "first_zero": twisted.first_zero(),
    }


@mistake("Takes the coefficients to be completely multiplicative, so that a(p²) = a(p)².")
def completely_multiplicative(case: Case) -> Answer:
    squared, single = prime_factors(case.index)
    series = coefficients(case.weight)
    return {**solve(case), "coefficient": series[squared] ** 2 * series[single]}


@mistake("Sums several hundred terms of the Dirichlet series inside the critical strip, where that is far too few.")
def truncated_dirichlet_series(case: Case) -> Answer:
    twisted = TwistedL(case.weight, case.discriminant)
    numbers = np.arange(1.0, len(twisted.terms) + 1)
    central_terms = twisted.terms / numbers**twisted.centre
    return {
        **solve(case),
        "l_value": twisted.terms @ numbers**-case.point,
        "leading_coefficient": central_terms.sum() if twisted.sign > 0 else -central_terms @ np.log(numbers),
    }


def setting(case: Case, discriminant: str) -> str:
    name = "Ramanujan's Δ" if case.weight == 12 else f"Ramanujan's Δ times the Eisenstein series E_{case.weight - 12}"
    return (
        f"Let f = Σ a(n)·qⁿ, with a(1) = 1, be the cusp form of weight k = {case.weight} for SL2(Z), which is {name}. "
        "Let Λ(s) = (2π)^(−s)·Γ(s)·Σ a(n)·n^(−s). Let χ(n) be the Kronecker symbol (D/n) of the fundamental "
        f"discriminant {discriminant} (D = 1 gives the trivial character), and L(s) = Σ a(n)·χ(n)·n^(−s). Both "
        "functions are continued analytically, and their centre is s = k/2. "
        f"Take N = {case.index}, s0 = {case.point}, i = {case.critical_points[0]} and "
        f"j = {case.critical_points[1]}."
    )


def aside(case: Case) -> str:
    return f"A printed table to hand lists a(n) only as far as n = {case.known_terms}."


def pose(case: Case, level: int) -> str:
    eisenstein = f"·(1 + ({EISENSTEIN_FACTORS[case.weight]})·Σ σ_{case.weight - 13}(n)·qⁿ)" * (case.weight > 12)
    equations = (
        f"Here f = q·(Π(1 − qⁿ)^24){eisenstein}. The a(n) are multiplicative, with a(p²) = a(p)² − p^(k − 1) for a "
        "prime p. With g(y) = Σ a(n)·χ(n)·exp(−2π·n·y/|D|) and ε = (−1)^(k/2)·sign(D), "
        "(|D|/2π)^s·Γ(s)·L(s) = ∫₁^∞ g(y)·(y^s + ε·y^(k − s)) dy/y, and with D = 1 this is Λ(s). For exact ratios, "
        "P(x) = Σ (−1)^((n − 1)/2)·C(k − 2, n)·Λ(n + 1)·xⁿ, over odd n < k − 2, is fixed up to a factor by "
        "P(x) = P(x + 1) + (x + 1)^(k − 2)·P(x/(x + 1))."
    )
    return f"{setting(case, f'D = {case.discriminant}')}\n\n{equations if level == 1 else aside(case)}"


def pose_inverse(case: Case, value: str) -> str:
    unknown = "D, which lies from {} to {}".format(*DISCRIMINANT_BOUNDS)
    return f"{setting(case, unknown)} To six significant figures, L(s0) = {value}.\n\n{aside(case)}"


FIELDS = {
    "coefficient": Integer("a(N), of the untwisted form, with all its digits"),
    "critical_ratio": Rational("Λ(i)/Λ(j), of the untwisted form", guessable=True),
    "l_value": Number("L(s0)", relative=1e-4),
    "leading_coefficient": Number(
        "L(k/2) if the functional equation of L has the sign +1, and L′(k/2) if −1", relative=1e-4
    ),
    "first_zero": Number("the least t > 0 at which L(k/2 + t·√−1) = 0", relative=1e-4),
}

FAMILY = stem_family(
    "MATH4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[completely_multiplicative, truncated_dirichlet_series],
    inverse=Inverse(
        "discriminant",
        Integer("the discriminant D", guessable=True),
        DISCRIMINANT_BOUNDS,
        "l_value",
        pose_inverse,
        observe=value_at_point,
    ),
)
