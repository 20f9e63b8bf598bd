"""Differential-privacy accounting for a study in which each person gives many records."""

import math
from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    records_each: int
    count_queries: int
    count_scale: int
    lowest: int
    highest: int
    sum_scale: int
    bins: int
    histogram_scale: float
    budget: float
    allowed_error: int
    volunteers: Spare[int]


def draw(rng: Draws) -> Case:
    records_each, queries, loss = rng.integer(4, 20), rng.integer(2, 6), rng.integer(15, 40)
    case = Case(
        records_each=records_each,
        count_queries=queries,
        count_scale=round(records_each * queries * rng.decimal(1.5, 4)),
        lowest=-loss,
        highest=rng.integer(5, 14),
        sum_scale=10 * round(records_each * loss * rng.decimal(0.15, 0.4)),
        bins=rng.integer(4, 9),
        histogram_scale=rng.decimal(4, 12, digits=1),
        budget=rng.decimal(1.8, 3, digits=1),
        allowed_error=rng.integer(14, 36),
        volunteers=rng.integer(200, 900),
    )
    require_margin(solve(case)["error_bound"], case.allowed_error)
    return case


def account(case: Case, sum_sensitivity: int) -> Answer:
    sum_epsilon = case.records_each * sum_sensitivity / case.sum_scale
    spent = case.count_queries * case.records_each / case.count_scale + sum_epsilon + 1 / case.histogram_scale
    require(case.budget > spent + 0.01, "the budget is used up")
    scale = case.records_each / (case.budget - spent)
    return {
        "sum_epsilon": sum_epsilon,
        "spent_epsilon": spent,
        "final_scale": scale,
        "error_bound": scale * math.log(20),
        "accurate_enough": scale * math.log(20) <= case.allowed_error,
    }


def solve(case: Case) -> Answer:
    """Each Laplace query spends its sensitivity over its noise scale, and the spending adds up. What is left of the
    budget sets the last query's scale and error bound.
    """
    return account(case, max(-case.lowest, case.highest))


@mistake("Protects one record, where the policy protects all of a person's records.")
def protects_one_record(case: Case) -> Answer:
    return solve(replace(case, records_each=1))


@mistake("Takes the clipping range as the sum's sensitivity, which is for replacing a record.")
def uses_clipping_range(case: Case) -> Answer:
    return account(case, case.highest - case.lowest)


def pose(case: Case, level: int) -> str:
    problem = (
        "A bed-rest study publishes statistics under pure ε-differential privacy, where neighbouring data sets differ "
        f"by adding or removing one person with all their records. A person has up to {case.records_each} records, "
        f"each with a change in muscle strength clipped to [{case.lowest}, {case.highest}]. These have been released, "
        "with independent Laplace noise:\n\n"
        f"- {case.count_queries} counts of records, each with noise of scale {case.count_scale}; one record can be in "
        "all of them\n"
        f"- the sum of the clipped changes, with noise of scale {case.sum_scale}\n"
        f"- a histogram of people in {case.bins} disjoint age bands, with noise of scale {case.histogram_scale} in "
        "each band\n\n"
        "Charge each release its tightest ε, and use basic composition. "
        f"One last count of records is to use all that is left of a total budget of ε = {case.budget}. Its noise "
        f"should be within ±{case.allowed_error} with a probability of at least 95%."
    )
    if level == 1:
        return (
            f"{problem}\n\nA release costs ε = Δ/b, where b is the scale and Δ is the most that one person can change "
            "it, summed in magnitude over its entries. Costs add. Laplace noise exceeds t in magnitude with the "
            "probability exp(−t/b)."
        )
    return f"{problem} The study plans to enrol about {case.volunteers} volunteers."


FIELDS = {
    "sum_epsilon": Number("the ε spent on the sum"),
    "spent_epsilon": Number("the ε spent on all releases so far"),
    "final_scale": Number("the Laplace scale of the last count's noise"),
    "error_bound": Number("the magnitude that this noise stays within with 95% probability"),
    "accurate_enough": Boolean("whether the last count is as accurate as wanted"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[protects_one_record, uses_clipping_range]
)
