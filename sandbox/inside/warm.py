"""Imports and exercises a zygote's libraries before its first fork, so that no call pays for their first use."""

import builtins
import importlib
import io

_STANDARD = (
    "bisect", "collections", "copy", "csv", "dataclasses", "datetime", "decimal", "encodings.ascii", "fractions",
    "functools", "glob", "hashlib", "heapq", "itertools", "json", "math", "pathlib", "pprint", "re", "shutil",
    "statistics", "string", "textwrap", "typing", "warnings",
)  # fmt: skip
_SCIPY = ("constants", "integrate", "interpolate", "linalg", "optimize", "signal", "special", "stats")


def _numpy() -> None:
    import numpy as np
    import numpy.fft
    import numpy.polynomial

    # The first use of BLAS maps its buffers, and the first median imports masked arrays.
    square = np.eye(200)
    np.linalg.solve(square @ square, square)
    str(np.unique(square) + np.median(square))


def _h5py() -> None:
    import h5py

    with h5py.File(io.BytesIO(), "w") as file:
        file.create_dataset("values", data=[1.0, 2.0], compression="gzip").attrs["units"] = "s"
        file["values"][:], dict(file["values"].attrs)


def _scipy() -> None:
    for name in _SCIPY:
        importlib.import_module(f"scipy.{name}")


def _sympy() -> None:
    import sympy

    x = sympy.Symbol("x")
    str(sympy.solve(sympy.simplify(sympy.integrate(sympy.sqrt(2) * x, x) - 1), x)[0].evalf())


def _cadquery() -> None:
    from OCP.OSD import OSD_ThreadPool

    # A child would wait for ever on threads that it did not inherit.
    OSD_ThreadPool.DefaultPool_s(1)
    import cadquery

    part = cadquery.Workplane().box(4, 4, 4).edges("|Z").fillet(1).faces(">Z").workplane().hole(1)
    part = part.union(cadquery.Workplane().circle(1.5).extrude(1)).cut(cadquery.Workplane().sphere(1))
    cadquery.exporters.export(part, "warm.step")
    solid = cadquery.importers.importStep("warm.step").findSolid()
    solid.isValid(), solid.Volume(), solid.BoundingBox(), solid.exportBrep(io.BytesIO())
    # Scripts written for CQ-editor call these.
    vars(builtins).update(dict.fromkeys(["show_object", "debug"], lambda *shown, **options: None))


def warm(libraries: str) -> None:
    """Loads the common modules of the standard library, numpy, and the rest of the named set."""
    for name in _STANDARD:
        importlib.import_module(name)
    _numpy()
    for step in {"numpy": [_h5py], "scipy": [_h5py, _scipy, _sympy], "cadquery": [_cadquery]}[libraries]:
        step()
