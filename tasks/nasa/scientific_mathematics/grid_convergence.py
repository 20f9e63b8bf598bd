"""Observed order and discretisation error from three unevenly refined meshes."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

SAFETY_FACTOR = 1.25


@dataclass(frozen=True)
class Case:
    thousand_cells: tuple[int, int, int]
    drops_pa: tuple[float, float, float]
    wanted_percent: float
    reynolds: Spare[int]


def draw(rng: Draws) -> Case:
    coarse = rng.integer(60, 400)
    medium = round(coarse * rng.decimal(4, 7))
    fine_pa, step_pa = rng.decimal(800, 3000, digits=1), rng.choice((-1, 1)) * rng.decimal(8, 24, digits=1)
    case = Case(
        thousand_cells=(round(medium * rng.decimal(2.4, 3.4)), medium, coarse),
        drops_pa=(fine_pa, round(fine_pa + step_pa, 1), round(fine_pa + step_pa * rng.decimal(4.3, 5.8), 1)),
        wanted_percent=rng.decimal(0.2, 0.6),
        reynolds=rng.integer(20_000, 90_000, step=1000),
    )
    require(excess_ratio(case, 1.3, 3) < -0.01 and excess_ratio(case, 3, 3) > 0.01, "the order is not plausible")
    return case


def refinements(case: Case, dimensions: int) -> tuple[float, float]:
    fine, medium, coarse = case.thousand_cells
    return (fine / medium) ** (1 / dimensions), (medium / coarse) ** (1 / dimensions)


def excess_ratio(case: Case, order: float, dimensions: int) -> float:
    """By how much the ratio of successive changes at this order exceeds the one observed."""
    inner, outer = (ratio**order for ratio in refinements(case, dimensions))
    fine, medium, coarse = case.drops_pa
    return inner * (outer - 1) / (inner - 1) - (coarse - medium) / (medium - fine)


def convergence(case: Case, order: float, dimensions: int = 3) -> Answer:
    fine, medium, _ = case.drops_pa
    error_pa = (medium - fine) / (refinements(case, dimensions)[0] ** order - 1)
    index_percent = 100 * SAFETY_FACTOR * abs(error_pa) / fine
    million_cells = case.thousand_cells[0] / 1000 * (index_percent / case.wanted_percent) ** (dimensions / order)
    return {
        "observed_order": order,
        "fine_error_pa": error_pa,
        "convergence_index_percent": index_percent,
        "million_cells_needed": million_cells,
    }


def solve(case: Case) -> Answer:
    """Find the observed order from the changes between the three meshes. Richardson extrapolation then gives the fine
    mesh's error, the convergence index and the cells needed.
    """
    return convergence(case, brentq(lambda order: excess_ratio(case, order, 3), 0.1, 6))


@mistake("Uses the formula for a constant refinement ratio, though the two ratios differ.")
def assumes_constant_ratio(case: Case) -> Answer:
    fine, medium, coarse = case.drops_pa
    return convergence(case, math.log((coarse - medium) / (medium - fine), refinements(case, 3)[0]))


@mistake("Takes the ratio of cell counts as the ratio of cell sizes.")
def refines_by_cell_count(case: Case) -> Answer:
    return convergence(case, brentq(lambda order: excess_ratio(case, order, 1), 0.1, 6), dimensions=1)


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- {cells * 1000:,} cells: {drop_pa} Pa"
        for cells, drop_pa in zip(case.thousand_cells, case.drops_pa, strict=True)
    )
    problem = (
        "A three-dimensional flow simulation of a test stand's feed duct gives these pressure drops on three "
        "geometrically similar meshes of one domain:\n\n"
        f"{table}\n\nAssume that the error is exactly proportional to one power of the cell size. A mesh's convergence "
        f"index is {SAFETY_FACTOR} times the magnitude of its estimated error, as a percentage of the result on the "
        f"finest mesh above. The analysis plan asks for an index of {case.wanted_percent}%."
    )
    if level == 1:
        return (
            f"{problem}\n\nFit f = f₀ + C·h^p through the three results, with h = N^(−1/3) for N cells. Numbered from "
            "the finest, (f₃ − f₂)/(f₂ − f₁) = (h₃^p − h₂^p)/(h₂^p − h₁^p), which is solved for p by iteration."
        )
    return f"{problem} The Reynolds number is {case.reynolds}, and the scheme is formally of second order."


FIELDS = {
    "observed_order": Number("the observed order of convergence in the cell size"),
    "fine_error_pa": Number("the finest mesh's result less the extrapolated one, with its sign, in Pa"),
    "convergence_index_percent": Number("the finest mesh's convergence index, in percent"),
    "million_cells_needed": Number("the size of the mesh that would just give the wanted index, in millions of cells"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[assumes_constant_ratio, refines_by_cell_count],
)
