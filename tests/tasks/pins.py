"""What a task's digest leaves out, its files and its reference, in a form that holds on every CPU.

`.ci/catalogue.py` writes this for each pinned task to `contents.jsonl`, and the contract tests compare with it.
"""

import hashlib
import io
import json
import math
import tempfile
from pathlib import Path

import h5py
import numpy as np

#: Far above the difference between CPUs, and no more than the tightest tolerance of an answer.
RELATIVE, ABSOLUTE_MM = 1e-6, 1e-5


def contents(task):
    files = {**task.public.files.contents, **task.private.reference_files()}
    # Nothing is graded against a witness. The marks that it gives are in the prompt, and so in the digest.
    reference = None if task.public.marks else task.private.reference
    pinned = {"files": {name: _file(name, data) for name, data in files.items()}, "reference": reference}
    return json.loads(json.dumps(pinned), parse_float=lambda text: float(f"{float(text):.9g}"))


def differences(found, pinned, path=""):
    """The paths at which a task's contents are not what is pinned."""
    if isinstance(found, dict) and isinstance(pinned, dict) and found.keys() == pinned.keys():
        return [each for key in pinned for each in differences(found[key], pinned[key], f"{path}/{key}")]
    if isinstance(found, list) and isinstance(pinned, list) and len(found) == len(pinned):
        return differences(dict(enumerate(found)), dict(enumerate(pinned)), path)
    if isinstance(found, float) and isinstance(pinned, float):
        is_same = math.isclose(found, pinned, rel_tol=RELATIVE, abs_tol=ABSOLUTE_MM if "/centre_mm/" in path else 0)
    else:
        is_same = type(found) is type(pinned) and found == pinned
    return [] if is_same else [f"{path}: {found!r}, not {pinned!r}"]


def _file(name, data):
    if data.startswith(b"\x89HDF"):
        return _arrays(data)
    if name.endswith(".step") or b"Open CASCADE Topology" in data[:64]:
        return _solid(name, data)
    return hashlib.sha256(data).hexdigest()[:16]


def _arrays(data):
    """The bytes change with the version of HDF5, so this hashes arrays and attributes, with floats in 24 bits."""
    digest = hashlib.sha256()

    def add(name, values):
        values = np.asarray(values)
        digest.update(f"{name} {values.dtype.str} {values.shape}".encode())
        if values.dtype.kind == "f":
            values = np.where(np.isnan(values), np.nan, values + 0.0).astype("<f4")
        digest.update(values.tobytes() if values.dtype.kind in "fiub" else repr(values.tolist()).encode())

    def visit(name, item):
        for key in sorted(item.attrs.keys() - {"DIMENSION_LIST", "REFERENCE_LIST"}):
            add(f"{name}@{key}", item.attrs[key])
        if isinstance(item, h5py.Dataset):
            add(name, item[()])

    with h5py.File(io.BytesIO(data)) as file:
        visit("", file)
        file.visititems(visit)
    return digest.hexdigest()[:16]


def _solid(name, data):
    import cadquery as cq

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        shape = cq.importers.importStep(str(path)).val() if name.endswith(".step") else cq.Shape.importBin(str(path))
    return {"volume_mm3": shape.Volume(1e-9), "area_mm2": shape.Area(), "centre_mm": shape.Center().toTuple()}
