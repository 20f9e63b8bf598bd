"""Resize a port in a curved roof, where restored material must follow the roof and its ceiling."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ..draws import Draws
from ..mistakes import mistake
from ._draw import distinct, like_sizes, resizing
from ._edits import direction, drillings, find_bore, finished, recut, rod
from ._generated import Case, Design, family
from ._mistakes import refilling_mistakes, wrong_feature
from ._solids import Box, Common, Cut, Rod, Solid
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq

    from ._edits import Drilling


@dataclass(frozen=True)
class Port:
    x: float
    y: float
    diameter: float
    channel_diameter: float


@dataclass(frozen=True)
class Housing:
    """It is open below, and its roof is a barrel vault along X over y = 0."""

    length: int
    width: int
    height: int
    wall: int
    roof_radius: int
    roof_thickness: int
    ports: tuple[Port, ...]


def draw(rng: Draws, level: int) -> Case[Housing]:
    diameters = like_sizes(rng, level, 9.5, 13)
    length, side = rng.integer(70, 100), rng.choice((-1, 1))
    lanes = rng.sample([(-19, -16), (2, 4), (21, 23)], len(diameters))
    ports = tuple(
        Port(rng.decimal(20, length - 20, 1), side * rng.decimal(*lanes[index], 1), diameters[index], channel_diameter)
        for index, channel_diameter in enumerate(distinct(rng, len(diameters), 2.5, 5))
    )
    housing = Housing(
        length=length,
        width=rng.integer(80, 90, 2),
        height=rng.integer(44, 54),
        wall=rng.integer(4, 6),
        roof_radius=rng.integer(62, 90),
        roof_thickness=rng.integer(10, 13),
        ports=ports,
    )
    return resizing(rng, level, housing, diameters, down=3, up=3)


def design(case: Case[Housing]) -> Design:
    housing = case.part
    port, neighbour = housing.ports[case.chosen], housing.ports[case.chosen - 1]
    length, half, wall = housing.length, housing.width / 2, housing.wall
    outer, inner = housing.roof_radius, housing.roof_radius - housing.roof_thickness
    axis_z, above = housing.height - outer, housing.height + 1

    def arch_z(y: float, radius: float) -> float:
        return axis_z + math.sqrt(radius**2 - y**2)

    def channel_z(each: Port) -> float:
        return round(arch_z(each.y, (outer + inner) / 2), 1)

    def lengthwise(y: float, z: float, diameter: float) -> Rod:
        return Rod((-1, y, z), (length + 1, y, z), diameter)

    def drilled(each: Port, diameter: float) -> Rod:
        return Rod((each.x, each.y, 1), (each.x, each.y, above), diameter)

    def solid_at(diameter: float) -> Solid:
        body = Common(Box((0, -half, 0), (length, half, above)), lengthwise(0, axis_z, 2 * outer))
        room = Box((wall, wall - half, -1), (length - wall, half - wall, above))
        shell = Cut(body, (Common(room, lengthwise(0, axis_z, 2 * inner)),))
        channels = [lengthwise(each.y, channel_z(each), each.channel_diameter) for each in housing.ports]
        others = [drilled(other, other.diameter) for other in housing.ports if other != port]
        return Cut(Cut(shell, (*channels, *others)), (drilled(port, diameter),))

    def probes_at(diameter: float) -> list[Probe]:
        beyond = port.x + diameter / 2 + 0.2
        return [
            Probe("port", (beyond - 0.3, port.y, arch_z(port.y, outer) - 1), False),
            Probe("roof", (beyond, port.y, arch_z(port.y, outer) - 0.1), True),
            Probe("space under the ceiling", (beyond, port.y, arch_z(port.y, inner) - 0.1), False),
            Probe("channel", (beyond, port.y, channel_z(port)), False),
        ]

    solution = _program(port)
    return Design(
        text=(
            "The part is a hollow housing whose roof and ceiling are cylinders about one axis. It has "
            f"{len(housing.ports)} ports through the roof, each crossed by a channel of its own that runs the "
            "length of the housing inside the roof.\n\n"
            f"Change order: set the diameter of the Ø{port.diameter:g} port that the Ø{port.channel_diameter:g} "
            "channel crosses to `value`, about the same axis and through the whole roof. A smaller port gets its "
            "material back, following the curves of the roof and the ceiling exactly. The channel keeps its size and "
            "must still run right through."
        ),
        dimensions=(
            f"The housing spans x = 0 to {length} and y = {-half:g} to {half:g}, and is open at z = 0. The roof has a "
            f"radius of {outer} and the ceiling of {inner}, about an axis along X at y = 0, z = {axis_z}. That port "
            f"runs along Z at x = {port.x:g}, y = {port.y:g}. Its channel runs along X at y = {port.y:g}, "
            f"z = {channel_z(port):g}."
        ),
        present=port.diameter,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(*refilling_mistakes("channel"), flat_ceiling, wrong_feature(_program(neighbour), "port")),
    )


def _program(port: Port) -> EditProgram:
    return EditProgram(edit, {"PORT_DIAMETER": port.diameter, "CHANNEL_DIAMETER": port.channel_diameter})


PORT_DIAMETER = 12.0
CHANNEL_DIAMETER = 4.0


def plug(shape: cq.Shape, blank: cq.Solid) -> cq.Shape:
    ceiling, roof = sorted(drillings(shape), key=lambda each: each[2])[-2:]
    return blank.intersect(rod(*roof)).cut(rod(*ceiling))


@mistake(
    "Trims the new material to the roof but not to the ceiling, so a stub hangs into the housing.", instead_of=plug
)
def flat_ceiling(shape: cq.Shape, blank: cq.Solid) -> cq.Shape:
    roof = max(drillings(shape), key=lambda each: each[2])
    return blank.intersect(rod(*roof))


def drill(port: Drilling, diameter: float) -> cq.Solid:
    overrun = direction(port) * 3
    return rod(port[0] - overrun, port[1] + overrun, diameter)


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Find the port by its diameter and the channel that meets it. Then recut it through the roof, on the same axis, at
    the new diameter.
    """
    port, channel = find_bore(shape, PORT_DIAMETER, CHANNEL_DIAMETER)
    return finished(recut(shape, plug(shape, drill(port, PORT_DIAMETER)), drill(port, value), [rod(*channel)]))


FAMILY = family(draw, design, mixed_in=("test",))
