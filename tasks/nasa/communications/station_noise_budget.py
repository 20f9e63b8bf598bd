"""A ground station's system temperature and G/T, kept to one reference plane."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family

REFERENCE_K = 290


@dataclass(frozen=True)
class Case:
    gain_dbi: float
    antenna_k: int
    feed_db: float
    feed_k: int
    amplifier_k: int
    amplifier_db: int
    cable_db: float
    receiver_figure_db: float
    required_db_per_k: float
    bandwidth_mhz: Spare[int]


def draw(rng: Draws) -> Case:
    gain_dbi = rng.decimal(44, 62, digits=1)
    return Case(
        gain_dbi=gain_dbi,
        antenna_k=rng.integer(18, 50),
        feed_db=rng.decimal(0.15, 0.7),
        feed_k=rng.integer(265, 315),
        amplifier_k=rng.integer(25, 80),
        amplifier_db=rng.integer(26, 38),
        cable_db=rng.decimal(4, 11, digits=1),
        receiver_figure_db=rng.decimal(6, 12, digits=1),
        required_db_per_k=round(gain_dbi - rng.decimal(20.2, 22.6, digits=1), 1),
        bandwidth_mhz=rng.integer(20, 400, step=10),
    )


def solve(case: Case, mixes_planes: bool = False) -> Answer:
    """Cascade the noise temperatures with Friis's formula, and add the antenna's noise as it arrives through the feed.
    G/T is the gain over that system temperature.
    """
    feed_loss = 10 ** (case.feed_db / 10)
    back_end_k = REFERENCE_K * (10 ** ((case.cable_db + case.receiver_figure_db) / 10) - 1)
    receiver_k = case.amplifier_k + back_end_k / 10 ** (case.amplifier_db / 10)
    system_k = case.antenna_k / feed_loss + case.feed_k * (1 - 1 / feed_loss) + receiver_k
    merit_db = case.gain_dbi - (0 if mixes_planes else case.feed_db) - 10 * math.log10(system_k)
    require(abs(merit_db - case.required_db_per_k) > 0.1, "the figure of merit is too close to call")
    return {
        "receiver_k": receiver_k,
        "system_k": system_k,
        "g_over_t_db_per_k": merit_db,
        "meets_requirement": merit_db >= case.required_db_per_k,
    }


@mistake("Divides the gain at the antenna's flange by the temperature at the amplifier's input.")
def mixes_reference_planes(case: Case) -> Answer:
    return solve(case, mixes_planes=True)


@mistake("Lets the feed attenuate without adding its own thermal noise.")
def noiseless_feed(case: Case) -> Answer:
    return solve(replace(case, feed_k=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"At its output flange, a ground antenna has a gain of {case.gain_dbi} dBi and a noise temperature of "
        f"{case.antenna_k} K. There follow, all matched: a feed line with {case.feed_db} dB of loss at a physical "
        f"{case.feed_k} K; a low-noise amplifier with a noise temperature of {case.amplifier_k} K and "
        f"{case.amplifier_db} dB of gain; a cable with {case.cable_db} dB of loss at {REFERENCE_K} K; and a receiver "
        f"with a noise figure of {case.receiver_figure_db} dB, referred to {REFERENCE_K} K. The mission needs a G/T "
        f"of at least {case.required_db_per_k} dB/K."
    )
    if level == 1:
        return (
            f"{problem}\n\nA loss L at temperature T has input noise (L − 1)T, and a noise factor F means (F − 1)·290 "
            "K. Stages add as T₁ + T₂/G₁ + T₃/(G₁G₂). After the feed, the antenna and feed give T_ant/L + T_feed(1 − "
            "1/L), and the gain is G/L."
        )
    return f"{problem}\n\nThe receiver's bandwidth is {case.bandwidth_mhz} MHz."


FIELDS = {
    "receiver_k": Number(
        "the noise temperature of amplifier, cable and receiver together, at the amplifier's input, in K"
    ),
    "system_k": Number("the whole system's noise temperature at the amplifier's input, in K"),
    "g_over_t_db_per_k": Number("the station's G/T, in dB/K"),
    "meets_requirement": Boolean("whether it is enough"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[mixes_reference_planes, noiseless_feed]
)
