"""The cheapest alarm threshold within a review capacity, from a log that kept few benign events."""

import io
from dataclasses import dataclass
from typing import BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Case:
    days: int
    kept_one_in: int
    miss_cost: int
    review_cost: int
    reviews_per_day: int
    separation: int
    noise_seed: int
    trees: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        days=rng.integer(20, 40),
        kept_one_in=rng.integer(12, 30),
        miss_cost=rng.integer(3000, 8000, step=100),
        review_cost=rng.integer(20, 50),
        reviews_per_day=rng.integer(50, 140),
        separation=rng.integer(200, 300),
        noise_seed=rng.word(),
        trees=rng.integer(100, 600, step=50),
    )


def write(case: Case) -> bytes:
    rng = Draws("events", case.noise_seed)
    count = rng.integer(4000, 6000)
    malicious = rng.uniform_array(count) < 0.13
    scores = np.rint(rng.integer(280, 440) + case.separation * malicious + 110 * rng.bell_array(count))
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as record:
        record.create_dataset("score", data=np.clip(scores, 0, 999).astype("<i2"), track_times=False)
        record.create_dataset("malicious", data=malicious.astype("u1"), track_times=False)
    return buffer.getvalue()


def flagged(scores: Counts, thresholds: Counts) -> Counts:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds)


def alert_counts(caught: Counts, false_alarms: Counts, kept_one_in: int) -> Counts:
    return caught + false_alarms * kept_one_in


def analyse(
    file: BinaryIO, days: int, kept_one_in: int, miss_cost: int, review_cost: int, reviews_per_day: int
) -> Answer:
    """Count the alerts and the misses at every threshold, and price them. Take the cheapest threshold whose alerts the
    reviewers can handle.
    """
    with h5py.File(file, "r") as record:
        scores, malicious = record["score"][:], record["malicious"][:] == 1
    thresholds = np.arange(1000, -1, -1)
    caught = flagged(scores[malicious], thresholds)
    alerts = alert_counts(caught, flagged(scores[~malicious], thresholds), kept_one_in)
    costs = review_cost * alerts + miss_cost * (malicious.sum() - caught)
    best = np.argmin(np.where(alerts <= reviews_per_day * days, costs, np.inf))
    return {
        "threshold": int(thresholds[best]),
        "recall": float(caught[best] / malicious.sum()),
        "alerts_per_day": float(alerts[best] / days),
        "cost_per_day": float(costs[best] / days),
        "unlimited_cost_per_day": float(costs.min() / days),
    }


@mistake("Counts the logged benign events as all that there were.", instead_of=alert_counts)
def ignores_subsampling(caught: Counts, false_alarms: Counts, kept_one_in: int) -> Counts:
    return caught + false_alarms


@mistake("Alerts only above the threshold, which leaves out the events that score exactly it.", instead_of=flagged)
def excludes_equal_scores(scores: Counts, thresholds: Counts) -> Counts:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds, side="right")


def pose(case: Case, level: int) -> str:
    problem = (
        f"events.h5 holds {case.days} days of a mission network's events, in the datasets `score` (a detector's "
        "integer output) and `malicious` (1 or 0). Every malicious event was logged, but only one benign event in "
        f"{case.kept_one_in}, so each of those stands for {case.kept_one_in}. An event raises an alert if its score is "
        f"at least the threshold. Every alert, true or false, costs ${case.review_cost} to review, and every malicious "
        f"event without one costs ${case.miss_cost}. The team can review an average of at most {case.reviews_per_day} "
        "alerts a day. Choose the integer threshold from 0 to 1000 that would have cost least over these days within "
        "that capacity; if several tie, take the highest."
    )
    if level == 1:
        return (
            f"{problem}\n\nAt each threshold, alerts = flagged malicious events + {case.kept_one_in} × flagged benign "
            "events, and cost = review cost × alerts + miss cost × unflagged malicious events. Divide by the days for "
            "daily figures."
        )
    return f"{problem} The detector is a forest of {case.trees} trees."


FIELDS = {
    "threshold": Integer("the chosen threshold"),
    "recall": Number("the fraction of malicious events that it flags"),
    "alerts_per_day": Number("its mean alerts a day, in the full traffic"),
    "cost_per_day": Number("its mean cost a day, in dollars"),
    "unlimited_cost_per_day": Number("the least mean cost a day if the capacity were unlimited, in dollars"),
}

FAMILY = data_family(
    "challenge",
    draw=draw,
    file_name="events.h5",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[ignores_subsampling, excludes_equal_scores],
)
