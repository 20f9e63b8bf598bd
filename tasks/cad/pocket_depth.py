"""Change the depth of a pocket, and keep open its drain and the channel that a raised floor would bury."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ..draws import Draws, require
from ..mistakes import mistake
from ._draw import distinct, like_sizes, resizing
from ._edits import direction, drillings, faces_around, finished, rod, same
from ._generated import Case, Design, family
from ._mistakes import wrong_feature
from ._solids import Box, Cut, Rod, Solid
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq


@dataclass(frozen=True)
class Pocket:
    x: float
    depth: float
    drain_diameter: float


@dataclass(frozen=True)
class Plate:
    """The pockets lie on the plate's middle line, with the channel on one side of it and the drains on the other."""

    length: int
    width: int
    thickness: int
    pocket_length: int
    pocket_width: int
    corner_radius: float
    channel_y: float
    channel_z: float
    channel_diameter: float
    drain_y: float
    pockets: tuple[Pocket, ...]


def draw(rng: Draws, level: int) -> Case[Plate]:
    depths = like_sizes(rng, level, 12, 15)
    pitch, half_width, thickness = rng.integer(38, 46), rng.integer(24, 32), rng.integer(24, 30)
    plate = Plate(
        length=pitch * len(depths) + 6,
        width=2 * half_width,
        thickness=thickness,
        pocket_length=rng.integer(22, 30),
        pocket_width=rng.integer(30, 38),
        corner_radius=rng.decimal(3, 6, 1),
        channel_y=rng.decimal(half_width + 3, half_width + 6, 1),
        channel_z=rng.decimal(thickness - 9, thickness - 8, 1),
        channel_diameter=rng.decimal(3, 4.6, 1),
        drain_y=rng.decimal(half_width - 8, half_width - 6, 1),
        pockets=tuple(
            Pocket(rng.decimal(pitch * index + 21, pitch * index + 25, 1), depths[index], drain_diameter)
            for index, drain_diameter in enumerate(distinct(rng, len(depths), 5, 9))
        ),
    )
    case = resizing(rng, level, plate, depths, down=9, up=6)
    rises = [thickness - depth - plate.channel_z for depth in case.values]
    require(all(abs(abs(rise) - plate.channel_diameter / 2) > 0.305 for rise in rises), "a floor grazes the channel")
    require(all(abs(rise) > 0.105 for rise in rises), "a floor halves the channel")
    require(max(rises[1:]) > 0, "no hidden floor reaches the channel")
    return case


def design(case: Case[Plate]) -> Design:
    plate = case.part
    pocket, neighbour = plate.pockets[case.chosen], plate.pockets[case.chosen - 1]
    top, middle = plate.thickness, plate.width / 2

    def recess(x: float, depth: float) -> Box:
        along, across = plate.pocket_length / 2, plate.pocket_width / 2
        return Box(
            (x - along, middle - across, top - depth), (x + along, middle + across, top + 1), plate.corner_radius
        )

    def solid_at(depth: float) -> Solid:
        y, z = plate.channel_y, plate.channel_z
        channel = Rod((-1, y, z), (plate.length + 1, y, z), plate.channel_diameter)
        drains = [
            Rod((each.x, plate.drain_y, -1), (each.x, plate.drain_y, top + 2), each.drain_diameter)
            for each in plate.pockets
        ]
        others = [recess(other.x, other.depth) for other in plate.pockets if other != pocket]
        stock = Box((0, 0, 0), (plate.length, plate.width, top))
        return Cut(Cut(stock, (channel, *drains, *others)), (recess(pocket.x, depth),))

    def probes_at(depth: float) -> list[Probe]:
        return [
            Probe("pocket", (pocket.x, middle, top - depth + 0.1), False),
            Probe("pocket's floor", (pocket.x, middle, top - depth - 0.1), True),
            Probe("drain", (pocket.x, plate.drain_y, top - depth - 0.2), False),
            Probe("channel", (pocket.x, plate.channel_y, plate.channel_z), False),
        ]

    solution = _program(pocket)
    return Design(
        text=(
            f"The part is a plate with {len(plate.pockets)} round-cornered pockets. Each has a drain hole through its "
            "floor, and one straight channel runs from end to end of the plate, through the walls of them all.\n\n"
            f"Change order: set the depth of the pocket with the Ø{pocket.drain_diameter:g} drain, now "
            f"{pocket.depth:g}, to `value`, by moving its floor. The pocket keeps its outline and the drain stays "
            "open. Where a raised floor reaches the channel, the channel runs on through the new material at its "
            "full diameter."
        ),
        dimensions=(
            f"The plate spans (0, 0, 0) to ({plate.length}, {plate.width}, {top}). That pocket opens in the top face, "
            f"is centred on x = {pocket.x:g}, y = {middle:g}, and measures {plate.pocket_length} along X by "
            f"{plate.pocket_width} along Y, with corners of radius {plate.corner_radius:g}. Its drain is at "
            f"x = {pocket.x:g}, y = {plate.drain_y:g}. The Ø{plate.channel_diameter:g} channel runs along X at "
            f"y = {plate.channel_y:g}, z = {plate.channel_z:g}."
        ),
        present=pocket.depth,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(channel_blocked, drain_blocked, wrong_feature(_program(neighbour), "pocket")),
    )


def _program(pocket: Pocket) -> EditProgram:
    return EditProgram(edit, {"DRAIN_DIAMETER": pocket.drain_diameter, "DEPTH": pocket.depth})


DRAIN_DIAMETER = 6.0
DEPTH = 13.0


def layer(floor: cq.Face, rise: float) -> cq.Solid:
    return cq.Solid.extrudeLinear(floor, floor.normalAt() * rise)


@mistake("Raises the floor with a plain slab, which seals the drain.", instead_of=layer)
def drain_blocked(floor: cq.Face, rise: float) -> cq.Solid:
    return cq.Solid.extrudeLinear(floor.outerWire(), [], floor.normalAt() * rise)


def filling(shape: cq.Shape, floor: cq.Face, rise: float) -> cq.Shape:
    channel = next(each for each in drillings(shape) if same(direction(each).dot(floor.normalAt()), 0))
    return layer(floor, rise).cut(rod(*channel))


@mistake("Raises the floor without cutting the channel again, so a shallow pocket blocks it.", instead_of=filling)
def channel_blocked(shape: cq.Shape, floor: cq.Face, rise: float) -> cq.Shape:
    return layer(floor, rise)


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Find the pocket's floor from the drain hole that opens into it. Add a layer to make the pocket shallower, or cut
    one to deepen it.
    """
    if same(value, DEPTH):
        return shape
    floor = min(faces_around(shape, DRAIN_DIAMETER), key=lambda face: face.Area())
    rise = DEPTH - value
    return finished(shape.fuse(filling(shape, floor, rise)) if rise > 0 else shape.cut(layer(floor, rise)))


FAMILY = family(draw, design)
