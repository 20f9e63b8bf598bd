"""The features that are cut from a block. Lengths are in millimetres, and axes are numbered 0, 1 and 2 for X, Y and Z.

Each feature says what room it takes, what it removes (as arithmetic, and as CadQuery) and how it is dimensioned.
Its `axis` names the view that shows its outline. A `side` of 1 enters from the high end of that axis, and -1 from
the low end.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....graders.solid.records import Point
from .rays import ACROSS, Body, Convex, cuboid, cylinder

Extent = tuple[Point, Point]
#: The section is numbered after the views along X, Y and Z. It is seen along Y.
SECTION = 3


class Station(NamedTuple):
    """A coordinate that a view must dimension. Its extension line starts from one of two ends of the edge."""

    view: int
    axis: int
    ends: Extent

    @property
    def value(self) -> float:
        return self.ends[0][self.axis]


class Note(NamedTuple):
    """A callout, whose leader ends on the circle of this radius about the point."""

    view: int
    text: str
    point: Point
    radius: float = 0


def moved(point: Point, axis: int, value: float) -> Point:
    x, y, z = (round(value, 9) if index == axis else point[index] for index in range(3))
    return x, y, z


def spell(*numbers: float) -> str:
    return "(" + ", ".join(f"{number:g}" for number in numbers) + ")"


def _around(points: list[Point], radii: Point) -> Extent:
    (x0, x1), (y0, y1), (z0, z1) = (
        (min(values) - radius, max(values) + radius) for *values, radius in zip(*points, radii, strict=True)
    )
    return (x0, y0, z0), (x1, y1, z1)


class Feature:
    axis: int

    def extent(self, size: Point) -> Extent:
        """A box around the material that it removes from a block of this size."""
        raise NotImplementedError

    def cutters(self, size: Point) -> list[Convex]:
        raise NotImplementedError

    def code(self, size: Point) -> list[str]:
        """Statements that add its cutters to the list `cuts`."""
        raise NotImplementedError

    def stations(self, size: Point) -> list[Station]:
        raise NotImplementedError

    def notes(self) -> list[Note]:
        return []


@dataclass(frozen=True)
class Recess(Feature):
    """A step, slot, notch, window or pocket. If it has a floor, the view along `floor_view` dimensions that."""

    axis: int
    side: int
    floor_view: int
    low: Point
    high: Point

    def extent(self, size: Point) -> Extent:
        return self.low, self.high

    def cutters(self, size: Point) -> list[Convex]:
        return [cuboid(self.low, self.high)]

    def code(self, size: Point) -> list[str]:
        x, y, z = map(spell, self.low, self.high)
        return [f"cuts.append(block(x={x}, y={y}, z={z}))"]

    def stations(self, size: Point) -> list[Station]:
        walls = [(self.axis, axis, corner[axis]) for axis in ACROSS[self.axis] for corner in (self.low, self.high)]
        floor = self.floor_view, self.axis, (self.low if self.side > 0 else self.high)[self.axis]
        return [
            Station(view, axis, (moved(self.low, axis, value), moved(self.high, axis, value)))
            for view, axis, value in (*walls, floor)
            if 0 < value < size[axis]
        ]


@dataclass(frozen=True)
class Slope(Feature):
    """An angled face that takes off the block's edge through `corner`, all along `axis`.

    In its view it runs from `toe`, on the horizontal side, to the vertical side: to `heel`, or at `angle_deg`.
    """

    axis: int
    corner: Point
    toe: Point
    heel: Point | None = None
    angle_deg: float = 0

    @property
    def end(self) -> Point:
        right, up = ACROSS[self.axis]
        rise = abs(self.toe[right] - self.corner[right]) * math.tan(math.radians(self.angle_deg))
        return self.heel or moved(self.corner, up, abs(self.corner[up] - rise))

    @property
    def inward(self) -> Point:
        """The unit normal that points into the material."""
        legs = np.subtract([self.toe, self.end], self.corner)
        normal = (legs / (legs**2).sum(axis=1, keepdims=True)).sum(axis=0)
        x, y, z = (normal / np.linalg.norm(normal)).tolist()
        return x, y, z

    def extent(self, size: Point) -> Extent:
        return _around([self.toe, moved(self.end, self.axis, size[self.axis])], (0, 0, 0))

    def cutters(self, size: Point) -> list[Convex]:
        return [Convex(np.array([self.inward]), np.array([np.dot(self.inward, self.toe)]))]

    def ends_code(self) -> str:
        right, up = ACROSS[self.axis]
        end = [f"{value:g}" for value in self.heel or self.corner]
        if self.angle_deg:
            rise = f"{abs(self.toe[right] - self.corner[right]):g} * tan(radians({self.angle_deg:g}))"
            end[up] = f"{end[up]} - {rise}" if self.corner[up] else rise
        return f"{spell(*self.toe)}, ({', '.join(end)})"

    def code(self, size: Point) -> list[str]:
        run = spell(*moved((0, 0, 0), self.axis, size[self.axis]))
        return [f"cuts.append(wedge({spell(*self.corner)}, {self.ends_code()}, along={run}))"]

    def stations(self, size: Point) -> list[Station]:
        ends = zip(ACROSS[self.axis], (self.toe, self.heel), strict=True)
        return [Station(self.axis, axis, (end, end)) for axis, end in ends if end]

    def notes(self) -> list[Note]:
        x, y, z = (0.8 * toe + 0.2 * end for toe, end in zip(self.toe, self.end, strict=True))
        return [Note(self.axis, f"{self.angle_deg:g}° TO HORIZONTAL", (x, y, z))] if self.angle_deg else []


@dataclass(frozen=True)
class Holes(Feature):
    """One hole at `mouth`, a row that starts there and runs along `row_axis`, or a bolt circle about it.

    A depth of zero goes through. A row's pitch has the sign of its direction.
    """

    axis: int
    side: int
    mouth: Point
    diameter: float
    depth: float = 0
    seat_diameter: float = 0
    seat_depth: float = 0
    count: int = 1
    row_axis: int = 0
    pitch: float = 0
    circle_diameter: float = 0
    angle_deg: float = 0

    @property
    def mouths(self) -> list[Point]:
        start, (right, up), radius = self.mouth, ACROSS[self.axis], self.circle_diameter / 2
        if not radius:
            return [moved(start, self.row_axis, start[self.row_axis] + self.pitch * n) for n in range(self.count)]
        turns = [math.radians(self.angle_deg + 360 * n / self.count) for n in range(self.count)]
        return [
            moved(moved(start, right, start[right] + radius * math.cos(turn)), up, start[up] + radius * math.sin(turn))
            for turn in turns
        ]

    def _drills(self, size: Point) -> list[tuple[float, float]]:
        through = self.mouth[self.axis] if self.side > 0 else size[self.axis] - self.mouth[self.axis]
        drills = (self.diameter, self.depth or through), (self.seat_diameter, self.seat_depth)
        return [drill for drill in drills if drill[0]]

    def extent(self, size: Point) -> Extent:
        bottom = moved(self.mouth, self.axis, self.mouth[self.axis] - self.side * self._drills(size)[0][1])
        radius = max(self.diameter, self.seat_diameter) / 2
        return _around([*self.mouths, bottom], moved((radius, radius, radius), self.axis, 0))

    def cutters(self, size: Point) -> list[Convex]:
        heading = moved((0, 0, 0), self.axis, -self.side)
        return [cylinder(mouth, heading, *drill) for mouth in self.mouths for drill in self._drills(size)]

    def code(self, size: Point) -> list[str]:
        place, (right, up), head = [f"{value:g}" for value in self.mouth], ACROSS[self.axis], []
        if self.circle_diameter:
            head = [f"for turn in [radians({self.angle_deg:g} + 360 * n / {self.count}) for n in range({self.count})]:"]
            place[right] += f" + {self.circle_diameter / 2:g} * cos(turn)"
            place[up] += f" + {self.circle_diameter / 2:g} * sin(turn)"
        elif self.count > 1:
            head = [f"for n in range({self.count}):"]
            place[self.row_axis] += f" {'+' if self.pitch > 0 else '-'} {abs(self.pitch):g} * n"
        start = f"{'    ' if head else ''}cuts.append(drill(({', '.join(place)})"
        heading = spell(*moved((0, 0, 0), self.axis, -self.side))
        return head + [f"{start}, {heading}, diameter={d:g}, depth={depth:g}))" for d, depth in self._drills(size)]

    def stations(self, size: Point) -> list[Station]:
        return [Station(self.axis, axis, (self.mouth, self.mouth)) for axis in ACROSS[self.axis]]

    def notes(self) -> list[Note]:
        lines = [f"Ø{self.diameter:g} " + (f"DEEP {self.depth:g}" if self.depth else "THRU")]
        if self.count > 1:
            lines[0] = f"{self.count}X {lines[0]}"
        if self.seat_diameter:
            lines.append(f"CBORE Ø{self.seat_diameter:g} DEEP {self.seat_depth:g}")
        if self.pitch:
            lines.append(f"PITCH {abs(self.pitch):g}")
        if self.circle_diameter:
            lines.append(f"ON Ø{self.circle_diameter:g} AT {self.angle_deg:g}°")
        return [Note(self.axis, "\n".join(lines), self.mouths[0], max(self.diameter, self.seat_diameter) / 2)]


@dataclass(frozen=True)
class InclinedHole(Feature):
    """A blind hole, square to an angled face. `place` lacks the height of its mouth, which follows from the face."""

    axis: int
    slope: Slope
    place: Point
    diameter: float
    depth: float

    @property
    def mouth(self) -> Point:
        (right, up), toe, end = ACROSS[self.axis], self.slope.toe, self.slope.end
        share = (self.place[right] - toe[right]) / (end[right] - toe[right])
        return moved(self.place, up, toe[up] + share * (end[up] - toe[up]))

    def extent(self, size: Point) -> Extent:
        x, y, z = (round(at + self.depth * way, 6) for at, way in zip(self.mouth, self.slope.inward, strict=True))
        return _around([self.mouth, (x, y, z)], (self.diameter / 2,) * 3)

    def cutters(self, size: Point) -> list[Convex]:
        return [cylinder(self.mouth, self.slope.inward, self.diameter, self.depth)]

    def code(self, size: Point) -> list[str]:
        (right, _), slope = ACROSS[self.axis], self.slope
        place = f"{abs(self.place[right] - slope.toe[right]):g} / {abs(slope.corner[right] - slope.toe[right]):g}"
        shift = spell(*moved((0, 0, 0), self.axis, self.place[self.axis]))
        return [
            f"mouth, inward = on_slope({spell(*slope.corner)}, {slope.ends_code()}, share={place}, shift={shift})",
            f"cuts.append(drill(mouth, inward, diameter={self.diameter:g}, depth={self.depth:g}))",
        ]

    def stations(self, size: Point) -> list[Station]:
        (right, up), ends = ACROSS[self.axis], (self.mouth, self.mouth)
        return [Station(up, right, ends), Station(up, self.axis, ends)]

    def notes(self) -> list[Note]:
        return [Note(self.axis, f"Ø{self.diameter:g} DEEP {self.depth:g}\nSQUARE TO FACE", self.mouth)]


@dataclass(frozen=True)
class Bore(Feature):
    """A stepped bore right through along Z, which the section dimensions. `levels` are the ends of its steps."""

    levels: tuple[Point, ...]
    diameters: tuple[float, ...]
    axis: int = 2

    @property
    def steps(self) -> list[tuple[Point, float, float]]:
        """The foot, diameter and height of each step."""
        ends = zip(self.levels, self.levels[1:], self.diameters, strict=False)
        return [(foot, diameter, head[2] - foot[2]) for foot, head, diameter in ends]

    def extent(self, size: Point) -> Extent:
        return _around(list(self.levels), (max(self.diameters) / 2, max(self.diameters) / 2, 0))

    def cutters(self, size: Point) -> list[Convex]:
        return [cylinder(foot, (0, 0, 1), diameter, height) for foot, diameter, height in self.steps]

    def code(self, size: Point) -> list[str]:
        return [
            f"cuts.append(drill({spell(*foot)}, (0, 0, 1), diameter={diameter:g}, depth={height:g}))"
            for foot, diameter, height in self.steps
        ]

    def stations(self, size: Point) -> list[Station]:
        stations = [Station(2, axis, (self.levels[0], self.levels[0])) for axis in (0, 1)]
        for (x, y, z), below, above in zip(self.levels[1:], self.diameters, self.diameters[1:], strict=False):
            radius = max(below, above) / 2
            stations.append(Station(SECTION, 2, ((x - radius, y, z), (x + radius, y, z))))
        return stations

    def notes(self) -> list[Note]:
        return [Note(2, "BORE, SEE SECTION", self.levels[0], max(self.diameters) / 2)]


@dataclass(frozen=True)
class Part:
    size: Point
    features: tuple[Feature, ...]

    @property
    def bore(self) -> Bore | None:
        return next((feature for feature in self.features if isinstance(feature, Bore)), None)

    def body(self, *, sectioned: bool = False) -> Body:
        cutters = [cutter for feature in self.features for cutter in feature.cutters(self.size)]
        if sectioned and self.bore:
            cutters.append(cuboid((0, 0, 0), moved(self.size, 1, self.bore.levels[0][1])))
        return Body(cuboid((0, 0, 0), self.size), cutters)
