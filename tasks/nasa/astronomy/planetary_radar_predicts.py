"""Delay and Doppler predictions for a radar echo from an asteroid on an eccentric orbit."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass

from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

AU_KM = 149597870.7
LIGHT_KM_PER_S = 299792.458
YEAR_D = 365.25


@dataclass(frozen=True)
class Case:
    axis_au: float
    eccentricity: float
    since_perihelion_d: float
    earth_longitude_deg: float
    carrier_mhz: int
    diameter_m: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        axis_au=rng.decimal(1.1, 1.8, digits=3),
        eccentricity=rng.decimal(0.25, 0.55, digits=3),
        since_perihelion_d=rng.decimal(20, 70, digits=1),
        earth_longitude_deg=rng.decimal(45, 95, digits=1),
        carrier_mhz=rng.choice([2380, 7190, 8560]),
        diameter_m=rng.integer(800, 5000, step=100),
    )


def eccentric_anomaly(mean: float, eccentricity: float) -> float:
    return brentq(lambda anomaly: anomaly - eccentricity * math.sin(anomaly) - mean, 0, 2 * math.pi)


def solve(case: Case, anomaly_of: Callable[[float, float], float] = eccentric_anomaly, legs: int = 2) -> Answer:
    """Get the asteroid's position and velocity from Kepler's equation, and subtract the Earth's. The range gives the
    delay, and its rate gives the Doppler shift.

    Positions (au) and velocities (au/day) in the orbital plane are complex numbers.
    """
    earth_motion = 2 * math.pi / YEAR_D
    motion = earth_motion / case.axis_au**1.5
    anomaly = anomaly_of(motion * case.since_perihelion_d, case.eccentricity)
    cosine, sine = math.cos(anomaly), math.sin(anomaly)
    minor_au = case.axis_au * math.sqrt(1 - case.eccentricity**2)
    position = complex(case.axis_au * (cosine - case.eccentricity), minor_au * sine)
    velocity = complex(-case.axis_au * sine, minor_au * cosine) * motion / (1 - case.eccentricity * cosine)
    earth = cmath.rect(1, math.radians(case.earth_longitude_deg))
    sight = position - earth
    range_rate = ((velocity - 1j * earth_motion * earth) * sight.conjugate()).real / abs(sight) * AU_KM / 86400
    require(abs(sight) > 0.08 and abs(range_rate) > 1, "the range or its rate is a small difference")
    return {
        "sun_distance_au": abs(position),
        "round_trip_s": 2 * abs(sight) * AU_KM / LIGHT_KM_PER_S,
        "range_rate_km_per_s": range_rate,
        "doppler_khz": -legs * range_rate / LIGHT_KM_PER_S * case.carrier_mhz * 1000,
    }


@mistake("Stops Kepler's equation at E = M + e sin M, which holds only for small eccentricities.")
def one_kepler_step(case: Case) -> Answer:
    return solve(case, anomaly_of=lambda mean, eccentricity: mean + eccentricity * math.sin(mean))


@mistake("Uses the one-way Doppler shift for an echo.")
def one_way_doppler(case: Case) -> Answer:
    return solve(case, legs=1)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A radar at {case.carrier_mhz} MHz is to observe an asteroid with semi-major axis {case.axis_au} au and "
        f"eccentricity {case.eccentricity}, {case.since_perihelion_d} days after its perihelion. Take the Earth's "
        f"orbit as a circle of 1 au with a period of {YEAR_D} days of 86400 s, which fixes the Sun's GM. Both are "
        "Keplerian orbits in one plane and in the same sense. The Earth's heliocentric longitude is then "
        f"{case.earth_longitude_deg}° past the asteroid's perihelion direction. Put the radar at the Earth's centre, "
        "use the geometry of that instant with no light-time correction, and work to first order in v/c. 1 au = "
        f"{AU_KM} km and c = {LIGHT_KM_PER_S} km/s."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe mean motion is n = 2π/({YEAR_D}·a^1.5) per day, and nt = E − e sin E. With b = a√(1 − "
            "e²), the position is (a(cos E − e), b sin E) and the velocity is (−a sin E, b cos E)·n/(1 − e cos E). "
            "For position d and velocity w relative to the Earth, the range rate is d·w/|d|, the delay 2|d|/c and "
            "the shift −2f·(range rate)/c."
        )
    return f"{problem}\n\nThe asteroid is about {case.diameter_m} m across."


FIELDS = {
    "sun_distance_au": Number("the asteroid's distance from the Sun, in au"),
    "round_trip_s": Number("the echo's delay, in s"),
    "range_rate_km_per_s": Number("the range rate, positive when receding, in km/s"),
    "doppler_khz": Number("the received minus the transmitted frequency, in kHz"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[one_kepler_step, one_way_doppler]
)
