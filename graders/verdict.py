"""How an episode ended and what it earned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from ..sandbox import Result

Outcome = Literal[
    "success",
    "wrong_answer",
    "bad_format",
    "execution_error",
    "resource_limit",
    "turn_limit",
    "token_limit",
    "provider_error",
    "infrastructure_error",
]

#: The episode was cut short, and earns nothing.
TRUNCATING: frozenset[Outcome] = frozenset({"turn_limit", "token_limit"})
#: The fault is not the model's, so the episode has no reward at all.
UNSCORED: frozenset[Outcome] = frozenset({"provider_error", "infrastructure_error"})


@dataclass(frozen=True)
class Verdict:
    """The result of grading an episode.

    `score` lies from 0 to 1, and `checks` gives its parts by name. `feedback` says why. It may name reference values,
    so it never enters an observation. `detail` is passed to the task's picture, and is never recorded.
    """

    outcome: Outcome
    score: float = 0.0
    checks: Mapping[str, float] = field(default_factory=dict)
    feedback: str = ""
    detail: object = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not (0 < self.score <= 1 if self.success else 0 <= self.score < 1):
            raise ValueError(
                f"a score lies in 0..1, is 1 only on success and 0 only on failure, but {self.outcome} has {self.score}"
            )

    @property
    def success(self) -> bool:
        return self.outcome == "success"

    @classmethod
    def of_failed_run(cls, result: Result) -> Self:
        """Returns the verdict on a submitted program that raised, crashed or ran into a limit."""
        outcome: Outcome = "execution_error" if result.ending in ("error", "crash") else "resource_limit"
        return cls(outcome, feedback=result.output[-2000:])
