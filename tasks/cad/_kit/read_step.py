"""Reads a user's STEP file, and exports its one solid again for the model."""

import cadquery as cq
from OCP.IFSelect import IFSelect_RetDone
from OCP.STEPControl import STEPControl_Reader

from ....graders.solid.compare import MAX_CONTROL_POINTS, from_brep
from ....graders.solid.records import pack
from ....graders.solid.witnesses import TooIntricate, witnesses
from .build import through_step
from .drillings import redrilled

MAX_FACES = 2000
MAX_BREP_BYTES = 4 << 20


class Unusable(Exception):
    """The file is not one sound solid. The message says why, and what to do."""


def collect(namespace: object, data: bytes) -> bytes:
    """Gives the reason why the file is unusable, which is empty if it is sound, and then the STEP file and the BREP."""
    try:
        return pack(b"", *_read("given.step"))
    except Unusable as reason:
        return pack(str(reason).encode(), b"", b"")


def _read(name: str) -> tuple[bytes, bytes]:
    """The file's solid alone, in millimetres, as a new STEP file and as the BREP that this imports as."""
    reader = STEPControl_Reader()
    if reader.ReadFile(name) != IFSelect_RetDone:
        raise Unusable("is damaged, or is not a STEP file; export it again")
    is_intact = reader.WS().ModelCheckList().IsEmpty(True)
    solids = cq.Shape.cast(reader.OneShape()).Solids() if reader.TransferRoots() else []
    if len(solids) > 1:
        raise Unusable(f"is an assembly of {len(solids)} solids; export each part to a file of its own")
    if not solids and not is_intact:
        raise Unusable("is damaged, and no solid can be read from it; export it again")
    if not solids:
        raise Unusable("holds no solid, so it is a surface or wireframe model; sew it into a solid and export that")
    if len(solids[0].Faces()) > MAX_FACES:
        raise Unusable(f"has {len(solids[0].Faces())} faces, and the limit is {MAX_FACES}; use a simpler part")
    step, source = through_step(solids[0]) if solids[0].isValid() else (b"", b"")
    if not source or not cq.Shape.cast(from_brep(source)).isValid():
        raise Unusable("is damaged: its solid is not valid; repair it and export it again")
    if (trued := redrilled(cq.Shape.cast(from_brep(source)))) is not None:
        step, source = through_step(trued)
    if len(source) > MAX_BREP_BYTES or _is_too_intricate(source):
        raise Unusable("has too many spline control points to grade; use a simpler part")
    return step, source


def _is_too_intricate(source: bytes) -> bool:
    try:
        witnesses(from_brep(source), MAX_CONTROL_POINTS // 2)
    except TooIntricate:
        return True
    return False
