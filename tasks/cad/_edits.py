"""Steps that the solutions share. They measure the shape itself, so they work in any pose.

A drilling is a cylinder's (start, end, diameter).
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..mistakes import mistake

if TYPE_CHECKING:
    import cadquery as cq
    from OCP.BRepAdaptor import BRepAdaptor_Surface

    Drilling = tuple[cq.Vector, cq.Vector, float]


def survey(path: str) -> None:
    shape = cq.importers.importStep(path).findSolid()
    print(len(shape.Faces()), "faces")
    for start, end, diameter in drillings(shape):
        ends = [[round(coordinate, 3) + 0.0 for coordinate in point.toTuple()] for point in (start, end)]
        print("cylinder", round(diameter, 3), *ends)


def same(first: float, second: float) -> bool:
    return abs(first - second) < 1e-4


def direction(drilling: Drilling) -> cq.Vector:
    return (drilling[1] - drilling[0]).normalized()


def offset(point: cq.Vector, drilling: Drilling) -> float:
    return (point - drilling[0]).cross(direction(drilling)).Length


def coaxial(first: Drilling, second: Drilling) -> bool:
    return same(offset(first[0], second), 0) and same(offset(first[1], second), 0)


def extended(drilling: Drilling, *points: cq.Vector) -> Drilling:
    ordered = sorted([*drilling[:2], *points], key=direction(drilling).dot)
    return ordered[0], ordered[-1], drilling[2]


def drillings(shape: cq.Shape) -> list[Drilling]:
    """The cylindrical faces, joined where they share an axis and a diameter."""
    found: list[Drilling] = []
    for face in shape.Faces():
        if face.geomType() == "CYLINDER":
            cylinder = BRepAdaptor_Surface(face.wrapped).Cylinder()
            origin, axis = cq.Vector(cylinder.Location()), cq.Vector(cylinder.Axis().Direction())
            first, last = face.uvBounds()[2:]
            new = origin + axis * first, origin + axis * last, 2 * cylinder.Radius()
            for index, old in enumerate(found):
                if same(old[2], new[2]) and coaxial(old, new):
                    found[index] = extended(old, new[0], new[1])
                    break
            else:
                found.append(new)
    return found


def passages_into(bore: Drilling, candidates: list[Drilling]) -> list[Drilling]:
    """The drillings whose axes cross the bore's, each run on to the crossing."""
    found = []
    for other in candidates:
        normal = direction(bore).cross(direction(other))
        between = other[0] - bore[0]
        if normal.Length > 0.01 and same(between.dot(normal), 0):
            along = between.cross(direction(other)).dot(normal) / normal.dot(normal)
            if 0 < along < (bore[1] - bore[0]).Length:
                found.append(extended(other, bore[0] + direction(bore) * along))
    return found


def find_bore(shape: cq.Shape, diameter: float, passage_diameter: float) -> tuple[Drilling, Drilling]:
    cylinders = drillings(shape)
    return next(
        (bore, passage)
        for bore in cylinders
        if same(bore[2], diameter)
        for passage in passages_into(bore, cylinders)
        if same(passage[2], passage_diameter)
    )


def faces_around(shape: cq.Shape, diameter: float) -> list[cq.Face]:
    """The flat faces that a hole of this diameter opens into."""
    return [
        face
        for face in shape.Faces()
        if face.geomType() == "PLANE"
        and any(
            edge.geomType() == "CIRCLE" and same(2 * edge.radius(), diameter)
            for wire in face.innerWires()
            for edge in wire.Edges()
        )
    ]


def rod(start: cq.Vector, end: cq.Vector, diameter: float) -> cq.Solid:
    return cq.Solid.makeCylinder(diameter / 2, (end - start).Length, start, end - start)


def recut(shape: cq.Shape, old: cq.Shape, new: cq.Shape, passages: list[cq.Solid]) -> cq.Shape:
    return shape.fuse(old.cut(*passages)).cut(new)


@mistake("Fills the old opening without keeping the passage clear, so a smaller size blocks it.", instead_of=recut)
def channel_blocked(shape: cq.Shape, old: cq.Shape, new: cq.Shape, passages: list[cq.Solid]) -> cq.Shape:
    filled = shape.fuse(old)
    return filled.cut(new)


@mistake("Only cuts, so a smaller size leaves the old opening as it was.", instead_of=recut)
def never_fills(shape: cq.Shape, old: cq.Shape, new: cq.Shape, passages: list[cq.Solid]) -> cq.Shape:
    opened = shape.cut(new)
    return opened.cut(*passages)


def finished(result: cq.Shape) -> cq.Shape:
    solids = result.Solids()
    return max(solids, key=lambda solid: solid.Volume())


@mistake("Moves the result to the origin, out of the part's own frame.", instead_of=finished)
def shifted_frame(result: cq.Shape) -> cq.Shape:
    solid = result.Solids()[0]
    return solid.translate(solid.Center() * -1)
