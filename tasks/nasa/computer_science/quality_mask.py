"""A weighted mean of samples with fill values, an invalid bit and an advisory bit."""

from collections.abc import Callable
from dataclasses import dataclass

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

FILL = -9999


@dataclass(frozen=True)
class Case:
    values: tuple[int, ...]
    flags: tuple[int, ...]
    weights: tuple[int, ...]
    cadence_s: Spare[int]


def draw(rng: Draws) -> Case:
    kinds = [(False, 0), (False, 2), (False, 1), (False, 3), (True, rng.choice((0, 2)))]
    kinds += [(rng.chance(0.1), rng.choice((0, 0, 0, 1, 2, 2, 3))) for _ in range(rng.integer(3, 13))]
    kinds = rng.shuffled(kinds)
    return Case(
        values=tuple(FILL if missing else rng.integer(5, 95) for missing, _ in kinds),
        flags=tuple(flag for _, flag in kinds),
        weights=tuple(rng.integer(1, 12) for _ in kinds),
        cadence_s=rng.integer(2, 60),
    )


def summary(case: Case, keeps: Callable[[int, int], bool]) -> Answer:
    samples = zip(case.values, case.flags, strict=True)
    retained = [index for index, (value, flag) in enumerate(samples) if keeps(value, flag)]
    weight_sum = sum(case.weights[index] for index in retained)
    return {
        "retained_count": len(retained),
        "retained_weight_sum": weight_sum,
        "weighted_mean": sum(case.values[index] * case.weights[index] for index in retained) / weight_sum,
        "retained_index_sum": sum(retained),
    }


def solve(case: Case) -> Answer:
    """Keep the samples that pass the quality rules, and take their weighted mean."""
    return summary(case, lambda value, flag: value != FILL and not flag & 1)


@mistake("Drops every flagged sample, including those that are only advisory.")
def drops_advisory_samples(case: Case) -> Answer:
    return summary(case, lambda value, flag: value != FILL and flag == 0)


@mistake("Trusts the flags alone, which lets fill values into the mean.")
def keeps_fill_values(case: Case) -> Answer:
    return summary(case, lambda value, flag: not flag & 1)


@mistake("Compares the whole flag with 1, which keeps samples that have both bits set.")
def compares_whole_flag(case: Case) -> Answer:
    return summary(case, lambda value, flag: value != FILL and flag != 1)


def pose(case: Case, level: int) -> str:
    problem = (
        f"A data pipeline receives these samples:\n\nvalues = {list(case.values)}\nflags = {list(case.flags)}\nweights "
        f"= {list(case.weights)}\n\nThe value {FILL} means missing. In a flag, bit 0 (the least significant) marks the "
        "sample invalid, and bit 1 is only advisory. Retain every sample that is neither missing nor invalid."
    )
    if level == 1:
        return (
            f"{problem}\n\nA sample is retained if value ≠ {FILL} and (flag AND 1) = 0. The weighted mean is Σ(weight "
            "× value)/Σweight over the retained samples."
        )
    return f"{problem} The samples were taken {case.cadence_s} s apart."


FIELDS = {
    "retained_count": Integer("how many samples are retained", guessable=True),
    "retained_weight_sum": Integer("the sum of their weights"),
    "weighted_mean": Number("their weighted mean"),
    "retained_index_sum": Integer("the sum of their zero-based indices"),
}

FAMILY = ground_family(
    "work",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[drops_advisory_samples, keeps_fill_values, compares_whole_flag],
)
