"""Writes a part out as a CadQuery program, a feature at a time, with those of these steps that it needs."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...programs import assemble
from .features import Part

if TYPE_CHECKING:
    import cadquery as cq

    from ....graders.solid.records import Point

    Span = tuple[float, float]


def block(x: Span, y: Span, z: Span) -> cq.Solid:
    return cq.Solid.makeBox(x[1] - x[0], y[1] - y[0], z[1] - z[0], (x[0], y[0], z[0]))


def drill(mouth: Point, heading: Point, diameter: float, depth: float) -> cq.Solid:
    return cq.Solid.makeCylinder(diameter / 2, depth, mouth, heading)


def wedge(corner: Point, toe: Point, heel: Point, along: Point) -> cq.Solid:
    return cq.Solid.extrudeLinear(cq.Wire.makePolygon([corner, toe, heel], close=True), [], along)


def on_slope(corner: Point, toe: Point, heel: Point, share: float, shift: Point) -> tuple[cq.Vector, cq.Vector]:
    run, leg = cq.Vector(heel) - cq.Vector(toe), cq.Vector(toe) - cq.Vector(corner)
    return cq.Vector(toe) + run * share + cq.Vector(shift), leg - leg.projectToLine(run)


def program_for(part: Part, finish: str = "") -> str:
    """`finish` is a method call that is applied to the result."""
    length, width, height = part.size
    statements = [
        f"stock = block(x=(0, {length:g}), y=(0, {width:g}), z=(0, {height:g}))",
        "cuts = []",
        *(statement for feature in part.features for statement in feature.code(part.size)),
        f"return stock.cut(*cuts){finish}",
    ]
    body = "\n    ".join(["def build():", *statements])
    trigonometry = ", ".join(sorted(set(re.findall(r"\b(cos|radians|sin|tan)\(", body))))
    head = f"from math import {trigonometry}\n\nimport cadquery as cq" if trigonometry else "import cadquery as cq"
    steps = [assemble(step) for step in (block, drill, wedge, on_slope) if f"{step.__name__}(" in body]
    return "\n\n\n".join([head, *(step[step.index("def ") :].strip() for step in steps), body]) + "\n"
