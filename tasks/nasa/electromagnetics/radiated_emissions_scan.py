"""The worst radiated emission against a notched limit, with the ambient taken out."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ....graders import Boolean, Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import data_family

Array = NDArray[Any]
ANTENNA_MHZ = (200, 400, 700, 1000)


@dataclass(frozen=True)
class Case:
    antenna_db: tuple[float, ...]
    cable_db: float
    preamp_db: int
    limit_db: int
    notch_mhz: tuple[int, ...]
    notch_limit_db: int
    noise_seed: int
    distance_m: Spare[int]


def draw(rng: Draws) -> Case:
    notch_mhz = rng.integer(380, 800, step=10)
    return Case(
        antenna_db=tuple(rng.decimal(low, low + 3, digits=1) for low in (10, 15, 19, 23)),
        cable_db=rng.decimal(1, 4, digits=1),
        preamp_db=rng.integer(24, 30),
        limit_db=rng.integer(48, 58),
        notch_mhz=(notch_mhz, notch_mhz + rng.integer(40, 90, step=10)),
        notch_limit_db=rng.integer(34, 48),
        noise_seed=rng.word(),
        distance_m=rng.choice([1, 3]),
    )


def write(case: Case) -> bytes:
    rng = Draws("emissions", case.noise_seed)
    rows = []
    for frequency_mhz in range(200, 1001):
        ambient = rng.decimal(55, 70) if rng.chance(0.03) else rng.decimal(28, 36)
        is_emission = ambient < 40 and rng.chance(0.08)
        powered = ambient + (rng.decimal(4, 14) if is_emission else rng.decimal(-1, 1))
        rows.append(f"{frequency_mhz},{ambient:.2f},{powered:.2f}")
    data = "\n".join(["frequency_mhz,unit_off_dbuv,unit_on_dbuv", *rows, ""]).encode()
    frequency, level = emissions(io.BytesIO(data), case.antenna_db, case.cable_db, case.preamp_db)
    worst, runner_up = np.sort(limits(frequency, case.limit_db, case.notch_mhz, case.notch_limit_db) - level)[:2]
    require(abs(worst) > 0.5 and runner_up - worst > 0.05, "the worst emission is too close to call")
    return data


def unit_alone_dbuv(powered: Array, ambient: Array) -> Array:
    return 10 * np.log10(10 ** (powered / 10) - 10 ** (ambient / 10))


def antenna_factor_db(frequency: Array, antenna_db: Sequence[float]) -> Array:
    return np.interp(np.log(frequency), np.log(ANTENNA_MHZ), antenna_db)


def emissions(file: BinaryIO, antenna_db: Sequence[float], cable_db: float, preamp_db: int) -> tuple[Array, Array]:
    scan = np.loadtxt(file, delimiter=",", skiprows=1)
    frequency, ambient, powered = scan[scan[:, 2] - scan[:, 1] >= 3].T
    return frequency, unit_alone_dbuv(powered, ambient) + antenna_factor_db(
        frequency, antenna_db
    ) + cable_db - preamp_db


def limits(frequency: Array, limit_db: int, notch_mhz: Sequence[int], notch_limit_db: int) -> Array:
    return np.where((frequency >= notch_mhz[0]) & (frequency <= notch_mhz[1]), notch_limit_db, limit_db)


def analyse(
    file: BinaryIO,
    antenna_db: Sequence[float],
    cable_db: float,
    preamp_db: int,
    limit_db: int,
    notch_mhz: Sequence[int],
    notch_limit_db: int,
) -> Answer:
    """Keep the points that stand clear of the ambient, and take the ambient out. Convert them to field strength through
    the antenna factor, cable and preamplifier, and find the least margin to the limit.
    """
    frequency, level = emissions(file, antenna_db, cable_db, preamp_db)
    margin_db = limits(frequency, limit_db, notch_mhz, notch_limit_db) - level
    worst = margin_db.argmin()
    return {
        "emission_count": len(frequency),
        "worst_mhz": int(frequency[worst]),
        "worst_field_uv_per_m": float(10 ** (level[worst] / 20)),
        "worst_margin_db": float(margin_db[worst]),
        "complies": bool(margin_db[worst] >= 0),
    }


@mistake("Subtracts the ambient as a voltage, although uncorrelated signals add in power.", instead_of=unit_alone_dbuv)
def subtracts_voltages(powered: Array, ambient: Array) -> Array:
    return 20 * np.log10(np.abs(10 ** (powered / 20) - 10 ** (ambient / 20)))


@mistake("Interpolates the antenna factor against frequency rather than its logarithm.", instead_of=antenna_factor_db)
def interpolates_linearly(frequency: Array, antenna_db: Sequence[float]) -> Array:
    return np.interp(frequency, ANTENNA_MHZ, antenna_db)


def pose(case: Case, level: int) -> str:
    table = ", ".join(f"{db} dB/m at {mhz} MHz" for mhz, db in zip(ANTENNA_MHZ, case.antenna_db, strict=True))
    problem = (
        "emissions.csv holds a receiver's readings, in dBµV, with an avionics unit off and on. Only a line where the "
        "reading rises by at least 3 dB is an emission of the unit. For each, remove the ambient, which is "
        f"uncorrelated with it. Between antenna and receiver lie a cable that loses {case.cable_db} dB and a "
        f"preamplifier that gains {case.preamp_db} dB. The antenna factor is {table}; interpolate its dB value "
        f"linearly in the logarithm of frequency. The limit is {case.limit_db} dBµV/m, but {case.notch_limit_db} "
        f"dBµV/m from {case.notch_mhz[0]} to {case.notch_mhz[1]} MHz inclusive. The worst emission is the one with "
        "the least margin, limit minus field."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe unit alone reads 10·log₁₀(10^(on/10) − 10^(off/10)). The field in dBµV/m is that plus "
            "antenna factor plus cable loss minus gain, and E in µV/m is 10^(field/20)."
        )
    return f"{problem}\n\nThe antenna stood {case.distance_m} m from the unit, as the limit prescribes."


FIELDS = {
    "emission_count": Integer("how many lines are emissions"),
    "worst_mhz": Integer("the frequency of the worst, in MHz"),
    "worst_field_uv_per_m": Number("its field, in µV/m"),
    "worst_margin_db": Number("its margin, negative if over the limit, in dB"),
    "complies": Boolean("whether every emission is within the limit"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="emissions.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[subtracts_voltages, interpolates_linearly],
)
