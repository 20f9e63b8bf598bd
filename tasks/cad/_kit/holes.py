"""Reads a user's STEP file, finds its plain through holes, and makes the targets for resizing one."""

import json
import math
from typing import Any

import cadquery as cq
from OCP.IFSelect import IFSelect_RetDone
from OCP.STEPControl import STEPControl_Reader

from ....graders.solid.compare import MAX_CONTROL_POINTS, as_target, from_brep, volume_mm3
from ....graders.solid.records import Probe, Target, pack, volume_tolerance_mm3
from ....graders.solid.witnesses import TooIntricate, witnesses
from .build import check_edit, through_step
from .drillings import passages, redrilled, true_hole

MAX_FACES = 2000
MAX_BREP_BYTES = 4 << 20
_MIN_DIAMETER_MM = 0.5


class Unusable(Exception):
    """The file is not one sound solid. The message says why, and what to do."""


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """With no hole named, lists the holes or says why the file is unusable. With one, gives the part and targets."""
    job = json.loads(data)
    try:
        step, source = _read("given.step")
    except Unusable as reason:
        if job:
            raise
        return json.dumps({"refusal": str(reason)}).encode()
    if not job:
        return json.dumps({"holes": _plain_holes(cq.Shape.cast(from_brep(source)))}).encode()
    targets = [_resized(source, job["hole"], value) for value in job["values"]]
    check_edit(namespace["edit"], source, job["values"], targets)
    return pack(step, source, *(target.to_bytes() for target in targets))


def _read(name: str) -> tuple[bytes, bytes]:
    """The file's solid alone, in millimetres, as a new STEP file and as the BREP that this imports as."""
    reader = STEPControl_Reader()
    if reader.ReadFile(name) != IFSelect_RetDone:
        raise Unusable("is damaged, or is not a STEP file; export it again")
    is_intact = reader.WS().ModelCheckList().IsEmpty(True)
    solids = cq.Shape.cast(reader.OneShape()).Solids() if reader.TransferRoots() else []
    if len(solids) > 1:
        raise Unusable(f"is an assembly of {len(solids)} solids; export each part to a file of its own")
    if not solids and not is_intact:
        raise Unusable("is damaged, and no solid can be read from it; export it again")
    if not solids:
        raise Unusable("holds no solid, so it is a surface or wireframe model; sew it into a solid and export that")
    if len(solids[0].Faces()) > MAX_FACES:
        raise Unusable(f"has {len(solids[0].Faces())} faces, and the limit is {MAX_FACES}; use a simpler part")
    step, source = through_step(solids[0]) if solids[0].isValid() else (b"", b"")
    if not source or not cq.Shape.cast(from_brep(source)).isValid():
        raise Unusable("is damaged: its solid is not valid; repair it and export it again")
    if (trued := redrilled(cq.Shape.cast(from_brep(source)))) is not None:
        step, source = through_step(trued)
    if len(source) > MAX_BREP_BYTES or _is_too_intricate(source):
        raise Unusable("has too many spline control points to grade; use a simpler part")
    return step, source


def _is_too_intricate(source: bytes) -> bool:
    try:
        witnesses(from_brep(source), MAX_CONTROL_POINTS // 2)
    except TooIntricate:
        return True
    return False


def _plain_holes(solid: cq.Shape) -> list[dict[str, Any]]:
    """Cylinders that run from a circular opening in one flat face to one in another, and meet nothing else."""
    faces, holes = solid.Faces(), []
    for walls, ends in passages(solid):
        if measured := true_hole(walls, ends):
            start, end, diameter = measured
            own = walls | {face for face, _ in ends}
            others = cq.Compound.makeCompound([face for face in faces if face not in own])
            clearance = cq.Edge.makeLine(start, end).distance(others)
            if diameter >= _MIN_DIAMETER_MM and clearance > 0.55 * diameter:
                first, last = sorted((start.toTuple(), end.toTuple()), key=_rounded)
                holes.append({"start": first, "end": last, "diameter": diameter, "clearance": clearance})
    return sorted(holes, key=lambda hole: _rounded(hole["start"] + hole["end"]))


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


def _rounded(coordinates: tuple[float, ...]) -> list[float]:
    return [round(round(coordinate, 7), 4) for coordinate in coordinates]
