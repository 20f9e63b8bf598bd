"""Counts the features that a sound but wrong solid has right. It runs no submitted code."""

import json

import cadquery as cq
import numpy as np

from ....graders.solid.boundary import first_stray
from ....graders.solid.compare import MAX_CONTROL_POINTS, from_brep, only_solid
from ....graders.solid.records import Target, unpack
from ....graders.solid.witnesses import witnesses


def collect(namespace: object, data: bytes) -> bytes:
    """Takes the solid, the target and points on each feature. Gives that count, and the ratio of their areas."""
    brep, wanted, *groups = unpack(data)
    target = Target.from_bytes(wanted)
    solid = only_solid(from_brep(brep), target.max_tolerance_mm)
    own = witnesses(solid, MAX_CONTROL_POINTS)
    found = sum(first_stray(np.frombuffer(group).reshape(-1, 3), solid, own) is None for group in groups)
    return json.dumps([found, cq.Shape.cast(from_brep(target.brep)).Area() / cq.Shape.cast(solid).Area()]).encode()
