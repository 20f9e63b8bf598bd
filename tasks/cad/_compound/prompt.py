"""The words of the task. They define every dimension that a step keeps or changes, and how siblings differ."""

import json
from collections.abc import Sequence

from .edits import QUANTITIES
from .layout import Design
from .names import MARGIN_MM
from .orders import Step, Values

_AT_ORIGIN = """\
`part.step` holds a rectangular plate, in millimetres, with a corner at the origin. X runs along its length from the \
left end to the right, Y from the front to the back, and Z from the underside to the top face."""
_POSED = """\
`part.step` holds a rectangular plate, in millimetres, at an arbitrary position and angle. X, Y and Z below are the \
plate's own right-handed axes, fixed before any step is made. Z runs from the underside to the top face, on which the \
bosses stand. X runs along the longer sides from the left end to the right, and the left end is the one that is \
clearly nearer to the tallest boss. Y runs from the front to the back."""
_KINDS = {
    "through hole": "A *through hole* runs from the top face to the underside.",
    "blind hole": "A *blind hole* is drilled into the top face, from which its depth counts, and has a flat floor.",
    "boss": "A *boss* is a cylinder on the top face, from which its height counts. It has one coaxial *bore*, which "
    "either runs through to the underside or is blind, with a flat floor and a depth that counts from the boss's top. "
    "Its wall is the material between its bore and its outside.",
    "pocket": "A *pocket* is a rectangle with rounded corners, sunk into the top face, from which its depth counts. "
    "Its length lies along X. It has one or two *floor holes*. Each either runs through or is blind, with a flat floor "
    "and a depth that counts from the pocket's floor.",
    "row": "A *row* is a line of equal, evenly spaced holes right through the plate, along the left end, the right "
    "end or the back. Their axes are less than 10 from that side (the edge distance), and no other hole's is. The "
    "first and the last are equally far from the two sides that the row runs towards (the end distance). The pitch is "
    "the distance between neighbouring axes. A row always keeps its edge distance, its end distance and even spacing.",
}
_OWNED_HOLES = {"boss": "a bore", "pocket": "a floor hole", "row": "a hole of a row"}
_COUNTERBORES = """\
A through hole or a blind hole may have a flat *counterbore*, whose depth also counts from the top face. The hole's \
diameter is that of its narrow part."""
_PORTS = """\
A through hole, or a bore that runs through, may have a *port*: a narrower drilling along Y, from the front face to \
its axis. A port always runs to that axis, and keeps its diameter and its height above the underside."""
_OVERLAPS = """\
Two bosses of different heights may overlap at their rims, and two pockets of different depths at a corner. Each \
still counts as a whole cylinder or rectangle, with its own size and centre, and the plate has the union of the two. \
No hole lies in an overlap. A step may make, change or end an overlap."""
_RULES = """\
Make the steps in order. Each finds its features on the plate as the steps before it have left it. Distances are \
measured in the XY plane, from a feature's axis or centre. Whatever a step does not change is kept: each feature keeps \
its dimensions as they are defined above, so it rises or sinks with the face that its depth or height counts from. \
{place} What runs through still runs through. A feature that moves takes all that belongs to it along, and leaves no \
trace. A negative value changes things the other way."""
_ROWS_FOLLOW = "Only rows follow an end of the plate that moves; every other feature keeps its X and Y in space."
_CONTRACT = """\
Write a Python program that defines `edit(shape, values)`. `shape` is a plate as a `cadquery.Solid`, just as it \
imports from STEP, and `values` is a dict of lengths. Return one valid solid (or a Compound or Workplane that holds it \
and nothing else) in the same coordinate frame. The surface must be right to 0.0001 mm, and the volume to one part in \
ten million; how the surface is divided into faces does not matter. Booleans and `clean()` can give an invalid solid \
without raising an error.

The program is judged on this plate at the nominal values, {nominal}, and on {hidden} hidden siblings of it, each at \
hidden values within these ranges: {ranges}. All that is said above holds for each sibling, and nothing else need be \
the same. The plate's size, every dimension and place of a feature{pose}, and so which feature a name picks, are drawn \
anew. So is the number of features: {counts}. Where a feature may take several forms, a sibling can have a form that \
this plate lacks. In every plate, each name picks one feature by a margin of at least {margin:g} mm, and no step makes \
features meet or break out in a way that is not described above.

Success needs every plate right. The score is the mean over the siblings: a right solid earns 1, and another valid one \
earns up to {partial:g}, by the features that it changes rightly, less those that it should have left alone."""


def prompt(design: Design, steps: Sequence[Step], nominal: Values, hidden: int, partial_credit: float) -> str:
    features = [_KINDS[kind] for kind in design.kinds]
    for words, is_present in (
        (_COUNTERBORES, design.counterbores),
        (_PORTS, design.ports),
        (_OVERLAPS, design.overlaps),
    ):
        if is_present:
            features.append(words)
    if owned := [words for kind, words in _OWNED_HOLES.items() if kind in design.kinds]:
        features.append(f'The words "through hole" and "blind hole" never mean {", nor ".join(owned)}.')
    counts = f"{design.fewest} or {design.fewest + 1} of each kind"
    if "row" in design.kinds:
        counts += f", but {'2 or 3' if design.fewest < 3 else 3} rows, of 3 to 5 holes each"
    contract = _CONTRACT.format(
        nominal=f"`{json.dumps(nominal)}`",
        hidden=hidden,
        ranges=", ".join(f"`{key}` {QUANTITIES[key].low:g} to {QUANTITIES[key].high:g}" for key in nominal),
        pose=", the plate's position and angle" if design.posed else "",
        counts=counts,
        margin=MARGIN_MM,
        partial=partial_credit,
    )
    paragraphs = [
        (_POSED if design.posed else _AT_ORIGIN) + " Its features are these, and no others:",
        "\n".join(f"- {feature}" for feature in features),
        "Change order:",
        "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)),
        _RULES.format(place=_ROWS_FOLLOW if "row" in design.kinds else "It keeps its X and Y."),
        contract,
    ]
    return "\n\n".join(paragraphs)
