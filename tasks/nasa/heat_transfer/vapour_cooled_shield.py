"""The temperature of a cryostat's shield, cooled by the boil-off that it controls."""

import math
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

STEFAN = 5.670374e-8
BATH_K = 4.2
LATENT_J_PER_G = 20.7
VAPOUR_CP = 5.19


@dataclass(frozen=True)
class Case:
    radii_m: tuple[float, ...]
    emissivity: float
    wall_k: int
    inner_struts_mm: float
    outer_struts_mm: float
    conductivity_slope: float
    exchanger: float
    fill_percent: Spare[int]


def draw(rng: Draws) -> Case:
    bath_m = rng.decimal(0.2, 0.5)
    shield_m = round(bath_m + rng.decimal(0.04, 0.1), 2)
    return Case(
        radii_m=(bath_m, shield_m, round(shield_m + rng.decimal(0.04, 0.1), 2)),
        emissivity=rng.decimal(0.015, 0.05, digits=3),
        wall_k=rng.integer(285, 300),
        inner_struts_mm=rng.decimal(0.2, 0.8),
        outer_struts_mm=rng.decimal(0.3, 1.5),
        conductivity_slope=rng.decimal(0.05, 0.09, digits=3),
        exchanger=rng.decimal(0.6, 0.95),
        fill_percent=rng.integer(50, 95),
    )


def solve(case: Case, integrates_conductivity: bool = True) -> Answer:
    """Heat crosses each gap by radiation between concentric spheres and by conduction in the struts. Solve the shield's
    energy balance for its temperature; what reaches the bath boils helium off.
    """

    def crossing_w(gap: int, struts_mm: float, cold_k: float, warm_k: float) -> float:
        inner_m, outer_m = case.radii_m[gap : gap + 2]
        resistance = 1 / case.emissivity + (inner_m / outer_m) ** 2 * (1 / case.emissivity - 1)
        radiated_w = STEFAN * 4 * math.pi * inner_m**2 * (warm_k**4 - cold_k**4) / resistance
        conductivity = case.conductivity_slope * ((warm_k + cold_k) / 2 if integrates_conductivity else warm_k)
        return radiated_w + struts_mm / 1000 * conductivity * (warm_k - cold_k)

    def to_bath_w(shield_k: float) -> float:
        return crossing_w(0, case.inner_struts_mm, BATH_K, shield_k)

    def from_wall_w(shield_k: float) -> float:
        return crossing_w(1, case.outer_struts_mm, shield_k, case.wall_k)

    def surplus_w(shield_k: float) -> float:
        vapour_w = to_bath_w(shield_k) / LATENT_J_PER_G * VAPOUR_CP * case.exchanger * (shield_k - BATH_K)
        return from_wall_w(shield_k) - to_bath_w(shield_k) - vapour_w

    shield_k = brentq(surplus_w, BATH_K, case.wall_k)
    return {
        "shield_k": shield_k,
        "wall_to_shield_w": from_wall_w(shield_k),
        "boiloff_g_per_h": 3600 * to_bath_w(shield_k) / LATENT_J_PER_G,
    }


@mistake("Lets the shield float, without the heat that the vapour carries off.")
def floating_shield(case: Case) -> Answer:
    return solve(replace(case, exchanger=0))


@mistake("Uses each strut's conductivity at its warm end along its whole length.")
def warm_end_conductivity(case: Case) -> Answer:
    return solve(case, integrates_conductivity=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A detector test cryostat is three concentric spheres in vacuum: a helium bath of radius {case.radii_m[0]} m "
        f"at {BATH_K} K, a thin isothermal shield of {case.radii_m[1]} m, and a wall of {case.radii_m[2]} m at "
        f"{case.wall_k} K. Every surface is diffuse and grey, with emissivity {case.emissivity}. Struts join bath to "
        f"shield with a total area over length of {case.inner_struts_mm} mm, and shield to wall with "
        f"{case.outer_struts_mm} mm. They neither radiate nor touch the vapour, and conduct with k = "
        f"{case.conductivity_slope}·T W/(m·K) at T kelvin. All heat that reaches the bath boils helium "
        f"({LATENT_J_PER_G} J/g). All that vapour (c_p = {VAPOUR_CP} J/(g·K)) passes through a coil on the shield, "
        f"where it warms by {case.exchanger} of the difference between shield and bath, and then leaves. Find the "
        f"steady state. σ = {STEFAN} W/(m²·K⁴)."
    )
    if level == 1:
        return (
            f"{problem}\n\nAcross a gap, radiation carries σA_in(T_out⁴ − T_in⁴)/[1/ε + (r_in/r_out)²(1/ε − 1)], and "
            "struts with k = βT carry (A/L)·β(T_out² − T_in²)/2. With ṁ = Q_bath/h_fg and coil effectiveness η, the "
            "shield balances when Q_wall = Q_bath + ṁc_p·η(T_shield − T_bath)."
        )
    return f"{problem}\n\nThe bath is {case.fill_percent}% full, and its vessel is isothermal."


FIELDS = {
    "shield_k": Number("the shield's temperature, in K"),
    "wall_to_shield_w": Number("the net heat from wall to shield, radiated and conducted, in W"),
    "boiloff_g_per_h": Number("the boil-off, in g/h"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[floating_shield, warm_end_conductivity]
)
