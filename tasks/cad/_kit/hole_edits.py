"""Drilled holes and the edits to them, as plain arithmetic that the host and the sandbox share. Lengths are in mm."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from ....graders.solid.records import Point

KINDS = (
    "blind-diameter",
    "blind-depth",
    "counterbore-diameter",
    "counterbore-depth",
    "pattern-diameter",
    "bolt-circle",
    "row-pitch",
)
#: Geometry that is less true than this has no one right edit.
TRUE_MM = 1e-5
#: The order names every hole of a pattern, so a perforated sheet makes no task.
MAX_PATTERN_HOLES = 32


@dataclass(frozen=True)
class DrilledHole:
    """One cylinder, or a counterbore and the narrower cylinder under it, drilled square into a flat face.

    `heading` is the unit vector into the material. `depths` are measured from the mouth to the end of each cylinder.
    `point_degrees` is the included angle of the bottom: 180 if it is flat, and None if the hole goes through.
    """

    mouth: Point
    heading: Point
    diameters: tuple[float, ...]
    depths: tuple[float, ...]
    point_degrees: float | None

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "DrilledHole":
        plain: dict[str, Any] = {name: tuple(each) if isinstance(each, list) else each for name, each in fields.items()}
        return cls(**plain)

    @property
    def has_point(self) -> bool:
        return self.point_degrees not in (None, 180)

    @property
    def point_height(self) -> float:
        if self.point_degrees is None or not self.has_point:
            return 0.0
        return self.diameters[-1] / 2 / math.tan(math.radians(self.point_degrees / 2))

    @property
    def volume_mm3(self) -> float:
        lengths = [end - start for start, end in pairwise((0, *self.depths))]
        lengths[-1] += self.point_height / 3
        return sum(math.pi / 4 * diameter**2 * length for diameter, length in zip(self.diameters, lengths, strict=True))

    @property
    def least_wall(self) -> float:
        """The material that an edit must leave between this hole and any other feature."""
        return max(0.1, 0.03 * self.diameters[0])

    def is_like(self, other: "DrilledHole") -> bool:
        """Whether the two have one shape, and are drilled from one plane."""
        if len(self.depths) != len(other.depths) or (self.point_degrees is None) != (other.point_degrees is None):
            return False
        errors = [
            *np.subtract(self.diameters + self.depths, other.diameters + other.depths),
            self.point_height - other.point_height,
            math.dist(self.heading, other.heading) * self.depths[-1],
            np.subtract(self.mouth, other.mouth) @ self.heading,
        ]
        return bool(max(map(abs, errors)) < TRUE_MM)


@dataclass(frozen=True)
class HoleEdit:
    """One of the `KINDS` of change, to one hole or to all the holes of a pattern."""

    kind: str
    holes: tuple[DrilledHole, ...]

    @property
    def moves_holes(self) -> bool:
        return self.kind in ("bolt-circle", "row-pitch")

    @property
    def anchor(self) -> Point:
        """The point that stays where it is when holes move: a circle's centre, or the first mouth of a row."""
        if self.kind == "row-pitch":
            return self.holes[0].mouth
        return tuple(np.mean([hole.mouth for hole in self.holes], axis=0).tolist())

    @property
    def present(self) -> float:
        """The value that the part has now."""
        first, last = self.holes[0], self.holes[-1]
        if self.kind == "bolt-circle":
            return 2 * math.dist(first.mouth, self.anchor)
        if self.kind == "row-pitch":
            return math.dist(first.mouth, last.mouth) / (len(self.holes) - 1)
        return first.depths[0] if self.kind.endswith("depth") else first.diameters[0]

    def holes_at(self, value: float) -> list[DrilledHole]:
        if self.moves_holes:
            anchor = np.array(self.anchor)
            mouths = anchor + ([hole.mouth for hole in self.holes] - anchor) * value / self.present
            return [replace(hole, mouth=tuple(mouth)) for hole, mouth in zip(self.holes, mouths.tolist(), strict=True)]
        if self.kind.endswith("depth"):
            return [replace(hole, depths=(value, *hole.depths[1:])) for hole in self.holes]
        return [replace(hole, diameters=(value, *hole.diameters[1:])) for hole in self.holes]

    def trial_values(self) -> tuple[list[float], list[float]]:
        """Short decimals below the present value and above it. Each list leads away from the present value."""
        steps = range(2, 21) if self.moves_holes else range(6, 41, 2)
        smaller, larger = (
            list(dict.fromkeys(float(f"{round(self.present * (1 + sign * step / 100), 7):.3g}") for step in steps))
            for sign in (-1, 1)
        )
        return smaller, larger

    def keeps_its_form(self, value: float) -> bool:
        """Whether the holes stay apart, and a counterbore keeps a shoulder and some length of the hole under it."""
        holes = self.holes_at(value)
        first = holes[0]
        gaps = [math.dist(one.mouth, other.mouth) - first.diameters[0] for one, other in combinations(holes, 2)]
        gaps += [(wide - narrow) / 2 for wide, narrow in pairwise(first.diameters)]
        gaps += [deep - shallow for shallow, deep in pairwise(first.depths)]
        return all(round(gap - first.least_wall, 6) > 0 for gap in gaps)


def possible_edits(holes: Sequence[DrilledHole]) -> Iterator[HoleEdit]:
    """The edits that these holes invite, before the room around them is looked at."""
    patterns: list[list[DrilledHole]] = []
    for hole in holes:
        is_counterbored = len(hole.diameters) > 1
        if is_counterbored or hole.point_degrees is not None:
            feature = "counterbore" if is_counterbored else "blind"
            yield from (HoleEdit(f"{feature}-{dimension}", (hole,)) for dimension in ("diameter", "depth"))
        if pattern := next((each for each in patterns if each[0].is_like(hole)), None):
            pattern.append(hole)
        else:
            patterns.append([hole])
    for members in map(tuple, patterns):
        if 2 <= len(members) <= MAX_PATTERN_HOLES:
            yield HoleEdit("pattern-diameter", members)
            if len(members) > 2 and _is_bolt_circle(members):
                yield HoleEdit("bolt-circle", members)
            if len(members) > 2 and _is_row(members):
                yield HoleEdit("row-pitch", members)


def _is_bolt_circle(holes: Sequence[DrilledHole]) -> bool:
    """Points on a circle are equally spaced if none is nearer to another than the side of the regular polygon."""
    mouths = np.array([hole.mouth for hole in holes])
    radii = np.linalg.norm(mouths - mouths.mean(axis=0), axis=1)
    nearest = min(math.dist(*pair) for pair in combinations(mouths, 2))
    return bool(np.ptp(radii) < TRUE_MM and abs(nearest - 2 * radii[0] * math.sin(math.pi / len(holes))) < TRUE_MM)


def _is_row(holes: Sequence[DrilledHole]) -> bool:
    """The holes come in the order of their coordinates, which for a row is the order along it."""
    mouths = np.array([hole.mouth for hole in holes])
    return bool(np.abs(mouths - np.linspace(mouths[0], mouths[-1], len(holes))).max() < TRUE_MM)
