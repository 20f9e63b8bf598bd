"""Hartmann flow between conducting walls, its ohmic heat, and the microwave transducers that it cools."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._chebyshev import Grid
from .._family import Inverse, stem_family

FIELD_BOUNDS_T = (0.5, 1.6)


@dataclass(frozen=True)
class Case:
    gap_mm: float
    speed_cm_per_s: int
    field_t: float
    liquid_ms_per_m: float
    viscosity_cp: float
    liquid_w_per_m_k: float
    wall_mm: float
    wall_ms_per_m: float
    slab_mm: float
    slab_w_per_m_k: float
    microwave_w_per_cm2: float
    absorption_length_mm: float
    microwave_ghz: Spare[float]
    density: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        gap_mm=rng.decimal(10, 22, 1),
        speed_cm_per_s=rng.integer(40, 100),
        field_t=rng.decimal(0.6, 1.55, 4),
        liquid_ms_per_m=rng.decimal(2.8, 3.5),
        viscosity_cp=rng.decimal(1.8, 2.4),
        liquid_w_per_m_k=rng.decimal(16, 28, 1),
        wall_mm=rng.decimal(0.5, 2, 1),
        wall_ms_per_m=rng.decimal(1.1, 1.5),
        slab_mm=rng.decimal(4, 10, 1),
        slab_w_per_m_k=rng.decimal(2, 6, 1),
        microwave_w_per_cm2=rng.decimal(0.2, 1),
        absorption_length_mm=rng.decimal(3, 12, 1),
        microwave_ghz=rng.decimal(2, 12, 1),
        density=rng.integer(6000, 6500, 10),
    )


def solve(case: Case, wall_heats: bool = True, intervals: int = 128) -> Answer:
    """The Hartmann profile and the current's return path give the ohmic and viscous heating. Integrate the fully
    developed energy equation twice across the gap, and add the conduction through the absorbing slab.
    """
    half_gap, speed = case.gap_mm / 2e3, case.speed_cm_per_s / 100
    sigma, viscosity = case.liquid_ms_per_m * 1e6, case.viscosity_cp * 1e-3
    hartmann = case.field_t * half_gap * math.sqrt(sigma / viscosity)
    wall_siemens = case.wall_ms_per_m * 1e3 * case.wall_mm

    grid = Grid(intervals, half_gap)
    across = grid.points / half_gap
    cosh_ratio = (np.exp(hartmann * (across - 1)) + np.exp(-hartmann * (across + 1))) / (1 + math.exp(-2 * hartmann))
    velocity = speed * (1 - cosh_ratio) / (1 - math.tanh(hartmann) / hartmann)
    electric = -speed * case.field_t / (1 + wall_siemens / (sigma * half_gap))
    ohmic = sigma * (electric + velocity * case.field_t) ** 2
    heating = ohmic + viscosity * grid.slope(velocity) ** 2
    wall_heat = wall_siemens * electric**2

    slab, decay = case.slab_mm * 1e-3, case.absorption_length_mm * 1e-3
    incident, absorbed_share = case.microwave_w_per_cm2 * 1e4, -math.expm1(-slab / decay)
    carried = incident * absorbed_share + wall_heat * wall_heats + grid.integral(heating)
    flow_weight = velocity / (speed * half_gap)
    temperature = grid.running_integral(grid.running_integral(carried * flow_weight - heating)) / case.liquid_w_per_m_k
    wall_excess = temperature[-1] - grid.integral(flow_weight * temperature)
    return {
        # The pump's work is all that the liquid and the walls dissipate.
        "pressure_gradient_kpa_per_m": (grid.integral(heating) + wall_heat) / (speed * half_gap) / 1e3,
        "ohmic_heat_w_per_m2": 2 * grid.integral(ohmic),
        "wall_heat_w_per_m2": wall_heat,
        "wall_excess_k": wall_excess,
        "transducer_excess_k": wall_excess + incident * (slab - decay * absorbed_share) / case.slab_w_per_m_k,
    }


@mistake("Treats the walls as electrical insulators, so that all the current returns through the Hartmann layers.")
def insulating_walls(case: Case) -> Answer:
    return solve(replace(case, wall_ms_per_m=0))


@mistake("Leaves the walls' own ohmic heat out of the flux that enters the liquid.")
def unheated_walls(case: Case) -> Answer:
    return solve(case, wall_heats=False)


def setting(case: Case, field: str) -> str:
    return (
        f"A liquid metal (σ = {case.liquid_ms_per_m} MS/m, μ = {case.viscosity_cp} cP, k = {case.liquid_w_per_m_k} "
        f"W/(m·K)) flows at a mean speed U = {case.speed_cm_per_s} cm/s between two wide plates 2a = {case.gap_mm} mm "
        f"apart, with a uniform magnetic field B of {field} T normal to them. The flow is laminar, and fully developed "
        f"in both velocity and temperature. Each plate is t = {case.wall_mm} mm thick, has σ_w = {case.wall_ms_per_m} "
        "MS/m and is in perfect electrical contact with the liquid; liquid and plates together carry no net "
        "current.\n\n"
        f"The outside of each plate is covered by a transducer: an electrically insulating slab s = {case.slab_mm} mm "
        f"thick, with k_s = {case.slab_w_per_m_k} W/(m·K). Microwaves enter its outer face at "
        f"I = {case.microwave_w_per_cm2} W/cm², and their power falls by a factor e in δ = "
        f"{case.absorption_length_mm} mm; what reaches the plate is led away and heats nothing. The outer face is "
        "thermally insulated, the plates have no thermal resistance, and conduction along the flow is negligible. "
        "Include all ohmic and viscous heat."
    )


def aside(case: Case) -> str:
    return (
        f"The microwaves are at {case.microwave_ghz} GHz, and the liquid's density is {case.density} kg/m³. Properties "
        "are constant; neglect buoyancy, side walls and the induced magnetic field."
    )


EQUATIONS = (
    "Across the gap, μ·u″ − j·B = dp/dx with u(±a) = 0 and j = σ·(E + u·B), where E = −U·B/(1 + σ_w·t/(σ·a)). The "
    "liquid is heated by S = j²/σ + μ·u′², and each plate passes it q = I·(1 − exp(−s/δ)) + σ_w·t·E². Then "
    "k·T″ = (u/U)·(q + ∫₀^a S dy)/a − S, with T′(0) = 0. At a depth z below a slab's outer face, "
    "k_s·T″ = −(I/δ)·exp(−z/δ)."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.field_t))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, gradient: str) -> str:
    unknown = "between {} and {}".format(*FIELD_BOUNDS_T)
    return f"{setting(case, unknown)}\n\nThe pressure falls by {gradient} kPa per metre. {aside(case)}"


FIELDS = {
    "pressure_gradient_kpa_per_m": Number("the fall in pressure along the channel, in kPa/m"),
    "ohmic_heat_w_per_m2": Number("the ohmic heat in the liquid alone, integrated across the whole gap, in W/m²"),
    "wall_heat_w_per_m2": Number("the ohmic heat in one plate, in W/m²"),
    "wall_excess_k": Number("a plate's temperature less the liquid's velocity-weighted mean temperature, in K"),
    "transducer_excess_k": Number("the temperature of a transducer's outer face less that same mean, in K"),
}

FAMILY = stem_family(
    "ENG1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[insulating_walls, unheated_walls],
    inverse=Inverse(
        "field_t", Number("the field B, in T"), FIELD_BOUNDS_T, "pressure_gradient_kpa_per_m", pose_inverse
    ),
)
