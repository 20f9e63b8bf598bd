"""Potency lost by a stored medicine, from a temperature log with warm spells and mixed units."""

import csv
import io
import math
import statistics
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import data_family

GAS_CONSTANT = 8.31446


@dataclass(frozen=True)
class Case:
    activation_kj_per_mol: int
    loss_per_year: float
    allowed_loss_percent: float
    usual_c: float
    hours: int
    noise_seed: int
    humidity_percent: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        activation_kj_per_mol=rng.integer(65, 115),
        loss_per_year=rng.decimal(0.1, 0.3, digits=3),
        allowed_loss_percent=rng.decimal(2.5, 5.5, digits=1),
        usual_c=rng.decimal(14, 27, digits=1),
        hours=rng.integer(1200, 2000),
        noise_seed=rng.word(),
        humidity_percent=rng.integer(30, 60),
    )


def write(case: Case) -> bytes:
    rng = Draws("storage", case.noise_seed)
    rows, warm_c = ["hour,temperature,unit"], 0.0
    swapped = rng.integer(500, 900)
    for hour, noise in enumerate(rng.bell_array(case.hours).tolist()):
        warm_c = rng.decimal(10, 22) if rng.chance(0.012) else warm_c * 0.96
        celsius = case.usual_c + warm_c + 0.6 * noise
        rows.append(f"{hour},{celsius * 1.8 + 32:.1f},F" if 0 <= hour - swapped < 150 else f"{hour},{celsius:.1f},C")
    data = "\n".join([*rows, ""]).encode()
    answer = analyse(io.BytesIO(data), case.activation_kj_per_mol, case.loss_per_year, case.allowed_loss_percent)
    require_margin(answer["potency_loss_percent"], case.allowed_loss_percent)
    return data


def kelvin(row: dict[str, str]) -> float:
    reading = float(row["temperature"])
    return 273.15 + ((reading - 32) / 1.8 if row["unit"] == "F" else reading)


def acceleration(temperatures_k: list[float], activation_k: float) -> float:
    return statistics.fmean(math.exp(activation_k * (1 / 298.15 - 1 / value)) for value in temperatures_k)


def analyse(file: BinaryIO, activation_kj_per_mol: int, loss_per_year: float, allowed_loss_percent: float) -> Answer:
    """Find the Arrhenius acceleration of the logged temperatures, relative to 25 °C. It gives the mean kinetic
    temperature and the first-order loss of potency.
    """
    temperatures_k = [kelvin(row) for row in csv.DictReader(io.TextIOWrapper(file))]
    activation_k = activation_kj_per_mol * 1000 / GAS_CONSTANT
    factor = acceleration(temperatures_k, activation_k)
    loss_percent = -100 * math.expm1(-loss_per_year * factor * len(temperatures_k) / 8760)
    return {
        "mean_c": statistics.fmean(temperatures_k) - 273.15,
        "kinetic_mean_c": 1 / (1 / 298.15 - math.log(factor) / activation_k) - 273.15,
        "potency_loss_percent": loss_percent,
        "lot_usable": loss_percent <= allowed_loss_percent,
    }


@mistake("Reads every row as Celsius, though one logger wrote Fahrenheit.", instead_of=kelvin)
def ignores_units(row: dict[str, str]) -> float:
    return 273.15 + float(row["temperature"])


@mistake("Takes the rate at the mean temperature, which underweights the warm spells.", instead_of=acceleration)
def rate_at_mean_temperature(temperatures_k: list[float], activation_k: float) -> float:
    storage_k = statistics.fmean(temperatures_k)
    return math.exp(activation_k * (1 / 298.15 - 1 / storage_k))


def pose(case: Case, level: int) -> str:
    problem = (
        "storage.csv logs the whole storage history of a lot of medicine for a crew kit. Each row stands for one hour "
        "at its temperature, in the unit that it names. The drug decays by first-order Arrhenius kinetics, with a "
        f"rate constant of {case.loss_per_year} per year at 25 °C and an activation energy of "
        f"{case.activation_kj_per_mol} kJ/mol. Take a year as 8760 h, 0 °C as 273.15 K and R as {GAS_CONSTANT} "
        f"J/(mol·K). The lot is usable if it has lost at most {case.allowed_loss_percent}% of its initial potency."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe rate constant is k(T) = k₂₅·exp[(E/R)(1/298.15 − 1/T)], and the fraction left is "
            "exp(−Σk·Δt). The mean kinetic temperature is that at which k equals its mean over the log."
        )
    return f"{problem} The store was kept at {case.humidity_percent}% relative humidity."


FIELDS = {
    "mean_c": Number("the arithmetic mean temperature, in °C"),
    "kinetic_mean_c": Number("the constant temperature that would cause the same loss, in °C"),
    "potency_loss_percent": Number("the loss, as a percentage of the initial potency"),
    "lot_usable": Boolean("whether the lot is usable"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="storage.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[ignores_units, rate_at_mean_temperature],
)
