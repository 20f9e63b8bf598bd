"""Whether a liquid-oxygen transfer pump keeps its suction margin as the tank drains."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GRAVITY = 9.80665


@dataclass(frozen=True)
class Case:
    ullage_gauge_kpa: int
    barometer_kpa: float
    vapour_kpa: int
    density: int
    start_level_m: float
    end_level_m: float
    bore_mm: int
    loss_coefficient: float
    flow_l_per_s: int
    rated_l_per_s: int
    rated_npsh_m: float
    factor: float
    discharge_kpa: Spare[int]


def draw(rng: Draws) -> Case:
    flow = rng.integer(25, 48)
    return Case(
        ullage_gauge_kpa=rng.integer(120, 200),
        barometer_kpa=rng.decimal(92, 102, digits=1),
        vapour_kpa=rng.integer(105, 140),
        density=rng.integer(1120, 1140),
        start_level_m=rng.decimal(6, 12, digits=1),
        end_level_m=rng.decimal(0.8, 2.5, digits=1),
        bore_mm=rng.integer(120, 145),
        loss_coefficient=rng.decimal(2.5, 6, digits=1),
        flow_l_per_s=flow,
        rated_l_per_s=flow + rng.integer(2, 8) * rng.choice([-1, 1]),
        rated_npsh_m=rng.decimal(6.5, 11.5, digits=1),
        factor=rng.decimal(1.2, 1.5, digits=1),
        discharge_kpa=rng.integer(900, 2000, step=50),
    )


def solve(case: Case) -> Answer:
    """The available NPSH is the pressure head above the vapour pressure, plus the liquid level, less the line's loss.
    Compare it with the required NPSH, scaled to this flow.
    """
    speed = case.flow_l_per_s / 1000 / (math.pi * (case.bore_mm / 2000) ** 2)
    loss_m = case.loss_coefficient * speed**2 / (2 * GRAVITY)
    kpa_per_m = case.density * GRAVITY / 1000
    available_m = (case.ullage_gauge_kpa + case.barometer_kpa - case.vapour_kpa) / kpa_per_m + case.end_level_m - loss_m
    needed_m = case.factor * case.rated_npsh_m * (case.flow_l_per_s / case.rated_l_per_s) ** 2
    require_margin(available_m, needed_m)
    return {
        "line_loss_m": loss_m,
        "least_npsh_m": available_m,
        "least_ullage_gauge_kpa": case.ullage_gauge_kpa + (needed_m - available_m) * kpa_per_m,
        "transfer_is_go": available_m >= needed_m,
    }


@mistake("Sets a gauge ullage pressure against an absolute vapour pressure.")
def ullage_gauge_as_absolute(case: Case) -> Answer:
    return solve(replace(case, barometer_kpa=0))


@mistake("Checks the start of the transfer, although the margin is least at its end.")
def checks_the_full_tank(case: Case) -> Answer:
    return solve(replace(case, end_level_m=case.start_level_m))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A pump draws {case.flow_l_per_s} L/s of liquid oxygen ({case.density} kg/m³, vapour pressure "
        f"{case.vapour_kpa} kPa absolute) from a wide tank whose ullage is held at {case.ullage_gauge_kpa} kPa gauge, "
        f"under a barometer of {case.barometer_kpa} kPa. During the transfer the surface falls from "
        f"{case.start_level_m} to {case.end_level_m} m above the pump's inlet. The suction line has a {case.bore_mm} "
        f"mm bore and loses {case.loss_coefficient} velocity heads in all. The pump requires a net positive suction "
        f"head (NPSH, based on total pressure) of {case.rated_npsh_m} m at {case.rated_l_per_s} L/s, scaling as the "
        f"square of the flow. The available NPSH must be at least {case.factor} times that throughout. g = {GRAVITY} "
        "m/s²."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe available NPSH is (p_ullage,absolute − p_vapour)/(ρg) + z − KV²/(2g), for a surface at "
            "height z."
        )
    return f"{problem}\n\nThe pump discharges at {case.discharge_kpa} kPa gauge."


FIELDS = {
    "line_loss_m": Number("the head lost in the suction line, in m"),
    "least_npsh_m": Number("the least available NPSH during the transfer, in m"),
    "least_ullage_gauge_kpa": Number("the lowest ullage setting that meets the rule, in kPa gauge"),
    "transfer_is_go": Boolean("whether the present setting meets it"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ullage_gauge_as_absolute, checks_the_full_tank]
)
