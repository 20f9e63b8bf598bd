"""A change order: its steps, the siblings on which it is judged, and the program that carries it out."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from textwrap import indent

import numpy as np

from ...draws import Draws, Redraw
from ...programs import assemble
from .._draw import pose
from .._solids import Pose
from . import solution
from .edits import EDITS, QUANTITIES
from .layout import Design, draw_plate, require_sound
from .names import Name, finding, pick
from .plates import Plate, pieces

Values = Mapping[str, float]

#: For all the plates of one task. An order that few plates can take is drawn again.
_PLATES_TRIED = 1000


@dataclass(frozen=True)
class Step:
    edit: str
    names: tuple[Name, ...]

    @property
    def key(self) -> str:
        return EDITS[self.edit].key

    def __str__(self) -> str:
        return EDITS[self.edit].words.format(*self.names, v=f'`values["{self.key}"]`')


@dataclass(frozen=True)
class Sibling:
    before: Plate
    values: Values
    after: Plate
    pose: Pose


def draw_siblings(rng: Draws, design: Design, steps: Sequence[Step], hidden: int) -> list[Sibling]:
    """The part that the model sees, with the nominal values, and then the hidden ones."""
    siblings: list[Sibling] = []
    for _ in range(_PLATES_TRIED):
        key, values = rng.word(), {step.key: _value(rng, step.key, 2 if siblings else 1) for step in steps}
        if siblings and any(values[name] == nominal for name, nominal in siblings[0].values.items()):
            continue
        # The model is told of overlaps but sees none, so it must reason about how they change the faces.
        overlapping = ("pocket", "boss")[len(siblings) % 2] if design.overlaps and siblings else ""
        with suppress(Redraw):
            plate = draw_plate(Draws(key), design, overlapping)
            require_sound(plate, design)
            for step in steps:
                EDITS[step.edit].change(plate, values[step.key], *(pick(plate, name) for name in step.names))
                require_sound(plate, design)
            before = draw_plate(Draws(key), design, overlapping)
            siblings.append(Sibling(before, values, plate, pose(rng, 3 if design.posed else 1)))
        if len(siblings) > hidden:
            return siblings
    raise Redraw("too few plates can take the order")


def _value(rng: Draws, key: str, digits: int) -> float:
    """A change that may have either sign is never near zero."""
    quantity = QUANTITIES[key]
    if quantity.low > 0:
        return rng.decimal(quantity.low, quantity.high, digits)
    return rng.decimal(quantity.low, -1, digits) if rng.chance(0.4) else rng.decimal(1, quantity.high, digits)


def carried_out(plate: Plate, steps: Sequence[Step], values: Values, *, find_first: bool = False) -> Plate:
    """`find_first` is the mistake of finding every feature before any step is made."""
    original, plate = plate, deepcopy(plate)
    copies = dict(zip(map(id, original.features + original.rows), plate.features + plate.rows, strict=True))
    for step in steps:
        features = [copies[id(pick(original, name))] if find_first else pick(plate, name) for name in step.names]
        EDITS[step.edit].change(plate, values[step.key], *features)
    return plate


def with_instead(steps: Sequence[Step], step: Step, *others: Step) -> list[Step]:
    return [each for old in steps for each in (others if old is step else [old])]


def goes_wrong(steps: Sequence[Step], siblings: Sequence[Sibling], *, find_first: bool = False) -> bool:
    """Whether a misread order is certain to give a wrong solid on one of the siblings."""
    for sibling in siblings:
        with suppress(Redraw):
            result = carried_out(sibling.before, steps, sibling.values, find_first=find_first)
            if _dimensions(result) != _dimensions(sibling.after):
                return True
    return False


def _dimensions(plate: Plate) -> list[list[float]]:
    solids = [solid for added, cut in pieces(plate) for solid in added + cut]
    return [np.hstack(list(vars(solid).values())).round(6).tolist() for solid in solids]


def lines_of(steps: Sequence[Step], *, find_first: bool = False) -> list[str]:
    """The body of `edit`, between measuring the plate and modelling it again."""
    lines: list[str] = []
    changes: list[str] = []
    for step in steps:
        variables = [finding(name, lines) for name in step.names]
        (changes if find_first else lines).append(EDITS[step.edit].code.format(*variables, v=f"values[{step.key!r}]"))
    return lines + changes


class _Code(str):
    """Stands in a program as it is written, where a constant would stand as its `repr`."""

    def __repr__(self) -> str:
        return str(self)


def program(design: Design, lines: Sequence[str]) -> str:
    kinds = [kind.title() for kind in ("boss", "pocket", "row") if kind in design.kinds]
    body = "\n".join(["plate = Plate(shape)", *lines, "return plate.solid()"])
    return assemble(
        solution.Plate,
        constants={"KINDS": [_Code(kind) for kind in (*kinds, "Hole")]},
        swap={solution.frame_of: solution.frame_from_tallest_boss} if design.posed else {},
        last_line="def edit(shape, values):\n" + indent(body, "    "),
    )
