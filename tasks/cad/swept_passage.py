"""Resize a passage that bends in two planes, along its whole route, and keep open the tap that enters it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ...graders.solid.records import Point, spell
from ..draws import Draws
from ..mistakes import mistake
from ._draw import distinct, like_sizes, resizing
from ._edits import drillings, finished, passages_into, recut, rod, same
from ._generated import Case, Design, family
from ._mistakes import refilling_mistakes, wrong_feature
from ._solids import Box, Cut, Rod, Solid, Tube, bent
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq
    from OCP.BRepAdaptor import BRepAdaptor_Surface

_LANE_WIDTH = 50


@dataclass(frozen=True)
class Passage:
    """It enters along X, turns at two corners, and leaves along Z. A tap drops into its first run."""

    first_corner: Point
    second_corner: Point
    bend_radius: float
    diameter: float
    tap_x: float
    tap_diameter: float


@dataclass(frozen=True)
class Block:
    length: int
    height: int
    passages: tuple[Passage, ...]


def draw(rng: Draws, level: int) -> Case[Block]:
    diameters = like_sizes(rng, level, 6.5, 9)
    passages = []
    for index, bend_radius in enumerate(distinct(rng, len(diameters), 8, 12)):
        x, y, z = rng.integer(34, 44), _LANE_WIDTH * index + rng.integer(9, 11), rng.integer(10, 14)
        second_corner = x + rng.integer(3, 12), y + rng.integer(27, 30), z + rng.integer(2, 8)
        tap_x, tap_diameter = rng.decimal(8, 16, 1), rng.decimal(2.2, 3.4, 1)
        passages.append(Passage((x, y, z), second_corner, bend_radius, diameters[index], tap_x, tap_diameter))
    block = Block(rng.integer(66, 80), rng.integer(38, 48), tuple(passages))
    return resizing(rng, level, block, diameters, down=2, up=3)


def design(case: Case[Block]) -> Design:
    block = case.part
    passage, neighbour = block.passages[case.chosen], block.passages[case.chosen - 1]
    _, y, z = passage.first_corner

    def corners(each: Passage, overrun: float) -> list[Point]:
        inlet, outlet = (-overrun, *each.first_corner[1:]), (*each.second_corner[:2], block.height + overrun)
        return [inlet, each.first_corner, each.second_corner, outlet]

    def tube(each: Passage, diameter: float) -> Tube:
        return Tube(bent(corners(each, 1), each.bend_radius), diameter)

    def tap(each: Passage) -> Rod:
        foot = (each.tap_x, *each.first_corner[1:])
        return Rod(foot, (*foot[:2], block.height + 1), each.tap_diameter)

    def solid_at(diameter: float) -> Solid:
        stock = Box((0, 0, 0), (block.length, _LANE_WIDTH * len(block.passages), block.height))
        others = [tube(other, other.diameter) for other in block.passages if other != passage]
        return Cut(Cut(stock, (*map(tap, block.passages), *others)), (tube(passage, diameter),))

    def probes_at(diameter: float) -> list[Probe]:
        return [
            Probe("passage's wall", (3, y, z - diameter / 2 - 0.1), True),
            Probe("tap", (passage.tap_x, y, z + diameter / 2 + 0.2), False),
            *(Probe("bend", run[1], False) for run in tube(passage, diameter).runs if len(run) == 3),
        ]

    solution = _program(passage)
    return Design(
        text=(
            f"The part is a block with {len(block.passages)} passages of round section. Each has three straight runs "
            "joined by two circular bends, and a small tap drilled into one of its runs.\n\n"
            f"Change order: set the diameter of the Ø{passage.diameter:g} passage whose bends have a centre-line "
            f"radius of {passage.bend_radius:g} to `value`, from mouth to mouth, about the same centre line. A smaller "
            "passage gets its material back, flush with the block's faces. The tap keeps its size and must still open "
            "into the passage, without going beyond it."
        ),
        dimensions=(
            f"The block spans (0, 0, 0) to ({block.length}, {_LANE_WIDTH * len(block.passages)}, {block.height}). "
            f"That centre line is the polyline {', '.join(map(spell, corners(passage, 0)))}, with both corners rounded "
            f"by tangent arcs. Its Ø{passage.tap_diameter:g} tap runs along Z from the top face to "
            f"{spell((passage.tap_x, y, z))}."
        ),
        present=passage.diameter,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(*refilling_mistakes("tap"), bends_skipped, wrong_feature(_program(neighbour), "passage")),
    )


def _program(passage: Passage) -> EditProgram:
    return EditProgram(edit, {"PASSAGE_DIAMETER": passage.diameter, "BEND_RADIUS": passage.bend_radius})


PASSAGE_DIAMETER = 8.0
BEND_RADIUS = 10.0


def bends(shape: cq.Shape) -> list[cq.Edge]:
    """The centre line of each bend, once, though its face may be split."""
    arcs: list[cq.Edge] = []
    for face in shape.Faces():
        surface = BRepAdaptor_Surface(face.wrapped)
        if face.geomType() == "TORUS" and same(surface.Torus().MajorRadius(), BEND_RADIUS):
            first, last = face.uvBounds()[:2]
            angles = first, (first + last) / 2, last
            points = [(cq.Vector(surface.Value(u, 0)) + cq.Vector(surface.Value(u, math.pi))) / 2 for u in angles]
            arc = cq.Edge.makeThreePointArc(*points)
            if not any(same((arc.Center() - known.Center()).Length, 0) for known in arcs):
                arcs.append(arc)
    return arcs


def tube_along(route: cq.Wire, diameter: float) -> cq.Shape:
    section = cq.Wire.makeCircle(diameter / 2, route.startPoint(), route.tangentAt(0))
    return cq.Solid.sweep(section, [], route)


@mistake("Resizes the straight runs and leaves the bends at their old diameter.", instead_of=tube_along)
def bends_skipped(route: cq.Wire, diameter: float) -> cq.Shape:
    lines = [edge for edge in route.Edges() if edge.geomType() == "LINE"]
    return cq.Compound.makeCompound([rod(line.startPoint(), line.endPoint(), diameter) for line in lines])


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Rebuild the passage's centre line from its bends and straight runs. Then recut it by sweeping a circle of the new
    diameter along that line.
    """
    arcs, cylinders = bends(shape), drillings(shape)
    joints = [point for arc in arcs for point in (arc.startPoint(), arc.endPoint())]
    runs = [run for run in cylinders if any(same((end - joint).Length, 0) for end in run[:2] for joint in joints)]
    narrow = [each for each in cylinders if each[2] < PASSAGE_DIAMETER / 1.5]
    taps = [rod(*tap) for run in runs for tap in passages_into(run, narrow)]
    route = cq.Wire.assembleEdges(arcs + [cq.Edge.makeLine(run[0], run[1]) for run in runs])
    return finished(recut(shape, tube_along(route, PASSAGE_DIAMETER), tube_along(route, value), taps))


FAMILY = family(draw, design)
