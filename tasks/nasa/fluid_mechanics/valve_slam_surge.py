"""The surge from a slammed valve in an elastic pipe, and whether its rebound parts the column."""

import math
from dataclasses import dataclass

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

AMBIENT_KPA = 101.3


@dataclass(frozen=True)
class Case:
    bore_mm: int
    wall_mm: float
    length_m: int
    pipe_gpa: int
    density: int
    bulk_gpa: float
    vapour_kpa: float
    flow_l_per_s: float
    line_gauge_kpa: int
    closing_ms: int
    yield_mpa: Spare[int]


def draw(rng: Draws) -> Case:
    bore_mm = rng.integer(100, 300, step=5)
    return Case(
        bore_mm=bore_mm,
        wall_mm=rng.decimal(3, 7, digits=1),
        length_m=rng.integer(80, 400),
        pipe_gpa=rng.integer(190, 207),
        density=rng.integer(795, 820),
        bulk_gpa=rng.decimal(1.2, 1.5),
        vapour_kpa=rng.decimal(1, 4, digits=1),
        flow_l_per_s=round(bore_mm * bore_mm * rng.decimal(0.6, 1.7) / 1000, 1),
        line_gauge_kpa=rng.integer(700, 1700, step=10),
        closing_ms=rng.integer(20, 90, step=5),
        yield_mpa=rng.integer(200, 290, step=5),
    )


def solve(case: Case, wall_stretches: bool = True, ramps: bool = False) -> Answer:
    """Find the wave speed in the line, and the surge from stopping the flow. The column parts if a rebound of the same
    size would fall below the vapour pressure.
    """
    stretch = case.bulk_gpa * case.bore_mm / (case.pipe_gpa * case.wall_mm) if wall_stretches else 0
    wave_speed = math.sqrt(1e9 * case.bulk_gpa / case.density / (1 + stretch))
    speed = case.flow_l_per_s / 1000 / (math.pi * (case.bore_mm / 2000) ** 2)
    surge_kpa = case.density * speed * (case.length_m / case.closing_ms if ramps else wave_speed / 1000)
    reserve_kpa = case.line_gauge_kpa + AMBIENT_KPA - case.vapour_kpa
    require_margin(surge_kpa, reserve_kpa)
    peak_kpa = case.line_gauge_kpa + surge_kpa
    return {
        "round_trip_ms": 2000 * case.length_m / wave_speed,
        "peak_gauge_kpa": peak_kpa,
        "hoop_stress_mpa": peak_kpa / 1000 * case.bore_mm / (2 * case.wall_mm),
        "column_parts": surge_kpa > reserve_kpa,
    }


@mistake("Uses the speed of sound in the unconfined liquid.")
def rigid_pipe(case: Case) -> Answer:
    return solve(case, wall_stretches=False)


@mistake("Decelerates the whole column over the closing time, although the wave has not yet returned.")
def rigid_column(case: Case) -> Answer:
    return solve(case, ramps=True)


def pose(case: Case, level: int) -> str:
    problem = (
        f"Kerosene ({case.density} kg/m³, bulk modulus {case.bulk_gpa} GPa, vapour pressure {case.vapour_kpa} kPa "
        f"absolute) flows at {case.flow_l_per_s} L/s from a large run tank along {case.length_m} m of level pipe to a "
        f"valve that shuts in {case.closing_ms} ms. The pipe has a {case.bore_mm} mm bore, a {case.wall_mm} mm wall "
        f"and a Young's modulus of {case.pipe_gpa} GPa. Treat it as thin-walled, with the bore as its diameter, and "
        f"free of axial stress. Neglect friction and velocity head: the whole line starts at {case.line_gauge_kpa} "
        f"kPa gauge, under an ambient {AMBIENT_KPA} kPa. Use linear water-hammer theory."
    )
    if level == 1:
        return (
            f"{problem}\n\nWaves travel at a = √[(K/ρ)/(1 + KD/(Ee))]. A closure faster than 2L/a raises the pressure "
            "by ρaV, and the rebound later lowers it as far below its starting value. The hoop stress is "
            "p_gauge·D/(2e)."
        )
    return f"{problem}\n\nThe steel yields at {case.yield_mpa} MPa."


FIELDS = {
    "round_trip_ms": Number("the time that a wave takes from the valve to the tank and back, in ms"),
    "peak_gauge_kpa": Number("the first pressure peak at the valve, in kPa gauge"),
    "hoop_stress_mpa": Number("the hoop stress at that peak, in MPa"),
    "column_parts": Boolean("whether the rebound would take the pressure below the vapour pressure"),
}

FAMILY = ground_family("work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[rigid_pipe, rigid_column])
