"""Change the number of counterbored holes on one bolt circle of a flange."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ..draws import Draws
from ..mistakes import mistake
from ._draw import like_sizes, pose
from ._edits import coaxial, drillings, finished, offset, rod, same
from ._generated import Case, Design, family
from ._mistakes import wrong_feature
from ._solids import Cut, Fuse, Rod, Solid, polar
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq

    from ._edits import Drilling

_FEWEST, _MOST = 3, 10
_HUB_DIAMETER, _DOWEL_RADIUS = 44, 17


@dataclass(frozen=True)
class BoltCircle:
    """Its first hole is the one nearest to the dowel hole."""

    diameter: float
    count: int
    first_deg: int
    hole_diameter: float
    counterbore_depth: float


@dataclass(frozen=True)
class Flange:
    diameter: int
    thickness: int
    hub_height: int
    bore_diameter: int
    dowel_diameter: float
    dowel_deg: int
    circles: tuple[BoltCircle, ...]


def draw(rng: Draws, level: int) -> Case[Flange]:
    dowel_deg, thickness = rng.integer(12, 347), rng.integer(10, 16)
    circles = tuple(
        BoltCircle(
            diameter=rng.decimal(60 + 30 * index, 65 + 30 * index, 1),
            count=rng.integer(3, 6),
            first_deg=dowel_deg + rng.integer(-12, 12),
            hole_diameter=hole_diameter,
            counterbore_depth=rng.decimal(3, 6, 1),
        )
        for index, hole_diameter in enumerate(like_sizes(rng, level, 4.5, 7))
    )
    flange = Flange(
        diameter=rng.integer(54, 62) + 30 * len(circles),
        thickness=thickness,
        hub_height=thickness + rng.integer(6, 16),
        bore_diameter=rng.integer(16, 24),
        dowel_diameter=rng.decimal(2.5, 4, 1),
        dowel_deg=dowel_deg,
        circles=circles,
    )
    chosen = rng.integer(0, len(circles) - 1)
    counts = rng.sample([count for count in range(_FEWEST, _MOST + 1) if count != circles[chosen].count], 4)
    return Case(flange, chosen, (_FEWEST, _MOST), tuple(counts), pose(rng, level))


def design(case: Case[Flange]) -> Design:
    flange = case.part
    circle, neighbour = flange.circles[case.chosen], flange.circles[case.chosen - 1]

    def upright(radius: float, degrees: float, diameter: float, bottom: float, top: float) -> Rod:
        return Rod(polar(radius, degrees, bottom), polar(radius, degrees, top), diameter)

    def holes(each: BoltCircle, count: int) -> list[Rod]:
        steps = (each.hole_diameter, -1), (each.hole_diameter + 4, flange.thickness - each.counterbore_depth)
        return [
            upright(each.diameter / 2, each.first_deg + 360 * index / count, diameter, bottom, flange.thickness + 1)
            for index in range(count)
            for diameter, bottom in steps
        ]

    def solid_at(count: int) -> Solid:
        disc = upright(0, 0, flange.diameter, 0, flange.thickness)
        stock = Fuse((disc, upright(0, 0, _HUB_DIAMETER, 1, flange.hub_height)))
        bore = upright(0, 0, flange.bore_diameter, -1, flange.hub_height + 1)
        dowel = upright(_DOWEL_RADIUS, flange.dowel_deg, flange.dowel_diameter, -1, flange.hub_height + 1)
        others = [hole for other in flange.circles if other != circle for hole in holes(other, other.count)]
        return Cut(Cut(stock, (bore, dowel, *others)), tuple(holes(circle, count)))

    def probes_at(count: int) -> list[Probe]:
        radius, pitch_deg = circle.diameter / 2, 360 / count
        return [
            Probe("hole that stays", polar(radius, circle.first_deg, 1), False),
            Probe("next hole", polar(radius, circle.first_deg + pitch_deg, 1), False),
            Probe("web between two holes", polar(radius, circle.first_deg + pitch_deg / 2, 1), True),
        ]

    solution = _program(flange, circle)
    return Design(
        text=(
            f"The part is a flange with {len(flange.circles)} concentric circles of counterbored bolt holes, and a "
            f"hub with a central bore and one Ø{flange.dowel_diameter:g} dowel hole.\n\n"
            f"Change order: the Ø{circle.diameter:g} bolt circle is to have `value` equally spaced holes; `value` is "
            "an integer. Its hole nearest to the dowel hole stays where it is, and the others are copies of that one, "
            "counterbore included. Whatever of the old holes is not part of a new one is filled, flush with the "
            "flange's faces."
        ),
        dimensions=(
            f"The flange is centred on the Z axis, and spans z = 0 to {flange.thickness} outside the hub. That circle "
            f"now has {circle.count} holes of Ø{circle.hole_diameter:g}, counterbored Ø{circle.hole_diameter + 4:g} to "
            f"a depth of {circle.counterbore_depth:g} from the top. The one that stays is {circle.first_deg}° from +X "
            "towards +Y."
        ),
        present=circle.count,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(
            old_holes_kept,
            wrong_anchor,
            no_counterbores,
            wrong_feature(_program(flange, neighbour), "bolt circle"),
        ),
    )


def _program(flange: Flange, circle: BoltCircle) -> EditProgram:
    return EditProgram(edit, {"CIRCLE_DIAMETER": circle.diameter, "DOWEL_DIAMETER": flange.dowel_diameter})


CIRCLE_DIAMETER = 60.0
DOWEL_DIAMETER = 3.0


def anchor(holes: list[Drilling], dowel: Drilling) -> Drilling:
    return min(holes, key=lambda hole: offset(hole[0], dowel))


@mistake("Starts the pattern from another hole than the one nearest to the dowel hole.", instead_of=anchor)
def wrong_anchor(holes: list[Drilling], dowel: Drilling) -> Drilling:
    return sorted(holes, key=lambda hole: offset(hole[0], dowel))[-1]


def cutter(steps: list[Drilling]) -> cq.Shape:
    return rod(*steps[0]).fuse(rod(*steps[1]))


@mistake("Copies the through hole and leaves out its counterbore.", instead_of=cutter)
def no_counterbores(steps: list[Drilling]) -> cq.Shape:
    hole, counterbore = sorted(steps, key=lambda step: step[2])
    return rod(*hole).fuse(rod(counterbore[0], counterbore[1], hole[2]))


def redrilled(shape: cq.Shape, old: list[Drilling], new: list[cq.Shape]) -> cq.Shape:
    return shape.fuse(*[rod(*step) for step in old]).clean().cut(*new)


@mistake("Drills the new pattern without filling the old one.", instead_of=redrilled)
def old_holes_kept(shape: cq.Shape, old: list[Drilling], new: list[cq.Shape]) -> cq.Shape:
    return shape.cut(*new)


def edit(shape: cq.Solid, value: int) -> cq.Shape:
    """Find the holes on the bolt circle from the part's cylindrical faces, and copy one as a cutting tool. Fill the old
    pattern, and drill the new one around the flange's axis.
    """
    cylinders = drillings(shape)
    rim = max(cylinders, key=lambda each: each[2])
    old = [each for each in cylinders if same(2 * offset(each[0], rim), CIRCLE_DIAMETER)]
    first = anchor(old, next(each for each in cylinders if same(each[2], DOWEL_DIAMETER)))
    tool = cutter([step for step in old if coaxial(step, first)])
    new = [tool.rotate(rim[0], rim[1], 360 * index / value) for index in range(value)]
    return finished(redrilled(shape, old, new))


FAMILY = family(draw, design)
