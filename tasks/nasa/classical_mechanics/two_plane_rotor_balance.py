"""Two-plane balancing by influence coefficients, with runout and a trial weight left in place."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

Array = NDArray[Any]
Polar = tuple[int, ...]  # amplitude, angle in degrees


@dataclass(frozen=True)
class Case:
    runout: tuple[tuple[int, ...], ...]
    runs: tuple[tuple[tuple[int, ...], ...], ...]
    trials: tuple[tuple[int, ...], ...]
    rotor_kg: Spare[int]


def draw(rng: Draws) -> Case:
    def probes(low: int, high: int) -> tuple[Polar, ...]:
        return tuple((rng.integer(low, high), rng.integer(0, 359)) for _ in range(2))

    return Case(
        runout=probes(5, 14),
        runs=tuple(probes(35, 95) for _ in range(3)),
        trials=probes(8, 25),
        rotor_kg=rng.integer(60, 300),
    )


def phasors(pairs: Sequence[Polar]) -> Array:
    return np.array([cmath.rect(amplitude, math.radians(angle)) for amplitude, angle in pairs])


def solve(case: Case, first_trial_stays: bool = True, has_runout: bool = True) -> Answer:
    """Write the readings as phasors, and get each plane's influence coefficients from its trial run. The correction
    weights solve a complex 2 × 2 system.
    """
    initial, first, second = map(phasors, case.runs)
    changes = np.column_stack([first - initial, second - (first if first_trial_stays else initial)])
    require(np.linalg.svd(changes, compute_uv=False)[-1] > 20, "the trial runs do not separate the planes")
    weights = np.linalg.solve(changes / phasors(case.trials), (phasors(case.runout) if has_runout else 0) - initial)
    angles = np.degrees(np.angle(weights)) % 360
    require(min(angles) > 15 and max(angles) < 355 and min(abs(weights)) > 1, "an angle or a mass is near zero")
    return {
        "plane_1_g": abs(weights[0]),
        "plane_1_deg": angles[0],
        "plane_2_g": abs(weights[1]),
        "plane_2_deg": angles[1],
    }


def listed(pairs: Sequence[Polar], unit: str = "µm") -> str:
    return " and ".join(f"{amplitude} {unit} at {angle}°" for amplitude, angle in pairs)


@mistake("Compares the last run with the initial one, although the first trial weight was still fitted.")
def first_trial_removed(case: Case) -> Answer:
    return solve(case, first_trial_stays=False)


@mistake("Cancels the whole reading, including runout that is not vibration.")
def balances_out_runout(case: Case) -> Answer:
    return solve(case, has_runout=False)


def pose(case: Case, level: int) -> str:
    initial, first, second = map(listed, case.runs)
    problem = (
        "A wind-tunnel fan is balanced in two planes. The once-per-revolution readings of its proximity probes A and "
        "B are:\n"
        f"- slow roll (shaft runout, present in every reading): {listed(case.runout)}\n"
        f"- at speed, as found: {initial}\n"
        f"- at speed, with trial weight 1 in plane 1: {first}\n"
        f"- at speed, with that weight still on and trial weight 2 in plane 2: {second}\n"
        f"Trial weights 1 and 2 are {listed(case.trials, 'g')}. The response is linear, and moving a weight by +θ "
        "turns its effect by +θ. Both trial weights will be removed. Find the weights to add, at the trial weights' "
        "radii, that cancel the true vibration at both probes."
    )
    if level == 1:
        return (
            f"{problem}\n\nWrite readings and weights as complex numbers. A plane's influence coefficients are the "
            "change that its trial weight made from the run before, divided by that weight. With those as the "
            "columns of H, solve H·w = −(as found − runout)."
        )
    return f"{problem}\n\nThe rotor's mass is {case.rotor_kg} kg."


FIELDS = {
    "plane_1_g": Number("the mass to add in plane 1, in g"),
    "plane_1_deg": Number("its angle, from 0 to 360°"),
    "plane_2_g": Number("the mass to add in plane 2, in g"),
    "plane_2_deg": Number("its angle, from 0 to 360°"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[first_trial_removed, balances_out_runout]
)
