"""The worst tolerance corner of a circuit that fires several initiators in parallel."""

from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    count: int
    battery_v: tuple[float, ...]
    source_ohm: float
    cable_m: int
    wire_mohm_per_m: float
    ballast_ohm: float
    bridge_ohm: tuple[float, ...]
    required_a: float
    no_fire_a: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        count=rng.integer(2, 5),
        battery_v=(rng.decimal(24, 27, digits=1), rng.decimal(31, 34, digits=1)),
        source_ohm=rng.decimal(0.1, 0.3),
        cable_m=rng.integer(15, 50),
        wire_mohm_per_m=rng.choice([5.21, 8.28, 13.2]),
        ballast_ohm=rng.decimal(0.3, 1.2),
        bridge_ohm=(rng.decimal(0.9, 1), rng.decimal(1.1, 1.25)),
        required_a=rng.decimal(3.2, 4.7, digits=1),
        no_fire_a=rng.decimal(0.8, 1, digits=1),
    )


def solve(case: Case, others_are_low: bool = True) -> Answer:
    """Solve the parallel circuit at its tolerance corners: the lowest voltage for the weakest initiator, and the
    highest for the peak current. Rearranging the first gives the largest ballast.
    """
    low_ohm, high_ohm = case.bridge_ohm
    feed_ohm = case.source_ohm + 2 * case.cable_m * case.wire_mohm_per_m / 1000
    common_ohm = feed_ohm + case.ballast_ohm
    total_per_weakest = 1 + (case.count - 1) * (high_ohm / low_ohm if others_are_low else 1)
    weakest_a = case.battery_v[0] / (high_ohm + total_per_weakest * common_ohm)
    largest_ohm = (case.battery_v[0] / case.required_a - high_ohm) / total_per_weakest - feed_ohm
    require(largest_ohm > 0.05, "next to no ballast could be fitted")
    require_margin(weakest_a, case.required_a)
    return {
        "weakest_a": weakest_a,
        "peak_total_a": case.battery_v[1] / (common_ohm + low_ohm / case.count),
        "largest_ballast_ohm": largest_ohm,
        "fires": weakest_a >= case.required_a,
    }


@mistake("Sets every bridge high, although low neighbours rob the weakest of more current.")
def all_bridges_high(case: Case) -> Answer:
    return solve(case, others_are_low=False)


@mistake("Counts the cable's length once.")
def no_return_wire(case: Case) -> Answer:
    return solve(replace(case, wire_mohm_per_m=case.wire_mohm_per_m / 2))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A separation test fires {case.count} initiators in parallel from a battery whose open-circuit voltage lies "
        f"between {case.battery_v[0]} and {case.battery_v[1]} V. In series with the group are {case.source_ohm} Ω of "
        f"battery and switch, a ballast of {case.ballast_ohm} Ω, and a two-wire cable {case.cable_m} m long with "
        f"{case.wire_mohm_per_m} mΩ/m in each wire. Each bridgewire lies, independently, anywhere from "
        f"{case.bridge_ohm[0]} to {case.bridge_ohm[1]} Ω. Every initiator must get at least {case.required_a} A at "
        "switch-on, before any has opened, for every combination of tolerances."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe weakest current flows at the lowest voltage, in a high bridge whose neighbours are all "
            "low: I = V/[R_high + R_series·(1 + (n − 1)R_high/R_low)]. The total is greatest at the highest voltage "
            "with every bridge low."
        )
    return f"{problem}\n\nThe initiators' no-fire current is {case.no_fire_a} A."


FIELDS = {
    "weakest_a": Number("the least current that any one initiator can get, in A"),
    "peak_total_a": Number("the greatest current that the switch can carry, in A"),
    "largest_ballast_ohm": Number("the largest ballast, in place of the present one, that meets the requirement, in Ω"),
    "fires": Boolean("whether the present circuit meets it"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[all_bridges_high, no_return_wire]
)
