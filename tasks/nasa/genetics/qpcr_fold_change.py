"""Change in a gene's expression from qPCR, with unequal efficiencies and two reference genes."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GENES = ("target", "reference A", "reference B")


@dataclass(frozen=True)
class Case:
    slopes: tuple[float, ...]
    control_cycles: tuple[float, ...]
    treated_cycles: tuple[float, ...]
    amplicon_bp: Spare[int]


def draw(rng: Draws) -> Case:
    control = tuple(rng.decimal(17, 27) for _ in GENES)
    loading = rng.decimal(-1.5, 1.5)
    shifts = (rng.decimal(-2.2, 0.1), rng.decimal(-0.6, 0.6), rng.decimal(-0.6, 0.6))
    case = Case(
        slopes=tuple(rng.decimal(-3.75, -3.33) for _ in GENES),
        control_cycles=control,
        treated_cycles=tuple(round(cycle + loading + shift, 2) for cycle, shift in zip(control, shifts, strict=True)),
        amplicon_bp=rng.integer(80, 160),
    )
    require_margin(solve(case)["fold_change"], 2)
    return case


def expression(case: Case, gains: list[float], mean: Callable[[list[float]], float]) -> Answer:
    assays = zip(gains, case.control_cycles, case.treated_cycles, strict=True)
    target, *references = (gain ** (control - treated) for gain, control, treated in assays)
    fold_change = target / mean(references)
    return {
        "target_quantity_ratio": target,
        "normalisation_factor": mean(references),
        "fold_change": fold_change,
        "induced": fold_change >= 2,
    }


def gains_per_cycle(case: Case) -> list[float]:
    return [10 ** (-1 / slope) for slope in case.slopes]


def solve(case: Case) -> Answer:
    """Each assay's quantity ratio is its gain per cycle, raised to the shift in threshold cycle. Normalise the target's
    ratio by the reference genes.
    """
    return expression(case, gains_per_cycle(case), statistics.geometric_mean)


@mistake("Uses 2^(−ΔΔCq), though the assays do not double in each cycle.")
def assumes_doubling(case: Case) -> Answer:
    return expression(case, [2, 2, 2], statistics.geometric_mean)


@mistake("Normalises to the first reference gene alone.")
def uses_one_reference(case: Case) -> Answer:
    return expression(case, gains_per_cycle(case), lambda references: references[0])


def pose(case: Case, level: int) -> str:
    assays = zip(GENES, case.slopes, case.control_cycles, case.treated_cycles, strict=True)
    table = "\n".join(
        f"- {gene}: slope {slope}, control Cq {control}, treated Cq {treated}"
        for gene, slope, control, treated in assays
    )
    problem = (
        "Seedlings grown on a clinostat (treated) are compared with upright controls by qPCR. Each slope is that of "
        "the assay's standard curve, Cq against log₁₀ of the template.\n\n"
        f"{table}\n\nUse each assay's own efficiency, and normalise to the geometric mean of the two references' "
        "quantities. The target counts as induced at a fold change of 2 or more."
    )
    if level == 1:
        return (
            f"{problem}\n\nAn assay multiplies its template by E = 10^(−1/slope) in each cycle, so its quantity ratio, "
            "treated over control, is E^(Cq_control − Cq_treated). The fold change is the target's ratio over the "
            "normalisation factor."
        )
    return f"{problem} The target's amplicon is {case.amplicon_bp} bp long."


FIELDS = {
    "target_quantity_ratio": Number("the target's template, treated over control, before normalisation"),
    "normalisation_factor": Number("the geometric mean of that ratio for the two references"),
    "fold_change": Number("the target's normalised expression, treated over control"),
    "induced": Boolean("whether the target counts as induced"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[assumes_doubling, uses_one_reference]
)
