"""Resize a counterbore, whose chamfer must follow it, and keep open the grease channel that crosses it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ..draws import Draws
from ..mistakes import mistake
from ._draw import distinct, like_sizes, resizing
from ._edits import coaxial, drillings, finished, passages_into, recut, rod, same
from ._generated import Case, Design, family
from ._mistakes import refilling_mistakes, wrong_feature
from ._solids import Box, Cut, Rod, Solid
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq


@dataclass(frozen=True)
class Counterbore:
    x: float
    y: float
    diameter: float
    depth: float
    chamfer: float
    hole_diameter: float


@dataclass(frozen=True)
class Plate:
    length: int
    width: int
    thickness: int
    channel_diameter: float
    channel_z: float
    counterbores: tuple[Counterbore, ...]


def draw(rng: Draws, level: int) -> Case[Plate]:
    diameters = like_sizes(rng, level, 14, 19)
    pitch, width, thickness = rng.integer(36, 44), rng.integer(46, 60), rng.integer(18, 26)
    counterbores = tuple(
        Counterbore(
            x=rng.decimal(pitch * index + 20, pitch * index + 24, 1),
            y=rng.decimal(20, width - 20, 1),
            diameter=diameters[index],
            depth=rng.decimal(9, 13, 1),
            chamfer=rng.decimal(0.8, 2.2, 1),
            hole_diameter=hole_diameter,
        )
        for index, hole_diameter in enumerate(distinct(rng, len(diameters), 5, 9))
    )
    channel_diameter, channel_z = rng.decimal(2.5, 4, 1), rng.decimal(thickness - 6, thickness - 5, 1)
    plate = Plate(pitch * len(diameters) + 8, width, thickness, channel_diameter, channel_z, counterbores)
    return resizing(rng, level, plate, diameters, down=3.5, up=5)


def design(case: Case[Plate]) -> Design:
    plate = case.part
    seat, neighbour = plate.counterbores[case.chosen], plate.counterbores[case.chosen - 1]
    top = plate.thickness

    def recess(each: Counterbore, diameter: float) -> list[Rod]:
        above = each.x, each.y, top + 1
        chamfer = Rod((each.x, each.y, top - each.chamfer - 1), above, diameter - 2, flare=2 * each.chamfer + 4)
        return [Rod((each.x, each.y, top - each.depth), above, diameter), chamfer]

    def drilled(each: Counterbore) -> list[Rod]:
        channel = Rod((each.x, -1, plate.channel_z), (each.x, plate.width + 1, plate.channel_z), plate.channel_diameter)
        return [Rod((each.x, each.y, -1), (each.x, each.y, top - each.depth + 0.5), each.hole_diameter), channel]

    def solid_at(diameter: float) -> Solid:
        holes = [hole for each in plate.counterbores for hole in drilled(each)]
        others = [tool for other in plate.counterbores if other != seat for tool in recess(other, other.diameter)]
        stock = Box((0, 0, 0), (plate.length, plate.width, top), 5)
        return Cut(Cut(stock, (*holes, *others)), tuple(recess(seat, diameter)))

    def probes_at(diameter: float) -> list[Probe]:
        wall_x = seat.x + diameter / 2
        return [
            Probe("chamfer", (wall_x + seat.chamfer - 0.3, seat.y, top - 0.1), False),
            Probe("counterbore's wall", (wall_x + 0.1, seat.y, top - seat.chamfer - 0.1), True),
            Probe("through hole", (seat.x, seat.y, 1), False),
            Probe("grease channel", (seat.x, seat.y + diameter / 2 + 0.2, plate.channel_z), False),
        ]

    solution = _program(seat)
    return Design(
        text=(
            f"The part is a plate with {len(plate.counterbores)} counterbored through holes. Each counterbore has a "
            "45° chamfer at its mouth, and is crossed by a grease channel of its own.\n\n"
            f"Change order: set the diameter of the Ø{seat.diameter:g} counterbore over the Ø{seat.hole_diameter:g} "
            "hole to `value`, with the same axis and depth. Its chamfer moves with its wall, and keeps its angle and "
            "its depth. A smaller counterbore gets its material back, flush with the plate's face. The through hole "
            "stays as it is, and the grease channel keeps its size and must still run right through."
        ),
        dimensions=(
            f"The plate spans (0, 0, 0) to ({plate.length}, {plate.width}, {top}). That counterbore is at "
            f"x = {seat.x:g}, y = {seat.y:g}, and is {seat.depth:g} deep from the top face, including its "
            f"{seat.chamfer:g} × 45° chamfer. Its Ø{plate.channel_diameter:g} channel runs along Y at x = {seat.x:g}, "
            f"z = {plate.channel_z:g}."
        ),
        present=seat.diameter,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(
            *refilling_mistakes("grease channel"),
            chamfer_scaled,
            chamfer_left_behind,
            wrong_feature(_program(neighbour), "counterbore"),
        ),
    )


def _program(seat: Counterbore) -> EditProgram:
    return EditProgram(edit, {"COUNTERBORE_DIAMETER": seat.diameter, "HOLE_DIAMETER": seat.hole_diameter})


COUNTERBORE_DIAMETER = 16.0
HOLE_DIAMETER = 6.0


def recess_tool(floor: cq.Vector, lip: cq.Vector, chamfer: float, diameter: float) -> cq.Shape:
    cone = cq.Solid.makeCone(diameter / 2, diameter / 2 + chamfer, chamfer, lip, lip - floor)
    return rod(floor, lip, diameter).fuse(cone)


@mistake("Scales the chamfer with the diameter, when it must keep its size.", instead_of=recess_tool)
def chamfer_scaled(floor: cq.Vector, lip: cq.Vector, chamfer: float, diameter: float) -> cq.Shape:
    width = chamfer * diameter / COUNTERBORE_DIAMETER
    cone = cq.Solid.makeCone(diameter / 2, diameter / 2 + width, chamfer, lip, lip - floor)
    return rod(floor, lip, diameter).fuse(cone)


@mistake("Leaves the chamfer at the old diameter, so it does not follow the wall.", instead_of=recess_tool)
def chamfer_left_behind(floor: cq.Vector, lip: cq.Vector, chamfer: float, diameter: float) -> cq.Shape:
    radius = COUNTERBORE_DIAMETER / 2
    cone = cq.Solid.makeCone(radius, radius + chamfer, chamfer, lip, lip - floor)
    return rod(floor, lip + (lip - floor).normalized() * chamfer, diameter).fuse(cone)


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Find the counterbore by its diameter and its coaxial hole, and measure its floor, lip and chamfer. Then recut the
    recess at the new diameter.
    """
    cylinders = drillings(shape)
    hole = next(each for each in cylinders if same(each[2], HOLE_DIAMETER))
    wall = next(each for each in cylinders if same(each[2], COUNTERBORE_DIAMETER) and coaxial(each, hole))
    floor, lip = sorted(wall[:2], key=lambda end: (end - hole[0]).Length)
    chamfer = max((vertex.Center() - lip).dot((lip - floor).normalized()) for vertex in shape.Vertices())
    old, new = (recess_tool(floor, lip, chamfer, diameter) for diameter in (COUNTERBORE_DIAMETER, value))
    return finished(recut(shape, old, new, [rod(*channel) for channel in passages_into(wall, cylinders)]))


FAMILY = family(draw, design)
