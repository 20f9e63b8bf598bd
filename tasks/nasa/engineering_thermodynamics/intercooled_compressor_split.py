"""The least-power split of a two-stage compressor under a limit on its delivery temperature."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import brentq, minimize_scalar

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

CP = 1.005
GAMMA = 1.4
ZERO_C = 273.15


@dataclass(frozen=True)
class Case:
    flow_kg_per_s: float
    inlet_kpa: float
    inlet_c: int
    delivery_kpa: int
    efficiencies: tuple[float, ...]
    cooled_c: int
    cooler_drop_kpa: int
    limit_c: int
    receiver_m3: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        flow_kg_per_s=rng.decimal(0.5, 4),
        inlet_kpa=rng.decimal(95, 102, digits=1),
        inlet_c=rng.integer(10, 30),
        delivery_kpa=rng.integer(800, 1400, step=10),
        efficiencies=(rng.decimal(0.74, 0.86), rng.decimal(0.72, 0.84)),
        cooled_c=rng.integer(32, 50),
        cooler_drop_kpa=rng.integer(10, 35),
        limit_c=rng.integer(148, 188),
        receiver_m3=rng.integer(20, 90),
    )


def rise_k(inlet_c: float, ratio: float, efficiency: float) -> float:
    return (inlet_c + ZERO_C) * (ratio ** (1 - 1 / GAMMA) - 1) / efficiency


def solve(case: Case, equal_ratios: bool = False) -> Answer:
    """Each stage's work follows from its isentropic temperature rise and efficiency. Choose the intermediate pressure,
    and check it against the limit on the delivery temperature.
    """

    def first_rise_k(middle_kpa: float) -> float:
        return rise_k(case.inlet_c, middle_kpa / case.inlet_kpa, case.efficiencies[0])

    def second_rise_k(middle_kpa: float) -> float:
        return rise_k(case.cooled_c, case.delivery_kpa / (middle_kpa - case.cooler_drop_kpa), case.efficiencies[1])

    bounds = (case.inlet_kpa, case.delivery_kpa)
    best_kpa = minimize_scalar(lambda kpa: first_rise_k(kpa) + second_rise_k(kpa), bounds=bounds).x
    least_kpa = brentq(lambda kpa: case.cooled_c + second_rise_k(kpa) - case.limit_c, *bounds)
    require_margin(best_kpa, least_kpa)
    middle_kpa = math.sqrt(math.prod(bounds)) if equal_ratios else max(best_kpa, least_kpa)
    capacity_kw_per_k = case.flow_kg_per_s * CP
    return {
        "first_stage_outlet_kpa": middle_kpa,
        "power_kw": capacity_kw_per_k * (first_rise_k(middle_kpa) + second_rise_k(middle_kpa)),
        "cooler_duty_kw": capacity_kw_per_k * (case.inlet_c + first_rise_k(middle_kpa) - case.cooled_c),
        "limit_binds": least_kpa > best_kpa,
    }


@mistake("Forgets the pressure lost in the intercooler.")
def lossless_intercooler(case: Case) -> Answer:
    return solve(replace(case, cooler_drop_kpa=0))


@mistake("Takes the geometric mean of the pressures as the optimum, and checks it against no limit.")
def equal_pressure_ratios(case: Case) -> Answer:
    return solve(case, equal_ratios=True)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A wind tunnel's two-stage compressor takes {case.flow_kg_per_s} kg/s of air at {case.inlet_kpa} kPa and "
        f"{case.inlet_c} °C and delivers it at {case.delivery_kpa} kPa, both absolute. The adiabatic stages have "
        f"isentropic efficiencies of {case.efficiencies[0]} (first) and {case.efficiencies[1]} (second). The "
        f"intercooler between them loses {case.cooler_drop_kpa} kPa and always cools the air to {case.cooled_c} °C. "
        f"The second stage's outlet may not exceed {case.limit_c} °C; the first has no limit. Choose the first "
        f"stage's outlet pressure for the least total power within that limit. Air is ideal, with c_p = {CP} "
        f"kJ/(kg·K) and γ = {GAMMA}; 0 °C is {ZERO_C} K."
    )
    if level == 1:
        return (
            f"{problem}\n\nA stage of pressure ratio r raises the temperature by T_in·(r^((γ−1)/γ) − 1)/η and takes "
            "ṁc_p times that rise. For a first outlet pressure p, the ratios are p/p_inlet and p_delivery/(p − Δp). "
            "Minimise the sum over p; if the second outlet is then too hot, raise p until it is at the limit."
        )
    return f"{problem}\n\nThe compressor charges a {case.receiver_m3} m³ receiver."


FIELDS = {
    "first_stage_outlet_kpa": Number("the chosen pressure, absolute, in kPa"),
    "power_kw": Number("the total power given to the air, in kW"),
    "cooler_duty_kw": Number("the heat removed by the intercooler, in kW"),
    "limit_binds": Boolean("whether the temperature limit moves the choice"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[lossless_intercooler, equal_pressure_ratios],
)
