"""Finds the holes that run from one flat face to another, and makes true those that an export has left inexact."""

import math

import cadquery as cq
from OCP.BRepAdaptor import BRepAdaptor_Surface
from OCP.BRepTools import BRepTools_ReShape

from .hole_edits import TRUE_MM

#: Exports round, and fit rims to a tolerance of their own. A hole that is true to this was meant to be true.
_NEARLY_TRUE_MM = 5e-3

Neighbours = dict[cq.Shape, set[cq.Face]]
Walls = frozenset[cq.Face]
#: The flat faces that a hole opens into, each with its rim.
Ends = list[tuple[cq.Face, cq.Wire]]
#: The centres of the mouths, and the diameter.
Drilling = tuple[cq.Vector, cq.Vector, float]


def faces_by_edge(solid: cq.Shape) -> Neighbours:
    neighbours: Neighbours = {}
    for face in solid.Faces():
        for edge in face.Edges():
            neighbours.setdefault(edge, set()).add(face)
    return neighbours


def passages(solid: cq.Shape) -> list[tuple[Walls, Ends]]:
    """The sets of faces that join an opening in one flat face to an opening in another."""
    neighbours = faces_by_edge(solid)
    mouths: dict[Walls, Ends] = {}
    for face in solid.Faces():
        for wire in face.innerWires() if face.geomType() == "PLANE" else []:
            walls = frozenset(other for edge in wire.Edges() for other in neighbours[edge] - {face})
            mouths.setdefault(walls, []).append((face, wire))
    return [(walls, ends) for walls, ends in mouths.items() if len(ends) == 2]


def true_hole(walls: Walls, ends: Ends) -> Drilling | None:
    """The centres of the mouths and the diameter, if the walls are one whole cylinder that opens at both ends."""
    rims = [wire.Edges() for _, wire in ends]
    if any(edge.geomType() != "CIRCLE" for rim in rims for edge in rim):
        return None
    start, end, radius = rims[0][0].arcCenter(), rims[1][0].arcCenter(), rims[0][0].radius()
    length = (end - start).Length
    if length < TRUE_MM or any(wall.geomType() != "CYLINDER" or wall.innerWires() for wall in walls):
        return None
    axis = (end - start) / length
    errors = [
        *(BRepAdaptor_Surface(wall.wrapped).Cylinder().Radius() - radius for wall in walls),
        *(edge.radius() - radius for rim in rims for edge in rim),
        *((edge.arcCenter() - mouth).Length for rim, mouth in zip(rims, (start, end), strict=True) for edge in rim),
        sum(wall.Area() for wall in walls) / (2 * math.pi * radius) - length,
        (ends[0][0].normalAt() + axis).Length * radius,
        (ends[1][0].normalAt() - axis).Length * radius,
    ]
    return (start, end, 2 * radius) if max(map(abs, errors)) < TRUE_MM else None


def redrilled(solid: cq.Shape) -> cq.Shape | None:
    """The solid with its nearly true holes closed and drilled again exactly, or None if there is none to mend."""
    closing, drills = BRepTools_ReShape(), []
    for walls, ends in passages(solid):
        if not true_hole(walls, ends) and (meant := _meant_hole(walls, ends)):
            start, end, diameter = meant
            drills.append(cq.Solid.makeCylinder(diameter / 2, (end - start).Length, start, end - start))
            for piece in (*walls, *(wire for _, wire in ends)):
                closing.Remove(piece.wrapped)
    if not drills:
        return None
    solids = cq.Shape.cast(closing.Apply(solid.wrapped)).cut(*drills).Solids()
    allowance_mm3 = _NEARLY_TRUE_MM * sum(drill.Area() for drill in drills)
    is_same = len(solids) == 1 and abs(solids[0].Volume(1e-9) - solid.Volume(1e-9)) < allowance_mm3
    return solids[0] if is_same and solids[0].isValid() else None


def _meant_hole(walls: Walls, ends: Ends) -> Drilling | None:
    """Measured on the surfaces, which exports keep exact where they only approximate the rims."""
    if not walls or any(wall.geomType() != "CYLINDER" or wall.innerWires() for wall in walls):
        return None
    cylinders = [BRepAdaptor_Surface(wall.wrapped).Cylinder() for wall in walls]
    radius = max(cylinder.Radius() for cylinder in cylinders)
    (first, first_rim), (second, second_rim) = ends
    square = -first.normalAt()
    crossings = []
    for cylinder in cylinders:
        origin, axis = cq.Vector(cylinder.Location()), cq.Vector(cylinder.Axis().Direction())
        if abs(axis.dot(square)) < 0.5:
            return None
        crossings.append(
            [origin + axis * ((face.Center() - origin).dot(square) / axis.dot(square)) for face, _ in ends]
        )
    start = min((near for near, _ in crossings), key=cq.Vector.toTuple)
    length = (second_rim.Center() - start).dot(square)
    end = start + square * length
    errors = [
        *(cylinder.Radius() - radius for cylinder in cylinders),
        *((crossing - mouth).Length for pair in crossings for crossing, mouth in zip(pair, (start, end), strict=True)),
        *(rim.Length() / (2 * math.pi) - radius for rim in (first_rim, second_rim)),
        sum(wall.Area() for wall in walls) / (2 * math.pi * radius) - length,
    ]
    is_parallel = (second.normalAt() - square).Length * radius < TRUE_MM
    return (start, end, 2 * radius) if is_parallel and max(map(abs, errors)) < _NEARLY_TRUE_MM < length else None
