"""What the two families share. They differ in whether the description is complete."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ..family import Entry, Family, Options, Setup
from ..task import Task
from ._datapoint import UNDERSPECIFIED, DataPoint
from ._generated import own_mistakes, point_for
from ._plants.case import Case, draw_case, scored_plant
from ._task import task_for

OPTIONS = {"language": ("en", "de"), "style": ("prose", "terse"), "modality": ("text", "image", "hybrid", "pdf")}


def family(regime: str, max_turns: int) -> Family:
    return Family(
        draw=partial(draw_case, with_gaps=regime == UNDERSPECIFIED),
        build=_build,
        unit=scored_plant,
        levels=(1, 2, 3),
        max_turns=max_turns,
        options=OPTIONS,
        unsolvable=partial(_unsolvable, regime),
        load=partial(_load, regime),
        source_help="the benchmark/dataset folder of a clone of github.com/dgaida/PyADM1ODE",
    )


def _build(case: Case, level: int, options: Options) -> Task:
    return task_for(point_for(case, options), partial(own_mistakes, case))


def _unsolvable(regime: str, setup: Setup) -> str | None:
    if regime == UNDERSPECIFIED and setup.max_turns == 1:
        return "the missing values must be asked for, which takes a turn; use max_turns=2 or more"
    if setup.has_source and setup.named:
        named = ", ".join(sorted(setup.named))
        return f"a source's data points come as they were written; leave out {named}, and pick a data point by its id"
    return None


def _load(regime: str, source: Path) -> Mapping[str, Entry]:
    from ._benchmark.folder import (  # pydantic is slow to import, and generated tasks do without it
        fingerprint,
        read_source,
    )

    points = [point for point in read_source(source, whole=False) if point.regime == regime]
    return {point.id: Entry(point.split, fingerprint(point), partial(_imported, point)) for point in points}


def _imported(point: DataPoint, options: Options) -> Task:
    return task_for(point)
