"""Resize a plain through hole in one of your own STEP parts."""

from __future__ import annotations

import codecs
import hashlib
import json
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...graders.solid.records import Point, spell, spell_number
from ...sandbox import Files
from ..draws import Draws
from ..family import Entry, Family, Options
from ..hashing import digest_of, split_of
from ..mistakes import mistake
from ..task import Task
from ._edits import finished, rod, same
from ._mistakes import wrong_feature
from ._task import EXTRA, MAX_TURNS, OPTIONS, SYSTEM_LIBRARIES, ChangeOrder, Program, make_task
from ._workshop import JobFailed, Part, run_job

if TYPE_CHECKING:
    import cadquery as cq

MAX_FILE_BYTES = 32 << 20
_SUFFIXES = (".step", ".stp")


@dataclass(frozen=True)
class Hole:
    """`clearance` is the distance from its axis to the nearest face that is not its own."""

    start: Point
    end: Point
    diameter: float
    clearance: float


def load(source: Path) -> Mapping[str, Entry]:
    """A task for each hole, named as `bracket.step/3`. All the holes of a part fall in one split."""
    entries = {}
    for name, path in _step_files(source).items():
        fingerprint = _read(path)[1]
        holes, unsound = _tried_holes(path, fingerprint)
        if unsound:
            warnings.warn(f"{path}: these holes are left out: {'; '.join(unsound)}", stacklevel=1)
        for index in range(len(unsound), len(holes)):
            build = partial(_build, path, fingerprint, holes, index, len(unsound))
            entries[f"{name}/{index + 1}"] = Entry(split_of(fingerprint), digest_of(fingerprint, index), build)
    if not entries:
        raise ValueError(
            f"{source} has no plain through hole that makes a sound task: a cylinder of 0.5 mm or more that runs "
            "square from one flat face to another, with no chamfer or crossing"
        )
    return entries


def _step_files(source: Path) -> dict[str, Path]:
    if not source.is_dir():
        return {source.name: source}
    paths = [path for path in source.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file()]
    named = {path.relative_to(source).as_posix(): path for path in paths if not path.name.startswith(".")}
    if not named:
        raise ValueError(f"{source} holds no .step or .stp file")
    return dict(sorted(named.items()))


