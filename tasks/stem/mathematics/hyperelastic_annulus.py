"""Radial equilibrium of a polyconvex hyperelastic annulus whose two edges are displaced."""

import math
from dataclasses import dataclass
from functools import wraps

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._chebyshev import Array, Grid, solve_collocation
from .._family import Inverse, stem_family

INNER_BOUNDS = (1.3, 1.9)


@dataclass(frozen=True)
class Case:
    outer_radius: float
    deformed_inner: float
    deformed_outer: float
    exponent: int
    bulk_stiffness: float
    density: Spare[float]


def draw(rng: Draws) -> Case:
    outer = rng.decimal(2, 3.5)
    return Case(
        outer_radius=outer,
        deformed_inner=rng.decimal(1.4, 1.88, 3),
        deformed_outer=round(outer + rng.decimal(0.55, 0.9), 2),
        exponent=rng.integer(2, 4),
        bulk_stiffness=rng.decimal(0.5, 4),
        density=rng.decimal(0.9, 1.4),
    )


def nominal_stress(case: Case, along: Array, across: Array) -> Array:
    """∂W/∂λ for the stretch `along`."""
    return along ** (case.exponent - 1) + 2 * case.bulk_stiffness * (along * across - 1) * across - 1 / along


def uniform_dilatation(case: Case, radius: Array) -> Array:
    """The map with constant J that meets both edges."""
    ratio = (case.deformed_outer**2 - case.deformed_inner**2) / (case.outer_radius**2 - 1)
    return np.sqrt(case.deformed_inner**2 + ratio * (radius**2 - 1))


def solve(case: Case, equilibrate: bool = True, intervals: int = 28) -> Answer:
    """Find the radial map r(R) between the two displaced edges on a Chebyshev grid. Its radial and hoop stretches give
    the stresses, and the integral of the stored energy.
    """
    grid = Grid(intervals, case.outer_radius - 1)
    radius = 1 + grid.points

    def imbalance(deformed: Array) -> Array:
        radial, hoop = grid.slope(deformed), deformed / radius
        residual = grid.slope(radius * nominal_stress(case, radial, hoop)) - nominal_stress(case, hoop, radial)
        residual[..., [0, -1]] = deformed[..., [0, -1]] - [case.deformed_inner, case.deformed_outer]
        return residual

    deformed = uniform_dilatation(case, radius)
    if equilibrate:
        deformed = solve_collocation(imbalance, deformed)
    radial, hoop = grid.slope(deformed), deformed / radius
    require(radial.min() > 0, "the annulus is turned inside out")
    area = radial * hoop
    density = (radial**case.exponent + hoop**case.exponent) / case.exponent
    density += case.bulk_stiffness * (area - 1) ** 2 - np.log(area)
    return {
        "inner_radial_stretch": radial[0],
        "middle_radius": grid.at(deformed, grid.length / 2),
        "energy": 2 * math.pi * grid.integral(density * radius),
        "inner_hoop_stress": nominal_stress(case, hoop, radial)[0] / radial[0],
        "outer_radial_stress": nominal_stress(case, radial, hoop)[-1] / hoop[-1],
    }


@wraps(solve)
def solve_loaded(case: Case) -> Answer:
    answer = solve(case)
    require(abs(answer["outer_radial_stress"]) > 0.05, "the outer edge is nearly free of traction")
    return answer


@mistake("Assumes that J is uniform, which is an equilibrium only for special materials.")
def uniform_jacobian(case: Case) -> Answer:
    return solve(case, equilibrate=False)


@mistake("Reports the nominal stress, per undeformed length, where the Cauchy stress is asked for.")
def nominal_for_cauchy(case: Case) -> Answer:
    right = solve(case)
    return {
        **right,
        "inner_hoop_stress": right["inner_hoop_stress"] * right["inner_radial_stretch"],
        "outer_radial_stress": right["outer_radial_stress"] * case.deformed_outer / case.outer_radius,
    }


def setting(case: Case, inner: str) -> str:
    return (
        f"A plane elastic body occupies the annulus 1 ≤ R ≤ B, with B = {case.outer_radius}. Its stored energy per "
        "undeformed area is the polyconvex function W = (λ1^p + λ2^p)/p + κ·(J − 1)² − ln J, where λ1 and λ2 are the "
        f"principal stretches, J = λ1·λ2, p = {case.exponent} and κ = {case.bulk_stiffness}. Consider radial "
        f"deformations (R, Θ) → (r(R), Θ) with r′ > 0 and both edges clamped: r(B) = {case.deformed_outer} and "
        f"r(1) {inner}. With the edges so held, the body takes the one "
        "among them that has the least total energy. All quantities are dimensionless."
    )


def aside(case: Case) -> str:
    return f"Its density is {case.density}. It is at rest, and there is no body force."


EQUATIONS = (
    "With λ1 = r′, λ2 = r/R and W_i = ∂W/∂λ_i, equilibrium is (R·W_1)′ = W_2. The total energy is 2π·∫ W·R dR, and the "
    "radial and hoop Cauchy stresses are W_1/λ2 and W_2/λ1."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.deformed_inner}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, stretch: str) -> str:
    unknown = "between {} and {}".format(*INNER_BOUNDS)
    return f"{setting(case, unknown)} At the inner edge, r′(1) = {stretch}.\n\n{aside(case)}"


FIELDS = {
    "inner_radial_stretch": Number("r′(1)"),
    "middle_radius": Number("r at R = (1 + B)/2", relative=1e-4),
    "energy": Number("the integral of W, exactly as written, over the undeformed annulus", relative=1e-4),
    "inner_hoop_stress": Number("the hoop Cauchy stress at the inner edge, with tension positive"),
    "outer_radial_stress": Number("the radial Cauchy stress at the outer edge, with tension positive"),
}

FAMILY = stem_family(
    "MATH2",
    draw=draw,
    solve=solve_loaded,
    pose=pose,
    fields=FIELDS,
    mistakes=[uniform_jacobian, nominal_for_cauchy],
    inverse=Inverse(
        "deformed_inner",
        Number("r(1)"),
        INNER_BOUNDS,
        "inner_radial_stretch",
        pose_inverse,
        observe=lambda case: solve(case)["inner_radial_stretch"],
    ),
)
