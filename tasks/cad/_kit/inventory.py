"""Lists the faces of the part as it is given, in an order and to a precision that are the same on every machine."""

from typing import Any

import cadquery as cq
from OCP.BRepAdaptor import BRepAdaptor_Surface

from ....graders.solid.compare import from_brep
from ....graders.solid.records import spell, spell_number


def collect(namespace: object, data: bytes) -> bytes:
    faces = cq.Shape.cast(from_brep(data)).Faces()
    return "\n".join(sorted(f"- {_surface(face)}; area {spell_number(face.Area(), 1)}" for face in faces)).encode()


def _surface(face: cq.Face) -> str:
    surface, kind = BRepAdaptor_Surface(face.wrapped), face.geomType()
    if kind == "PLANE":
        return f"plane: centroid {_point(face.Center())}, outward normal {_direction(face.normalAt())}"
    if kind in ("CYLINDER", "CONE"):
        axis = (surface.Cylinder() if kind == "CYLINDER" else surface.Cone()).Axis()
        heights = surface.FirstVParameter(), surface.LastVParameter()
        first, last = sorted(_section(axis, cq.Vector(surface.Value(0, height))) for height in heights)
        return f"{kind.lower()}: from {first} to {last}, {_side(face, axis)}"
    if kind == "TORUS":
        torus = surface.Torus()
        place = f"centre {_point(torus.Location())}, axis {_direction(torus.Axis().Direction())}"
        return f"torus: {place}, radii {spell_number(torus.MajorRadius())} and {spell_number(torus.MinorRadius())}"
    if kind == "SPHERE":
        return f"sphere: centre {_point(surface.Sphere().Location())}, radius {spell_number(surface.Sphere().Radius())}"
    return f"{kind.lower()} surface: centroid {_point(face.Center())}"


def _section(axis: Any, point: cq.Vector) -> str:
    centre = _foot(axis, point)
    return f"diameter {spell_number(2 * (point - centre).Length)} at {_point(centre)}"


def _side(face: cq.Face, axis: Any) -> str:
    u_first, u_last, v_first, v_last = face.uvBounds()
    normal, point = face.normalAt((u_first + u_last) / 2, (v_first + v_last) / 2)
    return "convex" if normal.dot(point - _foot(axis, point)) > 0 else "concave"


def _foot(axis: Any, point: cq.Vector) -> cq.Vector:
    origin, direction = cq.Vector(axis.Location()), cq.Vector(axis.Direction())
    return origin + direction * direction.dot(point - origin)


def _point(point: Any) -> str:
    return spell(cq.Vector(point).toTuple())


def _direction(direction: Any) -> str:
    return spell(cq.Vector(direction).toTuple(), 5)
