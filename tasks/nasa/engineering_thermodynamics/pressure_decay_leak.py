"""A leak rate from gauge readings taken while the temperature and the barometer moved."""

from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

GAS_CONSTANT = 296.8
ZERO_C = 273.15
STANDARD_KPA = 101.325


@dataclass(frozen=True)
class Case:
    volume_l: int
    hours: int
    gauge_kpa: tuple[float, ...]
    barometer_kpa: tuple[float, ...]
    gas_c: tuple[float, ...]
    allowed_sccm: float
    proof_kpa: Spare[int]


def draw(rng: Draws) -> Case:
    start_kpa, start_c = rng.decimal(200, 450, digits=1), rng.decimal(17, 27, digits=1)
    return Case(
        volume_l=rng.integer(40, 120),
        hours=rng.integer(12, 36),
        gauge_kpa=(start_kpa, round(start_kpa - rng.decimal(8, 20, digits=1), 1)),
        barometer_kpa=(rng.decimal(99.5, 102.5), rng.decimal(99.5, 102.5)),
        gas_c=(start_c, round(start_c + rng.decimal(-4, 4, digits=1), 1)),
        allowed_sccm=rng.decimal(4, 10, digits=1),
        proof_kpa=rng.integer(700, 1000, step=50),
    )


def solve(case: Case, cools: bool = True) -> Answer:
    """By the ideal gas law, the gas that was lost shows as a drop in pressure at the starting temperature. Convert that
    drop to a mass and to a standard flow.
    """
    start_k, end_k = case.gas_c[0] + ZERO_C, case.gas_c[1] + ZERO_C
    start_kpa, end_kpa = case.gauge_kpa[0] + case.barometer_kpa[0], case.gauge_kpa[1] + case.barometer_kpa[1]
    drop_kpa = start_kpa - end_kpa * (start_k / end_k if cools else 1)
    require(drop_kpa > 2, "the loss is lost in the corrections")
    leak_sccm = 1000 * case.volume_l * drop_kpa / STANDARD_KPA * ZERO_C / start_k / (60 * case.hours)
    require_margin(leak_sccm, case.allowed_sccm)
    return {
        "corrected_drop_kpa": drop_kpa,
        "mass_lost_g": 1000 * drop_kpa * case.volume_l / (GAS_CONSTANT * start_k),
        "leak_sccm": leak_sccm,
        "passes": leak_sccm <= case.allowed_sccm,
    }


@mistake("Applies the gas law to gauge pressures.")
def gauge_as_absolute(case: Case) -> Answer:
    return solve(replace(case, barometer_kpa=(0, 0)))


@mistake("Reads the whole pressure change as leakage, although the gas changed temperature.")
def ignores_temperature(case: Case) -> Answer:
    return solve(case, cools=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A rigid {case.volume_l} L manifold is locked up with nitrogen, an ideal gas with R = {GAS_CONSTANT} "
        f"J/(kg·K). At the start its gauge reads {case.gauge_kpa[0]} kPa above ambient, the barometer "
        f"{case.barometer_kpa[0]} kPa and the gas thermometer {case.gas_c[0]} °C. After {case.hours} h they read "
        f"{case.gauge_kpa[1]} kPa, {case.barometer_kpa[1]} kPa and {case.gas_c[1]} °C. The mean leak rate may be at "
        f"most {case.allowed_sccm} standard cm³/min, at 0 °C ({ZERO_C} K) and {STANDARD_KPA} kPa."
    )
    if level == 1:
        return (
            f"{problem}\n\nAbsolute pressure is gauge plus barometer, and m = pV/(RT). The corrected drop is p₁ − "
            "p₂T₁/T₂. A mass m has the standard volume mRT_std/p_std."
        )
    return f"{problem}\n\nThe manifold was proof-tested to {case.proof_kpa} kPa."


FIELDS = {
    "corrected_drop_kpa": Number(
        "the fall in absolute pressure, with the final state brought to the starting temperature, in kPa"
    ),
    "mass_lost_g": Number("the nitrogen lost, in g"),
    "leak_sccm": Number("the mean leak rate, in standard cm³/min"),
    "passes": Boolean("whether the leak is allowed"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[gauge_as_absolute, ignores_temperature]
)
