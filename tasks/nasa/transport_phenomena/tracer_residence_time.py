"""Residence-time moments of a water-processor bed from an unevenly sampled tracer pulse."""

import csv
import io
import itertools
import statistics
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Case:
    flow_ml_per_s: float
    spread_s: int
    height_mg_per_l: float
    background_mg_per_l: float
    noise_seed: int
    bed_length_cm: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        flow_ml_per_s=rng.decimal(1.5, 6),
        spread_s=rng.integer(150, 420),
        height_mg_per_l=rng.decimal(20, 80, digits=1),
        background_mg_per_l=rng.decimal(0.8, 4),
        noise_seed=rng.word(),
        bed_length_cm=rng.integer(30, 90),
    )


def write(case: Case) -> bytes:
    rng = Draws("tracer", case.noise_seed)
    rows, time_s = ["time_s,tracer_mg_per_l"], -120
    while time_s < 8 * case.spread_s:
        squared = max(time_s, 0) ** 2 / case.spread_s**2
        tail = 1 + squared / 4
        pulse = case.height_mg_per_l * squared / (tail * tail * tail * tail * tail)
        rows.append(f"{time_s},{case.background_mg_per_l + pulse + rng.decimal(-0.03, 0.03, digits=3):.3f}")
        time_s += 2 if time_s < 2 * case.spread_s else rng.integer(4, 12)
    return "\n".join([*rows, ""]).encode()


def response(readings: Curve) -> Curve:
    background = statistics.fmean(value for time, value in readings if time < 0)
    return [(time, value - background) for time, value in readings if time >= 0]


def integral(curve: Curve) -> float:
    return sum((end - start) * (left + right) / 2 for (start, left), (end, right) in itertools.pairwise(curve))


def analyse(file: BinaryIO, flow_ml_per_s: float) -> Answer:
    """Integrate the tracer's response for its area and its first two moments. With the flow, they give the recovered
    mass and the swept volume.
    """
    rows = csv.DictReader(io.TextIOWrapper(file))
    curve = response([(float(row["time_s"]), float(row["tracer_mg_per_l"])) for row in rows])
    area = integral(curve)
    mean_s = integral([(time, time * value) for time, value in curve]) / area
    variance = integral([(time, (time - mean_s) ** 2 * value) for time, value in curve]) / area
    return {
        "recovered_mg": area * flow_ml_per_s / 1000,
        "mean_residence_s": mean_s,
        "variance_s2": variance,
        "swept_volume_ml": mean_s * flow_ml_per_s,
    }


@mistake("Integrates the background along with the pulse.", instead_of=response)
def keeps_background(readings: Curve) -> Curve:
    return [(time, value) for time, value in readings if time >= 0]


@mistake("Takes the samples as evenly spaced, though the logger slows down in the tail.", instead_of=integral)
def assumes_even_spacing(curve: Curve) -> float:
    step = (curve[-1][0] - curve[0][0]) / (len(curve) - 1)
    return step * sum((left + right) / 2 for (_, left), (_, right) in itertools.pairwise(curve))


def pose(case: Case, level: int) -> str:
    problem = (
        "A pulse of tracer entered a water processor's sorbent bed at time 0, in a steady flow of "
        f"{case.flow_ml_per_s} mL/s. tracer.csv logs the concentration at the outlet. The feed carries a constant "
        "background, to be taken as the mean of the readings before time 0. Keep any negative values that its removal "
        "leaves. Evaluate every integral by the trapezoidal rule on its integrand's values at the logged times, from "
        "time 0 to the last row, and add no tail."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith c the concentration above background and Q the flow, the recovered mass is Q∫c dt, the "
            "mean residence time is τ = ∫t·c dt/∫c dt, the variance is ∫(t − τ)²·c dt/∫c dt, and the swept volume is "
            "Qτ."
        )
    return f"{problem} The bed is {case.bed_length_cm} cm long."


FIELDS = {
    "recovered_mg": Number("the mass of the pulse recovered at the outlet, in mg"),
    "mean_residence_s": Number("the mean residence time, in s"),
    "variance_s2": Number("the variance of the residence time, in s²"),
    "swept_volume_ml": Number("the liquid volume that takes part in the flow, in mL"),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="tracer.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[keeps_background, assumes_even_spacing],
)
