"""Draws plates, and refuses any whose features meet in a way that the prompt does not describe."""

import math
from dataclasses import dataclass
from itertools import combinations

from ...draws import Draws, Redraw, require
from .plates import THROUGH, Boss, Feature, Hole, Plate, Pocket, Row

#: Features are drawn this far apart, which leaves room for most edits.
_ROOM_MM = 6
_PLACES_TRIED = 30


@dataclass(frozen=True)
class Design:
    """What a part and its siblings share. There are `fewest` features of each kind, or one more."""

    kinds: tuple[str, ...]
    fewest: int
    counterbores: bool
    ports: bool
    overlaps: bool
    posed: bool


def at_least(length: float, least: float) -> bool:
    """Rounded, so that every CPU decides alike."""
    return round(length, 6) >= least


def draw_plate(rng: Draws, design: Design, overlapping: str = "") -> Plate:
    """Two features of the kind `overlapping` are made to overlap."""
    counts = {kind: design.fewest + rng.integer(0, 1) for kind in design.kinds if kind != "row"}
    width = round(38 * math.sqrt(sum(counts.values()))) + rng.decimal(15, 30, 1)
    plate = Plate(round(width + rng.decimal(30, 70, 1), 1), width, rng.decimal(18, 26, 1))
    corner_radius = rng.decimal(1.5, 2.5, 1)
    for kind in ("pocket", "boss", "blind hole", "through hole"):
        for index in range(counts.get(kind, 0)):
            if kind == "pocket":
                feature: Feature = _pocket(rng, corner_radius)
            else:
                feature = _boss(rng) if kind == "boss" else _hole(rng, kind, design)
            _place(rng, plate, feature, plate.features[-1] if index == 1 and kind == overlapping else None)
    if design.posed:
        _put_tallest_boss_on_the_left(plate)
    for feature in plate.features if design.ports else ():
        hole = feature.bore if isinstance(feature, Boss) else feature
        if isinstance(hole, Hole) and hole.depth == THROUGH and _way_is_clear(plate, feature) and rng.chance(0.7):
            hole.port_diameter, hole.port_height = rng.decimal(2.5, 3.5, 1), rng.decimal(4, 7, 1)
    if "row" in design.kinds:
        for side in rng.sample(("left", "right", "back"), rng.integer(min(design.fewest, 3), 3)):
            sizes = rng.decimal(3, 6, 1), rng.integer(3, 5), rng.decimal(6, 9, 1), rng.decimal(16, 24, 1)
            plate.rows.append(Row(side, *sizes))
    return plate


def require_sound(plate: Plate, design: Design) -> None:
    """Every feature is whole and clear of the others, and no wall or step is under 0.5 mm."""
    require(all(at_least(under, 1) for _, under in plate.blind_holes()), "a blind hole breaks through")
    require(all(2 <= row.count <= 10 for row in plate.rows), "a row has too few holes, or too many")
    for feature in plate.features:
        require(_is_inside(plate, feature, 13), "a feature is too near a side")
        for hole, *_ in plate.holes_of(feature):
            require(at_least(hole.depth - hole.counterbore_depth, 1), "a hole is too shallow")
            if hole.counterbore_diameter:
                require(at_least(hole.counterbore_diameter - hole.diameter, 1), "a hole swallows its counterbore")
            if hole.port_diameter:
                require(at_least(hole.diameter - hole.port_diameter, 1), "a port is too wide for its hole")
                require(_way_is_clear(plate, feature), "a port meets another feature")
        if isinstance(feature, Boss):
            require(at_least(feature.height, 2), "a boss is too low")
            require(at_least(feature.diameter - feature.bore.diameter, 3), "a boss's wall is too thin")
        if isinstance(feature, Pocket):
            under = plate.top - feature.depth - plate.bottom
            walls = [feature.length / 2 - abs(hole.x) - hole.diameter / 2 for hole in feature.holes]
            require(at_least(min(feature.depth, under, *walls), 1), "a pocket's floor or a hole in it is unsound")
            for one, other in combinations(feature.holes, 2):
                require(at_least(abs(one.x - other.x), 5), "two floor holes meet")
    for first, second in combinations(plate.features, 2):
        is_apart = at_least(_gap(first, second), 1)
        require(is_apart or (design.overlaps and _overlap_cleanly(plate, first, second)), "two features collide")


def _hole(rng: Draws, kind: str, design: Design) -> Hole:
    hole = Hole(0, 0, rng.decimal(5, 11, 1), rng.decimal(6, 14, 1) if kind == "blind hole" else THROUGH)
    if design.counterbores and rng.chance(0.5):
        hole.counterbore_diameter = round(hole.diameter + rng.decimal(4, 7, 1), 1)
        hole.counterbore_depth = rng.decimal(1.5, 3, 1)
    return hole


