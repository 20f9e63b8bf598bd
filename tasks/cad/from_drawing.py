"""Build a part from its engineering drawing, which is given as pictures and nothing else."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...graders.solid import Target
from ...graders.solid.records import unpack
from ...sandbox import Files
from .. import figures
from ..draws import Draws, Redraw, require
from ..family import Family, Options
from ..hashing import digest_of
from ..task import Attachment, Attempt, Private, ProgramSpec, Public, Task
from ._drawing.checking import illegible, undimensioned
from ._drawing.features import SECTION, Bore, Feature, Holes, Part, Recess, Slope, moved
from ._drawing.judge import ON_SURFACE_MM, WRONG_AT_BEST, Judge
from ._drawing.placing import GRID_MM, Placer
from ._drawing.plotting import picture
from ._drawing.program import program_for
from ._drawing.sheets import Sheet, Style, lay_out
from ._drawing.views import View, fault_in, merged
from ._task import EXTRA, MAX_TURNS, SYSTEM_LIBRARIES
from ._workshop import JobFailed, run_job

FEATURES_PER_LEVEL = 2
#: The level from which a part always has a feature of each kind. Large kinds come first, since they need the room.
FIRST_LEVELS = {"bore": 7, "slope": 6, "inclined_hole": 8, "bolt_circle": 6, "row": 5, "chamfer": 4, "counterbore": 3}


@dataclass(frozen=True)
class Difficulty:
    features: int
    style: Style
    step_mm: float
    hidden: bool  # features also enter from the back, the bottom and the left
    nested: bool  # features also start on the floors of others

    @classmethod
    def at(cls, level: int) -> "Difficulty":
        style: Style = "grid" if level <= 2 else "ordinate" if level <= 4 else "chain"
        step_mm = GRID_MM if style == "grid" else 1 if level <= 5 else 0.1
        return cls(FEATURES_PER_LEVEL * level, style, step_mm, hidden=level >= 2, nested=level >= 4)


def draw(rng: Draws, level: int) -> Part:
    difficulty = Difficulty.at(level)
    if difficulty.style == "grid":
        size = rng.integer(60, 90, 10), rng.integer(40, 60, 10), rng.integer(30, 50, 10)
    else:
        size = rng.integer(90, 104) + 4 * level, rng.integer(58, 70) + 3 * level, rng.integer(40, 50) + 4 * level
    kinds = [kind for kind, first in FIRST_LEVELS.items() if level >= first]
    kinds += [rng.choice(("step", "slot", "notch", "pocket") if level == 1 else ("step", "slot"))]
    small = ["pocket", "pocket", "notch", "hole", *(["counterbore"] if "counterbore" in kinds else [])]
    kinds += sorted((rng.choice(small) for _ in range(difficulty.features - len(kinds) - 1)), key=small.index)
    placer = Placer(rng, size, difficulty.step_mm, hidden=difficulty.hidden, nested=difficulty.nested)
    return placer.part([*kinds, "hole"])


_OPENING = """\
Build the part that the attached engineering drawing shows. It is machined from one rectangular block. Lengths are \
in millimetres.

