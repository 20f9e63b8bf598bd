"""Names that pick a feature by relation, such as "the blind hole nearest to the tallest boss"."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...draws import Draws, require
from .layout import at_least
from .plates import THROUGH, Boss, Hole, Plate, Pocket

#: The feature that a name picks differs by this much from those next to it in rank.
MARGIN_MM = 0.5


class Measure(NamedTuple):
    """How the least and the greatest are worded, and the measure itself, for us and in the solution's program."""

    least: str
    greatest: str
    of: Callable[[Plate, Any], float]
    code: str


def _size(least: str, greatest: str, field: str) -> Measure:
    return Measure(least, greatest, lambda plate, each: getattr(each, field), f"each.{field}")


MEASURES = {
    "height": _size("the {rank}lowest {kind}", "the {rank}tallest {kind}", "height"),
    "depth": _size("the {rank}shallowest {kind}", "the {rank}deepest {kind}", "depth"),
    "length": _size("the {rank}shortest {kind}", "the {rank}longest {kind}", "length"),
    "diameter": _size("the {kind} of {rank}smallest diameter", "the {kind} of {rank}largest diameter", "diameter"),
    "holes": _size("the row with the {rank}smallest holes", "the row with the {rank}largest holes", "diameter"),
    "x": _size("the {kind} {rank}nearest to the left end", "the {kind} {rank}nearest to the right end", "x"),
    "y": _size("the {kind} {rank}nearest to the front", "the {kind} {rank}nearest to the back", "y"),
    "wall": Measure(
        "the boss with the {rank}thinnest wall",
        "the boss with the {rank}thickest wall",
        lambda plate, boss: (boss.diameter - boss.bore.diameter) / 2,
        "each.diameter - each.bore.diameter",
    ),
    "pitch": Measure(
        "the row with the {rank}smallest pitch",
        "the row with the {rank}largest pitch",
        lambda plate, row: plate.span(row) / (row.count - 1),
        "each.span(plate) / (each.count - 1)",
    ),
}
_DISTANCE_WORDS = "the {kind} {rank}nearest to {anchor}", "the {kind} {rank}farthest from {anchor}"
#: For each kind of feature: its list in the solution's program, and the measures that can rank it.
KINDS = {
    "through hole": ("through_holes", ("diameter", "diameter", "x", "y")),
    "blind hole": ("blind_holes", ("diameter", "depth", "x", "y")),
    "boss": ("bosses", ("height", "diameter", "wall", "x", "y")),
    "pocket": ("pockets", ("depth", "length", "x", "y")),
    "row": ("rows", ("holes", "pitch")),
}


@dataclass(frozen=True)
class Name:
    """`by` is a measure, or the name of a feature of another kind, from which distances count. Rank 0 is the first."""

    kind: str
    by: "str | Name"
    greatest: bool
    rank: int

    def __str__(self) -> str:
        words = _DISTANCE_WORDS if isinstance(self.by, Name) else MEASURES[self.by][:2]
        return words[self.greatest].format(kind=self.kind, rank=("", "second ")[self.rank], anchor=self.by)


def draw_name(rng: Draws, kind: str, kinds: tuple[str, ...], links: int, ranks: int) -> Name:
    """It leads through at most `links` other features."""
    by: str | Name = rng.choice(KINDS[kind][1])
    if links and kind != "row" and rng.chance(0.6):
        others = [other for other in kinds if other not in (kind, "row")]
        by = draw_name(rng, rng.choice(others), kinds, links - 1, ranks)
    return Name(kind, by, rng.chance(0.5), rng.integer(0, ranks - 1))


def pick(plate: Plate, name: Name) -> Any:
    """The feature so named. If there is none, or another comes close, the plate is drawn again."""
    members = _members(plate, name.kind)
    require(name.rank < len(members), f"earlier steps have left no {name}")
    if isinstance(name.by, Name):
        anchor = pick(plate, name.by)
        measures = [math.hypot(each.x - anchor.x, each.y - anchor.y) for each in members]
    else:
        measures = [MEASURES[name.by].of(plate, each) for each in members]
    chosen = sorted(measures, reverse=name.greatest)[name.rank]
    require(sum(not at_least(abs(other - chosen), MARGIN_MM) for other in measures) == 1, f"{name} is not clear")
    return members[measures.index(chosen)]


def finding(name: Name, lines: list[str]) -> str:
    """Adds the lines of the solution's program that find the feature, and gives the variable that holds it."""
    if isinstance(name.by, Name):
        anchor = finding(name.by, lines)
        measure = f"math.hypot(each.x - {anchor}.x, each.y - {anchor}.y)"
    else:
        measure = MEASURES[name.by].code
    arguments = f"plate.{KINDS[name.kind][0]}, key=lambda each: {measure}"
    if name.rank:
        found = f"sorted({arguments})[{-1 - name.rank if name.greatest else name.rank}]"
    else:
        found = f"{'max' if name.greatest else 'min'}({arguments})"
    noun = name.kind.split()[-1]
    variable = f"{noun}_{1 + sum(line.startswith(f'{noun}_') and ' key=' in line for line in lines)}"
    lines.append(f"{variable} = {found}")
    return variable


def _members(plate: Plate, kind: str) -> list[Any]:
    if kind == "row":
        return plate.rows
    if kind in ("boss", "pocket"):
        return [each for each in plate.features if isinstance(each, Boss if kind == "boss" else Pocket)]
    holes = (each for each in plate.features if isinstance(each, Hole))
    return [hole for hole in holes if (hole.depth == THROUGH) == (kind == "through hole")]
