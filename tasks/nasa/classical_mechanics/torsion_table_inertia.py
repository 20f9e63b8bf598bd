"""A moment of inertia and its uncertainty from three periods that share one tare."""

import math
from dataclasses import dataclass, replace

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    tare_s: float
    standard_s: float
    article_s: float
    standard_kg_m2: float
    mass_kg: float
    offset_mm: int
    timing_sigma_ms: float
    amplitude_deg: Spare[float]


def draw(rng: Draws) -> Case:
    tare_s = rng.decimal(1, 2, digits=3)
    return Case(
        tare_s=tare_s,
        standard_s=round(tare_s * rng.decimal(1.2, 1.6), 3),
        article_s=round(tare_s * rng.decimal(1.5, 2.4), 3),
        standard_kg_m2=rng.decimal(4, 12),
        mass_kg=rng.decimal(40, 120, digits=1),
        offset_mm=rng.integer(40, 130),
        timing_sigma_ms=rng.decimal(0.3, 2, digits=1),
        amplitude_deg=rng.decimal(0.5, 2, digits=1),
    )


def solve(case: Case, tare_is_shared: bool = True) -> Answer:
    """The squared period is linear in the inertia, so the standard calibrates the table against its tare. Propagate the
    three timing errors to first order.
    """
    standard_gain = case.standard_s**2 - case.tare_s**2
    ratio = (case.article_s**2 - case.tare_s**2) / standard_gain
    scale = case.standard_kg_m2 / standard_gain
    tare_weight = ratio - 1 if tare_is_shared else math.hypot(ratio, 1)
    sensitivity = 2 * scale * math.hypot(case.article_s, ratio * case.standard_s, tare_weight * case.tare_s)
    return {
        "stiffness_n_m_per_rad": 4 * math.pi**2 * scale,
        "inertia_kg_m2": ratio * case.standard_kg_m2 - case.mass_kg * (case.offset_mm / 1000) ** 2,
        "inertia_sigma_kg_m2": sensitivity * case.timing_sigma_ms / 1000,
    }


@mistake("Treats the one tare period as two independent measurements, in the numerator and the denominator.")
def tare_counted_twice(case: Case) -> Answer:
    return solve(case, tare_is_shared=False)


@mistake("Reports the inertia about the table's axis rather than about the centre of mass.")
def no_axis_transfer(case: Case) -> Answer:
    return solve(replace(case, offset_mm=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"An undamped torsion table on a fixed vertical axis has a period of {case.tare_s} s empty, {case.standard_s} "
        f"s with only a standard of {case.standard_kg_m2} kg·m² about that axis, and {case.article_s} s with only a "
        f"{case.mass_kg} kg instrument, whose centre of mass is {case.offset_mm} mm off the axis. Each of the three "
        f"periods was measured once, independently, with a standard deviation of {case.timing_sigma_ms} ms. All else "
        "is exact; propagate errors to first order."
    )
    if level == 1:
        return (
            f"{problem}\n\nA period is T = 2π√(I_total/k), so the instrument's inertia is I = I_std·(T_inst² − "
            "T_empty²)/(T_std² − T_empty²) − md². Its variance is σ²·Σ(∂I/∂T)² over the three periods."
        )
    return f"{problem}\n\nThe table swung through ±{case.amplitude_deg}°."


FIELDS = {
    "stiffness_n_m_per_rad": Number("the table's torsional stiffness, in N·m/rad"),
    "inertia_kg_m2": Number(
        "the instrument's moment of inertia about the vertical through its centre of mass, in kg·m²"
    ),
    "inertia_sigma_kg_m2": Number("the standard deviation of that value, in kg·m²"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[tare_counted_twice, no_axis_transfer]
)
