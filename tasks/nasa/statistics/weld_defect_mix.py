"""Which of two welding processes is better, when they were tried on different mixes of joints."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ....graders import Number, Text
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

JOINTS = ("flat", "curved", "tapered")
#: For each kind of joint, the rejected welds and all welds.
Trials = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Case:
    process_a: Trials
    process_b: Trials
    production_percents: tuple[int, ...]
    inspectors: Spare[int]


def draw(rng: Draws) -> Case:
    def trials(sizes: tuple[int, ...]) -> Trials:
        skill = rng.decimal(0.6, 1.4)
        welds = [round(size * rng.decimal(0.7, 1.3)) for size in sizes]
        return tuple(
            (round(count * rate * skill * rng.decimal(0.85, 1.15)), count)
            for count, rate in zip(welds, (0.04, 0.1, 0.24), strict=True)
        )

    process_a, process_b = rng.shuffled([trials((900, 300, 90)), trials((150, 300, 700))])
    flat, curved = rng.integer(35, 60), rng.integer(15, 30)
    case = Case(
        process_a=process_a,
        process_b=process_b,
        production_percents=(flat, curved, 100 - flat - curved),
        inspectors=rng.integer(2, 6),
    )
    answer = solve(case)
    require_margin(answer["reject_rate_a"], answer["reject_rate_b"])
    return case


def standardised(trials: Trials, weights: Sequence[float]) -> tuple[float, float]:
    """The reject rate on a mix of joints, and its variance."""
    rate = variance = 0.0
    for (rejected, welds), weight in zip(trials, weights, strict=True):
        share, observed = weight / sum(weights), rejected / welds
        rate += share * observed
        variance += share**2 * observed * (1 - observed) / welds
    return rate, variance


def comparison(case: Case, weights_a: Sequence[float], weights_b: Sequence[float]) -> Answer:
    rate_a, variance_a = standardised(case.process_a, weights_a)
    rate_b, variance_b = standardised(case.process_b, weights_b)
    return {
        "reject_rate_a": rate_a,
        "reject_rate_b": rate_b,
        "difference_standard_error": math.sqrt(variance_a + variance_b),
        "better_process": "A" if rate_a < rate_b else "B",
    }


def solve(case: Case) -> Answer:
    """Take each process's reject rate as a weighted mean over the kinds of joint. Binomial variances, with the same
    weights, give the standard error of the difference.
    """
    return comparison(case, case.production_percents, case.production_percents)


@mistake("Pools each process's welds, which favours the one tried on easy joints.")
def pools_joints(case: Case) -> Answer:
    return comparison(case, [welds for _, welds in case.process_a], [welds for _, welds in case.process_b])


@mistake("Averages the three rates equally instead of by the production mix.")
def weights_joints_equally(case: Case) -> Answer:
    return comparison(case, (1, 1, 1), (1, 1, 1))


def pose(case: Case, level: int) -> str:
    rows = zip(JOINTS, case.production_percents, case.process_a, case.process_b, strict=True)
    table = "\n".join(
        f"- {joint} joints, {percent}% of production: A {a[0]} of {a[1]}, B {b[0]} of {b[1]}"
        for joint, percent, a, b in rows
    )
    problem = (
        "Two processes, A and B, were tried for a propellant tank's welds. These welds were rejected:\n\n"
        f"{table}\n\nEstimate each process's reject rate in production by direct standardisation. Treat the six counts "
        "as independent binomials, with the plug-in variance (divisor n), and the production mix as exact."
    )
    if level == 1:
        return (
            f"{problem}\n\nWith production shares w and observed rates p from n welds, a process's rate is Σw·p and "
            "its variance is Σw²·p(1 − p)/n. The variances of independent estimates add."
        )
    return f"{problem} The radiographs were read by {case.inspectors} inspectors."


FIELDS = {
    "reject_rate_a": Number("A's reject rate in production, as a fraction"),
    "reject_rate_b": Number("B's reject rate in production, as a fraction"),
    "difference_standard_error": Number("the standard error of their difference"),
    "better_process": Text("the process with the lower estimate", choices=("A", "B")),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[pools_joints, weights_joints_equally]
)
