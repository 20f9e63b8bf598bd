"""Finds the plain through holes of a user's part, and makes the targets for resizing one."""

import json
import math
from typing import Any

import cadquery as cq

from ....graders.solid.compare import as_target, from_brep, volume_mm3
from ....graders.solid.records import Probe, Target, pack, unpack, volume_tolerance_mm3
from .build import check_edit
from .drillings import passages, true_hole

MIN_DIAMETER_MM = 0.5


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """With no hole named, lists the holes. With one, gives its targets."""
    request, source = unpack(data)
    job = json.loads(request)
    if not job:
        return json.dumps(_plain_holes(cq.Shape.cast(from_brep(source)))).encode()
    targets = [_resized(source, job["hole"], value) for value in job["values"]]
    check_edit(namespace["edit"], source, job["values"], targets)
    return pack(*(target.to_bytes() for target in targets))


def _plain_holes(solid: cq.Shape) -> list[dict[str, Any]]:
    """Cylinders that run from a circular opening in one flat face to one in another, and meet nothing else."""
    faces, holes = solid.Faces(), []
    for walls, ends in passages(solid):
        if measured := true_hole(walls, ends):
            start, end, diameter = measured
            own = walls | {face for face, _ in ends}
            others = cq.Compound.makeCompound([face for face in faces if face not in own])
            clearance = cq.Edge.makeLine(start, end).distance(others)
            if diameter >= MIN_DIAMETER_MM and clearance > 0.55 * diameter:
                first, last = sorted((start.toTuple(), end.toTuple()), key=rounded)
                holes.append({"start": first, "end": last, "diameter": diameter, "clearance": clearance})
    return sorted(holes, key=lambda hole: rounded(hole["start"] + hole["end"]))


def _resized(source: bytes, hole: dict[str, Any], diameter: float) -> Target:
    """Made otherwise than the reference edit, and checked against the change of volume that arithmetic gives."""
    part, old = cq.Shape.cast(from_brep(source)), hole["diameter"]
    start = cq.Vector(*hole["start"])
    run = cq.Vector(*hole["end"]) - start

    def rod(size: float) -> cq.Solid:
        return cq.Solid.makeCylinder(size / 2, run.Length, start, run)

    resized = part.cut(rod(diameter)) if diameter > old else part.fuse(rod(1.05 * old).cut(rod(diameter)))
    middle, outward = start + run / 2, cq.Plane(start, normal=run).xDir
    probes = [
        Probe("hole", (middle + outward * (0.48 * diameter)).toTuple(), False),
        Probe("hole's wall", (middle + outward * (0.52 * diameter)).toTuple(), True),
    ]
    target = as_target(resized.wrapped, from_brep(source), probes)
    expected = volume_mm3(from_brep(source)) + math.pi / 4 * (old**2 - diameter**2) * run.Length
    if abs(target.volume_mm3 - expected) > 10 * volume_tolerance_mm3(expected):
        raise ValueError(f"at a diameter of {diameter:g} the volume is not what arithmetic gives")
    return target


def rounded(coordinates: tuple[float, ...]) -> list[float]:
    return [round(round(coordinate, 7), 4) for coordinate in coordinates]
