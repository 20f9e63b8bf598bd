"""A part's specification: simple solids, combined. The sandbox builds it, and plain arithmetic here checks the result.

Lengths are in millimetres. `depth` is positive inside a solid, zero on its boundary and negative outside, and its
size never exceeds the distance to the boundary by much.
"""

import math
from dataclasses import dataclass, fields, is_dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...graders.solid.records import Point

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Box:
    """Its edges along Z are rounded to `corner_radius`."""

    low: Point
    high: Point
    corner_radius: float = 0

    def depth(self, points: Array) -> Array:
        beyond = np.maximum(self.low - points, points - self.high)
        plan = beyond[:, :2] + self.corner_radius
        outside = np.linalg.norm(plan.clip(min=0), axis=1) + plan.max(axis=1).clip(max=0) - self.corner_radius
        return -np.maximum(outside, beyond[:, 2])


@dataclass(frozen=True)
class Rod:
    """A cylinder, or a cone if its diameter grows by `flare` from start to end."""

    start: Point
    end: Point
    diameter: float
    flare: float = 0

    def depth(self, points: Array) -> Array:
        length = math.dist(self.start, self.end)
        axis = np.subtract(self.end, self.start) / length
        along = (points - self.start) @ axis
        across = np.linalg.norm(np.cross(points - self.start, axis), axis=1)
        radius = (self.diameter + self.flare * along / length) / 2
        return np.minimum(radius - across, np.minimum(along, length - along))


@dataclass(frozen=True)
class Ring:
    """A torus about Z, whose tube has the given diameter."""

    centre: Point
    radius: float
    diameter: float

    def depth(self, points: Array) -> Array:
        x, y, z = (points - self.centre).T
        return self.diameter / 2 - np.hypot(np.hypot(x, y) - self.radius, z)


@dataclass(frozen=True)
class Tube:
    """A circle swept along runs that are straight (two points) or circular (three). Its ends must lie in the open."""

    runs: tuple[tuple[Point, ...], ...]
    diameter: float

    def depth(self, points: Array) -> Array:
        distances = [(_from_line if len(run) == 2 else _from_arc)(points, *np.array(run)) for run in self.runs]
        return self.diameter / 2 - np.min(distances, axis=0)


@dataclass(frozen=True)
class Fuse:
    members: tuple["Solid", ...]

    def depth(self, points: Array) -> Array:
        return np.max([member.depth(points) for member in self.members], axis=0)


@dataclass(frozen=True)
class Common:
    first: "Solid"
    second: "Solid"

    def depth(self, points: Array) -> Array:
        return np.minimum(self.first.depth(points), self.second.depth(points))


@dataclass(frozen=True)
class Cut:
    stock: "Solid"
    tools: tuple["Solid", ...]

    def depth(self, points: Array) -> Array:
        return np.minimum(self.stock.depth(points), -Fuse(self.tools).depth(points))


Solid = Box | Rod | Ring | Tube | Fuse | Common | Cut


@dataclass(frozen=True)
class Pose:
    """A turn about an axis through the origin, and then a shift."""

    axis: Point = (0, 0, 1)
    degrees: float = 0
    shift: Point = (0, 0, 0)

    def place(self, points: Any) -> Array:
        return np.asarray(points) @ self._rotation().T + self.shift

    def unplace(self, points: Array) -> Array:
        return (points - self.shift) @ self._rotation()

    def _rotation(self) -> Array:
        """By Rodrigues' formula."""
        cross = np.cross(np.eye(3), np.divide(self.axis, math.hypot(*self.axis)))
        angle = math.radians(self.degrees)
        return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross


def polar(radius: float, degrees: float, z: float) -> Point:
    return radius * math.cos(math.radians(degrees)), radius * math.sin(math.radians(degrees)), z


def bent(corners: list[Point], bend_radius: float) -> tuple[tuple[Point, ...], ...]:
    """The runs of a route whose corners are rounded."""
    route = np.array(corners, float)
    headings = [(end - start) / math.dist(start, end) for start, end in pairwise(route)]
    runs, start = [], route[0]
    for corner, (before, after) in zip(route[1:-1], pairwise(headings), strict=True):
        half_turn = math.acos(before @ after) / 2
        setback = bend_radius * math.tan(half_turn)
        inward = (after - before) / math.dist(after, before)
        middle = corner + inward * bend_radius * (1 / math.cos(half_turn) - 1)
        runs += [[start, corner - setback * before], [corner - setback * before, middle, corner + setback * after]]
        start = corner + setback * after
    return tuple(tuple(tuple(point.tolist()) for point in run) for run in [*runs, [start, route[-1]]])


def as_json(value: Any) -> Any:
    """A solid or a pose as plain data, which names each record's kind."""
    if is_dataclass(value):
        return {"kind": type(value).__name__} | {
            item.name: as_json(getattr(value, item.name)) for item in fields(value)
        }
    return [as_json(member) for member in value] if isinstance(value, tuple) else value


def landmarks(solid: Solid) -> list[Point]:
    """Points in every simple solid of a specification, so that a check notices one that was left out."""
    match solid:
        case Box(start, end) | Rod(start, end):
            return [tuple(np.add(start, np.subtract(end, start) * share).tolist()) for share in (0.13, 0.71)]
        case Ring(centre, radius):
            return [tuple(np.add(centre, polar(radius, degrees, 0)).tolist()) for degrees in (37, 217)]
        case Tube(runs):
            return [run[1] for run in runs[:-1]]
        case Fuse(members):
            return [point for member in members for point in landmarks(member)]
        case Common(first, second):
            return landmarks(first) + landmarks(second)
        case Cut(stock, tools):
            return landmarks(Fuse((stock, *tools)))


def _from_line(points: Array, start: Array, end: Array) -> Array:
    run = end - start
    share = ((points - start) @ run / (run @ run)).clip(0, 1)
    return np.linalg.norm(points - start - share[:, None] * run, axis=1)


def _from_arc(points: Array, start: Array, middle: Array, end: Array) -> Array:
    """The distance from an arc of less than half a turn. Beyond its ends a neighbouring run is nearer."""
    rise = middle - (start + end) / 2
    height = float(np.linalg.norm(rise))
    radius = math.dist(start, middle) ** 2 / (2 * height)
    outward, along = rise / height, (end - start) / math.dist(start, end)
    x, y, z = ((points - middle + radius * outward) @ np.array([outward, along, np.cross(outward, along)]).T).T
    is_beside = np.abs(np.arctan2(y, x)) <= math.acos(1 - height / radius)
    return np.where(is_beside, np.hypot(np.hypot(x, y) - radius, z), np.inf)
