"""Gapping and peak bolt load of a torqued joint over friction scatter and temperature."""

from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    bolt_mm: int
    torque_n_m: int
    torque_percent: int
    nut_factors: tuple[float, ...]
    grip_mm: int
    bolt_kn_per_mm: int
    flange_kn_per_mm: int
    expansions_ppm: tuple[float, ...]
    service_c: tuple[int, ...]
    load_kn: float
    factor: float
    bolts: Spare[int]


def draw(rng: Draws) -> Case:
    bolt_mm = rng.choice([8, 10, 12])
    square = bolt_mm * bolt_mm
    return Case(
        bolt_mm=bolt_mm,
        torque_n_m=round(square * bolt_mm * rng.decimal(0.04, 0.055, digits=3)),
        torque_percent=rng.integer(3, 10),
        nut_factors=(rng.decimal(0.13, 0.17), rng.decimal(0.2, 0.25)),
        grip_mm=rng.integer(20, 40),
        bolt_kn_per_mm=round(square * rng.decimal(3.5, 5.5)),
        flange_kn_per_mm=round(square * rng.decimal(8, 14)),
        expansions_ppm=(rng.decimal(11, 16.5, digits=1), rng.decimal(22.5, 24, digits=1)),
        service_c=(rng.integer(-70, -20), rng.integer(50, 90)),
        load_kn=round(square * rng.decimal(0.12, 0.22, digits=3), 1),
        factor=rng.decimal(1.1, 1.4, digits=1),
        bolts=rng.integer(8, 24, step=4),
    )


def solve(case: Case, load_adds_in_full: bool = False) -> Answer:
    """The torque and nut factor at their extremes give the least and the greatest preload. The stiffnesses of bolt and
    flange then give the gapping load and the bolt's peak load.
    """
    share = case.bolt_kn_per_mm / (case.bolt_kn_per_mm + case.flange_kn_per_mm)
    mismatch = 1e-6 * (case.expansions_ppm[1] - case.expansions_ppm[0])
    kn_per_k = share * case.flange_kn_per_mm * case.grip_mm * mismatch
    cold_kn, hot_kn = kn_per_k * (case.service_c[0] - 20), kn_per_k * (case.service_c[1] - 20)
    least_kn = case.torque_n_m * (1 - case.torque_percent / 100) / (case.nut_factors[1] * case.bolt_mm) + cold_kn
    most_kn = case.torque_n_m * (1 + case.torque_percent / 100) / (case.nut_factors[0] * case.bolt_mm) + hot_kn
    gapping_kn = least_kn / (1 - share)
    require(least_kn > 2, "the joint is nearly slack")
    require_margin(gapping_kn, case.factor * case.load_kn)
    return {
        "least_preload_kn": least_kn,
        "gapping_load_kn": gapping_kn,
        "peak_bolt_kn": most_kn + case.load_kn * (1 if load_adds_in_full else share),
        "stays_closed": gapping_kn >= case.factor * case.load_kn,
    }


@mistake("Ignores the preload that the flange's expansion adds and takes away.")
def assembly_temperature_only(case: Case) -> Answer:
    return solve(replace(case, service_c=(20, 20)))


@mistake("Adds the whole external load to the preload, although most of it only unloads the flange.")
def whole_load_on_the_bolt(case: Case) -> Answer:
    return solve(case, load_adds_in_full=True)


def pose(case: Case, level: int) -> str:
    problem = (
        f"Each {case.bolt_mm} mm bolt of a test fixture is tightened at 20 °C to {case.torque_n_m} N·m ± "
        f"{case.torque_percent}%, with a nut factor anywhere from {case.nut_factors[0]} to {case.nut_factors[1]}. "
        f"Over the {case.grip_mm} mm grip, the bolt has a stiffness of {case.bolt_kn_per_mm} kN/mm and expands by "
        f"{case.expansions_ppm[0]} ppm/K; the clamped flange has {case.flange_kn_per_mm} kN/mm and "
        f"{case.expansions_ppm[1]} ppm/K. In service the joint is uniformly at any temperature from "
        f"{case.service_c[0]} to {case.service_c[1]} °C, and a tension of {case.load_kn} kN per bolt is applied under "
        "the head and nut. Everything is linear, and nothing relaxes. Take worst cases, not statistical sums. The "
        f"joint must not gap below {case.factor} times the applied tension."
    )
    if level == 1:
        return (
            f"{problem}\n\nTightening gives F = T/(K·d). A temperature change adds [k_b·k_f/(k_b + k_f)]·L·(α_f − "
            "α_b)·ΔT. The bolt takes the share Φ = k_b/(k_b + k_f) of an external load, and the joint gaps at F/(1 − "
            "Φ)."
        )
    return f"{problem}\n\nThe fixture has {case.bolts} such bolts."


FIELDS = {
    "least_preload_kn": Number("the least preload in service, in kN"),
    "gapping_load_kn": Number("the least external tension per bolt that can open the joint, in kN"),
    "peak_bolt_kn": Number("the greatest bolt force under the applied tension, with no factor, in kN"),
    "stays_closed": Boolean("whether the gapping requirement is met"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[assembly_temperature_only, whole_load_on_the_bolt],
)
