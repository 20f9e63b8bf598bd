"""How a STEM problem becomes a family: levels 1 and 2 ask it forward, and level 3 hides one of its parameters."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

from ...graders import Integer, Shape
from ..calculation import Answer, Fields, asked, calculation_task, solver_inputs, tolerances_apart, topic_of
from ..calculation_programs import Search, worked_case
from ..draws import Draws, require
from ..family import Family, Options
from ..mistakes import Mistake
from ..screening import screened
from ..task import Attempt, Demonstration, Task

Solver = Callable[[Any], Answer]

OBSERVED_FIGURES = 6
#: The relative error of an observation that the answer must bear: twice its worst rounding.
OBSERVED_ERROR = 10.0 ** (1 - OBSERVED_FIGURES)
UNIQUENESS_POINTS = 9

# The ends of a level-3 program. They minimise a misfit, which also gives an answer where a wrong model has no root.
_FIT = """\
from scipy.optimize import minimize_scalar
def misfit(trial):
    return ({trial} / {shown} - 1) ** 2
{unknown} = minimize_scalar(misfit, bounds=({low}, {high}), options={{'xatol': 1e-9}}).x"""
_SCAN = """\
import math
def misfit(trial):
    predicted = {trial}
    return math.inf if predicted is None else abs(predicted - {shown})
{unknown} = min(range({low}, {stop}), key=misfit)"""


@dataclass(frozen=True)
class Inverse:
    """Level 3: the case's field `unknown` must be recovered from the solver's result `observed`.

    The answer gains the unknown, as `shape`, and loses the observed field and those in `drops`. `pose(case, observed)`
    gets the observation as text and a case whose unknown is NaN; it must state the `bounds`. Within them the
    observation is monotonic (checked on a grid for every draw) or, for an `Integer` unknown, taken by one value only.
    `observe` is a cheaper way to the observation than the whole solver, and one that never draws again.
    """

    unknown: str
    shape: Shape
    bounds: tuple[float, float]
    observed: str
    pose: Callable[[Any, str], str]
    observe: Callable[[Any], Any] | None = None
    drops: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Problem:
    module: str
    solve: Solver
    pose: Callable[[Any, int], str]
    fields: Fields
    mistakes: Sequence[Mistake]
    inverse: Inverse

    def build(self, case: Any, level: int, options: Options) -> Task:
        results = self.solve(case)
        if level == 3:
            return self._build_inverse(case, results)
        wrong, later = screened(
            self.module, level, self.mistakes, lambda item: Attempt(item.work(case), explanation=item.explanation)
        )
        text, worked = self.pose(case, level), partial(worked_case, self.solve, self.mistakes, case, self.fields)
        return calculation_task(
            text, self.fields, Attempt(results), wrong, bare=False, later=later, demonstration=worked
        )

    def _inverse_demonstration(self, case: Any, fields: Fields, shown: str) -> Demonstration:
        """The program gets the observation as the prompt prints it, and searches between the stated bounds."""
        inverse = self.inverse
        unknown, (low, high) = inverse.unknown, inverse.bounds
        observe = inverse.observe if inverse.observe and inverse.observe.__name__ != "<lambda>" else None
        trial = f"{observe.__name__}(Case(trial))" if observe else f"solve(Case(trial))[{inverse.observed!r}]"
        if isinstance(inverse.shape, Integer):
            how = f"try each `{unknown}` within its bounds for the one that gives the observed `{inverse.observed}`"
            code = _SCAN.format(trial=trial, shown=shown, unknown=unknown, low=low, stop=high + 1)
        else:
            how = f"vary `{unknown}` between its bounds until `{inverse.observed}` matches the observation"
            code = _FIT.format(trial=trial, shown=shown, unknown=unknown, low=low, high=high)
        code += f"\nresults = solve(Case({unknown}))\ndel results[{inverse.observed!r}]"
        forward = worked_case(self.solve, self.mistakes, case, fields, Search(unknown, inverse.observed, observe, code))
        return replace(forward, method=f"{forward.method} With that as the forward model, {how}.")

    def _build_inverse(self, case: Any, results: Answer) -> Task:
        inverse = self.inverse
        kept = {name: shape for name, shape in self.fields.items() if name not in (inverse.observed, *inverse.drops)}
        fields = {inverse.unknown: inverse.shape, **kept}
        truth, observation = getattr(case, inverse.unknown), results[inverse.observed]
        low, high = inverse.bounds
        require(low <= truth <= high, f"{inverse.unknown} lies outside its stated bounds")
        right = {**results, inverse.unknown: truth}

        if isinstance(inverse.shape, Integer):
            others = (value for value in range(int(low), int(high) + 1) if value != truth)
            require(all(self._observe(case, value) != observation for value in others), "the unknown is not unique")
            slope = math.inf
        else:
            grid = [low + (high - low) * point / (UNIQUENESS_POINTS - 1) for point in range(UNIQUENESS_POINTS)]
            rises = [after - before for before, after in pairwise(self._observe(case, value) for value in grid)]
            require(all(rise > 0 for rise in rises) or all(rise < 0 for rise in rises), "the unknown is not unique")
            slope = self._conditioned_slope(case, fields, right, rises[0])

        def attempt(item: Mistake) -> Attempt:
            answer: Answer = {**item.work(case), inverse.unknown: truth}
            if math.isfinite(slope) and answer[inverse.observed] != observation:
                # A wrong model also recovers a wrong parameter; one Newton step stands for that.
                recovered = min(max(truth + (observation - answer[inverse.observed]) / slope, low), high)
                answer = self._with(item.work, case, recovered)
            return Attempt(answer, explanation=item.explanation)

        wrong, later = screened(self.module, 3, self.mistakes, attempt)
        shown = f"{observation:.{OBSERVED_FIGURES}g}" if isinstance(observation, float) else str(observation)
        text = inverse.pose(replace(case, **{inverse.unknown: math.nan}), shown)
        if re.search(r"\bnan\b", text):
            raise ValueError(f"the level-3 problem gives {inverse.unknown} away")
        worked = partial(self._inverse_demonstration, case, fields, shown)
        return calculation_task(text, fields, Attempt(right), wrong, bare=False, later=later, demonstration=worked)

    def _conditioned_slope(self, case: Any, fields: Fields, right: Answer, trend: float) -> float:
        """d(observation)/d(unknown), if rounding the observation moves no answer by a quarter of its tolerance."""
        inverse = self.inverse
        truth, observation = right[inverse.unknown], right[inverse.observed]
        step = 1e-3 * (abs(truth) or inverse.bounds[1] - inverse.bounds[0])
        nudged = self._with(self.solve, case, truth + step)
        change = nudged[inverse.observed] - observation
        require(change * trend > 0, "the observation does not follow the unknown")
        moved = tolerances_apart(fields, nudged, asked(fields, right)) * abs(OBSERVED_ERROR * observation / change)
        require(moved < 0.25, "the inversion is ill-conditioned")
        return float(change / step)

    def _with(self, solver: Solver, case: Any, value: float) -> Answer:
        return {**solver(replace(case, **{self.inverse.unknown: value})), self.inverse.unknown: value}

    def _observe(self, case: Any, value: float) -> Any:
        trial = replace(case, **{self.inverse.unknown: value})
        return self.inverse.observe(trial) if self.inverse.observe else self.solve(trial)[self.inverse.observed]


def stem_family(
    source_task: str,
    *,
    draw: Callable[[Draws], Any],
    solve: Solver,
    pose: Callable[[Any, int], str],
    fields: Fields,
    mistakes: Sequence[Mistake],
    inverse: Inverse,
) -> Family:
    """`source_task` is the title's id in the source catalogue, such as ASTRO4. `pose(case, level)` covers 1 and 2.

    The docstring of `solve` is the method that the expert states. A wrapper that only screens the draws is marked
    `@wraps(solve)`, so that the expert shows the solver itself.
    """
    return Family(
        draw=lambda rng, level: draw(rng),
        build=_Problem(draw.__module__, solve, pose, fields, mistakes, inverse).build,
        unit=solver_inputs,
        levels=(1, 2, 3),
        tags={"topic": topic_of(draw), "source_task": source_task},
    )
