"""Whether any mount is both stiff enough for a drop and soft enough for road vibration."""

import math
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GRAVITY = 9.80665


@dataclass(frozen=True)
class Case:
    mass_kg: int
    mounts: int
    damping: float
    drop_mm: int
    travel_mm: int
    road_hz: float
    transmissibility: float
    trip_km: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        mass_kg=rng.integer(80, 600),
        mounts=rng.choice([4, 6, 8]),
        damping=rng.decimal(0.06, 0.22),
        drop_mm=rng.integer(40, 150, step=5),
        travel_mm=rng.integer(35, 70),
        road_hz=rng.decimal(8, 17, digits=1),
        transmissibility=rng.decimal(0.1, 0.25),
        trip_km=rng.integer(200, 1500, step=50),
    )


def peak_deflection_m(case: Case, omega: float, gravity_acts: bool) -> float:
    speed = math.sqrt(2 * GRAVITY * case.drop_mm / 1000)
    sag_m = GRAVITY / omega**2 if gravity_acts else 0
    decay, damped = case.damping * omega, omega * math.sqrt(1 - case.damping**2)
    phase = math.atan2(speed * damped, decay * speed - sag_m * omega**2)
    swing_m = (speed - decay * sag_m) / damped * math.sin(phase) - sag_m * math.cos(phase)
    return sag_m + math.exp(-decay * phase / damped) * swing_m


def transmitted(ratio: float, damping: float) -> float:
    return math.hypot(1, 2 * damping * ratio) / math.hypot(1 - ratio**2, 2 * damping * ratio)


def solve(case: Case, gravity_acts: bool = True, damper_transmits: bool = True) -> Answer:
    """The travel in the drop bounds the natural frequency from below, and the road's transmissibility bounds it from
    above. Solve for both, and convert them to a stiffness per mount.
    """
    damping = case.damping if damper_transmits else 0
    road_omega = 2 * math.pi * case.road_hz
    lowest = brentq(lambda omega: peak_deflection_m(case, omega, gravity_acts) - case.travel_mm / 1000, 1, 500)
    highest = road_omega / brentq(lambda ratio: transmitted(ratio, damping) - case.transmissibility, 1.4, 100)
    require_margin(lowest, highest)
    per_mount = case.mass_kg / case.mounts / 1000
    return {
        "least_n_per_mm": per_mount * lowest**2,
        "most_n_per_mm": per_mount * highest**2,
        "transmissibility_when_softest": transmitted(road_omega / lowest, damping),
        "window_exists": lowest <= highest,
    }


@mistake("Lets the mounts absorb the impact speed but forgets that gravity acts during the stroke.")
def weightless_stroke(case: Case) -> Answer:
    return solve(case, gravity_acts=False)


@mistake("Uses the undamped transmissibility, although the damper carries vibration across.")
def undamped_isolation(case: Case) -> Answer:
    return solve(case, damper_transmits=False)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A {case.mass_kg} kg payload moves vertically on {case.mounts} equal linear mounts in parallel inside a "
        f"crate. Whatever their stiffness, the suspension has a viscous damping ratio of {case.damping}. Two "
        f"requirements compete. In a free fall of {case.drop_mm} mm the crate stops dead, with the mounts unloaded at "
        f"that instant, and they may then deflect by at most {case.travel_mm} mm from their unloaded length. On the "
        f"road, the payload's steady amplitude under a {case.road_hz} Hz base motion may be at most "
        f"{case.transmissibility} of the base's. g = {GRAVITY} m/s²."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith ω² = (total stiffness)/m, the deflection obeys x″ + 2ζωx′ + ω²x = g, from x = 0 and "
            "x′ = √(2gh); its first peak is the largest. The transmissibility at frequency ratio r is √[(1 + "
            "(2ζr)²)/((1 − r²)² + (2ζr)²)]."
        )
    return f"{problem}\n\nThe trip is {case.trip_km} km long."


FIELDS = {
    "least_n_per_mm": Number("the least stiffness of one mount that meets the drop requirement, in N/mm"),
    "most_n_per_mm": Number("the greatest that meets the road requirement, in N/mm"),
    "transmissibility_when_softest": Number("the road transmissibility with the least stiffness"),
    "window_exists": Boolean("whether some stiffness meets both"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[weightless_stroke, undamped_isolation]
)
