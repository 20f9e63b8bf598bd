"""Resize a plain through hole in one of your own STEP parts.

This file also loads a source for `cad/real-part-v1`, which offers more kinds of edit.
"""

from __future__ import annotations

import codecs
import hashlib
import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...graders.solid.records import Point, Target, pack, spell, spell_number, unpack
from ...sandbox import Files
from ..draws import Draws
from ..family import Entry, Family, Options
from ..hashing import digest_of, split_of
from ..mistakes import mistake
from ..task import Task
from ._edits import finished, rod, same
from ._mistakes import wrong_feature
from ._task import EXTRA, MAX_TURNS, OPTIONS, SYSTEM_LIBRARIES, ChangeOrder, EditProgram, make_task
from ._workshop import JobFailed, Part, run_job

if TYPE_CHECKING:
    import cadquery as cq

MAX_FILE_BYTES = 32 << 20
OPENING = "`part.step` holds one solid part, in millimetres."
_SUFFIXES = (".step", ".stp")


@dataclass(frozen=True)
class Hole:
    """`clearance` is the distance from its axis to the nearest face that is not its own."""

    start: Point
    end: Point
    diameter: float
    clearance: float


@dataclass(frozen=True)
class Export:
    """A user's solid as the model gets it: a new STEP file, and the binary BREP that this file imports as."""

    step: bytes
    brep: bytes

    def run(self, job: str, request: Mapping[str, object], code: str = "") -> bytes:
        return run_job(job, pack(json.dumps(request).encode(), self.brep), code=code)


@dataclass(frozen=True)
class Offer:
    """An edit that a part invites. The kit's module `job` makes its targets from `request`, and proves them."""

    name: str  # follows the file's name in the task's name
    label: str  # what a warning calls it
    identity: tuple[str, int | str]  # the file's fingerprint, and what tells this edit from the file's others
    job: str
    request: Mapping[str, object]
    order: Callable[[], ChangeOrder]


#: Lists the edits of a part, given its export and the fingerprint of its file.
Survey = Callable[[Export, str], list[Offer]]


def load(source: Path) -> Mapping[str, Entry]:
    """A task for each hole, named as `bracket.step/3`. All the holes of a part fall in one split."""
    wanted = (
        "plain through hole that makes a sound task: a cylinder of 0.5 mm or more that runs square from one flat face "
        "to another, with no chamfer or crossing"
    )
    return load_offers(source, through_holes, wanted)


def load_offers(source: Path, survey: Survey, wanted: str) -> Mapping[str, Entry]:
    """A task for each edit that `survey` finds. If there is none, the error says that the source has no `wanted`."""
    entries = {}
    for name, path in _step_files(source).items():
        fingerprint = _read(path)[1]
        offers, unsound = _tried_offers(path, fingerprint, survey)
        if unsound:
            warnings.warn(f"{path}: these edits are left out: {'; '.join(unsound)}", stacklevel=1)
        for offer in offers:
            build = partial(_build, path, fingerprint, offer, offers[0])
            entries[f"{name}/{offer.name}"] = Entry(split_of(fingerprint), digest_of(*offer.identity), build)
    if not entries:
        raise ValueError(f"{source} has no {wanted}")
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


@lru_cache(maxsize=256)  # about a kilobyte an edit
def _tried_offers(path: Path, fingerprint: str, survey: Survey) -> tuple[list[Offer], list[str]]:
    """The part's edits from the first that makes a sound task, and what is wrong with each before that one.

    Trying an edit takes seconds, so the others are tried when they are drawn, and the first replaces any that fails.
    """
    try:
        export = _export(path, _read(path)[0])
        offers, unsound = survey(export, fingerprint), []
    except JobFailed as failure:
        raise ValueError(f"{path} is damaged, or too intricate to read; export it again") from failure
    for offer in offers:
        try:
            _part(export, offer)
            break
        except JobFailed as failure:
            unsound.append(f"{offer.label} makes no sound task ({failure})")
    return offers[len(unsound) :], unsound


def _export(path: Path, files: Files) -> Export:
    refusal, step, brep = unpack(run_job("read_step", b"", files=files))
    if refusal:
        raise ValueError(f"{path} {refusal.decode()}")
    return Export(step, brep)


