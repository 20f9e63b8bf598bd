"""Turns a family's design into a task, after checking its targets against arithmetic and its solution against them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from ...graders.solid import Probe
from ..draws import Draws, Redraw, require
from ..family import SPLITS, Family, Options, Setup, Split
from ..hashing import digest_of
from ..mistakes import Mistake
from ..task import Task
from ._solids import Pose, Solid, as_json, landmarks
from ._task import EXTRA, MAX_TURNS, OPTIONS, SYSTEM_LIBRARIES, ChangeOrder, EditProgram, make_task
from ._workshop import JobFailed, Part, run_job

P = TypeVar("P")

#: A point this close to a boundary is neither material nor void.
_CLEAR_MM = 0.02
_ON_BOUNDARY_MM = 5e-5
_OPENINGS = {
    1: "",
    2: " Not every dimension is given, so measure the part.",
    3: " Not every dimension is given, and the part lies at an arbitrary position and angle, so measure it.",
}


@dataclass(frozen=True)
class Case(Generic[P]):
    """A part, which of its like features is to change, the nominal and hidden values, and where the part lies."""

    part: P
    chosen: int
    limits: tuple[float, float]
    values: tuple[float, ...]
    pose: Pose


@dataclass(frozen=True)
class Design:
    """A family's account of one case. `text` must hold in any pose; `dimensions` is added to it at level 1."""

    text: str
    dimensions: str
    present: float
    solid_at: Callable[[Any], Solid]
    probes_at: Callable[[Any], list[Probe]]
    solution: EditProgram
    mistakes: tuple[Mistake, ...]


def family(
    draw: Callable[[Draws, int], Case[P]], design: Callable[[Case[P]], Design], mixed_in: tuple[Split, ...] = SPLITS
) -> Family:
    return Family(
        draw=draw,
        build=lambda case, level, options: _build(case, design(case), level, options),
        unit=lambda case: case.part,
        levels=(1, 2, 3),
        max_turns=MAX_TURNS,
        options=OPTIONS,
        mixed_in=mixed_in,
        unsolvable=_unsolvable,
        extra=EXTRA,
        system_libraries=SYSTEM_LIBRARIES,
    )


def _unsolvable(setup: Setup) -> str | None:
    if setup.level == 1 or setup.options["inventory"] or (setup.tools and setup.max_turns > 1):
        return None
    return f"at level {setup.level} the part must be inspected: allow tools and several turns, or set inventory=True"


def _build(case: Case[P], design: Design, level: int, options: Options) -> Task:
    solids = [design.solid_at(value) for value in case.values]
    job = {
        "source": as_json(design.solid_at(design.present)),
        "pose": as_json(case.pose),
        "values": case.values,
        "targets": [_wanted(design.solid_at(value), design.probes_at(value), case.pose) for value in case.values],
    }
    try:
        part = Part.from_bytes(run_job("build", json.dumps(job).encode(), code=design.solution.source()))
    except JobFailed as failure:
        raise Redraw(str(failure)) from failure
    for solid, target in zip(solids, part.targets, strict=True):
        surface = case.pose.unplace(np.frombuffer(target.witnesses).reshape(-1, 3))
        require(np.abs(solid.depth(surface)).max() < _ON_BOUNDARY_MM, "a target's surface leaves its specification")
    opening = "`part.step` holds one solid part, in millimetres." + _OPENINGS[level]
    text = "\n\n".join([opening, design.text, *([design.dimensions] if level == 1 else [])])
    order = ChangeOrder(text, case.values, case.limits, design.solution, design.mistakes, must_find=level > 1)
    return make_task(order, part, options, unit="part-" + digest_of(case.part)[:12])


def _wanted(solid: Solid, probes: list[Probe], pose: Pose) -> dict[str, Any]:
    """One target for the builder, with what arithmetic says of points in and around it."""
    points = np.array([probe.point for probe in probes] + landmarks(solid))
    places, depths = pose.place(points).tolist(), solid.depth(points).tolist()
    for probe, depth in zip(probes, depths, strict=False):
        require((depth if probe.is_material else -depth) > _CLEAR_MM, f"the {probe.name} is not where it should be")
    return {
        "solid": as_json(solid),
        "probes": [probe._replace(point=place) for probe, place in zip(probes, places, strict=False)],
        "occupancy": [
            (place, depth > 0) for place, depth in zip(places, depths, strict=True) if abs(depth) > _CLEAR_MM
        ],
    }