def _boss(rng: Draws) -> Boss:
    bore = Hole(0, 0, rng.decimal(5, 9, 1), rng.decimal(7, 16, 1) if rng.chance(0.5) else THROUGH)
    return Boss(0, 0, rng.decimal(16, 25, 1), rng.decimal(6, 17, 1), bore)


def _pocket(rng: Draws, corner_radius: float) -> Pocket:
    length, holes = rng.decimal(26, 38, 1), []
    for side in rng.sample((-1, 1), rng.integer(1, 2)):
        place = side * rng.decimal(4, round(length / 2 - 6, 1), 1), rng.decimal(-1.5, 1.5, 1)
        holes.append(Hole(*place, rng.decimal(3, 4, 1), rng.decimal(3, 7, 1) if rng.chance(0.7) else THROUGH))
    return Pocket(0, 0, length, rng.decimal(20, 25, 1), rng.decimal(3, 10, 1), corner_radius, holes)


def _place(rng: Draws, plate: Plate, feature: Feature, twin: Feature | None) -> None:
    """Adds the feature where there is room, and so that it overlaps its twin if it has one."""
    for _ in range(_PLACES_TRIED):
        if twin is None:
            feature.x, feature.y = rng.decimal(20, plate.right - 20, 1), rng.decimal(10, plate.back - 20, 1)
        else:
            x, y = (own + other for own, other in zip(feature.reach, twin.reach, strict=True))
            if isinstance(twin, Boss):
                apart = x - rng.decimal(2, 3.5, 1)
                x, y = rng.shuffled((0.6 * apart, 0.8 * apart))
            else:
                x, y = x - rng.decimal(5.6, 7, 1), y - rng.decimal(5.6, 6.5, 1)
            feature.x = round(twin.x + x * rng.choice((-1, 1)), 1)
            feature.y = round(twin.y + y * rng.choice((-1, 1)), 1)
        others = (other for other in plate.features if other is not twin)
        if _is_inside(plate, feature, 18) and all(at_least(_gap(feature, other), _ROOM_MM) for other in others):
            plate.features.append(feature)
            return
    raise Redraw("there is no room for a feature")


def _put_tallest_boss_on_the_left(plate: Plate) -> None:
    """In a part that may lie at any angle, this is what tells the left end from the right."""
    *_, second, tallest = sorted((each for each in plate.features if isinstance(each, Boss)), key=lambda b: b.height)
    require(at_least(tallest.height - second.height, 0.5), "no boss is clearly the tallest")
    require(at_least(abs(tallest.x - plate.right / 2), 5), "the tallest boss is near the middle")
    if tallest.x > plate.right / 2:
        for feature in plate.features:
            feature.x = round(plate.right - feature.x, 1)
            for hole in feature.holes if isinstance(feature, Pocket) else ():
                hole.x = -hole.x


def _is_inside(plate: Plate, feature: Feature, border: float) -> bool:
    """The border is for the rows, so the front needs less."""
    x, y = feature.reach
    clear = feature.x - x - plate.left, plate.right - feature.x - x, plate.back - feature.y - y, feature.y - y + 10
    return at_least(min(clear), border)


def _gap(first: Feature, second: Feature) -> float:
    """At most the distance between their outlines, seen from above."""
    if isinstance(first, Pocket) or isinstance(second, Pocket):
        return -min(_overlaps(first, second))
    return math.hypot(first.x - second.x, first.y - second.y) - first.reach[0] - second.reach[0]


def _overlaps(first: Feature, second: Feature) -> tuple[float, float]:
    (x, y), (other_x, other_y) = first.reach, second.reach
    return x + other_x - abs(first.x - second.x), y + other_y - abs(first.y - second.y)


def _way_is_clear(plate: Plate, feature: Feature) -> bool:
    """Whether a port from the front face would reach this feature without passing another."""
    ahead = (other for other in plate.features if other is not feature and other.y - other.reach[1] < feature.y + 0.001)
    return all(at_least(abs(other.x - feature.x) - other.reach[0], 3) for other in ahead)


def _overlap_cleanly(plate: Plate, first: Feature, second: Feature) -> bool:
    if isinstance(first, Boss) and isinstance(second, Boss):
        step, overlap = first.height - second.height, -_gap(first, second)
    elif isinstance(first, Pocket) and isinstance(second, Pocket) and at_least(12 - max(_overlaps(first, second)), 0):
        step, overlap = first.depth - second.depth, min(_overlaps(first, second)) - 2 * first.corner_radius
    else:
        return False
    gaps = [
        _gap(Hole(x, y, hole.diameter), other)
        for one, other in ((first, second), (second, first))
        for hole, x, y, _ in plate.holes_of(one)
    ]
    return at_least(min(abs(step), overlap, *gaps), 0.5)
