"""The best mode and data rate of a Ka-band downlink in rain, between power and bandwidth limits."""

import math
from dataclasses import dataclass

from ....graders import Number, Text
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

EARTH_KM = 6378
LIGHT_M_PER_S = 299792458
BOLTZMANN = 1.380649e-23
RAIN_K = 275
MODES = {"QPSK": (1.0, 1.0), "8PSK": (2.0, 3.7), "16APSK": (3.3, 6.4)}  # bit/s per Hz, Eb/N0 in dB


@dataclass(frozen=True)
class Case:
    altitude_km: int
    elevation_deg: int
    frequency_ghz: float
    eirp_dbw: float
    dish_m: float
    efficiency: float
    zenith_rain_db: float
    sky_k: int
    receiver_k: int
    margin_db: float
    bandwidth_mhz: int
    pass_min: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        altitude_km=rng.integer(500, 900, step=5),
        elevation_deg=rng.integer(12, 35),
        frequency_ghz=rng.decimal(25.5, 27),
        eirp_dbw=rng.decimal(15, 21, digits=1),
        dish_m=rng.decimal(3.5, 6, digits=1),
        efficiency=rng.decimal(0.5, 0.68),
        zenith_rain_db=rng.decimal(0.6, 2.5, digits=1),
        sky_k=rng.integer(20, 45),
        receiver_k=rng.integer(110, 200),
        margin_db=rng.decimal(2, 4, digits=1),
        bandwidth_mhz=rng.integer(100, 400, step=10),
        pass_min=rng.integer(6, 12),
    )


def solve(case: Case, rain_radiates: bool = True, flat_earth: bool = False) -> Answer:
    """Work the link budget through the rain to C/N₀. Each mode's rate is the lesser of its power and bandwidth limits;
    take the best.
    """
    sine = math.sin(math.radians(case.elevation_deg))
    range_km = (
        math.sqrt((EARTH_KM * sine) ** 2 + case.altitude_km * (2 * EARTH_KM + case.altitude_km)) - EARTH_KM * sine
    )
    if flat_earth:
        range_km = case.altitude_km / sine
    passed = 10 ** (-case.zenith_rain_db / sine / 10)
    system_k = case.receiver_k + (case.sky_k * passed + RAIN_K * (1 - passed) if rain_radiates else case.sky_k)
    carrier_w = 10 ** (case.eirp_dbw / 10) * passed * case.efficiency * (case.dish_m / (4000 * range_km)) ** 2
    density_mhz = carrier_w / (BOLTZMANN * system_k) / 1e6
    rates = {
        name: min(per_hz * case.bandwidth_mhz, density_mhz / 10 ** ((needed_db + case.margin_db) / 10))
        for name, (per_hz, needed_db) in MODES.items()
    }
    *_, runner_up, best = sorted(rates, key=rates.__getitem__)
    require_margin(rates[best], rates[runner_up])
    return {
        "slant_range_km": range_km,
        "system_k": system_k,
        "c_over_n0_mhz": density_mhz,
        "mode": best,
        "rate_mbit_per_s": rates[best],
    }


@mistake("Attenuates the signal but leaves the system temperature at its clear-sky value.")
def rain_only_attenuates(case: Case) -> Answer:
    return solve(case, rain_radiates=False)


@mistake("Takes the slant range as altitude over the sine of the elevation.")
def flat_earth_range(case: Case) -> Answer:
    return solve(case, flat_earth=True)


def pose(case: Case, level: int) -> str:
    modes = "; ".join(
        f"{name}, {per_hz} bit/s per Hz and {needed_db} dB" for name, (per_hz, needed_db) in MODES.items()
    )
    problem = (
        f"A satellite {case.altitude_km} km above a spherical Earth of radius {EARTH_KM} km is seen from the surface "
        f"at {case.elevation_deg}° elevation, and sends an EIRP of {case.eirp_dbw} dBW at {case.frequency_ghz} GHz to "
        f"a {case.dish_m} m dish of aperture efficiency {case.efficiency}. Rain absorbs {case.zenith_rain_db} dB at "
        f"the zenith, scaling as the cosecant of the elevation, and is at {RAIN_K} K. It lies in front of a clear sky "
        f"of {case.sky_k} K and fills the beam. The receiver adds {case.receiver_k} K, and there is no other loss or "
        f"noise. The channel is {case.bandwidth_mhz} MHz wide. The modes, with their greatest spectral efficiency and "
        f"required Eb/N0, are: {modes}. Any rate may be set that fits the channel and leaves {case.margin_db} dB of "
        f"margin. k = {BOLTZMANN} J/K."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe range is d = √(R²sin²e + 2Rh + h²) − R sin e. With rain transmission t, T = T_receiver "
            "+ t·T_sky + (1 − t)·T_rain and C = EIRP·t·η(πD²/4)/(4πd²). A mode's rate is the smaller of its "
            "efficiency times the bandwidth and (C/kT)/(Eb/N0 × margin)."
        )
    return f"{problem}\n\nThe pass lasts {case.pass_min} min."


FIELDS = {
    "slant_range_km": Number("the slant range, in km"),
    "system_k": Number("the system noise temperature in the rain, in K"),
    "c_over_n0_mhz": Number("C/N0 in the rain as a plain ratio, in MHz"),
    "mode": Text("the mode that gives the highest rate", choices=tuple(MODES)),
    "rate_mbit_per_s": Number("that rate, in Mbit/s"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[rain_only_attenuates, flat_earth_range]
)
