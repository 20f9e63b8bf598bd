"""Steady heat flow along a thin probe that is heated at its tip, anchored at its base and cooled along its length."""

from dataclasses import dataclass

import numpy as np

from .._chebyshev import Array, Grid, solve_collocation


@dataclass(frozen=True)
class Probe:
    """Its conductivity times its cross-section is conduction·T^m, and each metre loses cooling·(T^n − T_base^n)."""

    length_m: float
    base_k: float
    conduction: float
    conduction_exponent: int
    cooling: float
    cooling_exponent: int

    def heated(self, power_w: float, intervals: int) -> tuple[float, float]:
        """The tip's rise in temperature, in K, and the heat that reaches the base, in W."""
        grid, order = Grid(intervals, self.length_m), self.conduction_exponent + 1

        # Kirchhoff's variable, (T/T_base)^(m + 1), makes the conduction linear.
        def flow_w(kirchhoff: Array) -> Array:
            return self.conduction * self.base_k**order / order * grid.slope(kirchhoff)

        def imbalance(kirchhoff: Array) -> Array:
            flow = flow_w(kirchhoff)
            loss = (
                self.cooling * self.base_k**self.cooling_exponent * (kirchhoff ** (self.cooling_exponent / order) - 1)
            )
            residual = (grid.slope(flow) - loss) * self.length_m / power_w
            residual[..., 0], residual[..., -1] = kirchhoff[..., 0] - 1, flow[..., -1] / power_w - 1
            return residual

        kirchhoff = solve_collocation(imbalance, np.ones(intervals + 1))
        return self.base_k * (kirchhoff[-1] ** (1 / order) - 1), flow_w(kirchhoff)[0]
