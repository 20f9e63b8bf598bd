"""The water a still can recover before gypsum scale or chloride stops it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Number, Text
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GYPSUM_KSP = 2.6e-5


@dataclass(frozen=True)
class Case:
    calcium_mmol: float
    sulfate_mmol: float
    chloride_mmol: float
    allowed_saturation: float
    allowed_chloride_mmol: int
    batch_l: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        calcium_mmol=rng.decimal(2, 5),
        sulfate_mmol=rng.decimal(4, 10),
        chloride_mmol=rng.decimal(15, 45, digits=1),
        allowed_saturation=rng.decimal(1, 1.6),
        allowed_chloride_mmol=rng.integer(75, 170, step=5),
        batch_l=rng.integer(15, 40),
    )
    require_margin(solve(case)["gypsum_concentration_factor"], case.allowed_chloride_mmol / case.chloride_mmol)
    return case


def ionic_strength(case: Case) -> float:
    sodium_mmol = case.chloride_mmol + 2 * case.sulfate_mmol - 2 * case.calcium_mmol
    return (sodium_mmol + case.chloride_mmol + 4 * case.calcium_mmol + 4 * case.sulfate_mmol) / 2000


def divalent_activity_coefficient(strength: float) -> float:
    root = math.sqrt(strength)
    return 10 ** (-0.509 * 4 * (root / (1 + root) - 0.3 * strength))


def recovery(case: Case, coefficient_at: Callable[[float], float]) -> Answer:
    def saturation(factor: float) -> float:
        return (coefficient_at(factor) * factor / 1000) ** 2 * case.calcium_mmol * case.sulfate_mmol / GYPSUM_KSP

    gypsum_factor = brentq(lambda factor: saturation(factor) - case.allowed_saturation, 0.1, 50)
    chloride_factor = case.allowed_chloride_mmol / case.chloride_mmol
    return {
        "feed_ionic_strength": ionic_strength(case),
        "feed_saturation": saturation(1),
        "gypsum_concentration_factor": gypsum_factor,
        "greatest_recovery": 1 - 1 / min(gypsum_factor, chloride_factor),
        "limited_by": "gypsum" if gypsum_factor < chloride_factor else "chloride",
    }


def solve(case: Case) -> Answer:
    """Concentrating the brine scales every ion by one factor. Find the factors at which gypsum's saturation and the
    chloride reach their limits; the smaller one sets the recovery.
    """
    return recovery(case, lambda factor: divalent_activity_coefficient(factor * ionic_strength(case)))


@mistake("Puts concentrations in the solubility product, where it holds activities.")
def assumes_ideal_brine(case: Case) -> Answer:
    return recovery(case, lambda factor: 1)


@mistake("Keeps the feed's activity coefficients, though the ionic strength rises with the concentration.")
def freezes_activity_coefficients(case: Case) -> Answer:
    return recovery(case, lambda factor: divalent_activity_coefficient(ionic_strength(case)))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A still draws pure water from a wastewater simulant with {case.calcium_mmol} mmol/L Ca²⁺, "
        f"{case.sulfate_mmol} mmol/L SO₄²⁻ and {case.chloride_mmol} mmol/L Cl⁻. The only other ion is Na⁺, which makes "
        f"it neutral. In the brine, chloride may not exceed {case.allowed_chloride_mmol} mmol/L, and gypsum's "
        f"saturation ratio (the ion activity product over Ksp = {GYPSUM_KSP}) may not exceed "
        f"{case.allowed_saturation}. Nothing precipitates or pairs, volumes add, and water's activity is 1. At every "
        "ionic strength I, in mol/L, use log₁₀ γ = −0.509·z²·[√I/(1 + √I) − 0.3·I]."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe ionic strength is ½Σc·z², and the activity product is γ²·[Ca²⁺][SO₄²⁻] in mol/L. "
            "Recovering a fraction r of the volume multiplies every concentration, and so I, by 1/(1 − r)."
        )
    return f"{problem} A batch is {case.batch_l} L."


FIELDS = {
    "feed_ionic_strength": Number("the feed's ionic strength, in mol/L"),
    "feed_saturation": Number("the feed's gypsum saturation ratio"),
    "gypsum_concentration_factor": Number("brine over feed concentration at the gypsum limit, chloride's limit aside"),
    "greatest_recovery": Number("the greatest fraction of the feed's volume recovered within both limits"),
    "limited_by": Text("the limit that sets it", choices=("gypsum", "chloride")),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[assumes_ideal_brine, freezes_activity_coefficients],
)
