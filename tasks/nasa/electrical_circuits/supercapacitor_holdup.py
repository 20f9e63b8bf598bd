"""How long an aged supercapacitor string carries a constant-power load before a limit trips."""

import math
from dataclasses import dataclass, replace

from ....graders import Number, Text
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    cells: int
    cell_f: int
    cell_mohm: float
    cell_v: float
    fade_percent: int
    growth_percent: int
    load_w: int
    efficiency: float
    cutoff_v: float
    trip_a: int
    cell_g: Spare[int]


def draw(rng: Draws) -> Case:
    cells = rng.integer(10, 20)
    return Case(
        cells=cells,
        cell_f=rng.integer(100, 400, step=10),
        cell_mohm=rng.decimal(3, 7, digits=1),
        cell_v=rng.decimal(2.3, 2.65),
        fade_percent=rng.integer(10, 25),
        growth_percent=rng.integer(40, 100, step=5),
        load_w=cells * rng.integer(25, 50),
        efficiency=rng.decimal(0.86, 0.95),
        cutoff_v=round(cells * rng.decimal(1, 1.5), 1),
        trip_a=rng.integer(26, 42),
        cell_g=rng.integer(30, 80),
    )


def solve(case: Case, limit_on_terminals: bool = True) -> Answer:
    """Reduce the string to one capacitance and one series resistance. Find which limit the falling voltage meets first,
    and balance the energy down to there at constant power.
    """
    farads = case.cell_f * (1 - case.fade_percent / 100) / case.cells
    ohms = case.cell_mohm / 1000 * (1 + case.growth_percent / 100) * case.cells
    power_w, charged_v = case.load_w / case.efficiency, case.cells * case.cell_v
    start_v = (charged_v + math.sqrt(charged_v**2 - 4 * power_w * ohms)) / 2
    trip_v = power_w / case.trip_a
    require_margin(trip_v, case.cutoff_v)
    end_v = max(trip_v, case.cutoff_v)
    require(1.1 * math.sqrt(power_w * ohms) < end_v < 0.9 * start_v, "the string collapses, or trips at once")
    inner_end_v = end_v + power_w * ohms / end_v
    released_j = farads * (charged_v**2 - (inner_end_v if limit_on_terminals else end_v) ** 2) / 2
    delivered_j = farads * ((start_v**2 - end_v**2) / 2 - power_w * ohms * math.log(start_v / end_v))
    heat_j = released_j - delivered_j if limit_on_terminals else 0
    return {
        "initial_terminal_v": start_v,
        "holdup_s": (released_j - heat_j) / power_w,
        "string_heat_j": heat_j,
        "ended_by": "overcurrent" if trip_v > case.cutoff_v else "undervoltage",
    }


@mistake("Divides the stored energy above the end voltage by the power, with no drop or loss in the string.")
def stored_energy_over_power(case: Case) -> Answer:
    return solve(case, limit_on_terminals=False)


@mistake("Uses the cells' values when new.")
def new_cells(case: Case) -> Answer:
    return solve(replace(case, fade_percent=0, growth_percent=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A range-safety console rides through outages on {case.cells} equal supercapacitors in series, each resting "
        f"at {case.cell_v} V. When new, each is an ideal {case.cell_f} F in series with {case.cell_mohm} mΩ. Work at "
        f"end of life, when capacitance has fallen by {case.fade_percent}% and resistance has risen by "
        f"{case.growth_percent}%. A converter of constant efficiency {case.efficiency} delivers {case.load_w} W from "
        "the string, at the higher of the two possible terminal voltages. It stops when the string's terminals fall "
        f"to {case.cutoff_v} V or its input current reaches {case.trip_a} A, whichever comes first."
    )
    if level == 1:
        return (
            f"{problem}\n\nFor string values C and R and input power P, the terminal voltage V and the capacitors' "
            "own voltage U are related by U = V + PR/V. The run ends at V₁ = max(cutoff, P/I_trip), and lasts t = "
            "(C/P)[(V₀² − V₁²)/2 − PR·ln(V₀/V₁)]. The heat is C(U₀² − U₁²)/2 − Pt."
        )
    return f"{problem}\n\nEach cell has a mass of {case.cell_g} g."


FIELDS = {
    "initial_terminal_v": Number("the string's terminal voltage as the load comes on, in V"),
    "holdup_s": Number("how long the converter runs, in s"),
    "string_heat_j": Number("the heat made in the string's resistance meanwhile, in J"),
    "ended_by": Text("the limit that stops it", choices=("undervoltage", "overcurrent")),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[stored_energy_over_power, new_cells]
)
