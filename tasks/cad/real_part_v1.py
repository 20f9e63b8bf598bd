"""Change a through hole, a blind hole, a counterbore or a hole pattern in one of your own STEP parts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

from ...graders.solid.records import spell, spell_number
from ..draws import Draws
from ..family import Entry
from ..mistakes import Mistake
from ..programs import Function
from . import _redrilling, real_part
from ._kit.hole_edits import KINDS, DrilledHole, HoleEdit
from ._mistakes import wrong_feature
from ._task import ChangeOrder, EditProgram
from .real_part import OPENING, Export, Offer, four_values, load_offers, shifted_frame, through_holes

_STEPS = {
    "blind-depth": _redrilling.with_depth,
    "counterbore-depth": _redrilling.with_depth,
    "bolt-circle": _redrilling.on_circle,
    "row-pitch": _redrilling.at_pitch,
}
_METHODS = {
    "diameter": "with the new diameter",
    "depth": "to the new depth, measured from its mouth",
    "circle": "with its distance from the mean of the mouths scaled to the new circle",
    "pitch": "with its distance from the first hole scaled to the new pitch",
}


@dataclass(frozen=True)
class _AllowedEdit:
    """An edit, and the values below and above the present one that the part has room for."""

    edit: HoleEdit
    smaller: list[float]
    larger: list[float]


def load(source: Path) -> Mapping[str, Entry]:
    """A task for each edit, named as `bracket.step/blind-depth-2`. All the edits of a part fall in one split."""
    wanted = (
        "hole that makes a sound task: a through hole, blind hole or counterbore of 0.5 mm or more that is drilled "
        "square into a flat face, with no chamfer, fillet or crossing"
    )
    return load_offers(source, _offers, wanted)


def _offers(export: Export, fingerprint: str) -> list[Offer]:
    offers = [
        replace(offer, name=f"through-diameter-{offer.name}", label=f"through-diameter-{offer.name}")
        for offer in through_holes(export, fingerprint)
    ]
    allowed = []
    for each in json.loads(export.run("hole_targets", {})):
        holes = tuple(map(DrilledHole.from_json, each["holes"]))
        allowed.append(_AllowedEdit(HoleEdit(each["kind"], holes), each["smaller"], each["larger"]))
    for kind in KINDS:
        of_kind = [each for each in allowed if each.edit.kind == kind]
        for index, chosen in enumerate(of_kind):
            name = f"{kind}-{index + 1}"
            order = partial(_order, chosen, of_kind[index - 1].edit, fingerprint, name)
            offers.append(Offer(name, name, (fingerprint, name), "hole_targets", asdict(chosen.edit), order))
    return offers


def _order(allowed: _AllowedEdit, neighbour: HoleEdit, fingerprint: str, name: str) -> ChangeOrder:
    edit, every = allowed.edit, allowed.smaller + allowed.larger
    values = four_values(Draws(fingerprint, name), allowed.smaller, allowed.larger)
    mistakes = _mistakes(edit, can_shrink=bool(allowed.smaller))
    if neighbour != edit:
        mistakes.append(wrong_feature(_program(neighbour), "pattern" if len(edit.holes) > 1 else "hole"))
    text = (
        f"{OPENING}\n\n{_feature(edit.holes)}\n\nChange order: {_change(edit)} Wherever a hole no longer reaches, the "
        "material comes back, flush with the faces around it. These figures are rounded."
    )
    method = (
        "I find each hole by the centre of its mouth and its diameter, and measure it on the part. Then I plug it with "
        f"a solid of its own shape, and cut it again {_METHODS[edit.kind.rpartition('-')[2]]}."
    )
    return ChangeOrder(
        text,
        values,
        (min(every), max(every)),
        _program(edit),
        tuple(mistakes),
        method=method,
        shifted_frame=shifted_frame,
    )


def _feature(holes: Sequence[DrilledHole]) -> str:
    """Says where the holes are, and what shape they have."""
    hole, mouths = holes[0], ", ".join(spell(each.mouth, 6) for each in holes)
    diameters, depths = ([spell_number(size, 6) for size in sizes] for sizes in (hole.diameters, hole.depths))
    if hole.point_degrees is None:
        shape = f"a Ø{diameters[-1]} through hole that ends {depths[-1]} from the mouth"
    else:
        bottom = f"{spell_number(hole.point_degrees, 6)}° drill point beyond that" if hole.has_point else "flat bottom"
        shape = f"a Ø{diameters[-1]} blind hole whose cylinder ends {depths[-1]} from the mouth, with a {bottom}"
    if len(diameters) > 1:
        shape = f"a Ø{diameters[0]} counterbore, {depths[0]} deep, over {shape}"
    heading = spell(hole.heading, 8)
    if len(holes) == 1:
        return f"A hole has its mouth at {mouths}, and runs in the direction {heading}. It is {shape}."
    return (
        f"A pattern of {len(holes)} like holes has its mouths at {mouths}. Each runs in the direction {heading}, and "
        f"is {shape}."
    )


def _change(edit: HoleEdit) -> str:
    hole, present, anchor = edit.holes[0], spell_number(edit.present, 6), spell(edit.anchor, 6)
    is_counterbored = len(hole.diameters) > 1
    if edit.kind == "bolt-circle":
        return (
            f"set the diameter of their Ø{present} bolt circle, whose centre is {anchor}, to `value`. Each hole moves "
            "along its radius, and keeps its shape."
        )
    if edit.kind == "row-pitch":
        return (
            f"set the pitch of this row, which is {present} from centre to centre, to `value`. The hole at {anchor} "
            "stays. The others move along the row, and keep their shape."
        )
    if edit.kind == "counterbore-depth":
        return (
            "set the depth of the counterbore, from the mouth to its shoulder, to `value`. The hole under it starts "
            "at the new shoulder, and ends where it does now. Both keep their diameters."
        )
    if edit.kind == "blind-depth":
        point = " The drill point lies beyond that depth, and keeps its shape." if hole.has_point else ""
        return f"set the depth of the hole, from the mouth to the end of its cylinder, to `value`.{point}"
    subject = f"{'each' if len(edit.holes) > 1 else 'the'} {'counterbore' if is_counterbored else 'hole'}"
    order = f"set the diameter of {subject} to `value`, with the same axis and the same length of cylinder."
    if is_counterbored:
        return f"{order} The hole under it stays as it is."
    return f"{order} The drill point keeps its angle, so its tip moves." if hole.has_point else order


def _program(edit: HoleEdit) -> EditProgram:
    """The solution, which knows only the figures that the order gives."""

    def as_spelled(numbers: Sequence[float]) -> tuple[float, ...]:
        return tuple(float(spell_number(number, 6)) for number in numbers)

    hole = edit.holes[0]
    constants = {
        "MOUTHS": tuple(as_spelled(each.mouth) for each in edit.holes),
        "DIAMETERS": as_spelled(hole.diameters),
        "POINT_DEGREES": as_spelled([hole.point_degrees or 180])[0],
    }
    swap: dict[Function, Function] = {}
    if edit.kind in _STEPS:
        swap[_redrilling.changed] = _STEPS[edit.kind]
    if hole.has_point:
        swap[_redrilling.void] = _redrilling.void_with_point
    return EditProgram(_redrilling.edit, constants, swap)


def _mistakes(edit: HoleEdit, can_shrink: bool) -> list[Mistake]:
    hole = edit.holes[0]
    applies = {
        _redrilling.never_fills: edit.moves_holes or can_shrink,
        _redrilling.point_lost: hole.has_point,
        _redrilling.one_hole_only: len(edit.holes) > 1,
        _redrilling.hole_scaled_too: edit.kind.endswith("diameter") and len(hole.diameters) > 1,
        _redrilling.drilled_through: edit.kind == "blind-diameter",
        _redrilling.depth_added: edit.kind.endswith("depth"),
        _redrilling.depth_to_tip: edit.kind == "blind-depth" and hole.has_point,
        _redrilling.moved_twice_as_far: edit.kind == "bolt-circle",
        _redrilling.row_centred: edit.kind == "row-pitch",
    }
    return [mistake for mistake, is_possible in applies.items() if is_possible]


FAMILY = replace(real_part.FAMILY, load=load)
