"""Peak and rms torque of a geared hoist motor over a repeating lift."""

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
    drum_mm: int
    ratio: int
    efficiency: float
    rotor_kg_cm2: int
    height_m: float
    ramp_s: float
    cruise_s: float
    rest_s: int
    rated_n_m: float
    bus_v: Spare[int]


def draw(rng: Draws) -> Case:
    mass_kg = rng.integer(200, 900, step=5)
    return Case(
        mass_kg=mass_kg,
        drum_mm=rng.integer(200, 300, step=10),
        ratio=rng.integer(35, 65),
        efficiency=rng.decimal(0.72, 0.92),
        rotor_kg_cm2=rng.integer(80, 300),
        height_m=rng.decimal(2, 4, digits=1),
        ramp_s=rng.decimal(0.4, 1.2, digits=1),
        cruise_s=rng.decimal(3, 6, digits=1),
        rest_s=rng.integer(4, 15),
        rated_n_m=round(mass_kg * rng.decimal(0.015, 0.024, digits=3), 1),
        bus_v=rng.choice([320, 560, 680]),
    )


def solve(case: Case) -> Answer:
    """Reflect the load to the motor's shaft, and find the torque in each phase of the trapezoidal move. The rms torque
    weights their squares by time.
    """
    metres_per_rad = case.drum_mm / 2000 / case.ratio
    speed = case.height_m / (case.ramp_s + case.cruise_s)

    def torque_n_m(acceleration: float) -> float:
        rope_n = case.mass_kg * (GRAVITY + acceleration)
        return rope_n * metres_per_rad / case.efficiency + 1e-4 * case.rotor_kg_cm2 * acceleration / metres_per_rad

    rising, cruising, slowing = (torque_n_m(sign * speed / case.ramp_s) for sign in (1, 0, -1))
    heating = (rising**2 + slowing**2) * case.ramp_s + cruising**2 * case.cruise_s
    rms_n_m = math.sqrt(heating / (2 * case.ramp_s + case.cruise_s + case.rest_s))
    require_margin(rms_n_m, case.rated_n_m)
    return {
        "top_rpm": speed / metres_per_rad * 30 / math.pi,
        "peak_n_m": rising,
        "rms_n_m": rms_n_m,
        "within_rating": rms_n_m <= case.rated_n_m,
    }


@mistake("Accelerates the load but not the motor's own rotor.")
def massless_rotor(case: Case) -> Answer:
    return solve(replace(case, rotor_kg_cm2=0))


@mistake("Takes the rms over the move alone rather than over the whole cycle.")
def rest_left_out(case: Case) -> Answer:
    return solve(replace(case, rest_s=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A drop tower's hoist raises a {case.mass_kg} kg capsule by {case.height_m} m on a single rope, wound at a "
        f"diameter of {case.drum_mm} mm on a drum behind a {case.ratio}:1 reduction. From rest it accelerates "
        f"uniformly for {case.ramp_s} s, cruises for {case.cruise_s} s and slows uniformly to rest in {case.ramp_s} "
        f"s. The motor then gives no torque for {case.rest_s} s, and the cycle repeats. The gearbox passes on "
        f"{case.efficiency} of the torque that enters it, times the ratio. The rotor, ahead of the gearbox, has an "
        f"inertia of {case.rotor_kg_cm2} kg·cm²; neglect that of gears, drum and rope. The rms torque over a cycle "
        f"may be at most {case.rated_n_m} N·m. g = {GRAVITY} m/s²."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe top speed is height/(ramp + cruise). With drum radius r and ratio N, an acceleration a "
            "takes the motor torque m(g + a)r/(Nη) + J·aN/r. The rms is √(ΣT²t/Σt)."
        )
    return f"{problem}\n\nThe drive's bus is at {case.bus_v} V."


FIELDS = {
    "top_rpm": Number("the motor's top speed, in rpm"),
    "peak_n_m": Number("its peak torque, in N·m"),
    "rms_n_m": Number("its rms torque, in N·m"),
    "within_rating": Boolean("whether that is within the rating"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[massless_rotor, rest_left_out]
)
