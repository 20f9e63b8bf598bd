"""Where a pump settles when it feeds two deluge branches at different heights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

GRAVITY = 9.80665
VISCOSITY_M2_PER_S = 1e-6
Branch = tuple[int, ...]  # length in m, bore in mm, minor loss coefficient, outlet height in m


@dataclass(frozen=True)
class Case:
    shutoff_m: int
    droop: int
    roughness_mm: float
    branches: tuple[tuple[int, ...], ...]
    efficiency: float
    tower_needs_l_per_s: int
    run_s: Spare[int]


def draw(rng: Draws) -> Case:
    deflector = (rng.integer(60, 200), rng.integer(200, 300, step=10), rng.integer(10, 25), rng.integer(2, 8))
    tower = (rng.integer(100, 300), rng.integer(120, 200, step=10), rng.integer(8, 20), rng.integer(20, 40))
    return Case(
        shutoff_m=rng.integer(90, 130),
        droop=rng.integer(60, 160),
        roughness_mm=rng.decimal(0.05, 0.5),
        branches=(deflector, tower),
        efficiency=rng.decimal(0.7, 0.85),
        tower_needs_l_per_s=rng.integer(65, 135, step=5),
        run_s=rng.integer(60, 400, step=10),
    )


def branch_flow(branch: Branch, head_m: float, roughness_mm: float) -> float:
    length_m, bore_mm, minor, height_m = branch
    if head_m <= height_m:
        return 0
    bore_m, friction = bore_mm / 1000, 0.02
    for _ in range(8):
        speed = math.sqrt(2 * GRAVITY * (head_m - height_m) / (friction * length_m / bore_m + minor))
        reynolds = speed * bore_m / VISCOSITY_M2_PER_S
        friction = (1.8 * math.log10((roughness_mm / bore_mm / 3.7) ** 1.11 + 6.9 / reynolds)) ** -2
    return speed * math.pi * bore_m**2 / 4


def operating_head_m(case: Case, branches: Sequence[Branch]) -> float:
    def surplus_m(head_m: float) -> float:
        total = sum(branch_flow(branch, head_m, case.roughness_mm) for branch in branches)
        return case.shutoff_m - case.droop * total**2 - head_m

    return brentq(surplus_m, 0, case.shutoff_m)


def solve(case: Case, pump_is_shared: bool = True) -> Answer:
    """For a given head, Darcy–Weisbach with Haaland's friction factor gives each branch's flow. The operating point is
    the head at which the flow lies on the pump's curve.
    """
    heads_m = [operating_head_m(case, case.branches if pump_is_shared else [branch]) for branch in case.branches]
    require(heads_m[1] > case.branches[1][3] + 5, "the tower is nearly dry")
    deflector, tower = (
        1000 * branch_flow(branch, head_m, case.roughness_mm)
        for branch, head_m in zip(case.branches, heads_m, strict=True)
    )
    require_margin(tower, case.tower_needs_l_per_s)
    return {
        "pump_head_m": heads_m[0],
        "deflector_l_per_s": deflector,
        "tower_l_per_s": tower,
        "shaft_kw": GRAVITY * (deflector + tower) * heads_m[0] / case.efficiency / 1000,
        "tower_is_covered": tower >= case.tower_needs_l_per_s,
    }


@mistake("Gives each branch the whole pump curve, although they draw on it together.")
def branches_solved_apart(case: Case) -> Answer:
    return solve(case, pump_is_shared=False)


@mistake("Treats the pipes as hydraulically smooth.")
def smooth_pipes(case: Case) -> Answer:
    return solve(replace(case, roughness_mm=0))


def pose(case: Case, level: int) -> str:
    deflector, tower = (
        f"{length} m long, {bore} mm bore, K = {minor}, outlet {height} m above the pond"
        for length, bore, minor, height in case.branches
    )
    problem = (
        f"A pad's pump lifts water (1000 kg/m³, ν = {VISCOSITY_M2_PER_S} m²/s) from an open pond straight into a "
        f"header, adding a total head of {case.shutoff_m} − {case.droop}·Q² metres at Q m³/s, with an efficiency of "
        f"{case.efficiency}. Nothing is lost up to the header. Two branches run from it to the open air:\n"
        f"- flame deflector: {deflector}\n"
        f"- tower: {tower}\n"
        "Each K is in velocity heads of its own pipe, and includes the jet's kinetic energy; add only wall "
        f"friction. The roughness ε is {case.roughness_mm} mm; use the Darcy factor from 1/√f = "
        f"−1.8·log₁₀[(ε/(3.7D))^1.11 + 6.9/Re]. The tower needs at least {case.tower_needs_l_per_s} L/s with both "
        f"branches open. g = {GRAVITY} m/s²."
    )
    if level == 1:
        return (
            f"{problem}\n\nEach branch has H = z + (fL/D + K)V²/(2g) with Re = VD/ν, at the same H, which the pump "
            "gives at the sum of their flows. The shaft power is ρgQH/η."
        )
    return f"{problem}\n\nThe deluge runs for {case.run_s} s, and the pond's level does not change."


FIELDS = {
    "pump_head_m": Number("the pump's head, in m"),
    "deflector_l_per_s": Number("the deflector's flow, in L/s"),
    "tower_l_per_s": Number("the tower's flow, in L/s"),
    "shaft_kw": Number("the pump's shaft power, in kW"),
    "tower_is_covered": Boolean("whether the tower gets enough"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[branches_solved_apart, smooth_pipes]
)
