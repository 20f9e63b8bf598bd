"""The solution of every edit in `cad/real-part-v1`, and its mistakes: measure the holes, plug them, drill them again.

A hole is a list of cylinders, from its mouth inward, and each cylinder is (start, end, diameter). The constants stand
for the figures of a change order. Each kind of edit puts a step of its own in the place of `changed`.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ..mistakes import mistake
from ._edits import direction, finished, rod, same

if TYPE_CHECKING:
    import cadquery as cq

    Hole = list[tuple[cq.Vector, cq.Vector, float]]

MOUTHS = ((0.0, 0.0, 10.0),)
DIAMETERS = (10.0, 6.0)
POINT_DEGREES = 118.0


def cylinder_from(shape: cq.Shape, start: cq.Vector, diameter: float) -> tuple[cq.Vector, cq.Vector, float]:
    for face in shape.Faces():
        if face.geomType() == "CYLINDER":
            rims = [edge for edge in face.Edges() if edge.geomType() == "CIRCLE" and same(2 * edge.radius(), diameter)]
            rims.sort(key=lambda edge: (edge.arcCenter() - start).Length)
            if rims and same((rims[0].arcCenter() - start).Length, 0):
                return rims[0].arcCenter(), rims[-1].arcCenter(), 2 * rims[0].radius()
    raise ValueError(f"no cylinder of diameter {diameter} starts at {start}")


def hole_at(shape: cq.Shape, mouth: tuple[float, float, float]) -> Hole:
    hole: Hole = []
    for diameter in DIAMETERS:
        hole.append(cylinder_from(shape, hole[-1][1] if hole else cq.Vector(*mouth), diameter))
    return hole


def void(hole: Hole) -> cq.Shape:
    first, *others = [rod(*cylinder) for cylinder in hole]
    return first.fuse(*others).clean() if others else first


def void_with_point(hole: Hole) -> cq.Shape:
    _, end, diameter = hole[-1]
    height = diameter / 2 / math.tan(math.radians(POINT_DEGREES / 2))
    point = cq.Solid.makeCone(diameter / 2, 0, height, end, direction(hole[-1]))
    return point.fuse(*[rod(*cylinder) for cylinder in hole]).clean()


def changed(holes: list[Hole], diameter: float) -> list[Hole]:
    return [[(start, end, diameter), *under] for (start, end, _), *under in holes]


def with_depth(holes: list[Hole], depth: float) -> list[Hole]:
    ((first, *under),) = holes
    floor = first[0] + direction(first) * depth
    return [[(first[0], floor, first[2]), *[(floor, end, diameter) for _, end, diameter in under]]]


def spread(holes: list[Hole], anchor: cq.Vector, factor: float) -> list[Hole]:
    moved = []
    for hole in holes:
        shift = (hole[0][0] - anchor) * (factor - 1)
        moved.append([(start + shift, end + shift, diameter) for start, end, diameter in hole])
    return moved


def middle(holes: list[Hole]) -> cq.Vector:
    return sum((hole[0][0] for hole in holes), cq.Vector()) / len(holes)


def on_circle(holes: list[Hole], diameter: float) -> list[Hole]:
    centre = middle(holes)
    return spread(holes, centre, diameter / 2 / (holes[0][0][0] - centre).Length)


def at_pitch(holes: list[Hole], pitch: float) -> list[Hole]:
    first, last = holes[0][0][0], holes[-1][0][0]
    return spread(holes, first, pitch * (len(holes) - 1) / (last - first).Length)


def redrilled(shape: cq.Shape, old: list[Hole], new: list[Hole]) -> cq.Shape:
    plugged = shape.fuse(*map(void, old))
    return plugged.cut(*map(void, new))


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    holes = [hole_at(shape, mouth) for mouth in MOUTHS]
    return finished(redrilled(shape, holes, changed(holes, value)))


@mistake("Only cuts, so no material comes back where the old hole was.", instead_of=redrilled)
def never_fills(shape: cq.Shape, old: list[Hole], new: list[Hole]) -> cq.Shape:
    return shape.cut(*map(void, new))


@mistake("Drills the new hole with a flat bottom, so the drill point is lost.", instead_of=redrilled)
def point_lost(shape: cq.Shape, old: list[Hole], new: list[Hole]) -> cq.Shape:
    plugged = shape.fuse(*map(void, old))
    return plugged.cut(*[rod(*cylinder) for hole in new for cylinder in hole])


@mistake("Changes one hole of the pattern, and leaves the others as they were.", instead_of=redrilled)
def one_hole_only(shape: cq.Shape, old: list[Hole], new: list[Hole]) -> cq.Shape:
    plugged = shape.fuse(void(old[-1]))
    return plugged.cut(void(new[-1]))


@mistake("Scales the hole under the counterbore too, when it must keep its diameter.", instead_of=changed)
def hole_scaled_too(holes: list[Hole], diameter: float) -> list[Hole]:
    return [[(start, end, size * diameter / hole[0][2]) for start, end, size in hole] for hole in holes]


@mistake("Drills right through the part, when the hole must keep its depth.", instead_of=redrilled)
def drilled_through(shape: cq.Shape, old: list[Hole], new: list[Hole]) -> cq.Shape:
    ((cylinder,),) = new
    end = cylinder[0] + direction(cylinder) * shape.BoundingBox().DiagonalLength
    return shape.fuse(void(old[0])).cut(rod(cylinder[0], end, cylinder[2]))


@mistake("Adds the value to the present depth, when it is the new depth.", instead_of=changed)
def depth_added(holes: list[Hole], depth: float) -> list[Hole]:
    start, end, _ = holes[0][0]
    return with_depth(holes, (end - start).Length + depth)


@mistake("Measures the depth to the tip of the drill point, and not to the end of the cylinder.", instead_of=changed)
def depth_to_tip(holes: list[Hole], depth: float) -> list[Hole]:
    height = holes[0][0][2] / 2 / math.tan(math.radians(POINT_DEGREES / 2))
    return with_depth(holes, depth - height)


@mistake("Moves each hole by the whole change of diameter, which is twice too far.", instead_of=changed)
def moved_twice_as_far(holes: list[Hole], diameter: float) -> list[Hole]:
    centre = middle(holes)
    return spread(holes, centre, diameter / (holes[0][0][0] - centre).Length - 1)


@mistake("Spreads the row about its middle, when its first hole must stay.", instead_of=changed)
def row_centred(holes: list[Hole], pitch: float) -> list[Hole]:
    first, last = holes[0][0][0], holes[-1][0][0]
    return spread(holes, middle(holes), pitch * (len(holes) - 1) / (last - first).Length)