def _part(export: Export, offer: Offer) -> Part:
    order = offer.order()
    targets = export.run(offer.job, {**offer.request, "values": order.values}, order.solution.source())
    return Part(export.step, export.brep, tuple(map(Target.from_bytes, unpack(targets))))


def _build(path: Path, fingerprint: str, offer: Offer, sound: Offer, options: Options) -> Task:
    files, present_fingerprint = _read(path)
    if present_fingerprint != fingerprint:
        raise ValueError(f"{path} has changed since it was loaded; make the environment again")
    export = _export(path, files)
    try:
        part = _part(export, offer)
    except JobFailed as failure:
        substitute = f"so its task is about {sound.label}"
        warnings.warn(f"{offer.label} of {path} makes no sound task ({failure}), {substitute}", stacklevel=1)
        offer, part = sound, _part(export, sound)
    return make_task(offer.order(), part, options, unit=f"part-{fingerprint[:12]}")


def through_holes(export: Export, fingerprint: str) -> list[Offer]:
    holes = [
        Hole(tuple(each["start"]), tuple(each["end"]), each["diameter"], each["clearance"])
        for each in json.loads(export.run("holes", {}))
    ]
    offers = []
    for index, hole in enumerate(holes):
        name, order = str(index + 1), partial(_order, holes, index, fingerprint)
        offers.append(Offer(name, f"hole {name}", (fingerprint, index), "holes", {"hole": asdict(hole)}, order))
    return offers


def _order(holes: list[Hole], index: int, fingerprint: str) -> ChangeOrder:
    hole = holes[index]
    values, limits = _values(Draws(fingerprint, index), hole)
    text = (
        f"{OPENING}\n\n"
        f"Change order: set the diameter of the Ø{spell_number(hole.diameter, 6)} through hole that runs from "
        f"{spell(hole.start, 6)} to {spell(hole.end, 6)} to `value`, about the same axis and between the same two flat "
        "faces. A smaller hole gets its material back, flush with those faces. These figures are rounded."
    )
    method = (
        "I find the hole's two rims by their diameter and their centres, which gives its exact axis. Then I plug the "
        "hole between them, and drill it again at the new diameter."
    )
    others = [wrong_feature(_program(holes[index - 1]), "hole")] if len(holes) > 1 else []
    return ChangeOrder(
        text,
        values,
        limits,
        _program(hole),
        (never_fills, plug_stands_proud, *others),
        method=method,
        shifted_frame=shifted_frame,
    )


@mistake("Moves the result to the origin, out of the part's own frame.", instead_of=finished)
def shifted_frame(result: cq.Shape) -> cq.Shape:
    solid = result.Solids()[0]
    # A real part may be centred on the origin already, and then one of its corners is moved there.
    anchor = solid.Center() if solid.Center().Length > 0.01 else solid.Vertices()[0].Center()
    return solid.translate(anchor * -1)


def four_values(rng: Draws, smaller: Sequence[float], larger: Sequence[float]) -> tuple[float, ...]:
    """The nominal value and three hidden ones. The hidden ones lie on each side of the present one that has any."""
    hidden = [rng.choice(side) for side in (smaller, larger) if side]
    nominal, *others = rng.shuffled([value for value in (*smaller, *larger) if value not in hidden])
    return nominal, *rng.shuffled((hidden + others)[:3])


def _values(rng: Draws, hole: Hole) -> tuple[tuple[float, ...], tuple[float, float]]:
    """The nominal diameter and three hidden ones, on both sides of the present one where there is room to grow."""
    room = round(2 * hole.clearance / hole.diameter, 6)
    smaller, larger = list(range(60, 95, 2)), [percent for percent in range(106, 141, 2) if percent < 91.7 * room]
    percents = four_values(rng, smaller, larger)

    def diameter(percent: float) -> float:
        return float(f"{round(hole.diameter * percent / 100, 7):.3g}")

    return tuple(map(diameter, percents)), (diameter(smaller[0]), diameter((smaller + larger)[-1]))


def _program(hole: Hole) -> EditProgram:
    start, end = (tuple(float(spell_number(number, 6)) for number in point) for point in (hole.start, hole.end))
    return EditProgram(edit, {"MOUTHS": (start, end), "HOLE_DIAMETER": float(spell_number(hole.diameter, 6))})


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
