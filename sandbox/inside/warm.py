"""What each zygote imports and exercises before its first fork, so that no call pays for it."""

import builtins
import importlib
import io

_STANDARD = (
    "bisect", "collections", "copy", "csv", "dataclasses", "datetime", "decimal", "fractions", "functools", "glob",
    "hashlib", "heapq", "itertools", "json", "math", "pathlib", "pprint", "re", "shutil", "statistics", "string",
    "textwrap", "typing", "warnings",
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


def _cadquery() -> None:
    from OCP.OSD import OSD_ThreadPool

    # A child would wait for ever on threads that it did not inherit.
    OSD_ThreadPool.DefaultPool_s(1)
    import cadquery

    cadquery.Workplane().box(2, 2, 2).faces(">Z").hole(1).findSolid().Volume()
    # Scripts written for CQ-editor call these.
    vars(builtins).update(dict.fromkeys(["show_object", "debug"], lambda *shown, **options: None))


def warm(libraries: str) -> None:
    for name in _STANDARD:
        importlib.import_module(name)
    _numpy()
    for step in {"numpy": [_h5py], "scipy": [_h5py, _scipy], "cadquery": [_cadquery]}[libraries]:
        step()
