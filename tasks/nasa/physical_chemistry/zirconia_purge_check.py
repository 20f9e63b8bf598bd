"""Oxygen left in a purged line, from a zirconia cell with an offset and unequal pressures."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GAS_CONSTANT, FARADAY, AIR_OXYGEN = 8.31446, 96485.3, 0.2095


@dataclass(frozen=True)
class Case:
    cell_c: int
    reading_mv: float
    offset_mv: float
    ambient_kpa: float
    line_kpa: int
    allowed_ppm: int
    sample_ml_per_min: Spare[int]


def draw(rng: Draws) -> Case:
    case = Case(
        cell_c=rng.integer(650, 800, step=5),
        reading_mv=rng.decimal(120, 185, digits=1),
        offset_mv=rng.choice((-1, 1)) * rng.decimal(0.8, 4, digits=1),
        ambient_kpa=rng.decimal(84, 102, digits=1),
        line_kpa=rng.integer(130, 280),
        allowed_ppm=rng.integer(30, 140, step=5),
        sample_ml_per_min=rng.integer(100, 500, step=50),
    )
    require_margin(solve(case)["oxygen_ppm"], case.allowed_ppm)
    return case


def reduction(case: Case, *, electrons: int = 4) -> Answer:
    thermal_mv = 1000 * GAS_CONSTANT * (case.cell_c + 273.15) / (electrons * FARADAY)
    reference_pa = AIR_OXYGEN * case.ambient_kpa * 1000
    oxygen_pa = reference_pa * math.exp(-(case.reading_mv - case.offset_mv) / thermal_mv)
    oxygen_ppm = oxygen_pa / case.line_kpa * 1000
    return {
        "oxygen_pa": oxygen_pa,
        "oxygen_ppm": oxygen_ppm,
        "reading_at_limit_mv": case.reading_mv + thermal_mv * math.log(oxygen_ppm / case.allowed_ppm),
        "purge_complete": oxygen_ppm <= case.allowed_ppm,
    }


def solve(case: Case) -> Answer:
    """The Nernst equation turns the cell's voltage into a ratio of oxygen pressures against the reference air. Divide
    the line's oxygen pressure by its total pressure for the fraction.
    """
    return reduction(case)


@mistake("Compares mole fractions across the cell, which responds to partial pressures.")
def ignores_line_pressure(case: Case) -> Answer:
    return solve(replace(case, ambient_kpa=case.line_kpa))


@mistake("Transfers two electrons, as for one oxide ion, where a molecule of oxygen takes four.")
def transfers_two_electrons(case: Case) -> Answer:
    return reduction(case, electrons=2)


@mistake("Takes the reading as the Nernst voltage, with the offset still in it.")
def keeps_offset(case: Case) -> Answer:
    return solve(replace(case, offset_mv=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A hydrogen line is purged with nitrogen before loading. A zirconia oxygen cell at {case.cell_c} °C has one "
        f"electrode in the line, at {case.line_kpa} kPa absolute, and the other in dry air ({AIR_OXYGEN} oxygen by "
        f"mole) at {case.ambient_kpa} kPa. It reads {case.reading_mv} mV, and the reading rises as the line's oxygen "
        f"falls. With the same air at the same pressure on both sides it read {case.offset_mv} mV; apart from that "
        f"constant offset it is ideal. The purge is complete at {case.allowed_ppm} ppm of oxygen by mole or less. Take "
        f"R = {GAS_CONSTANT} J/(mol·K), F = {FARADAY} C/mol and 0 °C = 273.15 K."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe reading is the offset plus [RT/(4F)]·ln(p_air/p_line), in the partial pressures of "
            "oxygen on the two sides."
        )
    return f"{problem} Gas passes the cell at {case.sample_ml_per_min} mL/min."


FIELDS = {
    "oxygen_pa": Number("the partial pressure of oxygen in the line, in Pa"),
    "oxygen_ppm": Number("its mole fraction, in ppm"),
    "reading_at_limit_mv": Number("what the cell would read, offset included, with the line at the limit, in mV"),
    "purge_complete": Boolean("whether the purge is complete"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[ignores_line_pressure, transfers_two_electrons, keeps_offset],
)
