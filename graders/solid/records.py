"""What passes between the host and the worker: plain records, and their spelling as bytes."""

import json
from typing import Literal, NamedTuple

Point = tuple[float, float, float]


class Probe(NamedTuple):
    """A functional point: inside a wall that must be kept, or inside a passage that must stay open."""

    name: str
    point: Point
    is_material: bool


class Target(NamedTuple):
    """The right solid as binary BREP, with all that can be measured before a candidate arrives."""

    brep: bytes
    witnesses: bytes  # rows of three float64
    volume_mm3: float
    max_tolerance_mm: float
    probes: tuple[Probe, ...] = ()

    def to_bytes(self) -> bytes:
        return pack(self.brep, self.witnesses, json.dumps(self[2:]).encode())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Target":
        brep, witnesses, measures = unpack(data)
        volume_mm3, max_tolerance_mm, probes = json.loads(measures)
        probes = tuple(Probe(name, tuple(point), is_material) for name, point, is_material in probes)
        return cls(brep, witnesses, volume_mm3, max_tolerance_mm, probes)


class Miss(NamedTuple):
    """A place where the candidate has material that the target lacks, or the reverse."""

    material: Literal["extra", "missing"]
    point: Point


class Finding(NamedTuple):
    """What is wrong with one candidate, in sentences. With no fault it passes."""

    faults: tuple[str, ...] = ()
    misses: tuple[Miss, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.faults


def volume_tolerance_mm3(volume_mm3: float) -> float:
    """CAD-Preserve's allowance for extra material, and for missing material."""
    return max(1e-5, 1e-8 * volume_mm3)


def spell(point: Point, digits: int = 3) -> str:
    return "(" + ", ".join(spell_number(coordinate, digits) for coordinate in point) + ")"


def spell_number(number: float, digits: int = 3) -> str:
    """Rounding twice keeps a short decimal that is a tie, such as 0.0625, from falling either way with noise."""
    return f"{round(round(number, digits + 3), digits) + 0.0:.{digits}f}".rstrip("0").rstrip(".")


def pack(*pieces: bytes) -> bytes:
    return b"".join(len(piece).to_bytes(4) + piece for piece in pieces)


def unpack(data: bytes, at_most: int = 64) -> list[bytes]:
    """The first pieces in `data`. Any bytes will do, since a program can forge them."""
    pieces: list[bytes] = []
    start = 0
    while start < len(data) and len(pieces) < at_most:
        end = start + 4 + int.from_bytes(data[start : start + 4])
        pieces.append(data[start + 4 : end])
        start = end
    return pieces
