"""Lists the edits that a part's holes have room for, and makes and proves the targets of one of them."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise, takewhile
from typing import Any

import cadquery as cq
import numpy as np
from OCP.BRepTools import BRepTools_ReShape

from ....graders.solid.compare import as_target, from_brep, volume_mm3
from ....graders.solid.records import Probe, Target, pack, unpack, volume_tolerance_mm3
from .build import check_edit
from .drilled_holes import FoundHole, drilled_holes
from .hole_edits import DrilledHole, HoleEdit, possible_edits

#: A task has a nominal value and three hidden ones.
_VALUES_NEEDED = 4


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """With no edit named, lists the edits and the values that each allows. With one, gives its targets."""
    request, source = unpack(data)
    job, solid = json.loads(request), cq.Shape.cast(from_brep(source))
    found = {each.hole: each for each in drilled_holes(solid)}
    if not job:
        surroundings, offers = _Surroundings(solid), []
        for edit in possible_edits(list(found)):
            smaller, larger = _allowed_values(edit, [found[hole] for hole in edit.holes], surroundings)
            if len(smaller + larger) >= _VALUES_NEEDED:
                offers.append({**asdict(edit), "smaller": smaller, "larger": larger})
        return json.dumps(offers).encode()
    edit = HoleEdit(job["kind"], tuple(map(DrilledHole.from_json, job["holes"])))
    closed = _closed(solid, [found[hole] for hole in edit.holes])
    closed_mm3 = volume_mm3(from_brep(source)) + sum(hole.volume_mm3 for hole in edit.holes)
    targets = [_target(source, closed, closed_mm3, edit.holes_at(value)) for value in job["values"]]
    check_edit(namespace["edit"], source, job["values"], targets)
    return pack(*(target.to_bytes() for target in targets))


class _Surroundings:
    """A part's faces with their bounding boxes, so that a distance is measured to the near ones only."""

    def __init__(self, solid: cq.Shape) -> None:
        self._faces = solid.Faces()
        self._lows, self._highs = np.array([_corners(face) for face in self._faces]).transpose(1, 0, 2)

    def leave_room_for(self, hole: DrilledHole, own_faces: set[cq.Face]) -> bool:
        void = _void(hole)
        low, high = _corners(void)
        reach = 2 * hole.least_wall
        is_near = ((self._lows < high + reach) & (self._highs > low - reach)).all(axis=1)
        near = [self._faces[index] for index in np.flatnonzero(is_near) if self._faces[index] not in own_faces]
        return not near or round(void.distance(cq.Compound.makeCompound(near)) - hole.least_wall, 5) > 0


def _allowed_values(
    edit: HoleEdit, found: Sequence[FoundHole], surroundings: _Surroundings
) -> tuple[list[float], list[float]]:
    """The trial values on each side of the present one, up to the first that comes too near another feature."""
    own_faces = {face for each in found for face in (*each.lining, *(face for face, _ in each.openings))}

    def fits(value: float) -> bool:
        holes = edit.holes_at(value)
        return edit.keeps_its_form(value) and all(surroundings.leave_room_for(hole, own_faces) for hole in holes)

    smaller, larger = edit.trial_values()
    if not fits(edit.present):
        return [], []
    if edit.moves_holes:
        return list(takewhile(fits, smaller)), list(takewhile(fits, larger))
    # A hole of one size lies within the hole of any larger size, so few sizes need to be tried against the part.
    count = len(larger) if fits(larger[-1]) else bisect_left(larger, True, key=lambda value: not fits(value))
    return list(takewhile(edit.keeps_its_form, smaller)), larger[:count]


def _closed(solid: cq.Shape, found: Sequence[FoundHole]) -> cq.Shape:
    """The part without these holes. Their faces and rims are taken away, whereas the reference edit fuses plugs in."""
    closing = BRepTools_ReShape()
    for each in found:
        for piece in (*each.lining, *(rim for _, rim in each.openings)):
            closing.Remove(piece.wrapped)
    return cq.Shape.cast(closing.Apply(solid.wrapped))


def _target(source: bytes, closed: cq.Shape, closed_mm3: float, holes: Sequence[DrilledHole]) -> Target:
    """Raises unless the result is one valid solid, whose volume shows that each hole lies wholly in material."""
    drilled = closed.copy().cut(*map(_void, holes))
    target = as_target(drilled.wrapped, from_brep(source), [probe for hole in holes for probe in _probes(hole)])
    expected_mm3 = closed_mm3 - sum(hole.volume_mm3 for hole in holes)
    if abs(target.volume_mm3 - expected_mm3) > 10 * volume_tolerance_mm3(expected_mm3):
        raise ValueError("the volume of a target is not what arithmetic gives")
    return target


def _void(hole: DrilledHole) -> cq.Solid:
    """The space that a hole takes, made by revolving its outline."""
    outline = [(0.0, 0.0)]
    for diameter, depths in zip(hole.diameters, pairwise((0, *hole.depths)), strict=True):
        outline += [(diameter / 2, depth) for depth in depths]
    outline.append((0, hole.depths[-1] + hole.point_height))
    corners = [_place(hole, *corner) for corner in outline]
    section = cq.Face.makeFromWires(cq.Wire.makePolygon(corners, close=True))
    return cq.Solid.revolve(section, 360, corners[0], corners[-1])


def _probes(hole: DrilledHole) -> list[Probe]:
    diameter, depth = hole.diameters[0], hole.depths[0] / 2
    return [
        Probe("hole", _place(hole, 0.48 * diameter, depth).toTuple(), False),
        Probe("hole's wall", _place(hole, 0.52 * diameter, depth).toTuple(), True),
    ]


def _place(hole: DrilledHole, radius: float, depth: float) -> cq.Vector:
    return cq.Plane(hole.mouth, normal=hole.heading).toWorldCoords((radius, 0, depth))


def _corners(shape: cq.Shape) -> np.ndarray:
    box = shape.BoundingBox()
    return np.array([(box.xmin, box.ymin, box.zmin), (box.xmax, box.ymax, box.zmax)])
