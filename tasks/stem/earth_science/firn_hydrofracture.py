"""A firn aquifer on an ice shelf, fed by percolating meltwater, and the hydrofracture of the crevasse it drains to."""

import math
from dataclasses import dataclass, replace
from functools import wraps

import numpy as np
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._chebyshev import Array, Grid, solve_collocation
from .._family import Inverse, stem_family

GRAVITY, ICE, WATER, SEA = 9.81, 917, 1000, 1028
HEAT_CAPACITY, LATENT_HEAT, YEAR_DAYS = 2100, 334000, 365.25
MELT_BOUNDS = (0.7, 1.6)


@dataclass(frozen=True)
class Case:
    melt_m_per_yr: float
    firn_depth_m: float
    firn_density: int
    winter_cold_k: float
    conductivity_m_per_day: float  # at the aquifer's base
    conductivity_scale_m: float
    length_m: int
    outlet_thickness_m: float
    shelf_thickness_m: int
    buttressing: float
    crevasse_depth_m: int
    crevasse_width_m: float
    toughness_kpa_sqrt_m: int
    shelf_speed_m_per_yr: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        melt_m_per_yr=rng.decimal(0.75, 1.55, 4),
        firn_depth_m=rng.decimal(15, 24, 1),
        firn_density=rng.integer(500, 600, 5),
        winter_cold_k=rng.decimal(2, 7, 1),
        conductivity_m_per_day=rng.decimal(6, 25, 1),
        conductivity_scale_m=rng.decimal(5, 14, 1),
        length_m=rng.integer(250, 700, 10),
        outlet_thickness_m=rng.decimal(1, 2.5, 1),
        shelf_thickness_m=rng.integer(250, 400, 5),
        buttressing=rng.decimal(0.4, 0.8),
        crevasse_depth_m=rng.integer(35, 60),
        crevasse_width_m=rng.decimal(0.4, 1.8),
        toughness_kpa_sqrt_m=rng.integer(100, 400, 10),
        shelf_speed_m_per_yr=rng.integer(200, 900, 10),
    )


def aquifer(case: Case, intervals: int = 48) -> tuple[float, float]:
    """The saturated thickness at the divide, in m, and the discharge, in m²/yr."""
    grid, scale = Grid(intervals, case.length_m), case.conductivity_scale_m
    refrozen_per_m = case.firn_density * HEAT_CAPACITY * case.winter_cold_k / (WATER * LATENT_HEAT)

    def recharge(thickness: Array) -> Array:
        return np.full_like(thickness, case.melt_m_per_yr) - refrozen_per_m * (case.firn_depth_m - thickness)

    def balance(thickness: Array) -> Array:
        # The integral of the transmissivity over the thickness is smooth even where the water table is steep.
        potential = case.conductivity_m_per_day * YEAR_DAYS * scale * (scale * np.exp(thickness / scale) - thickness)
        inflow = grid.slope(potential)
        residual = grid.slope(inflow) + recharge(thickness)
        residual[..., 0], residual[..., -1] = inflow[..., 0], thickness[..., -1] - case.outlet_thickness_m
        return residual

    thickness = solve_collocation(balance, np.full(intervals + 1, case.firn_depth_m))
    return thickness[0], grid.integral(recharge(thickness))


def stress_intensity(depth_m: float, from_m: float, stress_pa: float, gradient_pa_per_m: float, grid: Grid) -> float:
    """K of an edge crack, in Pa·√m, from an opening stress that starts at the depth `from_m` and varies linearly."""
    span = math.acos(from_m / depth_m)
    share = np.abs(np.cos(span * grid.points))
    opening = stress_pa + gradient_pa_per_m * (share * depth_m - from_m)
    return 2 * math.sqrt(depth_m / math.pi) * span * grid.integral(opening * (1.3 - 0.3 * share**1.25))


def solve(case: Case, intervals: int = 48) -> Answer:
    """Solve the steady Dupuit equation for the aquifer by collocation. Then find the water column at which the
    crevasse's stress intensity factor becomes critical, and the time that the discharge takes to supply it.
    """
    divide_m, discharge = aquifer(case, intervals)
    grid, depth = Grid(intervals), case.crevasse_depth_m
    resistive_pa = (1 - case.buttressing) * ICE * GRAVITY * case.shelf_thickness_m * (1 - ICE / SEA) / 2
    shortfall = case.toughness_kpa_sqrt_m * 1e3 - stress_intensity(depth, 0, resistive_pa, -ICE * GRAVITY, grid)
    column_m = brentq(
        lambda column: stress_intensity(depth, depth - column, 0, WATER * GRAVITY, grid) - shortfall, 0, depth
    )
    return {
        "divide_thickness_m": divide_m,
        "discharge_m2_per_yr": discharge,
        "resistive_stress_kpa": resistive_pa / 1e3,
        "critical_column_m": column_m,
        "filling_time_days": column_m * case.crevasse_width_m / discharge * YEAR_DAYS,
    }


