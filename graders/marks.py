"""Scores a measure of quality that has no ceiling within reach, such as an error that spans decades."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from .verdict import Verdict


@dataclass(frozen=True)
class Marks:
    """Three values of a task's measure, of which less is better.

    `baseline` is what the best cheap approach gets, and scores 0. `par` is what a witness proves to be within reach,
    and counts as a success. `limit` is where more stops mattering, and scores 1.
    """

    baseline: float
    par: float
    limit: float

    def __post_init__(self) -> None:
        if not 0 < self.limit < self.par < self.baseline < math.inf:
            raise ValueError(f"marks need 0 < limit < par < baseline, but these are {self}")

    def score(self, measure: float) -> float:
        """Returns the score, which rises from 0 at the baseline to 1 at the limit, equally for each halving."""
        within = min(max(measure, self.limit), self.baseline)
        return math.log(self.baseline / within) / math.log(self.baseline / self.limit)

    def verdict(self, measure: float, remark: str = "", detail: object = None) -> Verdict:
        """Returns the verdict on a feasible answer. Its `checks` hold the raw measure."""
        measure = float(measure)
        if not 0 <= measure < math.inf:
            raise ValueError(f"a measure is finite and not negative, but this one is {measure}")
        reached = measure <= self.par
        checks = {"feasible": 1.0, "par_reached": float(reached), "measure": measure}
        feedback = f"The measure is {measure:.4g}, and par is {self.par:g}. {remark}".strip()
        return Verdict("success" if reached else "wrong_answer", self.score(measure), checks, feedback, detail)

    def stated(self, measure_name: str) -> str:
        """Returns the marks and the scoring rule, as a paragraph of the prompt."""
        return (
            f"The marks for {measure_name} are: baseline {self.baseline:g}, par {self.par:g}, limit {self.limit:g}. "
            "The score rises on a logarithmic scale, from 0 at the baseline to 1 at the limit. Reaching par counts as "
            "a success, and going below it earns more."
        )


def rounded_up(value: float, figures: int = 2) -> float:
    """Rounds a mark to so few figures that CPUs agree on it. Par is rounded up, so that its witness reaches it."""
    return float(Context(figures, ROUND_CEILING).create_decimal(repr(float(value))))


def rounded_down(value: float, figures: int = 2) -> float:
    """Rounds a mark down. A baseline is rounded this way, so that the approach which gave it scores 0."""
    return float(Context(figures, ROUND_FLOOR).create_decimal(repr(float(value))))
