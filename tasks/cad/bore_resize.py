"""Resize a bore in a block, and keep open the channel that crosses it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ..draws import Draws
from ._draw import distinct, like_sizes, resizing
from ._edits import find_bore, finished, recut, rod
from ._generated import Case, Design, family
from ._mistakes import refilling_mistakes, wrong_feature
from ._solids import Box, Cut, Rod, Solid
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq


@dataclass(frozen=True)
class Bore:
    x: float
    y: float
    diameter: float
    channel_diameter: float
    channel_z: float


@dataclass(frozen=True)
class Block:
    length: int
    width: int
    height: int
    bores: tuple[Bore, ...]


def draw(rng: Draws, level: int) -> Case[Block]:
    diameters = like_sizes(rng, level, 10, 16)
    pitch, width, height = rng.integer(32, 42), rng.integer(44, 64), rng.integer(22, 40)
    bores = tuple(
        Bore(
            x=rng.decimal(pitch * index + 24, pitch * index + 29, 1),
            y=rng.decimal(18, width - 18, 1),
            diameter=diameters[index],
            channel_diameter=channel_diameter,
            channel_z=rng.decimal(7, height - 7, 1),
        )
        for index, channel_diameter in enumerate(distinct(rng, len(diameters), 3, 6))
    )
    return resizing(rng, level, Block(pitch * len(bores) + 20, width, height, bores), diameters, down=3, up=6)


def design(case: Case[Block]) -> Design:
    block = case.part
    bore, neighbour = block.bores[case.chosen], block.bores[case.chosen - 1]

    def upright(x: float, y: float, diameter: float) -> Rod:
        return Rod((x, y, -1), (x, y, block.height + 1), diameter)

    def solid_at(diameter: float) -> Solid:
        mounts = [upright(6, 7, 6.6), upright(block.length - 6, block.width - 7, 6.6)]
        others = [upright(other.x, other.y, other.diameter) for other in block.bores if other != bore]
        channels = [
            Rod((each.x, -1, each.channel_z), (each.x, block.width + 1, each.channel_z), each.channel_diameter)
            for each in block.bores
        ]
        stock = Box((0, 0, 0), (block.length, block.width, block.height))
        return Cut(Cut(stock, (*mounts, *others, *channels)), (upright(bore.x, bore.y, diameter),))

    def probes_at(diameter: float) -> list[Probe]:
        return [
            Probe("bore", (bore.x + diameter / 2 - 0.1, bore.y, 2), False),
            Probe("bore's wall", (bore.x + diameter / 2 + 0.1, bore.y, 2), True),
            Probe("cross channel", (bore.x, bore.y + diameter / 2 + 0.2, bore.channel_z), False),
        ]

    solution = _program(bore)
    return Design(
        text=(
            f"The part is a block with two mounting holes and {len(block.bores)} through bores, each crossed by a "
            "channel of its own.\n\n"
            f"Change order: set the diameter of the Ø{bore.diameter:g} bore that the Ø{bore.channel_diameter:g} "
            "channel crosses to `value`, about the same axis and through the whole block. A smaller bore gets its "
            "material back, flush with the block's faces. The channel keeps its size and must still run right through."
        ),
        dimensions=(
            f"The block spans (0, 0, 0) to ({block.length}, {block.width}, {block.height}). That bore runs along Z at "
            f"x = {bore.x:g}, y = {bore.y:g}. Its channel runs along Y at x = {bore.x:g}, z = {bore.channel_z:g}."
        ),
        present=bore.diameter,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(*refilling_mistakes("cross channel"), wrong_feature(_program(neighbour), "bore")),
    )


def _program(bore: Bore) -> EditProgram:
    return EditProgram(edit, {"BORE_DIAMETER": bore.diameter, "CHANNEL_DIAMETER": bore.channel_diameter})


BORE_DIAMETER = 12.0
CHANNEL_DIAMETER = 4.0


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Find the bore by its diameter and the channel that meets it. Then recut it on its axis at the new diameter."""
    bore, channel = find_bore(shape, BORE_DIAMETER, CHANNEL_DIAMETER)
    return finished(recut(shape, rod(*bore), rod(bore[0], bore[1], value), [rod(*channel)]))


FAMILY = family(draw, design)
