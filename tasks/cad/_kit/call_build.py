"""Calls a program's `build`, and gives its shape as binary BREP. It runs beside the program, so it holds no target."""

import io
from typing import Any

import cadquery as cq
from OCP.BinTools import BinTools, BinTools_FormatVersion


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    if not callable(namespace.get("build")):
        raise NameError("the program defines no function build()")
    result = namespace["build"]()
    if isinstance(result, cq.Workplane):
        result = cq.Compound.makeCompound([item for item in result.vals() if isinstance(item, cq.Shape)])
    if not isinstance(result, cq.Shape):
        raise TypeError(f"build must return a CadQuery solid, not {type(result).__name__}")
    stream = io.BytesIO()
    BinTools.Write_s(result.wrapped, stream, False, False, BinTools_FormatVersion.BinTools_FormatVersion_CURRENT)
    return stream.getvalue()
