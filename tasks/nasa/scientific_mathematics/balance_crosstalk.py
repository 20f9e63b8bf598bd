"""Loads and their worst-case error from a two-component balance with strong cross-talk."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    per_axial: tuple[float, float]
    per_side: tuple[float, float]
    readings_uv: tuple[int, int]
    errors_uv: tuple[int, int]
    allowed_error_n: float
    excitation_v: Spare[int]


def draw(rng: Draws) -> Case:
    per_axial, per_side = (rng.decimal(19, 24), rng.decimal(9, 14)), (rng.decimal(14.5, 18), rng.decimal(19, 24))
    axial_n, side_n = rng.integer(200, 900), rng.integer(40, 200)
    first, second = (
        round(axial_n * per_axial[bridge] + side_n * per_side[bridge]) + rng.integer(-9, 9) for bridge in (0, 1)
    )
    case = Case(
        per_axial=per_axial,
        per_side=per_side,
        readings_uv=(first, second),
        errors_uv=(rng.integer(10, 40), rng.integer(10, 40)),
        allowed_error_n=rng.decimal(2.2, 3.8, digits=1),
        excitation_v=rng.integer(5, 12),
    )
    require_margin(solve(case)["side_error_n"], case.allowed_error_n)
    return case


def loads(case: Case, matrix: NDArray[np.float64], *, error_norm: int = 1) -> Answer:
    inverse = np.linalg.inv(matrix)
    axial_n, side_n = inverse @ case.readings_uv
    side_error_n = np.linalg.norm(inverse[1] * case.errors_uv, error_norm)
    return {
        "axial_n": axial_n,
        "side_n": side_n,
        "condition_number": np.linalg.cond(matrix),
        "side_error_n": side_error_n,
        "accurate_enough": side_error_n <= case.allowed_error_n,
    }


def solve(case: Case) -> Answer:
    """Invert the calibration matrix to get the loads from the readings. The same inverse carries the readings' errors
    into the side load.
    """
    return loads(case, np.column_stack([case.per_axial, case.per_side]))


@mistake("Enters each calibration load's responses as a row, where they are a column.")
def transposes_matrix(case: Case) -> Answer:
    return loads(case, np.vstack([case.per_axial, case.per_side]))


@mistake("Adds the errors in quadrature, where a guaranteed bound adds their magnitudes.")
def adds_in_quadrature(case: Case) -> Answer:
    return loads(case, np.column_stack([case.per_axial, case.per_side]), error_norm=2)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A linear thrust balance has two bridges. In calibration, a pure axial load gave {case.per_axial[0]} µV/N on "
        f"bridge 1 and {case.per_axial[1]} µV/N on bridge 2; a pure side load gave {case.per_side[0]} and "
        f"{case.per_side[1]} µV/N. Take these as exact. In a firing the zeroed bridges read {case.readings_uv[0]} and "
        f"{case.readings_uv[1]} µV, with errors known only to lie within ±{case.errors_uv[0]} and ±{case.errors_uv[1]} "
        f"µV. The side load must be guaranteed to within {case.allowed_error_n} N."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe readings are v = C·f, where each column of C is the response to one load. The worst "
            "error of load i is Σⱼ|C⁻¹ᵢⱼ|·eⱼ, and the condition number is C's largest singular value over its "
            "smallest."
        )
    return f"{problem} The bridges are excited at {case.excitation_v} V throughout."


FIELDS = {
    "axial_n": Number("the axial load, in N"),
    "side_n": Number("the side load, in N"),
    "condition_number": Number("the 2-norm condition number of the calibration matrix"),
    "side_error_n": Number("the largest possible error of the side load, in N"),
    "accurate_enough": Boolean("whether the side load is guaranteed as required"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[transposes_matrix, adds_in_quadrature]
)
