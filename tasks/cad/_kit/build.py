"""Builds a part and its targets from their specifications, and tries the reference edit on the STEP file."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cadquery as cq

from ....graders.solid.compare import as_target, compare, from_brep, to_brep
from ....graders.solid.occupancy import Occupancy
from ....graders.solid.records import Probe, Target, pack


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """Gives the STEP file, the solid that it imports as, and the targets. Anything doubtful raises."""
    job = json.loads(data)
    step, source = through_step(_posed(job["source"], job["pose"]))
    targets = []
    for wanted in job["targets"]:
        solid = _posed(wanted["solid"], job["pose"])
        occupancy = Occupancy(solid.wrapped)
        if not all(occupancy.agrees(point, is_material) for point, is_material in wanted["occupancy"]):
            raise ValueError("a target disagrees with its specification")
        targets.append(as_target(solid.wrapped, from_brep(source), [Probe(*probe) for probe in wanted["probes"]]))
    check_edit(namespace["edit"], source, job["values"], targets)
    return pack(step, source, *(target.to_bytes() for target in targets))


def check_edit(edit: Callable[..., cq.Shape], source: bytes, values: Sequence[float], targets: list[Target]) -> None:
    for value, target in zip(values, targets, strict=True):
        edited = edit(cq.Shape.cast(from_brep(source)), value)
        finding = compare(from_brep(to_brep(edited.wrapped)), target)
        if not finding.passed:
            raise ValueError(f"the reference edit fails at {value}: {' '.join(finding.faults)}")


def through_step(solid: cq.Shape) -> tuple[bytes, bytes]:
    """A STEP file with no time stamp or counter, and the solid that it imports as, in binary BREP."""
    path = Path("written.step")
    solid.exportStep(str(path))
    if not path.read_bytes().rstrip().endswith(b"END-ISO-10303-21;"):
        raise OSError("the STEP file was not written in full; the disk may be full")
    text = re.sub(rb"'\d{4}-\d\d-\d\dT[\d:]+'", b"'2000-01-01T00:00:00'", path.read_bytes(), count=1)
    step = re.sub(rb"'Open CASCADE STEP translator [^']*'", b"'part'", text)
    path.write_bytes(step)
    (imported,) = cq.importers.importStep(str(path)).solids().vals()
    return step, to_brep(imported.wrapped)  # type: ignore[union-attr]


def build(specification: dict[str, Any]) -> cq.Shape:
    return _build(json.dumps(specification))


def _posed(specification: dict[str, Any], pose: dict[str, Any]) -> cq.Shape:
    (solid,) = build(specification).Solids()
    return solid.rotate((0, 0, 0), tuple(pose["axis"]), pose["degrees"]).translate(tuple(pose["shift"]))


@cache  # for one call: a part and its targets share all but their last cuts
def _build(text: str) -> cq.Shape:
    match json.loads(text):
        case {"kind": "Box", "low": low, "high": high, "corner_radius": radius}:
            box = cq.Solid.makeBox(*(cq.Vector(*high) - cq.Vector(*low)).toTuple(), tuple(low))
            return box.fillet(radius, box.edges("|Z").Edges()) if radius else box
        case {"kind": "Rod", "start": start, "end": end, "diameter": diameter, "flare": flare}:
            axis = cq.Vector(*end) - cq.Vector(*start)
            if flare:
                return cq.Solid.makeCone(diameter / 2, (diameter + flare) / 2, axis.Length, tuple(start), axis)
            return cq.Solid.makeCylinder(diameter / 2, axis.Length, tuple(start), axis)
        case {"kind": "Ring", "centre": centre, "radius": radius, "diameter": diameter}:
            return cq.Solid.makeTorus(radius, diameter / 2, tuple(centre))
        case {"kind": "Tube", "runs": runs, "diameter": diameter}:
            edges = [_run([cq.Vector(*point) for point in run]) for run in runs]
            section = cq.Wire.makeCircle(diameter / 2, edges[0].startPoint(), edges[0].tangentAt(0))
            return cq.Solid.sweep(section, [], cq.Wire.assembleEdges(edges))
        case {"kind": "Fuse", "members": [first, *others]}:
            return build(first).fuse(*map(build, others)).clean()
        case {"kind": "Common", "first": first, "second": second}:
            return build(first).intersect(build(second))
        case {"kind": "Cut", "stock": stock, "tools": tools}:
            # A boolean may alter its arguments, and these are used again.
            return build(stock).copy().cut(*(build(tool).copy() for tool in tools))
    raise ValueError(f"{text} specifies no solid")


def _run(points: list[cq.Vector]) -> cq.Edge:
    return cq.Edge.makeLine(*points) if len(points) == 2 else cq.Edge.makeThreePointArc(*points)
