"""How little sensor tampering would silence a linear fault detector, within range checks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


class Channel(NamedTuple):
    weight: float
    mean: int
    sigma: float
    reading: float
    slack: float


@dataclass(frozen=True)
class Case:
    channels: tuple[Channel, ...]
    signed: int
    bias: float
    required_radius: float
    rate_hz: Spare[int]


def draw(rng: Draws) -> Case:
    channels = []
    for _ in range(6):
        sign, mean, sigma = rng.choice((-1, 1)), rng.integer(80, 600), rng.decimal(2, 15, digits=1)
        reading, slack = round(mean + sign * sigma * rng.decimal(0.5, 3), 1), round(sigma * rng.decimal(0.4, 2.5), 1)
        channels.append(Channel(sign * rng.decimal(0.3, 2), mean, sigma, reading, slack))
    signed = rng.integer(1, 6)
    reach = math.fsum(weight * cap for weight, cap in levers(channels, signed))
    case = Case(
        channels=tuple(channels),
        signed=signed,
        bias=round(reach * rng.decimal(0.65, 0.92) - evidence(channels), 2),
        required_radius=rng.decimal(1.8, 3, digits=1),
        rate_hz=rng.integer(10, 200, step=10),
    )
    require_margin(solve(case)["euclidean_radius"], case.required_radius)
    return case


def evidence(channels: Sequence[Channel]) -> float:
    return math.fsum(item.weight * (item.reading - item.mean) / item.sigma for item in channels)


def levers(channels: Sequence[Channel], signed: int) -> list[tuple[float, float]]:
    """For each open channel, its pull on the score and how far it can move, both in standardised units."""
    return [(abs(item.weight), item.slack / item.sigma) for number, item in enumerate(channels, 1) if number != signed]


def robustness(case: Case, open_levers: list[tuple[float, float]]) -> Answer:
    score = case.bias + evidence(case.channels)
    weights, caps = np.array(open_levers).T
    level = brentq(lambda trial: weights @ np.minimum(trial, caps) - score, 0, 100)
    multiplier = brentq(lambda trial: weights @ np.minimum(trial * weights, caps) - score, 0, 100)
    radius = np.linalg.norm(np.minimum(multiplier * weights, caps))
    return {
        "score": score,
        "max_norm_radius": level,
        "euclidean_radius": radius,
        "detector_robust": radius >= case.required_radius,
    }


def solve(case: Case) -> Answer:
    """The score is linear in the standardised readings. The smallest attack moves every open channel equally in the
    maximum norm, and in proportion to its weight in the Euclidean norm.
    """
    return robustness(case, levers(case.channels, case.signed))


@mistake("Divides the score by the dual norm of the weights, which ignores the range checks.")
def ignores_range_checks(case: Case) -> Answer:
    return robustness(case, [(weight, math.inf) for weight, _ in levers(case.channels, case.signed)])


@mistake("Lets the signed channel move with the others.")
def moves_signed_channel(case: Case) -> Answer:
    return robustness(case, [(abs(item.weight), item.slack / item.sigma) for item in case.channels])


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- channel {number}: w = {item.weight}, μ = {item.mean}, σ = {item.sigma}, reading {item.reading}, slack "
        f"{item.slack}"
        for number, item in enumerate(case.channels, 1)
    )
    problem = (
        "A test stand's fault detector standardises each reading as z = (reading − μ)/σ, and alarms while its score, "
        f"{case.bias} + Σw·z, is positive. A recorded fault has:\n\n"
        f"{table}\n\nAn assurance review asks for the least corruption of the readings that brings the score to zero. "
        f"Channel {case.signed} is cryptographically signed and cannot change. Any other reading can move either way "
        "by at most its slack, in the reading's own units, before a range check rejects it. Measure the corruption as "
        "the vector of changes in z. The detector is robust if its Euclidean length must be at least "
        f"{case.required_radius}."
    )
    if level == 1:
        return (
            f"{problem}\n\nAn open channel can move by up to c = slack/σ, against the sign of its weight. The least "
            "maximum norm t solves Σ|w|·min(t, c) = score. The shortest corruption moves each open channel by "
            "min(λ|w|, c), with λ chosen so that the score falls to zero."
        )
    return f"{problem} The channels are sampled at {case.rate_hz} Hz."


FIELDS = {
    "score": Number("the score of the uncorrupted readings"),
    "max_norm_radius": Number("the least possible L∞ norm of such a corruption"),
    "euclidean_radius": Number("the least possible L2 norm of such a corruption"),
    "detector_robust": Boolean("whether the detector is robust on this fault"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_range_checks, moves_signed_channel]
)
