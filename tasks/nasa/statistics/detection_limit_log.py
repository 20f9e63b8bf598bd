"""Contamination statistics from a witness-plate log with non-detects and re-runs."""

import csv
import io
import statistics
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Boolean, Integer, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import data_family

Row = dict[str, str]


@dataclass(frozen=True)
class Case:
    plates: int
    typical_ng: float
    detection_limit_ng: float
    allowed_mean_ng: float
    noise_seed: int
    room_class: Spare[int]


def draw(rng: Draws) -> Case:
    typical_ng = rng.decimal(20, 90, digits=1)
    return Case(
        plates=rng.integer(500, 900),
        typical_ng=typical_ng,
        detection_limit_ng=round(typical_ng * rng.decimal(0.35, 0.6), 1),
        allowed_mean_ng=round(typical_ng * rng.decimal(0.85, 1.2), 1),
        noise_seed=rng.word(),
        room_class=rng.integer(5, 8),
    )


def write(case: Case) -> bytes:
    rng = Draws("plates", case.noise_seed)
    rows = []
    for plate in range(1, case.plates + 1):
        runs = 2 if rng.chance(0.12) else 1
        for run in range(1, runs + 1):
            # A plate is run again when its first run was fouled, which reads high.
            residue_ng = case.typical_ng * rng.decimal(0.1, 1.9) * rng.decimal(0.5, 1.5) * (1 if run == runs else 3)
            reading = f"{residue_ng:.2f}" if residue_ng >= case.detection_limit_ng else "ND"
            rows.append(f"P{plate:04d},{run},{reading}")
    data = "\n".join(["plate,run,residue_ng", *rng.shuffled(rows), ""]).encode()
    mean_ng = analyse(io.BytesIO(data), case.detection_limit_ng, case.allowed_mean_ng)["mean_residue_ng"]
    require_margin(mean_ng, case.allowed_mean_ng)
    return data


def valid_rows(rows: list[Row]) -> list[Row]:
    return list({row["plate"]: row for row in sorted(rows, key=lambda row: int(row["run"]))}.values())


def residues(rows: list[Row], limit_ng: float) -> list[float]:
    return [limit_ng / 2 if row["residue_ng"] == "ND" else float(row["residue_ng"]) for row in rows]


def analyse(file: BinaryIO, detection_limit_ng: float, allowed_mean_ng: float) -> Answer:
    """Keep one run for each plate, and turn the readings into residues. Compare their mean with the limit, and take its
    standard error from the sample deviation.
    """
    rows = valid_rows(list(csv.DictReader(io.TextIOWrapper(file))))
    values = residues(rows, detection_limit_ng)
    mean = statistics.fmean(values)
    return {
        "non_detect_count": sum(row["residue_ng"] == "ND" for row in rows),
        "mean_residue_ng": mean,
        "standard_error_ng": statistics.stdev(values) / len(values) ** 0.5,
        "room_passes": mean <= allowed_mean_ng,
    }


@mistake("Keeps each plate's last line in the file, which is not always its latest run.", instead_of=valid_rows)
def last_line_wins(rows: list[Row]) -> list[Row]:
    return sorted({row["plate"]: row for row in rows}.values(), key=lambda row: (row["plate"], int(row["run"])))


@mistake("Drops the non-detects, which biases the mean upward.", instead_of=residues)
def drops_non_detects(rows: list[Row], limit_ng: float) -> list[float]:
    return [float(row["residue_ng"]) for row in rows if row["residue_ng"] != "ND"]


def pose(case: Case, level: int) -> str:
    problem = (
        "plates.csv logs the residue on a clean room's witness plates, in no particular order. Where a plate was run "
        "more than once, only its highest-numbered run is valid. ND marks a residue below the detection limit of "
        f"{case.detection_limit_ng} ng; the procedure counts it as half that limit. The room passes if the mean "
        f"residue per plate is at most {case.allowed_mean_ng} ng."
    )
    if level == 1:
        return f"{problem}\n\nOver n plates, the standard error is s/√n, where s² = Σ(x − mean)²/(n − 1)."
    return f"{problem} The room is certified to ISO class {case.room_class}."


FIELDS = {
    "non_detect_count": Integer("how many plates are non-detects"),
    "mean_residue_ng": Number("the mean residue per plate, in ng"),
    "standard_error_ng": Number("its standard error, from the sample standard deviation (n − 1), in ng"),
    "room_passes": Boolean("whether the room passes"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="plates.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[last_line_wins, drops_non_detects],
)