The block's edges run along X, Y and Z, and it lies on the positive side of each from the origin. The front view is \
seen from -Y, with X to the right and Z up. The top view is seen from +Z, with X to the right and Y up. The right \
view is seen from +X, with Y to the right and Z up. So the origin is at the lower left corner of the block in every \
view. Visible edges are thick and black. Hidden edges are dashed, and give way to visible ones. Every feature opens \
to the outside, on any of the six sides. Corners are sharp, and blind holes have flat bottoms."""
_GRID = f"""\
The views are in third-angle projection, on a pale {GRID_MM} mm grid with numbered scales. Every flat face and every \
hole's axis lies on the grid, and every hole's radius is a multiple of {GRID_MM} mm."""
_DIMENSIONS = """\
Each view has its own sheet, all at one scale. Dimensions are blue and exact. An extension line starts at an end of \
the block, or else at a dot on the corner or centre that it locates. {} A feature's sizes may be in several views: \
the floor of a recess is located in a view that shows it edge on.

A callout's red leader ends in an arrow on its feature. "Ød THRU" is a hole right through, and "Ød DEEP h" a blind \
one. "CBORE Ød DEEP h" adds a counterbore. Each depth in a callout is measured from the surface that the hole enters, \
which may be the floor of a recess."""
_STYLES = {
    "ordinate": "The figure at its other end is its distance from the origin.",
    "chain": "Dimensions are chained: each spans its two arrowheads, and one link of each chain is left open.",
}
_PATTERNS = """\
"nX" is a pattern of n like holes, joined by a red centre line. In a row, one end hole is located, and "PITCH p" is \
the distance between neighbours. "ON Ød AT a°" spaces them evenly on a circle whose centre is located, with the \
arrowed hole a° anticlockwise from the rightward direction on that sheet."""
_ANGLES = """\
"a° TO HORIZONTAL" is the angle of a face as that sheet shows it. A hole marked "SQUARE TO FACE" is perpendicular to \
an angled face: the centre of its mouth is located, and its depth is measured from there along its axis."""
_SECTION = """\
The section is cut through the axis of the bore, and is seen like the front view. Cut material is hatched, and \
hidden edges are left out."""
_CONTRACT = f"""\
Write a Python program that defines `build()`, which returns the part in this frame as one valid CadQuery solid (or \
a Compound or Workplane that holds it and nothing else). Its surface must be right to 0.0001 mm, so compute what \
follows from other sizes rather than rounding it. How it is built, and how it is divided into faces, does not \
matter. A valid solid that is wrong scores {WRONG_AT_BEST} times the share of features that it has exactly right, \
and less if its surface is larger than the part's."""


def prompt(level: int) -> str:
    """The conventions of a level. They say nothing of the part."""
    style = Difficulty.at(level).style
    paragraphs = [_OPENING, _GRID if style == "grid" else _DIMENSIONS.format(_STYLES[style])]
    for kind, text in (("row", _PATTERNS), ("slope", _ANGLES), ("bore", _SECTION)):
        if level >= FIRST_LEVELS[kind]:
            paragraphs.append(text)
    return "\n\n".join([*paragraphs, _CONTRACT])


def project(part: Part) -> tuple[Target, list[View]]:
    """The solid and its views, from OpenCascade. Both must agree with plain arithmetic on the features."""
    section_y = part.bore.levels[0][1] if part.bore else None
    try:
        solid, lines = unpack(run_job("project", json.dumps(section_y).encode(), code=program_for(part)))
    except JobFailed as failure:
        raise Redraw(str(failure)) from failure
    target = Target.from_bytes(solid)
    depths = part.body().depth(np.frombuffer(target.witnesses).reshape(-1, 3))
    require(np.abs(depths).max() < ON_SURFACE_MM, "the solid's surface leaves its specification")
    views = [merged(*([np.array(line) for line in group] for group in view)) for view in json.loads(lines)]
    for number, view in enumerate(views):
        is_cut = number == SECTION
        fault = fault_in(view, part.body(sectioned=is_cut), 1 if is_cut else number, part.size, shows_hidden=not is_cut)
        require(not fault, f"in view {number}, {fault}")
    return target, views


def checked_sheets(part: Part, views: list[View], style: Style) -> list[Sheet]:
    sheets = lay_out(part, views, style)
    clashes = [text for sheet in sheets for text in illegible(sheet)]
    require(not clashes, f"these labels cannot be read: {clashes}")
    missing = undimensioned(part, sheets, on_grid=style == "grid")
    require(not missing, f"the drawing does not give {missing}")
    return sheets


