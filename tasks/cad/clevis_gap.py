"""Change the gap between the ears of a clevis, and keep its pin bores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graders.solid import Probe
from ..draws import Draws
from ..mistakes import mistake
from ._draw import distinct, like_sizes, resizing
from ._edits import faces_around, finished, same
from ._generated import Case, Design, family
from ._mistakes import wrong_feature
from ._solids import Box, Cut, Fuse, Rod, Solid
from ._task import EditProgram

if TYPE_CHECKING:
    import cadquery as cq

_LOCK_DIAMETER = 3


@dataclass(frozen=True)
class Clevis:
    x: float
    y: float
    gap: float
    outer_width: int
    ear_radius: float
    floor_z: float
    pin_z: float
    pin_diameter: float


@dataclass(frozen=True)
class Bracket:
    length: int
    width: int
    thickness: int
    clevises: tuple[Clevis, ...]


def draw(rng: Draws, level: int) -> Case[Bracket]:
    gaps = like_sizes(rng, level, 12, 20)
    pitch, width, thickness = rng.integer(38, 48), rng.integer(56, 68), rng.integer(6, 12)
    clevises = tuple(
        Clevis(
            x=rng.decimal(pitch * index + 19, pitch * index + 23, 1),
            y=rng.decimal(26, width - 26, 1),
            gap=gaps[index],
            outer_width=rng.integer(36, 44),
            ear_radius=rng.decimal(10, 14, 1),
            floor_z=rng.decimal(thickness + 2, thickness + 5, 1),
            pin_z=rng.decimal(thickness + 22, thickness + 32, 1),
            pin_diameter=pin_diameter,
        )
        for index, pin_diameter in enumerate(distinct(rng, len(gaps), 5.5, 12))
    )
    return resizing(rng, level, Bracket(pitch * len(gaps) + 4, width, thickness, clevises), gaps, down=6, up=8)


def design(case: Case[Bracket]) -> Design:
    bracket = case.part
    clevis, neighbour = bracket.clevises[case.chosen], bracket.clevises[case.chosen - 1]

    def solid_at(gap: float) -> Solid:
        base = Box((0, 0, 0), (bracket.length, bracket.width, bracket.thickness), 4)
        stock = Fuse((base, *(solid for each in bracket.clevises for solid in _lug(each))))
        holes = [hole for each in bracket.clevises for hole in _holes(each)]
        others = [_slot(other, other.gap) for other in bracket.clevises if other != clevis]
        return Cut(Cut(stock, (*holes, *others)), (_slot(clevis, gap),))

    def probes_at(gap: float) -> list[Probe]:
        return [
            Probe("gap", (clevis.x + 5, clevis.y + gap / 2 - 0.1, clevis.floor_z + 1), False),
            Probe("ear", (clevis.x + 5, clevis.y - gap / 2 - 0.1, clevis.floor_z + 1), True),
            Probe("pin bore", (clevis.x, clevis.y + gap / 2 + 0.2, clevis.pin_z), False),
        ]

    solution = _program(clevis)
    return Design(
        text=(
            f"The part is a base plate with {len(bracket.clevises)} clevises. Each has two round-topped ears, with a "
            "pin bore and a small locking hole through both.\n\n"
            f"Change order: in the clevis with the Ø{clevis.pin_diameter:g} pin bore, set the gap between the ears, "
            f"now {clevis.gap:g}, to `value`. Move both inner faces equally, so that the gap stays centred. The ears "
            "keep their outer faces and their outline, the floor of the gap keeps its level, and the pin bore and the "
            "locking hole must still run right through both ears."
        ),
        dimensions=(
            f"That gap is measured along Y and centred on y = {clevis.y:g}, with its floor at z = {clevis.floor_z:g}. "
            f"The ears' outer faces are {clevis.outer_width} apart. The pin bore runs along Y at x = {clevis.x:g}, "
            f"z = {clevis.pin_z:g}. Each ear is rounded about it to a radius of {clevis.ear_radius:g}, and has upright "
            f"sides below. The Ø{_LOCK_DIAMETER} locking hole is at x = {clevis.x:g}, z = {clevis.floor_z + 6:g}."
        ),
        present=clevis.gap,
        solid_at=solid_at,
        probes_at=probes_at,
        solution=solution,
        mistakes=(channel_blocked, one_sided, wrong_feature(_program(neighbour), "clevis")),
    )


def _lug(clevis: Clevis) -> list[Solid]:
    x, radius = clevis.x, clevis.ear_radius
    near, far = clevis.y - clevis.outer_width / 2, clevis.y + clevis.outer_width / 2
    top = Rod((x, near, clevis.pin_z), (x, far, clevis.pin_z), 2 * radius)
    return [Box((x - radius, near, 1), (x + radius, far, clevis.pin_z)), top]


def _holes(clevis: Clevis) -> list[Solid]:
    return [
        Rod((clevis.x, clevis.y - 25, z), (clevis.x, clevis.y + 25, z), diameter)
        for z, diameter in ((clevis.pin_z, clevis.pin_diameter), (clevis.floor_z + 6, _LOCK_DIAMETER))
    ]


def _slot(clevis: Clevis, gap: float) -> Box:
    return Box((clevis.x - 15, clevis.y - gap / 2, clevis.floor_z), (clevis.x + 15, clevis.y + gap / 2, 70))


def _program(clevis: Clevis) -> EditProgram:
    return EditProgram(edit, {"PIN_DIAMETER": clevis.pin_diameter, "GAP": clevis.gap})


PIN_DIAMETER = 8.0
GAP = 15.0


def slab(face: cq.Face, thickness: float) -> cq.Solid:
    return cq.Solid.extrudeLinear(face, face.normalAt() * thickness)


@mistake(
    "Thickens the ears with plain slabs, so a narrower gap seals the pin bore and the locking hole.", instead_of=slab
)
def channel_blocked(face: cq.Face, thickness: float) -> cq.Solid:
    return cq.Solid.extrudeLinear(face.outerWire(), [], face.normalAt() * thickness)


def slabs(inner_faces: list[cq.Face], narrowing: float) -> list[cq.Solid]:
    return [slab(face, narrowing / 2) for face in inner_faces]


@mistake("Moves one inner face by the whole change, so the gap is no longer centred.", instead_of=slabs)
def one_sided(inner_faces: list[cq.Face], narrowing: float) -> list[cq.Solid]:
    return [slab(min(inner_faces, key=lambda face: face.Center().Length), narrowing)]


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Find the clevis's two inner faces among those that the pin hole opens into. Add a slab to them to narrow the gap,
    or cut one to widen it.
    """
    if same(value, GAP):
        return shape
    faces = faces_around(shape, PIN_DIAMETER)
    across = faces[0].normalAt()
    inner_faces = sorted(faces, key=lambda face: face.Center().dot(across))[1:3]
    tools = slabs(inner_faces, GAP - value)
    return finished(shape.fuse(*tools) if value < GAP else shape.cut(*tools))


FAMILY = family(draw, design)
