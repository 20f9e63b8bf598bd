"""A fast helium fill that stops on pressure or on temperature, and what is left once it cools."""

from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Number, Text
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GAS_CONSTANT = 2077.0
CV = 3116.0
COVOLUME_M3_PER_KG = 0.0029
ZERO_C = 273.15


@dataclass(frozen=True)
class Case:
    volume_l: int
    start_mpa: float
    ambient_c: int
    supply_mpa: int
    supply_c: int
    liner_kj_per_k: float
    stop_mpa: float
    stop_c: int
    hose_m: Spare[int]


def draw(rng: Draws) -> Case:
    volume_l = rng.integer(40, 160)
    return Case(
        volume_l=volume_l,
        start_mpa=rng.decimal(1, 6, digits=1),
        ambient_c=rng.integer(12, 30),
        supply_mpa=rng.integer(36, 45),
        supply_c=rng.integer(5, 30),
        liner_kj_per_k=round(volume_l * rng.decimal(0.2, 0.4), 1),
        stop_mpa=rng.decimal(20, 33, digits=1),
        stop_c=rng.integer(60, 85),
        hose_m=rng.integer(3, 20),
    )


def solve(case: Case, covolume: float = COVOLUME_M3_PER_KG, flow_work: bool = True) -> Answer:
    """An energy balance on the gas and the liner gives the temperature for any added mass. Find which limit stops the
    fill first, and then cool that mass to ambient.
    """
    volume_m3, ambient_k = case.volume_l / 1000, case.ambient_c + ZERO_C
    start_kg = volume_m3 / (GAS_CONSTANT * ambient_k / (1e6 * case.start_mpa) + covolume)
    supply_k = case.supply_c + ZERO_C
    inflow_j_per_kg = CV * supply_k + (GAS_CONSTANT * supply_k + covolume * 1e6 * case.supply_mpa if flow_work else 0)

    def heat_j(mass_kg: float) -> float:
        return (mass_kg - start_kg) * (inflow_j_per_kg - CV * ambient_k)

    def hot_k(mass_kg: float) -> float:
        return ambient_k + heat_j(mass_kg) / (CV * mass_kg + 1000 * case.liner_kj_per_k)

    def pressure_mpa(mass_kg: float, kelvin: float) -> float:
        return GAS_CONSTANT * kelvin / (volume_m3 / mass_kg - covolume) / 1e6

    mass_kg = brentq(lambda kg: pressure_mpa(kg, hot_k(kg)) - case.stop_mpa, start_kg, 150 * volume_m3)
    require_margin(hot_k(mass_kg) - ZERO_C, case.stop_c)
    overheats = hot_k(mass_kg) - ZERO_C > case.stop_c
    if overheats:
        mass_kg = brentq(lambda kg: hot_k(kg) - ZERO_C - case.stop_c, start_kg, mass_kg)
    return {
        "stopped_by": "temperature" if overheats else "pressure",
        "added_kg": mass_kg - start_kg,
        "settled_mpa": pressure_mpa(mass_kg, ambient_k),
        "heat_released_kj": heat_j(mass_kg) / 1000,
    }


@mistake("Treats helium as ideal at tens of megapascals.")
def ideal_helium(case: Case) -> Answer:
    return solve(case, covolume=0)


@mistake("Credits the incoming gas with its internal energy rather than its enthalpy.")
def no_flow_work(case: Case) -> Answer:
    return solve(case, flow_work=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A rigid {case.volume_l} L flight bottle holds helium at {case.start_mpa} MPa and the ambient "
        f"{case.ambient_c} °C. It is filled through a throttle from a supply that stays at {case.supply_mpa} MPa and "
        f"{case.supply_c} °C. The liner, of heat capacity {case.liner_kj_per_k} kJ/K, is always at the temperature of "
        "the well-mixed gas, and no other heat flows during the fill. The valve closes when the bottle reaches "
        f"{case.stop_mpa} MPa or {case.stop_c} °C, whichever comes first; gas and liner then cool to ambient. "
        f"Pressures are absolute, and 0 °C is {ZERO_C} K. Helium obeys p(v − b) = RT and u = c_v·T, with R = "
        f"{GAS_CONSTANT} and c_v = {CV} J/(kg·K), and b = {COVOLUME_M3_PER_KG} m³/kg."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe supply's enthalpy is h = (c_v + R)T_s + b·p_s. During the fill, m·c_v·T − m₀·c_v·T₀ + "
            "C(T − T₀) = (m − m₀)h, with v = V/m. Cooling releases (m·c_v + C)(T − T₀)."
        )
    return f"{problem}\n\nThe fill hose is {case.hose_m} m long."


FIELDS = {
    "stopped_by": Text("the limit that closes the valve", choices=("pressure", "temperature")),
    "added_kg": Number("the helium added, in kg"),
    "settled_mpa": Number("the pressure after cooling, in MPa"),
    "heat_released_kj": Number("the heat that gas and liner give off in cooling, in kJ"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ideal_helium, no_flow_work]
)
