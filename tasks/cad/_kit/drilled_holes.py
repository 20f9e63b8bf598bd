"""Recognises through holes, blind holes and counterbores in a solid, by following each opening in a flat face inward.

A hole counts only if every one of its faces is whole and true. A chamfer, a fillet or a crossing rules it out.
"""

import math
from dataclasses import dataclass, replace

import cadquery as cq
from OCP.BRepAdaptor import BRepAdaptor_Surface

from .drillings import Neighbours, faces_by_edge
from .hole_edits import TRUE_MM, DrilledHole
from .holes import MIN_DIAMETER_MM, rounded

_MIN_DEPTH_MM = 0.1


@dataclass(frozen=True)
class FoundHole:
    """A hole, the faces that line it, and the flat faces that it opens into, each with its rim."""

    hole: DrilledHole
    lining: frozenset[cq.Face]
    openings: tuple[tuple[cq.Face, cq.Wire], ...]


def drilled_holes(solid: cq.Shape) -> list[FoundHole]:
    """Each hole once, in the order of the coordinates of its mouth."""
    neighbours = faces_by_edge(solid)
    rims = [(face, rim) for face in solid.Faces() if face.geomType() == "PLANE" for rim in face.innerWires()]
    found = [each for face, rim in rims if (each := _follow(face, rim, neighbours))]
    shoulders = {face for each in found for face in each.lining}
    # The hole under a counterbore is part of that counterbore, and a plain through hole was found from both ends.
    whole = [each for each in found if not any(face in shoulders for face, _ in each.openings)]
    once = [each for each in whole if not _is_seen_from_behind(each.hole)]
    return sorted(once, key=lambda each: rounded(each.hole.mouth))


def _is_seen_from_behind(hole: DrilledHole) -> bool:
    return hole.point_degrees is None and len(hole.diameters) == 1 and rounded(hole.heading) > [0, 0, 0]


def _follow(face: cq.Face, rim: cq.Wire, neighbours: Neighbours) -> FoundHole | None:
    walls = frozenset(other for edge in rim.Edges() for other in neighbours[edge] - {face})
    if not walls or any(wall.geomType() != "CYLINDER" for wall in walls):
        return None
    ends = frozenset(other for wall in walls for edge in wall.Edges() for other in neighbours[edge]) - walls - {face}
    far_edges = [edge for wall in walls for edge in wall.Edges() if neighbours[edge] & ends]
    near, far = _circle(rim.Edges()), _circle(far_edges)
    if not near or not far:
        return None
    (mouth, radius), heading = near, -face.normalAt()
    depth = (far[0] - mouth).dot(heading)
    is_whole_cylinder = _is_true(
        far[1] - radius,
        (far[0] - mouth - heading * depth).Length,
        *(BRepAdaptor_Surface(wall.wrapped).Cylinder().Radius() - radius for wall in walls),
        _area(walls) / (2 * math.pi * radius) - depth,
    )
    if not is_whole_cylinder or depth < _MIN_DEPTH_MM or 2 * radius < MIN_DIAMETER_MM:
        return None
    hole = DrilledHole(mouth.toTuple(), heading.toTuple(), (2 * radius,), (depth,), None)
    cylinder = FoundHole(hole, walls, ((face, rim),))
    if all(end.geomType() == "CONE" for end in ends):
        return _with_point(cylinder, ends)
    if len(ends) > 1 or (end := next(iter(ends))).geomType() != "PLANE":
        return None
    if _is_true((end.normalAt() - heading).Length * radius):
        exits = [(end, wire) for wire in end.innerWires() if set(wire.Edges()) == set(far_edges)]
        return replace(cylinder, openings=(*cylinder.openings, *exits)) if exits else None
    return _with_floor(cylinder, end, neighbours) if _is_true((end.normalAt() + heading).Length * radius) else None


def _with_point(cylinder: FoundHole, cones: frozenset[cq.Face]) -> FoundHole | None:
    hole, radius = cylinder.hole, cylinder.hole.diameters[0] / 2
    heading = cq.Vector(*hole.heading)
    rises = [cq.Vector(BRepAdaptor_Surface(cone.wrapped).Cone().Apex()) - _end_of(hole) for cone in cones]
    height = min(rise.dot(heading) for rise in rises)
    is_whole_cone = _is_true(
        *((rise - heading * height).Length for rise in rises),
        _area(cones) / (math.pi * radius) - math.hypot(radius, height),
    )
    if not is_whole_cone or height < 0.1 * radius:
        return None
    pointed = replace(hole, point_degrees=2 * math.degrees(math.atan2(radius, height)))
    return FoundHole(pointed, cylinder.lining | cones, cylinder.openings)


def _with_floor(cylinder: FoundHole, floor: cq.Face, neighbours: Neighbours) -> FoundHole | None:
    """A bare floor ends a blind hole. A floor with one hole at its centre is a counterbore's shoulder."""
    hole, lining, rims = cylinder.hole, cylinder.lining | {floor}, floor.innerWires()
    if not _circle(floor.outerWire().Edges()) or len(rims) > 1:
        return None
    if not rims:
        return FoundHole(replace(hole, point_degrees=180), lining, cylinder.openings)
    under = _follow(floor, rims[0], neighbours)
    if not under or len(under.hole.depths) > 1 or not _is_true((cq.Vector(*under.hole.mouth) - _end_of(hole)).Length):
        return None
    counterbored = replace(
        hole,
        diameters=hole.diameters + under.hole.diameters,
        depths=(hole.depths[0], hole.depths[0] + under.hole.depths[0]),
        point_degrees=under.hole.point_degrees,
    )
    return FoundHole(counterbored, lining | under.lining, cylinder.openings + under.openings[1:])


def _circle(edges: list[cq.Edge]) -> tuple[cq.Vector, float] | None:
    """The centre and the radius, if all the edges are arcs of one circle."""
    if not edges or any(edge.geomType() != "CIRCLE" for edge in edges):
        return None
    # The edges come in no fixed order, and the last digits of the result must not depend on it.
    centre = min((edge.arcCenter() for edge in edges), key=cq.Vector.toTuple)
    radius = min(edge.radius() for edge in edges)
    errors = [error for edge in edges for error in ((edge.arcCenter() - centre).Length, edge.radius() - radius)]
    return (centre, radius) if _is_true(*errors) else None


def _end_of(hole: DrilledHole) -> cq.Vector:
    return cq.Vector(*hole.mouth) + cq.Vector(*hole.heading) * hole.depths[-1]


def _area(faces: frozenset[cq.Face]) -> float:
    return sum(face.Area() for face in faces)


def _is_true(*errors_mm: float) -> bool:
    return max(map(abs, errors_mm)) < TRUE_MM
