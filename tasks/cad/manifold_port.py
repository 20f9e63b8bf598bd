"""Resize a port in a rounded manifold, and keep open the toroidal gallery and the oblique passage that meet it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ...graders.solid.records import Point
from ..draws import Draws
from ..mistakes import mistake
from ._draw import distinct, like_sizes, resizing
from ._edits import find_bore, finished, recut, rod
from ._generated import Case, Design, family
from ._mistakes import refilling_mistakes, wrong_feature
from ._solids import Box, Cut, Ring, Rod, Solid, polar
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq
    from OCP.BRepAdaptor import BRepAdaptor_Surface


@dataclass(frozen=True)
class Port:
    """It stands on the gallery's centre line. Its passage leaves its axis outwards and downwards."""

    bearing_deg: int
    diameter: float
    floor_z: float
    passage_diameter: float
    passage_z: float
    passage_dip_deg: int


@dataclass(frozen=True)
class Manifold:
    side: int
    height: int
    corner_radius: int
    gallery_radius: float
    gallery_z: float
    gallery_diameter: float
    ports: tuple[Port, ...]


def draw(rng: Draws, level: int) -> Case[Manifold]:
    diameters = like_sizes(rng, level, 11, 15)
    height, first_bearing = rng.integer(40, 48), rng.integer(35, 75)
    ports = tuple(
        Port(
            bearing_deg=first_bearing + 120 * index + rng.integer(-8, 8),
            diameter=diameters[index],
            floor_z=rng.decimal(4, 7, 1),
            passage_diameter=passage_diameter,
            passage_z=rng.decimal(height - 12, height - 8, 1),
            passage_dip_deg=rng.integer(12, 25),
        )
        for index, passage_diameter in enumerate(distinct(rng, len(diameters), 3, 6))
    )
    manifold = Manifold(
        side=rng.integer(84, 96, 2),
        height=height,
        corner_radius=rng.integer(8, 16),
        gallery_radius=rng.decimal(22, 28, 1),
        gallery_z=rng.decimal(12, 15, 1),
        gallery_diameter=rng.decimal(4, 6, 1),
        ports=ports,
    )
    return resizing(rng, level, manifold, diameters, down=3, up=4)


def design(case: Case[Manifold]) -> Design:
    manifold = case.part
    port, neighbour = manifold.ports[case.chosen], manifold.ports[case.chosen - 1]
    radius, half = manifold.gallery_radius, manifold.side / 2

    def drilled(each: Port, diameter: float) -> Rod:
        floor, top = (polar(radius, each.bearing_deg, z) for z in (each.floor_z, manifold.height + 1))
        return Rod(floor, top, diameter)

    def on_passage(each: Port, run: float) -> Point:
        drop = run * math.tan(math.radians(each.passage_dip_deg))
        return polar(radius + run, each.bearing_deg, each.passage_z - drop)

    def solid_at(diameter: float) -> Solid:
        stock = Box((-half, -half, 0), (half, half, manifold.height), manifold.corner_radius)
        gallery = Ring((0, 0, manifold.gallery_z), radius, manifold.gallery_diameter)
        passages = [Rod(on_passage(each, 0), on_passage(each, 50), each.passage_diameter) for each in manifold.ports]
        others = [drilled(other, other.diameter) for other in manifold.ports if other != port]
        return Cut(Cut(stock, (gallery, *passages, *others)), (drilled(port, diameter),))

    def probes_at(diameter: float) -> list[Probe]:
        beyond = diameter / 2 + 0.2
        along_gallery_deg = port.bearing_deg + math.degrees(2 * math.asin(beyond / (2 * radius)))
        return [
            Probe("port", polar(radius - diameter / 2 + 0.1, port.bearing_deg, manifold.height - 2), False),
            Probe("port's floor", polar(radius, port.bearing_deg, port.floor_z - 0.1), True),
            Probe("gallery", polar(radius, along_gallery_deg, manifold.gallery_z), False),
            Probe("oblique passage", on_passage(port, beyond), False),
        ]

    solution = _program(port)
    return Design(
        text=(
            f"The part is a round-cornered manifold with {len(manifold.ports)} flat-bottomed ports. A ring-shaped "
            "gallery, a full torus, runs through them all, and each port has an oblique passage to the outside.\n\n"
            f"Change order: set the diameter of the Ø{port.diameter:g} port with the Ø{port.passage_diameter:g} "
            "oblique passage to `value`, with the same axis and depth. A smaller port gets its material back, flush "
            "with the face that it opens in. The gallery and the passage keep their sizes and run on through any new "
            "material: the gallery into the port from both sides, and the passage from its own side only."
        ),
        dimensions=(
            f"The manifold is centred on the Z axis, and spans z = 0 to {manifold.height}. The gallery's centre line "
            f"is a circle of radius {radius:g} about Z at z = {manifold.gallery_z:g}, and its tube is "
            f"Ø{manifold.gallery_diameter:g}. That port stands on the circle, {port.bearing_deg}° from +X towards +Y, "
            f"and runs from the top face down to z = {port.floor_z:g}. Its passage starts on the port's axis at "
            f"z = {port.passage_z:g} and heads straight away from the Z axis, {port.passage_dip_deg}° below horizontal."
        ),
        present=port.diameter,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(
            *refilling_mistakes("gallery and its passage"),
            straight_gallery,
            wrong_feature(_program(neighbour), "port"),
        ),
    )


def _program(port: Port) -> EditProgram:
    return EditProgram(edit, {"PORT_DIAMETER": port.diameter, "PASSAGE_DIAMETER": port.passage_diameter})


PORT_DIAMETER = 12.0
PASSAGE_DIAMETER = 4.0


def gallery(face: cq.Face, near: cq.Vector) -> cq.Solid:
    torus = BRepAdaptor_Surface(face.wrapped).Torus()
    centre, axis = cq.Vector(torus.Location()), cq.Vector(torus.Axis().Direction())
    ring = cq.Solid.makeTorus(torus.MajorRadius(), torus.MinorRadius())
    seam = (near - centre).cross(axis)
    return ring.moved(cq.Plane(centre, seam, axis).location)


@mistake("Reopens the gallery with a straight drilling along its tangent, which leaves the torus.", instead_of=gallery)
def straight_gallery(face: cq.Face, near: cq.Vector) -> cq.Solid:
    torus = BRepAdaptor_Surface(face.wrapped).Torus()
    centre, axis = cq.Vector(torus.Location()), cq.Vector(torus.Axis().Direction())
    middle = near - axis * axis.dot(near - centre)
    reach = (middle - centre).cross(axis).normalized() * PORT_DIAMETER
    return rod(middle - reach, middle + reach, 2 * torus.MinorRadius())


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Find the port by its diameter and the passage that meets it, and measure the ring gallery. Then recut the port on
    the same axis at the new diameter.
    """
    port, passage = find_bore(shape, PORT_DIAMETER, PASSAGE_DIAMETER)
    ring = gallery(next(face for face in shape.Faces() if face.geomType() == "TORUS"), port[0])
    return finished(recut(shape, rod(*port), rod(port[0], port[1], value), [ring, rod(*passage)]))


FAMILY = family(draw, design)
