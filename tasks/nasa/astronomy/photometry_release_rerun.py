"""Reproducing a photometry release with the calibrations that had been published by its date."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import BinaryIO

import numpy as np

from ....graders import Integer, ListOf, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Calibration = tuple[str, str, float]  # valid from, published, mJy per count/s
FIRST_NIGHT = date(2031, 1, 1)


def night(day: int) -> str:
    return (FIRST_NIGHT + timedelta(day)).isoformat()


@dataclass(frozen=True)
class Case:
    calibrations: tuple[tuple[str, str, float], ...]
    release: str
    extinction: float
    frames: int
    typical_rate: int
    noise_seed: int
    altitude_m: Spare[int]


def draw(rng: Draws) -> Case:
    second, third, release = rng.integer(70, 130), rng.integer(190, 260), rng.integer(380, 420)
    days = [(0, rng.integer(10, 40)), (second, second + rng.integer(15, 50)), (third, third + rng.integer(15, 50))]
    days.append((rng.choice([0, second, third]), release - rng.integer(5, 50)))
    days.append((rng.choice([0, second, third, third + 40]), release + rng.integer(5, 50)))
    calibrations = [(night(valid), night(published), rng.decimal(0.018, 0.026, digits=5)) for valid, published in days]
    return Case(
        calibrations=tuple(rng.shuffled(calibrations)),
        release=night(release),
        extinction=rng.decimal(0.08, 0.3),
        frames=rng.integer(500, 800),
        typical_rate=rng.integer(800, 9000),
        noise_seed=rng.word(),
        altitude_m=rng.integer(1800, 3000, step=50),
    )


def write(case: Case) -> bytes:
    rng = Draws("frames", case.noise_seed)
    rows = []
    for noise in rng.bell_array(case.frames):
        exposure_s, airmass = rng.choice([20, 30, 60, 120]), rng.integer(100, 220) / 100
        counts = case.typical_rate * exposure_s * (1 + 0.04 * noise) / (1 + case.extinction * airmass)
        rows.append(f"{night(rng.integer(0, 350))},{exposure_s},{airmass:.2f},{counts:.0f}")
    return "\n".join(["date,exposure_s,airmass,net_counts", *sorted(rows), ""]).encode()


def in_force(calibrations: Sequence[Calibration], observed: str, release: str) -> Calibration:
    return max(entry for entry in calibrations if entry[0] <= observed and entry[1] <= release)


def analyse(file: BinaryIO, calibrations: Sequence[Calibration], release: str, extinction: float) -> Answer:
    """Choose a calibration for each frame by its dates, and turn the count rate into a flux above the atmosphere. Then
    take the mean and the scatter.
    """
    used, fluxes = [], []
    for row in csv.DictReader(io.TextIOWrapper(file)):
        calibration = in_force(calibrations, row["date"], release)
        rate = float(row["net_counts"]) / float(row["exposure_s"])
        fluxes.append(calibration[2] * rate * 10 ** (0.4 * extinction * float(row["airmass"])))
        used.append(calibration)
    return {
        "frames_per_calibration": [used.count(entry) for entry in calibrations],
        "mean_flux_mjy": float(np.mean(fluxes)),
        "flux_scatter_mjy": float(np.std(fluxes, ddof=1)),
    }


@mistake("Uses a calibration that was published only after the release.", instead_of=in_force)
def uses_todays_table(calibrations: Sequence[Calibration], observed: str, release: str) -> Calibration:
    return max(entry for entry in calibrations if entry[0] <= observed)


@mistake(
    "Takes the most recently published entry, even where a later period has begun or it is not yet valid.",
    instead_of=in_force,
)
def newest_publication_wins(calibrations: Sequence[Calibration], observed: str, release: str) -> Calibration:
    return max((entry for entry in calibrations if entry[1] <= release), key=lambda entry: entry[1])


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- valid from {valid}, published {published}: {factor}" for valid, published, factor in case.calibrations
    )
    problem = (
        "frames.csv holds a star's sky-subtracted counts, a frame a line. Reproduce the fluxes of the data release "
        f"of {case.release}, which could use only calibrations published by that day. Of those, a frame takes the one "
        "with the latest valid-from date on or before its own date; where two share that date, the later publication "
        f"replaces the earlier. Fluxes are corrected to zero airmass with an extinction of {case.extinction} mag per "
        "airmass. Today's calibration table, in mJy per count/s above the atmosphere, is:\n"
        f"{table}"
    )
    if level == 1:
        return (
            f"{problem}\n\nA frame's flux is factor × (counts/exposure) × 10^(0.4·k·X), for extinction k and airmass X."
        )
    return f"{problem}\n\nThe observatory stands at {case.altitude_m} m."


FIELDS = {
    "frames_per_calibration": ListOf("how many frames use each calibration, in the table's order", item=Integer()),
    "mean_flux_mjy": Number("the unweighted mean of the frames' fluxes, in mJy"),
    "flux_scatter_mjy": Number("their sample standard deviation (n − 1), in mJy"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="frames.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[uses_todays_table, newest_publication_wins],
)
