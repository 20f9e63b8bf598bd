"""The level-1 cusp forms that are alone in their weight: coefficients, periods and twisted L-functions."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
from scipy.optimize import brentq

from .._chebyshev import Array, Grid
from ._exact import null_vector

#: By the weight of Δ·E, the factor in the Eisenstein series E = 1 + factor·Σ σ(n)·qⁿ.
EISENSTEIN_FACTORS = {12: 0, 16: 240, 18: -504, 20: 480, 22: -264, 26: -24}
#: Enough for double precision up to this modulus of the twist.
TERMS, LARGEST_MODULUS = 800, 60


@cache
def coefficients(weight: int) -> tuple[int, ...]:
    """a(0) to a(TERMS). Δ/q is the eighth power of Jacobi's sparse series for Π(1 − qⁿ)³."""
    series = np.array([1] + [0] * (TERMS - 1), dtype=object)
    if weight > 12:
        for divisor in range(1, TERMS):
            series[divisor::divisor] += EISENSTEIN_FACTORS[weight] * divisor ** (weight - 13)
    for _ in range(8):
        product = np.zeros_like(series)
        for index in range(math.isqrt(2 * TERMS)):
            shift = index * (index + 1) // 2
            product[shift:] += (-1) ** index * (2 * index + 1) * series[: TERMS - shift]
        series = product
    return (0, *series)


@cache
def even_critical_values(weight: int) -> dict[int, Fraction]:
    """Λ(2), Λ(4), ... Λ(k − 2) up to one factor, from the odd period polynomial's three-term relation.

    The relation is P(x) = P(x + 1) + (x + 1)^w·P(x/(x + 1)), with w = k − 2.
    """
    top = weight - 2
    odd = range(1, top, 2)

    def relation(power: int, degree: int) -> int:
        inverted = math.comb(top - degree, power - degree) if power >= degree else 0
        return math.comb(degree, power) + inverted - (power == degree)

    polynomial = null_vector([[relation(power, degree) for degree in odd] for power in range(top + 1)])
    return {n + 1: (-1) ** (n // 2) * term / math.comb(top, n) for n, term in zip(odd, polynomial, strict=True)}


def is_fundamental(discriminant: int) -> bool:
    """Whether it is 1 or the discriminant of a quadratic field."""
    core = discriminant // 4 if discriminant % 16 in (8, 12) else discriminant
    squarefree = all(core % root**2 for root in range(2, abs(core) + 1))
    return squarefree and (core != discriminant or discriminant % 4 == 1)


def kronecker(discriminant: int, number: int) -> int:
    symbol = 1
    for factor in range(2, number + 1):
        while number % factor == 0:
            number //= factor
            if factor == 2:
                symbol *= (0, 1, 0, -1, 0, -1, 0, 1)[discriminant % 8]
            else:
                symbol *= (pow(discriminant, factor // 2, factor) + 1) % factor - 1
    return symbol


class TwistedL:
    """L(s) = Σ a(n)·χ(n)/n^s, continued by the Mellin transform of the form along the imaginary axis."""

    def __init__(self, weight: int, discriminant: int, intervals: int = 128) -> None:
        self.centre, self._modulus = weight / 2, abs(discriminant)
        self.sign = (-1) ** (weight // 2) * (1 if discriminant > 0 else -1)
        character = [kronecker(discriminant, residue or self._modulus) for residue in range(self._modulus)]
        self.terms = (np.array(coefficients(weight), dtype=float) * np.resize(character, TERMS + 1))[1:]
        self._grid = Grid(intervals, math.log(self._modulus * TERMS / LARGEST_MODULUS))
        heights = np.exp(self._grid.points)
        decays = 2 * math.pi / self._modulus * np.outer(heights, np.arange(1, TERMS + 1))
        self._form = heights**self.centre * (np.exp(-np.minimum(decays, 300)) @ self.terms)

    def _gamma_factor(self, s: float) -> float:
        return math.pow(self._modulus / (2 * math.pi), s) * math.gamma(s)

    def value(self, s: float) -> float:
        growth = np.exp((s - self.centre) * self._grid.points)
        return self._grid.integral(self._form * (growth + self.sign / growth)) / self._gamma_factor(s)

    def _on_critical_line(self, height: float) -> float:
        """Λ at this height or, if the sign is −1, Λ over its distance from the centre. Both are real."""
        points = self._grid.points
        kernel: Array = np.cos(height * points) if self.sign > 0 else points * np.sinc(height * points / math.pi)
        return 2 * self._grid.integral(self._form * kernel)

    def leading_coefficient(self) -> float:
        """L at the centre or, if the sign is −1, L′."""
        return self._on_critical_line(0) / self._gamma_factor(self.centre)

    def first_zero(self, step: float = 0.02) -> float:
        height, at_centre = step, self._on_critical_line(0)
        while self._on_critical_line(height) * at_centre > 0:
            height += step
        return float(brentq(self._on_critical_line, height - step, height))