def _read(path: Path) -> tuple[Files, str]:
    """The file for the sandbox, and a fingerprint that line endings and spacing do not change."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB; use a simpler part")
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    return Files({"given.step": data}), hashlib.sha256(data.translate(None, b" \t\r\n")).hexdigest()


@lru_cache(maxsize=256)  # some 400 bytes a hole
def _tried_holes(path: Path, fingerprint: str) -> tuple[list[Hole], list[str]]:
    """The part's holes, and what is wrong with each before the first that makes a sound task.

    Trying a hole takes seconds, so the others are tried when they are drawn, and this one stands in for any that fails.
    """
    files = _read(path)[0]
    holes, unsound = _holes(path, files), []
    for index, hole in enumerate(holes):
        try:
            _part(files, fingerprint, hole, index)
            break
        except JobFailed as failure:
            unsound.append(f"hole {index + 1} makes no sound task ({failure})")
    return holes, unsound


def _holes(path: Path, files: Files) -> list[Hole]:
    try:
        found = json.loads(run_job("holes", b"{}", files=files))
    except JobFailed as failure:
        raise ValueError(f"{path} is damaged, or too intricate to read; export it again") from failure
    if "refusal" in found:
        raise ValueError(f"{path} {found['refusal']}")
    return [
        Hole(tuple(each["start"]), tuple(each["end"]), each["diameter"], each["clearance"]) for each in found["holes"]
    ]


def _part(files: Files, fingerprint: str, hole: Hole, index: int) -> Part:
    job = json.dumps({"hole": asdict(hole), "values": _values(Draws(fingerprint, index), hole)[0]}).encode()
    return Part.from_bytes(run_job("holes", job, code=_program(hole).source(), files=files))


def _build(path: Path, fingerprint: str, holes: list[Hole], index: int, sound_index: int, options: Options) -> Task:
    files, present_fingerprint = _read(path)
    if present_fingerprint != fingerprint:
        raise ValueError(f"{path} has changed since it was loaded; make the environment again")
    try:
        part = _part(files, fingerprint, holes[index], index)
    except JobFailed as failure:
        substitute = f"so its task is about hole {sound_index + 1}"
        warnings.warn(f"hole {index + 1} of {path} makes no sound task ({failure}), {substitute}", stacklevel=1)
        index, part = sound_index, _part(files, fingerprint, holes[sound_index], sound_index)
    hole = holes[index]
    values, limits = _values(Draws(fingerprint, index), hole)
    text = (
        "`part.step` holds one solid part, in millimetres.\n\n"
        f"Change order: set the diameter of the Ø{spell_number(hole.diameter, 6)} through hole that runs from "
        f"{spell(hole.start, 6)} to {spell(hole.end, 6)} to `value`, about the same axis and between the same two flat "
        "faces. A smaller hole gets its material back, flush with those faces. These figures are rounded."
    )
    others = [wrong_feature(_program(holes[index - 1]), "hole")] if len(holes) > 1 else []
    order = ChangeOrder(text, values, limits, _program(hole), (never_fills, plug_stands_proud, *others))
    return make_task(order, part, options, unit=f"part-{fingerprint[:12]}")


def _values(rng: Draws, hole: Hole) -> tuple[tuple[float, ...], tuple[float, float]]:
    """The nominal diameter and three hidden ones, on both sides of the present one where there is room to grow."""
    room = round(2 * hole.clearance / hole.diameter, 6)
    smaller, larger = list(range(60, 95, 2)), [percent for percent in range(106, 141, 2) if percent < 91.7 * room]
    hidden = [rng.choice(side) for side in (smaller, larger) if side]
    nominal, *others = rng.shuffled([percent for percent in smaller + larger if percent not in hidden])
    percents = [nominal, *rng.shuffled((hidden + others)[:3])]

    def diameter(percent: int) -> float:
        return float(f"{round(hole.diameter * percent / 100, 7):.3g}")

    return tuple(map(diameter, percents)), (diameter(smaller[0]), diameter((smaller + larger)[-1]))


def _program(hole: Hole) -> Program:
    start, end = (tuple(float(spell_number(number, 6)) for number in point) for point in (hole.start, hole.end))
    return Program(edit, {"MOUTHS": (start, end), "HOLE_DIAMETER": float(spell_number(hole.diameter, 6))})


MOUTHS = ((0.0, 0.0, 0.0), (0.0, 0.0, 10.0))
HOLE_DIAMETER = 6.0


def rim(shape: cq.Shape, mouth: Point) -> cq.Edge:
    circles = [edge for edge in shape.Edges() if edge.geomType() == "CIRCLE" and same(2 * edge.radius(), HOLE_DIAMETER)]
    return min(circles, key=lambda edge: (edge.arcCenter() - cq.Vector(*mouth)).Length)


def plugged(shape: cq.Shape, start: cq.Vector, end: cq.Vector, diameter: float) -> cq.Shape:
    return shape.fuse(rod(start, end, diameter))


@mistake("Only cuts, so a smaller diameter leaves the old hole as it was.", instead_of=plugged)
def never_fills(shape: cq.Shape, start: cq.Vector, end: cq.Vector, diameter: float) -> cq.Shape:
    return shape.copy()


@mistake("Fills the hole with a plug that is too long, and stands out of both faces.", instead_of=plugged)
def plug_stands_proud(shape: cq.Shape, start: cq.Vector, end: cq.Vector, diameter: float) -> cq.Shape:
    overrun = (end - start).normalized()
    return shape.fuse(rod(start - overrun, end + overrun, diameter))


def edit(shape: cq.Solid, value: float) -> cq.Shape:
    """Find the hole's two rims where the order places them. Plug the hole, and drill it again at the new diameter."""
    rims = [rim(shape, mouth) for mouth in MOUTHS]
    start, end = (edge.arcCenter() for edge in rims)
    return finished(plugged(shape, start, end, 2 * rims[0].radius()).cut(rod(start, end, value)))


FAMILY = Family(
    load=load,
    max_turns=MAX_TURNS,
    options=OPTIONS,
    source_help="a STEP file of one solid part, or a folder of such files",
    extra=EXTRA,
    system_libraries=SYSTEM_LIBRARIES,
)
