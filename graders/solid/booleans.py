"""CAD-Preserve's own criterion, kept as a diagnostic and as the benchmark's baseline. It is never the reward.

Booleans between nearly equal solids are slow, fail on swept faces, and cannot see what has no volume.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .records import Probe, volume_tolerance_mm3

if TYPE_CHECKING:
    import cadquery as cq


@dataclass(frozen=True)
class BooleanDifference:
    passed: bool
    extra_mm3: float
    missing_mm3: float
    iou: float


def boolean_criterion(candidate: "cq.Shape", target: "cq.Shape", probes: Sequence[Probe] = ()) -> BooleanDifference:
    """Cuts each solid with the other, in this process: give it only shapes that you trust."""
    extra_mm3, missing_mm3 = candidate.cut(target).Volume(), target.cut(candidate).Volume()
    volume_mm3 = target.Volume()
    solids = candidate.Solids()
    is_sound = len(solids) == 1 and candidate.isValid()
    works = is_sound and all(solids[0].isInside(probe.point) == probe.is_material for probe in probes)
    passed = works and max(abs(extra_mm3), abs(missing_mm3)) <= volume_tolerance_mm3(volume_mm3)
    return BooleanDifference(passed, extra_mm3, missing_mm3, (volume_mm3 - missing_mm3) / (volume_mm3 + extra_mm3))
