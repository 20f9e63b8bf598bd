"""A fault classifier's honest score, once test clips from pumps seen in training are removed."""

import csv
import io
import statistics
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Row = dict[str, str]


@dataclass(frozen=True)
class Case:
    pumps: int
    leak_chance: float
    fault_chance: float
    recall: float
    specificity: float
    noise_seed: int
    epochs: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        pumps=rng.integer(150, 230),
        leak_chance=rng.decimal(0.15, 0.4),
        fault_chance=rng.decimal(0.15, 0.3),
        recall=rng.decimal(0.45, 0.8),
        specificity=rng.decimal(0.78, 0.93),
        noise_seed=rng.word(),
        epochs=rng.integer(20, 120),
    )


def write(case: Case) -> bytes:
    rng = Draws("clips", case.noise_seed)
    rows = []
    for pump in range(1, case.pumps + 1):
        trained = rng.chance(0.55)
        for _ in range(rng.integer(3, 8)):
            split = "train" if trained and not rng.chance(case.leak_chance) else "test"
            faulty = rng.chance(case.fault_chance)
            right = rng.chance(0.98 if trained else case.recall if faulty else case.specificity)
            serial = rng.choice((f"TP-{pump:04d}", f"TP-{pump:04d}", f"tp-{pump}"))
            rows.append(f"{serial},{split},{int(faulty)},{int(faulty == right)}")
    numbered = (f"{clip},{row}" for clip, row in enumerate(rng.shuffled(rows), start=1))
    return "\n".join(["clip,pump,split,faulty,predicted", *numbered, ""]).encode()


def pump_of(row: Row) -> object:
    return int(row["pump"].split("-")[1])


def recall(rows: list[Row], label: str) -> float:
    return statistics.fmean(row["predicted"] == label for row in rows if row["faulty"] == label)


def balanced_accuracy(rows: list[Row]) -> float:
    return (recall(rows, "0") + recall(rows, "1")) / 2


def analyse(file: BinaryIO) -> Answer:
    """Collect the pumps that appear in training, and remove their clips from the test set. Score the classifier before
    and after.
    """
    rows = list(csv.DictReader(io.TextIOWrapper(file)))
    seen = {pump_of(row) for row in rows if row["split"] == "train"}
    test = [row for row in rows if row["split"] == "test"]
    clean = [row for row in test if pump_of(row) not in seen]
    return {
        "leaked_count": len(test) - len(clean),
        "reported_balanced_accuracy": balanced_accuracy(test),
        "clean_balanced_accuracy": balanced_accuracy(clean),
        "clean_fault_recall": recall(clean, "1"),
    }


@mistake("Matches serial numbers as text, so a pump written without its zeros passes as another.", instead_of=pump_of)
def matches_serial_text(row: Row) -> object:
    return row["pump"].upper()


@mistake("Scores plain accuracy, which the healthy majority dominates.", instead_of=balanced_accuracy)
def scores_plain_accuracy(rows: list[Row]) -> float:
    return statistics.fmean(row["predicted"] == row["faulty"] for row in rows)


def pose(case: Case, level: int) -> str:
    problem = (
        "clips.csv lists vibration clips from turbopump tests, each with its pump, its split, its true label (1 is "
        "faulty) and a classifier's prediction. Two loggers wrote the serial numbers; only the numerical value after "
        "the hyphen identifies a pump. The classifier is meant for pumps that it has never seen, so a test clip is "
        "leaked if its pump has any clip in training, and clean otherwise. Every clip counts equally within its class."
    )
    if level == 1:
        return (
            f"{problem}\n\nA class's recall is the share of its clips that is predicted rightly. Balanced accuracy is "
            "the mean of the two classes' recalls."
        )
    return f"{problem} Training ran for {case.epochs} epochs."


FIELDS = {
    "leaked_count": Integer("how many test clips are leaked"),
    "reported_balanced_accuracy": Number("the balanced accuracy on all test clips, as a fraction"),
    "clean_balanced_accuracy": Number("the balanced accuracy on the clean test clips"),
    "clean_fault_recall": Number("the recall of faults on the clean test clips"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="clips.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[matches_serial_text, scores_plain_accuracy],
)
