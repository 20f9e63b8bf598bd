"""Spore burden of flight hardware from a dilution series with crowded and sparse plates."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Integer, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

DILUTIONS = (1, 4, 16, 64)


@dataclass(frozen=True)
class Case:
    counts: tuple[tuple[int, int], ...]
    extract_ml: int
    plated_ml: float
    wiped_m2: float
    efficiency: float
    allowed_per_m2: int
    incubation_h: Spare[int]


def draw(rng: Draws) -> Case:
    undiluted = rng.integer(450, 1600)

    def colonies(dilution: int) -> int:
        count = undiluted * rng.decimal(0.8, 1.2) / dilution
        return round(count if count < 300 else 300 + (count - 300) / 3)  # crowded colonies merge

    case = Case(
        counts=tuple((colonies(dilution), colonies(dilution)) for dilution in DILUTIONS),
        extract_ml=rng.integer(20, 60, step=5),
        plated_ml=rng.choice((1.0, 2.0, 2.5, 4.0)),
        wiped_m2=rng.decimal(0.3, 1),
        efficiency=rng.decimal(0.2, 0.55),
        allowed_per_m2=rng.integer(40_000, 110_000, step=5000),
        incubation_h=rng.choice((48, 72)),
    )
    require_margin(solve(case)["spores_per_m2"], case.allowed_per_m2)
    return case


def burden(case: Case, *, countable_only: bool = True) -> Answer:
    plates = [
        (count, case.plated_ml / dilution)
        for dilution, pair in zip(DILUTIONS, case.counts, strict=True)
        for count in pair
        if 30 <= count <= 300 or not countable_only
    ]
    colonies = sum(count for count, _ in plates)
    per_ml = colonies / sum(extract_ml for _, extract_ml in plates)
    per_m2 = per_ml * case.extract_ml / (case.efficiency * case.wiped_m2)
    return {
        "colonies_used": colonies,
        "extract_cfu_per_ml": per_ml,
        "spores_per_m2": per_m2,
        "standard_error_per_m2": per_m2 / math.sqrt(colonies),
        "surface_passes": per_m2 <= case.allowed_per_m2,
    }


def solve(case: Case) -> Answer:
    """Pool the plates' colonies over the volume of extract that they stand for, and scale up to the wiped area. The
    count's error is Poisson.
    """
    return burden(case)


@mistake("Pools every plate, including the crowded ones that count low.")
def pools_uncountable_plates(case: Case) -> Answer:
    return burden(case, countable_only=False)


@mistake("Reports the spores that the wipe recovered as those on the surface.")
def ignores_recovery_efficiency(case: Case) -> Answer:
    return solve(replace(case, efficiency=1))


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- dilution factor {dilution}: {first} and {second} colonies"
        for dilution, (first, second) in zip(DILUTIONS, case.counts, strict=True)
    )
    problem = (
        f"A planetary-protection assay wipes {case.wiped_m2} m² of a shipping container before cleaning, and extracts "
        f"the wipe into {case.extract_ml} mL. Wiping and extraction together recover a fraction {case.efficiency} of "
        f"the spores, and each forms one colony. Two plates of {case.plated_ml} mL each are poured at every dilution "
        f"of the extract:\n\n{table}\n\nA plate is countable if it has 30 to 300 colonies inclusive, whatever its twin "
        "has. Use the Poisson maximum-likelihood estimate from the countable plates alone, taking them as ordinary "
        f"Poisson counts. The surface passes at an estimate of {case.allowed_per_m2} spores/m² or less."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe extract's concentration is the sum of the colonies over the sum of the undiluted "
            "volumes plated, with a relative standard error of 1/√(colonies). The surface density is the spores in "
            "the whole extract over (efficiency × area)."
        )
    return f"{problem} The plates were incubated for {case.incubation_h} h."


FIELDS = {
    "colonies_used": Integer("the sum of the colonies on countable plates"),
    "extract_cfu_per_ml": Number("the undiluted extract's concentration, in CFU/mL"),
    "spores_per_m2": Number("the spore density on the surface before wiping, per m²"),
    "standard_error_per_m2": Number("its standard error from Poisson counting alone, per m²"),
    "surface_passes": Boolean("whether the surface passes"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[pools_uncountable_plates, ignores_recovery_efficiency],
)
