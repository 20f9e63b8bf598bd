"""The part of the solution's program that is the same for every order: it measures a plate, and models it again.

It knows only the solid that it is given, and shares no code with what makes the references.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import cadquery as cq
    from OCP.BRepAdaptor import BRepAdaptor_Surface


def frame_of(shape: cq.Shape) -> cq.Location:
    return cq.Location()


def frame_from_tallest_boss(shape: cq.Shape) -> cq.Location:
    """Takes the place of `frame_of` where the part lies at any angle. The underside is the largest face."""
    underside = max(shape.Faces(), key=lambda face: face.Area())
    up, outline = -underside.normalAt(), underside.outerWire()
    along = max(outline.Edges(), key=lambda edge: edge.Length()).tangentAt(0)
    summit = max((face.Center() for face in shape.Faces()), key=up.dot)
    if (summit - outline.Center()).dot(along) > 0:
        along = -along
    corner = min((vertex.Center() for vertex in outline.Vertices()), key=(along + up.cross(along)).dot)
    return cq.Location(cq.Plane(corner, along, up))


def extent(face: cq.Face) -> list[float]:
    xs, ys, zs = zip(*(vertex.toTuple() for vertex in face.outerWire().Vertices()), strict=True)
    return [round(length, 6) for length in (min(xs), max(xs), min(ys), max(ys), zs[0])]


def cylinders(shape: cq.Shape) -> tuple[dict[Any, list[Any]], list[Any]]:
    """The upright ones by axis, as (diameter, low, high), narrowest first; and the ports, as (x, z, diameter)."""
    faces: dict[Any, list[Any]] = {}
    ports = []
    for face in shape.Faces():
        if face.geomType() == "CYLINDER":
            cylinder = BRepAdaptor_Surface(face.wrapped).Cylinder()
            start, axis = cq.Vector(cylinder.Location()), cq.Vector(cylinder.Axis().Direction())
            x, y, z, diameter = (round(length, 6) for length in (*start.toTuple(), 2 * cylinder.Radius()))
            first, last, low, high = face.uvBounds()
            if abs(axis.z) < 0.5:
                ports.append((x, z, diameter))
            else:
                heights = [round(z + axis.z * low, 6), round(z + axis.z * high, 6)]
                faces.setdefault((x, y, diameter), []).append((last - first, heights))
    stacks: dict[Any, list[Any]] = {}
    for (x, y, diameter), patches in sorted(faces.items()):
        if sum(angle for angle, _ in patches) > math.pi:  # A pocket's corner is only a quarter turn.
            heights = [height for _, ends in patches for height in ends]
            stacks.setdefault((x, y), []).append((diameter, min(heights), max(heights)))
    return stacks, ports


def upright(x: float, y: float, diameter: float, low: float, high: float) -> cq.Solid:
    return cq.Solid.makeCylinder(diameter / 2, high - low, (x, y, low))


class Hole:
    """A hole that goes through is infinitely deep."""

    def __init__(self, plate: Plate, x: float, y: float, stack: list[Any]) -> None:
        self.x, self.y = x, y
        self.diameter, floor, _ = stack[0]
        self.counterbore_diameter, shoulder, mouth = stack[-1]
        self.counterbore_depth = mouth - shoulder if len(stack) > 1 else 0
        self.depth = mouth - floor if floor > plate.bottom + 0.01 else math.inf
        is_foremost = y == min(other_y for other_x, other_y in plate.axes if other_x == x)
        self.ports = [(z - plate.bottom, size) for port_x, z, size in plate.ports if port_x == x and is_foremost]

    @staticmethod
    def find(plate: Any, stacks: dict[Any, list[Any]]) -> list[Any]:
        holes = [Hole(plate, x, y, stack) for (x, y), stack in stacks.items()]
        plate.blind_holes = [hole for hole in holes if hole.depth < math.inf]
        plate.through_holes = [hole for hole in holes if hole.depth == math.inf]
        return holes

    def mouths(self, plate: Plate) -> list[Any]:
        return [(self, plate.top)]

    def add_to(self, plate: Plate, stock: list[Any], tools: list[Any]) -> None:
        self.drill(plate, plate.top, tools)

    def drill(self, plate: Plate, mouth: float, tools: list[Any]) -> None:
        tools.append(upright(self.x, self.y, self.diameter, max(mouth - self.depth, plate.bottom - 1), mouth + 1))
        if self.counterbore_depth:
            tools.append(upright(self.x, self.y, self.counterbore_diameter, mouth - self.counterbore_depth, mouth + 1))
        for height, diameter in self.ports:
            start = self.x, -1, plate.bottom + height
            tools.append(cq.Solid.makeCylinder(diameter / 2, self.y + 1, start, (0, 1, 0)))


class Boss:
    def __init__(self, plate: Plate, x: float, y: float, stack: list[Any]) -> None:
        self.x, self.y = x, y
        self.diameter, self.height = stack[1][0], stack[1][2] - plate.top
        self.bore = Hole(plate, x, y, stack[:1])

    @staticmethod
    def find(plate: Any, stacks: dict[Any, list[Any]]) -> list[Any]:
        axes = [axis for axis, stack in stacks.items() if stack[0][2] > plate.top + 0.01]
        plate.bosses = [Boss(plate, x, y, stacks.pop((x, y))) for x, y in axes]
        return plate.bosses

    def mouths(self, plate: Plate) -> list[Any]:
        return [(self.bore, plate.top + self.height)]

    def add_to(self, plate: Plate, stock: list[Any], tools: list[Any]) -> None:
        stock.append(upright(self.x, self.y, self.diameter, plate.top - 1, plate.top + self.height))
        self.bore.x, self.bore.y = self.x, self.y
        self.bore.drill(plate, plate.top + self.height, tools)


class Pocket:
    def __init__(self, plate: Plate, floor: cq.Face, stacks: dict[Any, list[Any]]) -> None:
        left, right, front, back, z = extent(floor)
        self.x, self.y = (left + right) / 2, (front + back) / 2
        self.length, self.width, self.depth = right - left, back - front, plate.top - z
        self.radius = next(edge.radius() for edge in floor.outerWire().Edges() if edge.geomType() == "CIRCLE")
        axes = [(x, y) for x, y in stacks if left < x < right and front < y < back]
        self.holes = [Hole(plate, x, y, stacks.pop((x, y))) for x, y in axes]

    @staticmethod
    def find(plate: Any, stacks: dict[Any, list[Any]]) -> list[Any]:
        sunk = [face for face in plate.upward_faces if face.Center().z < plate.top - 0.01]
        floors = [face for face in sunk if any(edge.geomType() == "LINE" for edge in face.Edges())]
        plate.pockets = [Pocket(plate, floor, stacks) for floor in floors]
        return plate.pockets

    def mouths(self, plate: Plate) -> list[Any]:
        return [(hole, plate.top - self.depth) for hole in self.holes]

    def add_to(self, plate: Plate, stock: list[Any], tools: list[Any]) -> None:
        floor = cq.Workplane(origin=(self.x, self.y, plate.top - self.depth))
        tools.append(floor.rect(self.length, self.width).extrude(self.depth + 1).edges("|Z").fillet(self.radius).val())
        for hole in self.holes:
            hole.drill(plate, plate.top - self.depth, tools)


class Row:
    def __init__(self, plate: Plate, side: str, axes: list[Any], stacks: dict[Any, list[Any]]) -> None:
        x, y = min(axes)
        self.side, self.count, self.diameter = side, len(axes), stacks[x, y][0][0]
        self.edge_distance = {"left": x - plate.left, "right": plate.right - x, "back": plate.back - y}[side]
        self.end_distance = x - plate.left if side == "back" else y
        for axis in axes:
            del stacks[axis]

    @staticmethod
    def find(plate: Any, stacks: dict[Any, list[Any]]) -> list[Any]:
        sides = {
            "left": [(x, y) for x, y in stacks if x < plate.left + 10],
            "right": [(x, y) for x, y in stacks if x > plate.right - 10],
            "back": [(x, y) for x, y in stacks if y > plate.back - 10],
        }
        plate.rows = [Row(plate, side, axes, stacks) for side, axes in sides.items() if axes]
        return plate.rows

    def span(self, plate: Plate) -> float:
        return (plate.right - plate.left if self.side == "back" else plate.back) - 2 * self.end_distance

    def mouths(self, plate: Plate) -> list[Any]:
        return []

    def add_to(self, plate: Plate, stock: list[Any], tools: list[Any]) -> None:
        for index in range(self.count):
            along = self.end_distance + index * self.span(plate) / (self.count - 1)
            if self.side == "back":
                x, y = plate.left + along, plate.back - self.edge_distance
            else:
                x, y = (
                    plate.left + self.edge_distance if self.side == "left" else plate.right - self.edge_distance,
                    along,
                )
            tools.append(upright(x, y, self.diameter, plate.bottom - 1, plate.top + 1))


#: Each kind takes its own cylinders, and leaves the rest to those after it. A program has only the kinds it needs.
KINDS: tuple[Any, ...] = (Boss, Pocket, Row, Hole)


class Plate:
    def __init__(self, shape: cq.Shape) -> None:
        self.frame = frame_of(shape)
        shape = shape.moved(self.frame.inverse)
        flats = [face for face in shape.Faces() if face.geomType() == "PLANE"]
        self.upward_faces = [face for face in flats if face.normalAt().z > 0.5]
        self.left, self.right, _, self.back, self.top = extent(max(self.upward_faces, key=lambda face: face.Area()))
        self.bottom = 0.0
        stacks, self.ports = cylinders(shape)
        self.axes = list(stacks)
        self.features = [feature for kind in KINDS for feature in kind.find(self, stacks)]

    def mouths(self) -> list[Any]:
        return [mouth for feature in self.features for mouth in feature.mouths(self)]

    def solid(self) -> cq.Shape:
        corner = self.left, 0, self.bottom
        body: cq.Shape = cq.Solid.makeBox(self.right - self.left, self.back, self.top - self.bottom, corner)
        stock: list[Any] = []
        tools: list[Any] = []
        for feature in self.features:
            feature.add_to(self, stock, tools)
        if stock:
            body = body.fuse(*stock)
        return body.cut(*tools).moved(self.frame)