def build(part: Part, level: int, options: Options) -> Task:
    style = Difficulty.at(level).style
    target, views = project(part)
    sheets = checked_sheets(part, views, style)
    names = ["drawing"] if style == "grid" else ["front", "top", "right", "section"]
    pictures = {f"{name}.png": figures.png(picture(sheet)) for name, sheet in zip(names, sheets, strict=False)}
    files = Files(pictures)
    public = Public(
        prompt(level),
        program=ProgramSpec("a program that defines `build()`", r"(?m)^def[ \t]+build[ \t]*\("),
        files=files,
        attachments=tuple(Attachment(name, "image/png", data) for name, data in pictures.items()),
        libraries="cadquery",
    )
    method = (
        f"I {_READING[style]}, and match each outline with its lines in the other views to find its side and depth. "
        "Then I cut every feature from the block."
    )
    private = Private(
        grade=Judge(part, target, files).grade,
        solution=lambda: Attempt(program=program_for(part), explanation=method),
        mistakes=lambda: mistakes(part),
        reference={"size": list(part.size), "features": list(map(repr, part.features))},
        reference_files=lambda: {"target.bin": target.brep},
        held_bytes=len(target.brep) + len(target.witnesses),
    )
    return Task(public, private, unit="part-" + digest_of(part)[:12])


_READING = {
    "grid": "read each feature's coordinates off the grid",
    "ordinate": "read each feature's coordinates from its ordinates",
    "chain": "add up each chain from an end of the block to get coordinates",
}


def mistakes(part: Part) -> Mapping[str, Attempt]:
    """Misreadings of the drawing. One that would leave this part as it is, is left out."""

    def diameter_as_radius(each: Feature) -> Feature:
        return replace(each, diameter=2 * each.diameter) if isinstance(each, Holes) else each

    def blind_as_through(each: Feature) -> Feature:
        return replace(each, depth=0) if isinstance(each, Holes) else each

    def wrong_side(each: Feature) -> Feature:
        if not isinstance(each, Recess):
            return each
        axis, length = each.axis, part.size[each.axis]
        low, high = moved(each.low, axis, length - each.high[axis]), moved(each.high, axis, length - each.low[axis])
        return replace(each, low=low, high=high)

    def angle_from_vertical(each: Feature) -> Feature:
        return replace(each, angle_deg=90 - each.angle_deg) if isinstance(each, Slope) and each.angle_deg else each

    def section_ignored(each: Feature) -> Feature:
        return replace(each, diameters=(min(each.diameters),) * len(each.diameters)) if isinstance(each, Bore) else each

    misreadings: dict[Callable[[Feature], Feature], str] = {
        diameter_as_radius: "Takes each hole's diameter for its radius.",
        blind_as_through: "Drills the blind holes right through.",
        wrong_side: "Cuts each recess from the opposite side.",
        angle_from_vertical: "Measures the face's angle from the vertical.",
        section_ignored: "Drills the bore at its least diameter, without the steps that the section shows.",
    }
    programs = {
        "feature-missed": (program_for(replace(part, features=part.features[:-1])), "Overlooks a hole."),
        "centred": (
            program_for(part, f".translate({tuple(-length / 2 for length in part.size)})"),
            "Centres the block on the origin.",
        ),
        "y-up": (program_for(part, ".rotate((0, 0, 0), (1, 0, 0), -90)"), "Draws the front view in the XY plane."),
    }
    for misread, explanation in misreadings.items():
        wrong = replace(part, features=tuple(map(misread, part.features)))
        if set(wrong.features) != set(part.features):
            programs[misread.__name__.replace("_", "-")] = program_for(wrong), explanation
    return {name: Attempt(program=program, explanation=why) for name, (program, why) in programs.items()}


FAMILY = Family(
    draw=draw,
    build=build,
    levels=tuple(range(1, 11)),
    max_turns=MAX_TURNS,
    persistent=True,  # so that the model can enlarge a detail, and look at it
    extra=EXTRA,
    system_libraries=SYSTEM_LIBRARIES,
)
