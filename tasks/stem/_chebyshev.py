"""Chebyshev collocation on an interval, for smooth boundary-value and eigenvalue problems."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from ..draws import Redraw

Array = NDArray[Any]


@lru_cache(maxsize=16)
def _matrices(intervals: int) -> tuple[Array, Array, Array, Array]:
    """Nodes on [−1, 1], and the matrices that take values there to coefficients, slopes and running integrals."""
    nodes = chebyshev.chebpts2(intervals + 1)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, intervals))
    derivative = chebyshev.chebvander(nodes, intervals - 1) @ chebyshev.chebder(to_series)
    integral = chebyshev.chebvander(nodes, intervals + 1) @ chebyshev.chebint(to_series, lbnd=-1)
    return nodes, to_series, derivative, integral


class Grid:
    """Gauss–Lobatto points from 0 to `length`. A function is its values there, along an array's last axis."""

    def __init__(self, intervals: int, length: float = 1.0) -> None:
        nodes, self._to_series, derivative, integral = _matrices(intervals)
        self.length = length
        self.points: Array = (nodes + 1) * length / 2
        self.derivative: Array = derivative * 2 / length
        self._integral = integral * length / 2

    def slope(self, values: Array) -> Array:
        return values @ self.derivative.T

    def running_integral(self, values: Array) -> Array:
        return values @ self._integral.T

    def integral(self, values: Array) -> float:
        return float(values @ self._integral[-1])

    def at(self, values: Array, point: float) -> float:
        return float(chebyshev.chebval(2 * point / self.length - 1, self._to_series @ values))


def solve_collocation(residual: Callable[[Array], Array], guess: Array, max_step: float = math.inf) -> Array:
    """Newton's method for values of order one that make `residual` vanish.

    The Jacobian comes from a complex step, so `residual` must be analytic and act along the last axis. Its first and
    last entries are the boundary conditions.
    """
    values, nudge = guess, 1e-30
    for _ in range(80):
        probed = residual(values + 1j * nudge * np.eye(len(values)))
        step = np.linalg.solve(probed.imag.T / nudge, probed[0].real)
        values = values - np.clip(step, -max_step, max_step)
        if np.abs(step).max() < 1e-7:
            return values
    raise Redraw("Newton's method does not converge")
