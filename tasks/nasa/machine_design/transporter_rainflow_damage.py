"""Fatigue damage of one transporter trip, by rainflow counting with a mean-stress correction."""

import itertools
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import data_family

Array = NDArray[Any]
Cycle = tuple[float, float, float]  # its two stresses, and its count: a half or one


@dataclass(frozen=True)
class Case:
    samples: int
    mean_mpa: int
    rough_mpa: int
    ultimate_mpa: int
    strength_mpa: int
    slope: float
    gate_mpa: float
    noise_seed: int
    speed_km_per_h: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        samples=rng.integer(1200, 2000),
        mean_mpa=rng.integer(50, 130),
        rough_mpa=rng.integer(22, 36),
        ultimate_mpa=rng.integer(520, 700, step=10),
        strength_mpa=rng.integer(90, 150),
        slope=rng.decimal(3.5, 6, digits=1),
        gate_mpa=rng.integer(50, 90) + 0.5,
        noise_seed=rng.word(),
        speed_km_per_h=rng.integer(2, 8),
    )


def write(case: Case) -> bytes:
    rng = Draws("stress", case.noise_seed)
    sway, rows = 0.0, []
    for noise in rng.bell_array(case.samples).tolist():
        sway = 0.75 * sway + case.rough_mpa * noise
        rows.append(str(round(case.mean_mpa + sway)))
    return "\n".join(["stress_mpa", *rows, ""]).encode()


def reversals(stress: Array) -> list[float]:
    stress = stress[np.append(True, np.diff(stress) != 0)]
    turns = np.diff(stress[:-1]) * np.diff(stress[1:]) < 0
    return [stress[0], *stress[1:-1][turns], stress[-1]]


def residue_cycles(residue: list[float]) -> list[Cycle]:
    return [(start, end, 0.5) for start, end in itertools.pairwise(residue)]


def rainflow(points: list[float]) -> list[Cycle]:
    """The four-point method, whose counts equal those of ASTM E1049 once its residue is taken as half cycles."""
    cycles: list[Cycle] = []
    stack: list[float] = []
    for point in points:
        stack.append(point)
        while len(stack) >= 4:
            before, start, end, after = stack[-4:]
            if abs(end - start) > min(abs(start - before), abs(after - end)):
                break
            cycles.append((start, end, 1))
            del stack[-3:-1]
    return cycles + residue_cycles(stack)


def reversed_amplitude(starts: Array, ends: Array, ultimate_mpa: int) -> Array:
    return np.abs(ends - starts) / 2 / (1 - np.maximum((starts + ends) / 2, 0) / ultimate_mpa)


def analyse(file: BinaryIO, ultimate_mpa: int, strength_mpa: int, slope: float, gate_mpa: float) -> Answer:
    """Reduce the record to its reversals, and count cycles by the rainflow method. Correct each for its mean stress by
    Goodman's rule, and sum the damage by Miner's.
    """
    starts, ends, counts = np.array(rainflow(reversals(np.loadtxt(file, skiprows=1)))).T
    amplitudes = reversed_amplitude(starts, ends, ultimate_mpa)
    return {
        "large_cycles": float(counts[np.abs(ends - starts) > gate_mpa].sum()),
        "worst_amplitude_mpa": float(amplitudes.max()),
        "damage": float(counts @ (amplitudes / strength_mpa) ** slope / 1e6),
    }


@mistake("Counts each range of the residue as a whole cycle.", instead_of=residue_cycles)
def residue_as_whole_cycles(residue: list[float]) -> list[Cycle]:
    return [(residue[index], residue[index + 1], 1) for index in range(len(residue) - 1)]


@mistake("Enters the S-N curve with the range, although it is written for amplitudes.", instead_of=reversed_amplitude)
def range_as_amplitude(starts: Array, ends: Array, ultimate_mpa: int) -> Array:
    return np.abs(ends - starts) / (1 - np.maximum((starts + ends) / 2, 0) / ultimate_mpa)


def pose(case: Case, level: int) -> str:
    problem = (
        "stress.csv is the stress history, tension positive, at a bracket of a stage transporter during one trip. "
        "Count it once through, unfiltered and in its own order, by the rainflow method of ASTM E1049, with the "
        "first and last samples as reversals and the ranges that stay unclosed as half cycles. Convert each cycle to "
        f"a fully reversed amplitude S by Goodman's line, with an ultimate strength of {case.ultimate_mpa} MPa; a "
        f"compressive mean counts as zero. The life at S is 10⁶·({case.strength_mpa} MPa/S)^{case.slope} cycles, with "
        "no endurance limit, and damage adds by Miner's rule. A cycle is large if its uncorrected range exceeds "
        f"{case.gate_mpa} MPa."
    )
    if level == 1:
        return (
            f"{problem}\n\nReduce the history to its reversals. Wherever the middle range of four successive "
            "reversals is no larger than either neighbour, count it as one cycle and delete its two points; each "
            "range left at the end is half a cycle. S = (range/2)/(1 − max(mean, 0)/S_ultimate), and the damage is Σ "
            "count/life."
        )
    return f"{problem}\n\nThe transporter moved at {case.speed_km_per_h} km/h."


FIELDS = {
    "large_cycles": Number("how many cycles are large, a half cycle counting 0.5"),
    "worst_amplitude_mpa": Number("the largest S of any cycle or half cycle, in MPa"),
    "damage": Number("the trip's damage, where 1 is failure"),
}

FAMILY = data_family(
    "challenge",
    draw=draw,
    file_name="stress.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[residue_as_whole_cycles, range_as_amplitude],
)
