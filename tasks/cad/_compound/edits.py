"""The steps that a change order can hold. Each is given three times: in words, as a change to the plate's dimensions,
which makes the reference, and as lines of the solution's program, which work on what it has measured.

Edits with the same key are rival ways to make one change, and an order holds at most one of them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ...draws import require
from .layout import at_least
from .plates import THROUGH, Boss, Hole, Plate, Pocket, Row

Change = Callable[..., None]


@dataclass(frozen=True)
class Quantity:
    """An entry of `values`, with the kinds of feature that its step names."""

    low: float
    high: float
    kinds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edit:
    """In `words` and `code`, {0} and {1} stand for the named features, and {v} for the value."""

    key: str
    level: int
    words: str
    code: str
    change: Change


QUANTITIES = {
    "thickening": Quantity(-3, 5),
    "hole_diameter": Quantity(4.5, 12, ("through hole",)),
    "hole_depth": Quantity(4, 15, ("blind hole",)),
    "hole_shift": Quantity(-6, 6, ("through hole",)),
    "boss_shift": Quantity(-6, 6, ("boss",)),
    "boss_height": Quantity(4, 19, ("boss",)),
    "pocket_depth": Quantity(2, 12, ("pocket",)),
    "pocket_stretch": Quantity(-4, 6, ("pocket",)),
    "plate_stretch": Quantity(-5, 25),
    "pitch": Quantity(24, 60, ("row",)),
    "floor_offset": Quantity(1, 5, ("blind hole", "pocket")),
    "bore_allowance": Quantity(0.5, 2, ("boss", "through hole")),
    "approach": Quantity(2, 7, ("blind hole", "boss")),
    "least_floor": Quantity(5, 10),
}
#: An order that has this step ends with it.
LAST_KEY = "least_floor"
EDITS: dict[str, Edit] = {}


def edit(key: str, level: int, words: str, *code: str) -> Callable[[Change], Change]:
    def register(change: Change) -> Change:
        EDITS[f"{key}: {change.__name__}"] = Edit(key, level, words, "\n".join(code), change)
        return change

    return register


def _new(present: float, value: float) -> float:
    require(at_least(abs(value - present), 0.5), "a step changes next to nothing")
    return value


@edit("thickening", 1, "Make the plate thicker by {v}, by moving its underside.", "plate.bottom -= {v}")
def lower_underside(plate: Plate, value: float) -> None:
    plate.bottom -= value


@edit("thickening", 1, "Make the plate thicker by {v}, by moving its top face.", "plate.top += {v}")
def raise_top(plate: Plate, value: float) -> None:
    plate.top += value


@edit(
    "thickening",
    3,
    "Make the plate thicker by {v}, by moving its top face. The tops of the bosses, and the floors of the pockets and "
    "of the blind holes, stay where they are in space.",
    "plate.top += {v}",
    "for each in plate.bosses:\n    each.height -= {v}",
    "for each in plate.pockets + plate.blind_holes:\n    each.depth += {v}",
)
def raise_top_alone(plate: Plate, value: float) -> None:
    plate.top += value
    for feature in plate.features:
        if isinstance(feature, Boss):
            feature.height -= value
        else:
            feature.depth += value


@edit("hole_diameter", 1, "Set the diameter of {0} to {v}.", "{0}.diameter = {v}")
def resize_hole(plate: Plate, value: float, hole: Hole) -> None:
    hole.diameter = _new(hole.diameter, value)


@edit(
    "hole_diameter",
    5,
    "Set the diameter of {0} to {v}. If it has a counterbore, the shoulder keeps its radial width.",
    "if {0}.counterbore_depth:\n    {0}.counterbore_diameter += {v} - {0}.diameter",
    "{0}.diameter = {v}",
)
def resize_hole_and_counterbore(plate: Plate, value: float, hole: Hole) -> None:
    shoulders = hole.counterbore_diameter - hole.diameter
    resize_hole(plate, value, hole)
    if hole.counterbore_diameter:
        hole.counterbore_diameter = value + shoulders


@edit("hole_depth", 1, "Set the depth of {0} to {v}.", "{0}.depth = {v}")
def set_depth(plate: Plate, value: float, hole: Hole) -> None:
    hole.depth = _new(hole.depth, value)


@edit(
    "hole_depth",
    1,
    "Change the depth of {0} so that {v} of material is left under it.",
    "{0}.depth = plate.top - plate.bottom - {v}",
)
def leave_under(plate: Plate, value: float, hole: Hole) -> None:
    set_depth(plate, plate.top - (plate.bottom + value), hole)


@edit("hole_shift", 1, "Move {0} by {v} along X.", "{0}.x += {v}")
@edit("boss_shift", 2, "Move {0} by {v} along X.", "{0}.x += {v}")
def move_along_x(plate: Plate, value: float, feature: Hole | Boss) -> None:
    feature.x += value


@edit("hole_shift", 1, "Move {0} by {v} along Y.", "{0}.y += {v}")
@edit("boss_shift", 2, "Move {0} by {v} along Y.", "{0}.y += {v}")
def move_along_y(plate: Plate, value: float, feature: Hole | Boss) -> None:
    feature.y += value


@edit("boss_height", 2, "Set the height of {0} to {v}. If its bore is blind, it keeps its depth.", "{0}.height = {v}")
def set_height(plate: Plate, value: float, boss: Boss) -> None:
    boss.height = _new(boss.height, value)


@edit(
    "boss_height",
    2,
    "Set the height of {0} to {v}. If its bore is blind, the bore's floor stays where it is in space.",
    "{0}.bore.depth += {v} - {0}.height",
    "{0}.height = {v}",
)
def set_height_over_floor(plate: Plate, value: float, boss: Boss) -> None:
    floor = boss.height - boss.bore.depth
    set_height(plate, value, boss)
    boss.bore.depth = value - floor


@edit("pocket_depth", 3, "Set the depth of {0} to {v}. Its blind floor holes keep their depth.", "{0}.depth = {v}")
def set_pocket_depth(plate: Plate, value: float, pocket: Pocket) -> None:
    pocket.depth = _new(pocket.depth, value)


@edit(
    "pocket_depth",
    3,
    "Set the depth of {0} to {v}. The floors of its blind floor holes stay where they are in space.",
    "for each in {0}.holes:\n    each.depth -= {v} - {0}.depth",
    "{0}.depth = {v}",
)
def set_pocket_depth_over_floors(plate: Plate, value: float, pocket: Pocket) -> None:
    for hole in pocket.holes:
        hole.depth = pocket.depth + hole.depth - value
    set_pocket_depth(plate, value, pocket)


@edit(
    "pocket_stretch",
    3,
    "Make {0} longer by {v}, by moving its right wall. Each of its floor holes keeps its distance from whichever of "
    "the left and right walls was nearer.",
    "for each in {0}.holes:\n    if each.x > {0}.x:\n        each.x += {v}",
    "{0}.x += {v} / 2",
    "{0}.length += {v}",
)
def stretch_pocket_with_holes(plate: Plate, value: float, pocket: Pocket) -> None:
    pocket.x, pocket.length = pocket.x + value / 2, pocket.length + value
    for hole in pocket.holes:
        hole.x += value / 2 if hole.x > 0 else -value / 2


@edit(
    "pocket_stretch",
    3,
    "Make {0} longer by {v}, by moving its right wall. Its floor holes stay where they are.",
    "{0}.x += {v} / 2",
    "{0}.length += {v}",
)
def stretch_pocket(plate: Plate, value: float, pocket: Pocket) -> None:
    pocket.x, pocket.length = pocket.x + value / 2, pocket.length + value
    for hole in pocket.holes:
        hole.x -= value / 2


@edit("plate_stretch", 4, "Make the plate longer by {v}, by moving its right end.", "plate.right += {v}")
def move_right_end(plate: Plate, value: float) -> None:
    plate.right += value


@edit("plate_stretch", 4, "Make the plate longer by {v}, by moving its left end.", "plate.left -= {v}")
def move_left_end(plate: Plate, value: float) -> None:
    plate.left -= value


def _whole_pitches(plate: Plate, row: Row, pitch: float) -> int:
    pitches = plate.span(row) / pitch
    require(at_least(abs(pitches - round(pitches)), 0.02), "a row's pitch is all but the limit")
    return int(pitches)


@edit(
    "pitch",
    4,
    "Give {0} the fewest holes that make its pitch at most {v}.",
    "{0}.count = math.ceil({0}.span(plate) / {v}) + 1",
)
def limit_pitch(plate: Plate, value: float, row: Row) -> None:
    row.count = int(_new(row.count, _whole_pitches(plate, row, value) + 2))


@edit(
    "pitch",
    4,
    "Give {0} the most holes that leave its pitch at least {v}.",
    "{0}.count = math.floor({0}.span(plate) / {v}) + 1",
)
def fill_row(plate: Plate, value: float, row: Row) -> None:
    row.count = int(_new(row.count, _whole_pitches(plate, row, value) + 1))
    require(row.count > 1, "a row is left with one hole")


@edit(
    "floor_offset",
    5,
    "Change the depth of {0}, so that its floor lies {v} below the floor of {1}.",
    "{0}.depth = {1}.depth + {v}",
)
def sink_below_pocket(plate: Plate, value: float, hole: Hole, pocket: Pocket) -> None:
    set_depth(plate, pocket.depth + value, hole)


@edit(
    "bore_allowance",
    5,
    "Measure the diameter of {1}. Make the bore of {0} that diameter plus {v}. That boss keeps its diameter.",
    "{0}.bore.diameter = {1}.diameter + {v}",
)
def match_bore(plate: Plate, value: float, boss: Boss, hole: Hole) -> None:
    resize_hole(plate, hole.diameter + value, boss.bore)


@edit(
    "bore_allowance",
    5,
    "Measure the diameter of {1}. Make the bore of {0} that diameter plus {v}. That boss keeps the "
    "thickness of its wall.",
    "{0}.diameter += {1}.diameter + {v} - {0}.bore.diameter",
    "{0}.bore.diameter = {1}.diameter + {v}",
)
def match_bore_keeping_wall(plate: Plate, value: float, boss: Boss, hole: Hole) -> None:
    walls = boss.diameter - boss.bore.diameter
    match_bore(plate, value, boss, hole)
    boss.diameter = boss.bore.diameter + walls


@edit(
    "approach",
    6,
    "Move {0} by {v}, straight towards the axis of {1}.",
    "heading = math.atan2({1}.y - {0}.y, {1}.x - {0}.x)",
    "{0}.x += {v} * math.cos(heading)",
    "{0}.y += {v} * math.sin(heading)",
)
def approach(plate: Plate, value: float, hole: Hole, boss: Boss) -> None:
    share = value / math.hypot(boss.x - hole.x, boss.y - hole.y)
    hole.x, hole.y = hole.x + share * (boss.x - hole.x), hole.y + share * (boss.y - hole.y)


_THIN_FLOORS = "Wherever a blind hole, a blind bore or a blind floor hole now has less than {v} of material under it, "
_EACH_THIN_FLOOR = "for each, mouth in plate.mouths():\n    if 0 < mouth - each.depth - plate.bottom < {v}:\n        "


def _thin_floors(plate: Plate, least: float) -> list[tuple[Hole, float]]:
    holes = plate.blind_holes()
    require(all(at_least(abs(under - least), 0.1) for _, under in holes), "a floor is all but the limit")
    require(any(under < least for _, under in holes), "no floor is thin")
    return [(hole, under) for hole, under in holes if under < least]


@edit(LAST_KEY, 6, _THIN_FLOORS + "drill it right through.", _EACH_THIN_FLOOR + "each.depth = math.inf")
def drill_thin_floors(plate: Plate, value: float) -> None:
    for hole, _ in _thin_floors(plate, value):
        hole.depth = THROUGH


@edit(
    LAST_KEY,
    6,
    _THIN_FLOORS + "shorten it to leave just that much.",
    _EACH_THIN_FLOOR + "each.depth = mouth - plate.bottom - {v}",
)
def thicken_thin_floors(plate: Plate, value: float) -> None:
    for hole, under in _thin_floors(plate, value):
        hole.depth -= value - under
