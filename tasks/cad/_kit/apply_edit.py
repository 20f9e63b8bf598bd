"""Calls a program's `edit` for each value, on a fresh shape. It runs beside the program, so it holds no target."""

import io
import json
import traceback
from typing import Any

import cadquery as cq
from OCP.BinTools import BinTools, BinTools_FormatVersion
from OCP.TopoDS import TopoDS_Shape


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """For each value a length, then `S` and a solid's BREP or `E` and an error."""
    values, _, source = data.partition(b"\n")
    results = []
    for value in json.loads(values):
        try:
            if not callable(namespace.get("edit")):
                raise NameError("the program defines no function edit(shape, value)")
            results.append(b"S" + _brep(namespace["edit"](cq.Shape.importBin(io.BytesIO(source)), value)))
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            results.append(b"E" + _describe(error).encode(errors="replace"))
    return b"".join(len(result).to_bytes(4) + result for result in results)


def _brep(result: object) -> bytes:
    if isinstance(result, cq.Workplane):
        result = cq.Compound.makeCompound([item for item in result.vals() if isinstance(item, cq.Shape)])
    shape = result.wrapped if isinstance(result, cq.Shape) else result
    if not isinstance(shape, TopoDS_Shape):
        raise TypeError(f"edit must return a CadQuery solid, not {type(result).__name__}")
    stream = io.BytesIO()
    BinTools.Write_s(shape, stream, False, False, BinTools_FormatVersion.BinTools_FormatVersion_CURRENT)
    return stream.getvalue()


def _describe(error: BaseException) -> str:
    """The error, and the last line of the program itself that it passed through."""
    frames = list(traceback.walk_tb(error.__traceback__))[1:]
    lines = [line for frame, line in frames if frame.f_globals.get("__name__") == "__main__"]
    return f"{type(error).__name__}: {error}"[:1000] + (f" (line {lines[-1]})" if lines else "")
