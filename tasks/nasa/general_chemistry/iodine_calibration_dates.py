"""Iodine in potable-water samples, each reduced with the calibration in force on its date."""

import csv
import io
import statistics
from dataclasses import dataclass
from datetime import date, timedelta
from typing import BinaryIO

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import data_family

Row = dict[str, str]
#: The dates on which it was run and released, its slope in L/mg and its blank.
Calibration = tuple[str, str, float, float]


@dataclass(frozen=True)
class Case:
    calibrations: tuple[Calibration, ...]
    typical_mg_per_l: float
    limit_mg_per_l: float
    samples: int
    noise_seed: int
    wavelength_nm: Spare[int]


def day(number: int) -> str:
    return (date(2024, 1, 1) + timedelta(number)).isoformat()


def draw(rng: Draws) -> Case:
    calibrations = []
    for quarter in range(4):
        run = 90 * quarter + rng.integer(0, 20)
        slope, blank = rng.decimal(0.1, 0.16, digits=4), rng.decimal(0.004, 0.03, digits=3)
        calibrations.append((day(run), day(run + rng.integer(12, 35)), slope, blank))
    typical_mg_per_l = rng.decimal(1.5, 3.5)
    return Case(
        calibrations=tuple(calibrations),
        typical_mg_per_l=typical_mg_per_l,
        limit_mg_per_l=round(typical_mg_per_l * rng.decimal(1, 1.35), 1),
        samples=rng.integer(450, 700),
        noise_seed=rng.word(),
        wavelength_nm=rng.integer(588, 594),
    )


def write(case: Case) -> bytes:
    rng = Draws("iodine", case.noise_seed)
    lines = ["sample,collected,analysed,dilution_factor,absorbance"]
    for sample in range(1, case.samples + 1):
        collected, dilution = rng.integer(56, 380), rng.choice((1, 1, 2, 5))
        row = {"collected": day(collected), "analysed": day(collected + rng.integer(1, 25))}
        _, _, slope, blank = in_force(case.calibrations, analysis_date(row))
        absorbance = round(blank + slope * case.typical_mg_per_l * rng.integer(500, 1500) / 1000 / dilution, 4)
        require_margin((absorbance - blank) / slope * dilution, case.limit_mg_per_l, share=1e-9)
        lines.append(f"W{sample:04d},{row['collected']},{row['analysed']},{dilution},{absorbance:.4f}")
    return "\n".join([*lines, ""]).encode()


def analysis_date(row: Row) -> str:
    return row["analysed"]


def in_force(calibrations: tuple[Calibration, ...], when: str) -> Calibration:
    return [(run, released, slope, blank) for run, released, slope, blank in calibrations if released <= when][-1]


def analyse(file: BinaryIO, calibrations: tuple[Calibration, ...], limit_mg_per_l: float) -> Answer:
    """Pick each sample's calibration by date, and apply Beer's law with its blank, slope and the dilution factor. Then
    summarise the results against the limit.
    """
    results, on_newest = [], 0
    for row in csv.DictReader(io.TextIOWrapper(file)):
        calibration = in_force(calibrations, analysis_date(row))
        _, _, slope, blank = calibration
        results.append((float(row["absorbance"]) - blank) / slope * int(row["dilution_factor"]))
        on_newest += calibration == calibrations[-1]
    return {
        "mean_mg_per_l": statistics.fmean(results),
        "highest_mg_per_l": max(results),
        "over_limit_count": sum(result > limit_mg_per_l for result in results),
        "newest_calibration_count": on_newest,
    }


@mistake("Applies each calibration from the day it was run, before it was released.", instead_of=in_force)
def goes_by_run_date(calibrations: tuple[Calibration, ...], when: str) -> Calibration:
    return [(run, released, slope, blank) for run, released, slope, blank in calibrations if run <= when][-1]


@mistake("Picks the calibration by the day of collection instead of the day of analysis.", instead_of=analysis_date)
def goes_by_collection_date(row: Row) -> str:
    return row["collected"]


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- run {run}, released {released}: slope {slope} L/mg, blank {blank}"
        for run, released, slope, blank in case.calibrations
    )
    problem = (
        "iodine.csv lists a water laboratory's colorimetric iodine readings. Each sample was diluted by its dilution "
        "factor before its absorbance was read. The photometer has had four straight-line calibrations:\n\n"
        f"{table}\n\nA calibration is in force from the start of the day of its release until the next is released. A "
        "reading is reduced with the one in force when the sample was analysed. Report on the undiluted samples, "
        f"without rounding them; the limit is {case.limit_mg_per_l} mg/L."
    )
    if level == 1:
        return f"{problem}\n\nA sample's concentration is dilution factor × (absorbance − blank)/slope."
    return f"{problem} The photometer reads at {case.wavelength_nm} nm."


FIELDS = {
    "mean_mg_per_l": Number("the mean iodine concentration of the samples, in mg/L"),
    "highest_mg_per_l": Number("the highest concentration, in mg/L"),
    "over_limit_count": Integer("how many samples exceed the limit"),
    "newest_calibration_count": Integer("how many samples are reduced with the newest calibration"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="iodine.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[goes_by_run_date, goes_by_collection_date],
)
