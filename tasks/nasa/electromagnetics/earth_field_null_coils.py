"""Whether a supply can null the Earth's vertical field with a warm pair of square coils."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

MU_0 = 4e-7 * math.pi
COPPER_PER_K = 0.00393


@dataclass(frozen=True)
class Case:
    side_m: float
    spacing_m: float
    turns: int
    field_ut: float
    dip_deg: int
    wire_mohm_per_m: float
    winding_c: int
    supply_v: int
    declination_deg: Spare[float]


def draw(rng: Draws) -> Case:
    side_m = rng.decimal(1.5, 3)
    return Case(
        side_m=side_m,
        spacing_m=round(side_m * rng.decimal(0.45, 0.7), 2),
        turns=rng.integer(20, 70),
        field_ut=rng.decimal(45, 56, digits=1),
        dip_deg=rng.integer(52, 72),
        wire_mohm_per_m=rng.choice([8.28, 10.4, 13.2, 16.6]),
        winding_c=rng.integer(35, 70),
        supply_v=rng.integer(8, 20),
        declination_deg=rng.decimal(2, 14, digits=1),
    )


def solve(case: Case, vertical_only: bool = True) -> Answer:
    """The Biot–Savart law gives the field per ampere midway between two square coils. The nulling current and the
    winding's resistance then give the voltage.
    """
    height2, side2 = (case.spacing_m / 2) ** 2, case.side_m**2
    ut_per_a = 1e6 * MU_0 * case.turns * side2 / (math.pi * (height2 + side2 / 4) * math.sqrt(height2 + side2 / 2))
    current_a = case.field_ut * (math.sin(math.radians(case.dip_deg)) if vertical_only else 1) / ut_per_a
    cold_ohm = 8 * case.side_m * case.turns * case.wire_mohm_per_m / 1000
    voltage_v = current_a * cold_ohm * (1 + COPPER_PER_K * (case.winding_c - 20))
    require_margin(voltage_v, case.supply_v)
    return {
        "coil_constant_ut_per_a": ut_per_a,
        "current_a": current_a,
        "voltage_v": voltage_v,
        "supply_suffices": voltage_v <= case.supply_v,
    }


@mistake("Sizes the supply for the winding's resistance at 20 °C.")
def cold_copper(case: Case) -> Answer:
    return solve(replace(case, winding_c=20))


@mistake("Cancels the field's whole magnitude rather than its vertical component.")
def nulls_total_field(case: Case) -> Answer:
    return solve(case, vertical_only=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A magnetic test facility has two horizontal, coaxial square coils of side {case.side_m} m, {case.spacing_m} "
        f"m apart, with {case.turns} thin turns each, in series and aiding. They must cancel the vertical component "
        f"of the Earth's field at the point midway between their centres. That field is {case.field_ut} µT, inclined "
        f"{case.dip_deg}° below the horizontal. The wire has {case.wire_mohm_per_m} mΩ/m at 20 °C, rising by "
        f"{COPPER_PER_K} of that value per kelvin, and runs at {case.winding_c} °C; neglect the leads. The supply "
        f"gives at most {case.supply_v} V. μ₀ = 4π×10⁻⁷ H/m."
    )
    if level == 1:
        return (
            f"{problem}\n\nOn its axis, at distance z, one square coil of side L gives B = μ₀NIL²/[2π(z² + L²/4)√(z² "
            "+ L²/2)]. The vertical component is the field times the sine of its inclination, and V = IR for both "
            "coils' wire."
        )
    return f"{problem}\n\nThe magnetic declination is {case.declination_deg}° west."


FIELDS = {
    "coil_constant_ut_per_a": Number("the pair's field at that point per unit current, in µT/A"),
    "current_a": Number("the size of the current needed, in A"),
    "voltage_v": Number("the voltage across the warm pair, in V"),
    "supply_suffices": Boolean("whether the supply can give it"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[cold_copper, nulls_total_field]
)
