"""Mass flow in a round duct from a fluctuating Pitot traverse with purge cycles."""

import math
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]
GAS_CONSTANT = 287.05


@dataclass(frozen=True)
class Case:
    radius_mm: int
    centre_pa: int
    static_gauge_kpa: float
    barometer_kpa: float
    air_c: int
    turbulence: float
    noise_seed: int
    probe_mm: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        radius_mm=rng.integer(200, 600, step=10),
        centre_pa=rng.integer(120, 700),
        static_gauge_kpa=rng.decimal(2, 9, digits=1) * rng.choice([-1, 1]),
        barometer_kpa=rng.decimal(96, 103, digits=1),
        air_c=rng.integer(10, 45),
        turbulence=rng.decimal(0.1, 0.17),
        noise_seed=rng.word(),
        probe_mm=rng.choice([3, 4, 6]),
    )


def write(case: Case) -> bytes:
    rng = Draws("traverse", case.noise_seed)
    rows = []
    for share in rng.shuffled([0, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.87, 0.93, 0.97]):
        profile = math.sqrt(math.sqrt(1 - share * share))
        for noise in rng.bell_array(rng.integer(50, 130)):
            gust, purging = 1 + case.turbulence * noise, rng.chance(0.05)
            pascals = case.centre_pa * (rng.decimal(1.5, 3) if purging else profile * profile * gust * gust)
            rows.append(f"{share * case.radius_mm:.1f},{pascals:.1f},{purging:d}")
    return "\n".join(["radius_mm,dynamic_pa,purging", *rows, ""]).encode()


def mean_speed(dynamic_pa: Array, density: float) -> float:
    return float(np.sqrt(2 * dynamic_pa / density).mean())


def volume_flow(radii_m: Array, speeds: Array) -> float:
    return float(np.trapezoid(2 * np.pi * radii_m * speeds, radii_m))


def analyse(file: BinaryIO, radius_mm: int, static_gauge_kpa: float, barometer_kpa: float, air_c: int) -> Answer:
    """Drop the purge readings, and turn each station's dynamic pressures into a speed with the duct's air density.
    Integrate that profile out to the wall for the flow.
    """
    log = np.loadtxt(file, delimiter=",", skiprows=1)
    position_mm, dynamic_pa, _ = log[log[:, 2] == 0].T
    density = 1000 * (barometer_kpa + static_gauge_kpa) / (GAS_CONSTANT * (air_c + 273.15))
    stations_mm = np.unique(position_mm)
    speeds = [mean_speed(dynamic_pa[position_mm == station], density) for station in stations_mm]
    flow = volume_flow(np.append(stations_mm, radius_mm) / 1000, np.append(speeds, 0))
    return {
        "centre_speed_m_per_s": speeds[0],
        "bulk_speed_m_per_s": flow / (math.pi * (radius_mm / 1000) ** 2),
        "mass_flow_kg_per_s": density * flow,
    }


@mistake("Averages the pressure before taking its root, which reads high in a fluctuating flow.", instead_of=mean_speed)
def root_of_the_mean(dynamic_pa: Array, density: float) -> float:
    return math.sqrt(2 * dynamic_pa.mean() / density)


@mistake("Averages the speed along the radius, although the outer rings hold more area.", instead_of=volume_flow)
def unweighted_by_area(radii_m: Array, speeds: Array) -> float:
    return float(np.pi * radii_m[-1] ** 2 * np.trapezoid(speeds, radii_m / radii_m[-1]))


def pose(case: Case, level: int) -> str:
    problem = (
        "traverse.csv holds Pitot-static samples at several distances from the axis of a round air duct of inside "
        f"radius {case.radius_mm} mm. Samples with purging = 1 are invalid. The probe follows the fluctuations, so "
        "each valid sample gives an instantaneous axial speed, and a station's speed is the mean of those. The flow "
        f"is axisymmetric and incompressible. The air is at {case.air_c} °C and a static {case.static_gauge_kpa} kPa "
        f"gauge, under a barometer of {case.barometer_kpa} kPa, with R = {GAS_CONSTANT} J/(kg·K). For the flow, apply "
        "the trapezoidal rule in r to the product of r and the speed, over the stations and the wall, where the "
        "speed is zero."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe density is p_absolute/(RT), a sample's speed is √(2q/ρ), and the volume flow is ∫2πr·u "
            "dr. The bulk speed is that flow over the duct's area."
        )
    return f"{problem}\n\nThe probe is {case.probe_mm} mm thick; neglect its blockage."


FIELDS = {
    "centre_speed_m_per_s": Number("the mean speed on the axis, in m/s"),
    "bulk_speed_m_per_s": Number("the bulk speed, in m/s"),
    "mass_flow_kg_per_s": Number("the mass flow, in kg/s"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="traverse.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[root_of_the_mean, unweighted_by_area],
)
