"""The true temperature behind a three-wire platinum reading with unequal leads and self-heating."""

import math
from dataclasses import dataclass, replace

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

LINEAR_PER_C = 3.9083e-3
QUADRATIC_PER_C2 = -5.775e-7


@dataclass(frozen=True)
class Case:
    current_ma: float
    reading_ohm: float
    leads_ohm: tuple[float, ...]
    dissipation_mw_per_k: float
    response_s: Spare[int]


def draw(rng: Draws) -> Case:
    lead_ohm = rng.decimal(1.5, 5)
    return Case(
        current_ma=rng.decimal(2, 4, digits=1),
        reading_ohm=rng.decimal(110, 175, digits=3),
        leads_ohm=(lead_ohm, round(lead_ohm + rng.decimal(0.15, 0.7) * rng.choice([-1, 1]), 2), rng.decimal(1.5, 5)),
        dissipation_mw_per_k=rng.decimal(0.8, 2.2, digits=1),
        response_s=rng.integer(2, 15),
    )


def temperature_c(ohm: float, quadratic: float) -> float:
    excess = ohm / 100 - 1
    return 2 * excess / (LINEAR_PER_C + math.sqrt(LINEAR_PER_C**2 + 4 * quadratic * excess))


def solve(case: Case, quadratic: float = QUADRATIC_PER_C2) -> Answer:
    """Find the element's resistance from the three-wire reading, and invert the platinum curve for its temperature. The
    fluid is colder by the self-heating.
    """
    element_ohm = case.reading_ohm - (case.leads_ohm[0] - case.leads_ohm[1])
    self_heating_k = case.current_ma**2 * element_ohm / 1000 / case.dissipation_mw_per_k
    fluid_c = temperature_c(element_ohm, quadratic) - self_heating_k
    error_k = temperature_c(case.reading_ohm, quadratic) - fluid_c
    require(abs(error_k) > 0.2, "the two errors cancel")
    return {
        "element_ohm": element_ohm,
        "self_heating_k": self_heating_k,
        "fluid_c": fluid_c,
        "display_error_k": error_k,
    }


@mistake("Trusts the three-wire connection to cancel leads that are not equal.")
def leads_cancel(case: Case) -> Answer:
    return solve(replace(case, leads_ohm=(0, 0, 0)))


@mistake("Converts resistance with the linear coefficient alone.")
def straight_line_platinum(case: Case) -> Answer:
    return solve(case, quadratic=0)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A platinum thermometer in a coolant line follows R = 100 Ω·(1 + At + Bt²) at t °C, with A = {LINEAR_PER_C} "
        f"and B = {QUADRATIC_PER_C2}. Lead 1 ({case.leads_ohm[0]} Ω) goes to one end of the element; leads 2 "
        f"({case.leads_ohm[1]} Ω) and 3 ({case.leads_ohm[2]} Ω) go to the other. The meter drives {case.current_ma} "
        "mA in through lead 1 and out through lead 2, and lead 3 carries none. From the voltages at its own "
        f"terminals it forms [(V₁ − V₃) − (V₃ − V₂)]/I = {case.reading_ohm} Ω, and displays the temperature that the "
        f"law above gives for that resistance. The element sheds {case.dissipation_mw_per_k} mW per kelvin above the "
        "fluid."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe reading is R + r₁ − r₂. The element is warmer than the fluid by I²R over its "
            "dissipation constant."
        )
    return f"{problem}\n\nThe probe's time constant is {case.response_s} s, and the state is steady."


FIELDS = {
    "element_ohm": Number("the element's resistance, in Ω"),
    "self_heating_k": Number("how much warmer it is than the fluid, in K"),
    "fluid_c": Number("the fluid's temperature, in °C"),
    "display_error_k": Number("the displayed temperature minus the fluid's, in K"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[leads_cancel, straight_line_platinum]
)
