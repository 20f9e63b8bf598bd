"""Tilt and leg tensions when a load with an offset centre of gravity hangs from a two-leg sling."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GRAVITY = 9.80665


@dataclass(frozen=True)
class Case:
    mass_kg: int
    span_m: float
    leg_m: float
    offset_m: float
    depth_m: float
    dynamic_factor: float
    rating_kn: float
    lift_m: Spare[int]


def draw(rng: Draws) -> Case:
    mass_kg = rng.integer(1500, 6000, step=10)
    return Case(
        mass_kg=mass_kg,
        span_m=rng.decimal(2, 3.2),
        leg_m=rng.decimal(2.2, 3.4),
        offset_m=rng.decimal(0.15, 0.6),
        depth_m=rng.decimal(0.3, 1.2),
        dynamic_factor=rng.decimal(1.1, 1.4),
        rating_kn=round(mass_kg * rng.decimal(7, 10.2) / 1000, 1),
        lift_m=rng.integer(3, 15),
    )


def solve(case: Case, swings: bool = True) -> Answer:
    """The load tilts until its centre of gravity hangs under the hook. The balance of forces at the hook gives the
    tension in each leg.
    """
    half_angle = math.asin(case.span_m / 2 / case.leg_m)
    tilt = math.atan(case.offset_m / (case.leg_m * math.cos(half_angle) + case.depth_m))
    lean = tilt if swings else 0
    hook_kn = case.dynamic_factor * case.mass_kg * GRAVITY / 1000
    near_kn, far_kn = (hook_kn * math.sin(half_angle + side * lean) / math.sin(2 * half_angle) for side in (1, -1))
    require_margin(near_kn, case.rating_kn)
    return {
        "tilt_deg": math.degrees(tilt),
        "near_leg_kn": near_kn,
        "far_leg_kn": far_kn,
        "lift_is_go": near_kn <= case.rating_kn,
    }


@mistake("Gives equal legs equal tensions, as if they stayed symmetric about the vertical.")
def legs_share_equally(case: Case) -> Answer:
    return solve(case, swings=False)


@mistake("Puts the centre of gravity on the line between the lugs.")
def centre_on_lug_line(case: Case) -> Answer:
    return solve(replace(case, depth_m=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A {case.mass_kg} kg shipping container hangs from one hook by two weightless, inextensible legs, each "
        f"{case.leg_m} m long, on lugs {case.span_m} m apart. In the container's own frame its centre of gravity lies "
        f"in the plane of the sling, {case.offset_m} m from the lugs' midpoint toward one lug and {case.depth_m} m "
        "below the line between them. It is free to tilt, and the legs do not slide on the hook. Design tensions are "
        f"the static ones times {case.dynamic_factor}, and may not exceed {case.rating_kn} kN in either leg. g = "
        f"{GRAVITY} m/s²."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe centre of gravity settles under the hook. With sin β = (span/2)/leg, the tilt φ has "
            "tan φ = offset/(leg·cos β + depth), and the static tensions are W·sin(β ± φ)/sin 2β."
        )
    return f"{problem}\n\nThe container is to be raised by {case.lift_m} m."


FIELDS = {
    "tilt_deg": Number("the angle of the line between the lugs to the horizontal, positive, in degrees"),
    "near_leg_kn": Number("the design tension of the leg nearer the centre of gravity, in kN"),
    "far_leg_kn": Number("that of the other leg, in kN"),
    "lift_is_go": Boolean("whether both legs are within their rating"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[legs_share_equally, centre_on_lug_line]
)