@wraps(solve)
def solve_buried(case: Case) -> Answer:
    answer = solve(case)
    require(answer["divide_thickness_m"] < 0.9 * case.firn_depth_m, "the water table nears the surface")
    return answer


@mistake("Lets all the meltwater reach the aquifer, with none refrozen in the cold firn above it.")
def no_refreezing(case: Case) -> Answer:
    return solve(replace(case, winter_cold_k=0))


@mistake("Lets the crevasse run as soon as its stress intensity is positive, as if ice had no toughness.")
def no_toughness(case: Case) -> Answer:
    return solve(replace(case, toughness_kpa_sqrt_m=0))


def setting(case: Case, melt: str) -> str:
    return (
        f"On an ice shelf, firn D = {case.firn_depth_m} m deep lies on level, impermeable ice. Meltwater percolates "
        f"down at a rate M of {melt} m of water a year. Each year, enough of it refreezes to warm all the firn above "
        f"the local water table (ρ_f = {case.firn_density} kg/m³) by ΔT = {case.winter_cold_k} K; the rest recharges a "
        "steady, unconfined Dupuit aquifer. The hydraulic conductivity is K0·exp(y/ℓ) at a height y above the firn's "
        f"base, with K0 = {case.conductivity_m_per_day} m/day and ℓ = {case.conductivity_scale_m} m. Water flows in "
        f"one direction from a divide to a crevasse L = {case.length_m} m away, where the saturated thickness stays at "
        f"{case.outlet_thickness_m} m.\n\n"
        f"The crevasse is d = {case.crevasse_depth_m} m deep and starts dry. It fills from that one side as a slot "
        f"{case.crevasse_width_m} m wide, with no loss or freezing. As an idealisation, that inflow stays the same "
        "however high the water stands. Treat the crevasse as an edge crack in a half-space of solid "
        "ice, with K_I = 2·√(d/π)·∫₀^d σ(z)·(1.3 − 0.3·(z/d)^1.25)/√(d² − z²) dz, where z is depth and σ, the net "
        "opening stress, comes from the resistive stress, the ice's overburden and the water in the crevasse. The "
        f"resistive stress is uniform: that of a freely floating solid-ice shelf H = {case.shelf_thickness_m} m thick "
        f"spreading in one direction (twice the deviatoric stress), less a share b = {case.buttressing} lost to "
        f"buttressing. The fracture toughness is {case.toughness_kpa_sqrt_m} kPa·√m."
    )


CONSTANTS = (
    f"Use g = {GRAVITY} m/s²; densities of {ICE} (ice), {WATER} (meltwater) and {SEA} kg/m³ (sea); for ice, "
    f"c = {HEAT_CAPACITY} J/(kg·K) and a latent heat L_f = {LATENT_HEAT} J/kg; and a year of {YEAR_DAYS} days."
)
EQUATIONS = (
    "The saturated thickness obeys (T·h′)′ + M − ρ_f·c·ΔT·(D − h)/(ρ_w·L_f·1 yr) = 0, with T = K0·ℓ·(exp(h/ℓ) − 1) "
    "and h′(0) = 0, and the discharge is −T·h′ at x = L. With water standing s above the tip, "
    "σ = R − ρ_i·g·z + ρ_w·g·max(0, z − d + s), where R = (1 − b)·ρ_i·g·H·(1 − ρ_i/ρ_sea)/2."
)


def aside(case: Case) -> str:
    return f"The shelf moves seaward at {case.shelf_speed_m_per_yr} m/yr, carrying aquifer and crevasse with it."


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.melt_m_per_yr))}\n\n{EQUATIONS if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, thickness: str) -> str:
    unknown = "between {} and {}".format(*MELT_BOUNDS)
    observation = f"Radar shows a saturated thickness of {thickness} m at the divide."
    return f"{setting(case, unknown)}\n\n{observation} {aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "divide_thickness_m": Number("the saturated thickness at the divide, in m"),
    "discharge_m2_per_yr": Number("the flow into the crevasse per metre of its length, in m²/yr"),
    "critical_column_m": Number("the height of water above the crevasse's tip at which K_I equals the toughness, in m"),
    "filling_time_days": Number("the time that the aquifer takes to fill it to that height, in days"),
}

FAMILY = stem_family(
    "EARTH3",
    draw=draw,
    solve=solve_buried,
    pose=pose,
    fields=FIELDS,
    mistakes=[no_refreezing, no_toughness],
    inverse=Inverse(
        "melt_m_per_yr",
        Number("the melt rate M, in m of water a year"),
        MELT_BOUNDS,
        "divide_thickness_m",
        pose_inverse,
        observe=lambda case: aquifer(case)[0],
    ),
)
