"""Exact response of a first-order plate to a log of heater commands at uneven times."""

import csv
import io
import itertools
import math
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import data_family

Commands = list[tuple[float, float]]


@dataclass(frozen=True)
class Case:
    time_constant_s: int
    gain_k_per_w: float
    sink_c: float
    start_c: float
    allowed_c: int
    noise_seed: int
    bus_v: Spare[int]


def draw(rng: Draws) -> Case:
    gain_k_per_w = rng.decimal(0.6, 1.5)
    return Case(
        time_constant_s=rng.integer(90, 240),
        gain_k_per_w=gain_k_per_w,
        sink_c=rng.decimal(10, 25, digits=1),
        start_c=rng.decimal(18, 30, digits=1),
        allowed_c=round(17 + gain_k_per_w * rng.decimal(40, 58)),
        noise_seed=rng.word(),
        bus_v=rng.choice((24, 28, 32)),
    )


def write(case: Case) -> bytes:
    rng = Draws("heater", case.noise_seed)
    rows, time_s = ["time_s,power_w"], 0
    for _ in range(rng.integer(600, 1000)):
        rows.append(f"{time_s},{rng.integer(0, 600) / 10}")
        time_s += rng.integer(4, 80)
    data = "\n".join([*rows, f"{time_s},0.0", ""]).encode()
    answer = analyse(
        io.BytesIO(data), case.time_constant_s, case.gain_k_per_w, case.sink_c, case.start_c, case.allowed_c
    )
    require_margin(answer["peak_c"], case.allowed_c)
    return data


def intervals(commands: Commands) -> Commands:
    return [(end - start, power) for (start, power), (end, _) in itertools.pairwise(commands)]


def advance(temperature: float, target: float, time_constants: float) -> float:
    return target + (temperature - target) * math.exp(-time_constants)


def analyse(
    file: BinaryIO, time_constant_s: int, gain_k_per_w: float, sink_c: float, start_c: float, allowed_c: int
) -> Answer:
    """Step the first-order plate through the log, one command at a time. An energy balance over the whole run gives the
    mean temperature.
    """
    commands = [(float(row["time_s"]), float(row["power_w"])) for row in csv.DictReader(io.TextIOWrapper(file))]
    history_c, energy_j = [start_c], 0.0
    for duration_s, power_w in intervals(commands):
        history_c.append(advance(history_c[-1], sink_c + gain_k_per_w * power_w, duration_s / time_constant_s))
        energy_j += power_w * duration_s
    rise_k_s = gain_k_per_w * energy_j - time_constant_s * (history_c[-1] - start_c)
    return {
        "energy_kj": energy_j / 1000,
        "final_c": history_c[-1],
        "peak_c": max(history_c),
        "mean_c": sink_c + rise_k_s / commands[-1][0],
        "within_limit": max(history_c) <= allowed_c,
    }


@mistake("Takes one Euler step for each row, though rows are not short against the time constant.", instead_of=advance)
def takes_euler_steps(temperature: float, target: float, time_constants: float) -> float:
    return temperature + (target - temperature) * time_constants


@mistake("Interpolates the power between rows, though each command is held.", instead_of=intervals)
def interpolates_commands(commands: Commands) -> Commands:
    return [(end - start, (left + right) / 2) for (start, left), (end, right) in itertools.pairwise(commands)]


def pose(case: Case, level: int) -> str:
    problem = (
        "heater.csv lists the commands to a heater on a plate in a thermal test. Each power holds from its row's time "
        "until the next row's, and the test ends at the last row. The plate is a linear first-order system with a "
        f"time constant of {case.time_constant_s} s and a steady rise of {case.gain_k_per_w} K/W above a sink at "
        f"{case.sink_c} °C. It starts at {case.start_c} °C at time 0, and must never exceed {case.allowed_c} °C."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe plate follows τ·dT/dt = T_sink + K·P − T. While P holds, T − (T_sink + K·P) decays as "
            "exp(−t/τ). Integrating the equation over the test gives the mean temperature."
        )
    return f"{problem} The heater is fed from a {case.bus_v} V bus."


FIELDS = {
    "energy_kj": Number("the energy that the heater delivers, in kJ"),
    "final_c": Number("the plate's temperature at the end, in °C"),
    "peak_c": Number("its highest temperature, in °C"),
    "mean_c": Number("its temperature averaged over time, in °C"),
    "within_limit": Boolean("whether it stays within the limit"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="heater.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[takes_euler_steps, interpolates_commands],
)
