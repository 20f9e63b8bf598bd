"""Denitrification by a cloud of nitric acid trihydrate, and the activation of chlorine on its falling particles."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._chebyshev import Array, Grid, solve_collocation
from .._family import Inverse, stem_family

GAS_CONSTANT, TORR_HPA, DAY_S = 8.314463, 1.333224, 86400
NAT_DENSITY, NAT_G_PER_MOL, CLONO2_G_PER_MOL = 1620, 117.06, 97.46
UPTAKE_TIME_BOUNDS_DAYS = (1, 8)


@dataclass(frozen=True)
class Case:
    thickness_km: float
    pressure_hpa: int
    edge_temperature_k: float
    core_temperature_k: float
    diffusivity_m2_per_s: float
    water_ppmv: float
    nitric_acid_ppbv: float
    uptake_time_days: float
    fall_km_per_day: float
    radius_um: float
    reaction_probability: float
    chlorine_nitrate_ppbv: float
    hcl_ppbv: float
    half_saturation_ppbv: float
    ozone_ppmv: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        thickness_km=rng.decimal(1.5, 3, 1),
        pressure_hpa=rng.integer(45, 65),
        edge_temperature_k=rng.decimal(192.5, 194, 1),
        core_temperature_k=rng.decimal(189, 191.5, 1),
        diffusivity_m2_per_s=rng.decimal(0.3, 1.2),
        water_ppmv=rng.decimal(4.5, 5.5, 1),
        nitric_acid_ppbv=rng.decimal(9, 15, 1),
        uptake_time_days=rng.decimal(1.2, 7.8, 3),
        fall_km_per_day=rng.decimal(0.4, 1.4),
        radius_um=rng.decimal(4, 8, 1),
        reaction_probability=rng.decimal(0.08, 0.3),
        chlorine_nitrate_ppbv=rng.decimal(0.7, 1.3),
        hcl_ppbv=rng.decimal(1.4, 2.2),
        half_saturation_ppbv=rng.decimal(0.2, 0.9),
        ozone_ppmv=rng.decimal(2.2, 3.6, 1),
    )


def saturation_ppbv(case: Case, temperature_k: Any, pressure_unit_hpa: float) -> Any:
    """HNO3 over the trihydrate, by the fit of Hanson and Mauersberger (1988), whose pressures are in torr."""
    pressure = case.pressure_hpa / pressure_unit_hpa
    water_term = (-2.7836 - 0.00088 * temperature_k) * math.log10(case.water_ppmv * 1e-6 * pressure)
    return 1e9 / pressure * 10 ** (water_term + 38.9855 - 11397 / temperature_k + 0.009179 * temperature_k)


def solve(case: Case, pressure_unit_hpa: float = TORR_HPA, intervals: int = 32) -> Answer:
    """Solve the diffusion and uptake of nitric acid across the layer, against its saturation over the trihydrate. The
    falling particles' surface then sets the loss rate in a second boundary-value problem, for chlorine nitrate.
    """
    grid = Grid(intervals, case.thickness_km * 1e3)
    cooling = (case.edge_temperature_k - case.core_temperature_k) * (1 - (2 * grid.points / grid.length - 1) ** 2)
    temperature = case.edge_temperature_k - cooling
    saturation = saturation_ppbv(case, temperature, pressure_unit_hpa)
    require(saturation[0] < case.nitric_acid_ppbv, "the cloud does not fill the layer")
    air_mol_per_m3 = case.pressure_hpa * 100 / (GAS_CONSTANT * case.edge_temperature_k)

    def imbalance(gas: Array, loss: Array, outside: float) -> Array:
        residual = case.diffusivity_m2_per_s * grid.slope(grid.slope(gas)) - loss
        residual[..., [0, -1]] = gas[..., [0, -1]] - outside
        return residual

    def uptake(acid: Array) -> Array:
        return (acid - saturation) / (case.uptake_time_days * DAY_S)

    acid = solve_collocation(lambda gas: imbalance(gas, uptake(gas), case.nitric_acid_ppbv), saturation)
    falling = (grid.integral(uptake(acid)) - grid.running_integral(uptake(acid))) * 1e-9 * air_mol_per_m3  # mol/(m²·s)
    volume_share = falling / (case.fall_km_per_day * 1e3 / DAY_S) * NAT_G_PER_MOL * 1e-3 / NAT_DENSITY
    mean_speed = np.sqrt(8 * GAS_CONSTANT * temperature / (math.pi * CLONO2_G_PER_MOL * 1e-3))
    rate_per_s = case.reaction_probability * mean_speed / 4 * 3 * volume_share / (case.radius_um * 1e-6)

    def chlorine_balance(nitrate: Array) -> Array:
        # The two gases diffuse alike and react one to one, so their difference is uniform.
        hcl = nitrate + case.hcl_ppbv - case.chlorine_nitrate_ppbv
        loss = rate_per_s * nitrate * hcl / (hcl + case.half_saturation_ppbv)
        return imbalance(nitrate, loss, case.chlorine_nitrate_ppbv)

    nitrate = solve_collocation(chlorine_balance, np.full(intervals + 1, case.chlorine_nitrate_ppbv))
    threshold_k = brentq(
        lambda kelvin: saturation_ppbv(case, kelvin, pressure_unit_hpa) - case.nitric_acid_ppbv, 180, 210
    )
    return {
        "nat_temperature_k": threshold_k,
        "core_nitric_acid_ppbv": grid.at(acid, grid.length / 2),
        "denitrification_umol_per_m2_day": falling[0] * 1e6 * DAY_S,
        "core_chlorine_nitrate_ppbv": grid.at(nitrate, grid.length / 2),
        "active_chlorine_ppbv": 2 * (case.chlorine_nitrate_ppbv - grid.integral(nitrate) / grid.length),
    }


@mistake("Puts pressures in hPa into a vapour-pressure fit that is written in torr.")
def hectopascals_for_torr(case: Case) -> Answer:
    return solve(case, pressure_unit_hpa=1)


@mistake("Treats the reaction as first order in ClONO2, as if HCl always saturated the surface.")
def hcl_in_excess(case: Case) -> Answer:
    return solve(replace(case, half_saturation_ppbv=0))


def setting(case: Case, uptake_time: str) -> str:
    return (
        f"A steady polar stratospheric cloud fills a layer H = {case.thickness_km} km thick. The temperature is "
        f"parabolic in height: {case.edge_temperature_k} K at both edges and {case.core_temperature_k} K midway. Take "
        f"the pressure as {case.pressure_hpa} hPa, water vapour as {case.water_ppmv} ppmv, and the air's molar density "
        "n as that of an ideal gas at the edges, throughout. Gases mix vertically with K = "
        f"{case.diffusivity_m2_per_s} m²/s, and at both edges are held at {case.nitric_acid_ppbv} ppbv of HNO3, "
        f"{case.chlorine_nitrate_ppbv} ppbv of ClONO2, {case.hcl_ppbv} ppbv of HCl and no Cl2.\n\n"
        "Over nitric acid trihydrate (NAT), with pressures in torr, log10 p_HNO3 = (−2.7836 − 0.00088·T)·log10 p_H2O + "
        "38.9855 − 11397/T + 0.009179·T. HNO3 gas condenses at a rate equal to its excess over that local equilibrium "
        f"divided by a time τ of {uptake_time} days. The NAT does not diffuse: it falls at w = {case.fall_km_per_day} "
        f"km/day as spheres of fixed radius r = {case.radius_um} µm, and none enters from above. On their surface "
        "ClONO2 + HCl → Cl2 + HNO3, at the free-molecular collision rate of ClONO2 at the local temperature times a "
        f"probability γ = {case.reaction_probability}·[HCl]/([HCl] + {case.half_saturation_ppbv} ppbv). Leave the HNO3 "
        "so made out of both the gas and the NAT. In the polar night nothing else reacts."
    )


CONSTANTS = (
    f"NAT has ρ = {NAT_DENSITY} kg/m³ and M_NAT = {NAT_G_PER_MOL} g per mole of HNO3, and ClONO2 has "
    f"M = {CLONO2_G_PER_MOL} g/mol. Use R = {GAS_CONSTANT} J/(mol·K) and 1 torr = {TORR_HPA} hPa."
)
EQUATIONS = (
    "In mole fractions, with z upward, HNO3 gas obeys K·g″ = (g − g_eq)/τ, and condensed HNO3 −w·c′ = (g − g_eq)/τ "
    "with c(H) = 0. The surface per volume is A = 3·n·c·M_NAT/(ρ·r). With v = √(8RT/(πM)), "
    "K·[ClONO2]″ = K·[HCl]″ = −K·[Cl2]″ = γ·v·A·[ClONO2]/4."
)


def aside(case: Case) -> str:
    return f"A sonde finds {case.ozone_ppmv} ppmv of ozone in the layer."


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.uptake_time_days))}\n\n{EQUATIONS if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, acid: str) -> str:
    unknown = "between {} and {}".format(*UPTAKE_TIME_BOUNDS_DAYS)
    return f"{setting(case, unknown)}\n\nMidway up there are {acid} ppbv of HNO3 gas. {aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "nat_temperature_k": Number(
        "the temperature at which the edges' air is just saturated over NAT, in K", relative=5e-5
    ),
    "core_nitric_acid_ppbv": Number("HNO3 gas midway up, in ppbv"),
    "denitrification_umol_per_m2_day": Number("the HNO3 that falls out of the base as NAT, in µmol/(m²·day)"),
    "core_chlorine_nitrate_ppbv": Number("ClONO2 midway up, in ppbv"),
    "active_chlorine_ppbv": Number("the layer's mean of 2·[Cl2], in ppbv"),
}

FAMILY = stem_family(
    "EARTH5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[hectopascals_for_torr, hcl_in_excess],
    inverse=Inverse(
        "uptake_time_days",
        Number("the time τ, in days"),
        UPTAKE_TIME_BOUNDS_DAYS,
        "core_nitric_acid_ppbv",
        pose_inverse,
    ),
)
