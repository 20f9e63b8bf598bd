"""The verdict on one solid: its structure, its boundary both ways, its volume and its functional points."""

import io
import json
from collections.abc import Iterator, Sequence

import numpy as np
from OCP.BinTools import BinTools, BinTools_FormatVersion
from OCP.BRepCheck import BRepCheck_Analyzer
from OCP.BRepGProp import BRepGProp
from OCP.GProp import GProp_GProps
from OCP.ShapeAnalysis import ShapeAnalysis_ShapeTolerance
from OCP.TopAbs import (
    TopAbs_COMPOUND,
    TopAbs_COMPSOLID,
    TopAbs_FACE,
    TopAbs_FORWARD,
    TopAbs_REVERSED,
    TopAbs_SHELL,
    TopAbs_SOLID,
)
from OCP.TopoDS import TopoDS_Iterator, TopoDS_Shape

from .boundary import first_stray, off_boundary
from .occupancy import Occupancy
from .records import Finding, Miss, Probe, Target, spell, unpack, volume_tolerance_mm3
from .witnesses import Points, TooIntricate, pieces, witnesses

MAX_FACES = 5000
MAX_CONTROL_POINTS = 200_000


class Malformed(Exception):
    """The shape is not one sound solid. The message says why."""


def to_brep(shape: TopoDS_Shape) -> bytes:
    stream = io.BytesIO()
    BinTools.Write_s(shape, stream, False, False, BinTools_FormatVersion.BinTools_FormatVersion_CURRENT)
    return stream.getvalue()


def from_brep(brep: bytes) -> TopoDS_Shape:
    shape = TopoDS_Shape()
    BinTools.Read_s(shape, io.BytesIO(brep))
    return shape


def volume_mm3(solid: TopoDS_Shape) -> float:
    """By adaptive integration: the default fixed rule can be off by hundreds of tolerances."""
    properties = GProp_GProps()
    BRepGProp.VolumeProperties_s(solid, properties, 1e-9)
    return properties.Mass()


def tolerance_mm(shape: TopoDS_Shape) -> float:
    return ShapeAnalysis_ShapeTolerance().Tolerance(shape, 1)


def as_target(shape: TopoDS_Shape, source: TopoDS_Shape, probes: Sequence[Probe] = ()) -> Target:
    """Measures the right result of an edit to `source`."""
    max_tolerance_mm = max(1e-3, 2 * tolerance_mm(source))
    solid = only_solid(shape, max_tolerance_mm)
    points = witnesses(solid, MAX_CONTROL_POINTS)
    return Target(to_brep(solid), points.tobytes(), volume_mm3(solid), max_tolerance_mm, tuple(probes))


def only_solid(shape: TopoDS_Shape, max_tolerance_mm: float) -> TopoDS_Shape:
    """The one valid solid that the shape consists of."""
    leaves = [] if shape.IsNull() else list(_leaves(shape))
    solids = [leaf for leaf in leaves if leaf.ShapeType() == TopAbs_SOLID]
    if len(solids) != 1:
        raise Malformed(f"The result holds {len(solids)} solids, and must hold exactly one.")
    if len(leaves) > 1:
        raise Malformed("The result holds stray faces, edges or vertices beside its solid.")
    solid = solids[0]
    shells = list(_children(solid))
    faces = [face for shell in shells for face in _children(shell)]
    if not 0 < len(faces) <= MAX_FACES:
        raise Malformed(f"The solid has {len(faces)} faces, and must have from 1 to {MAX_FACES}.")
    if (
        any(shell.ShapeType() != TopAbs_SHELL for shell in shells)
        or any(face.Orientation() not in (TopAbs_FORWARD, TopAbs_REVERSED) for face in faces)
        or len(pieces(solid, TopAbs_FACE)) != len(faces)
    ):
        raise Malformed("The solid holds internal faces, edges or vertices.")
    if not tolerance_mm(solid) <= max_tolerance_mm:
        raise Malformed(f"The solid's shape tolerance is above the limit of {max_tolerance_mm:.2g} mm.")
    if not BRepCheck_Analyzer(solid).IsValid():
        raise Malformed("The solid is not valid.")
    return solid


def compare(shape: TopoDS_Shape, target: Target, original: TopoDS_Shape | None = None) -> Finding:
    """With the `original` part, the finding does not give away where the target differs from that."""
    try:
        solid = only_solid(shape, target.max_tolerance_mm)
        points = witnesses(solid, MAX_CONTROL_POINTS)
    except Malformed as fault:
        return Finding((str(fault),))
    except TooIntricate:
        return Finding((f"The solid's splines have more than {MAX_CONTROL_POINTS} control points.",))
    volume = volume_mm3(solid)
    if not volume > 0:
        return Finding(("The solid is inside out: its volume is not positive.",))

    right, right_points = from_brep(target.brep), np.frombuffer(target.witnesses).reshape(-1, 3)
    occupancy = Occupancy(solid)
    misses = []
    if point := first_stray(points, right, right_points):
        misses.append(Miss("missing" if Occupancy(right).is_material(point) else "extra", point))
    if point := first_stray(right_points, solid, points):
        misses.append(Miss("extra" if occupancy.is_material(point) else "missing", point))
    faults = [f"Material is {miss.material} at {spell(miss.point)}." for miss in misses]

    for probe in target.probes:
        if not occupancy.agrees(probe.point, probe.is_material):
            misses.append(Miss("missing" if probe.is_material else "extra", probe.point))
            state = "is cut away" if probe.is_material else "is blocked"
            faults.append(f"The {probe.name} {state} at {spell(probe.point)}.")
    excess = volume - target.volume_mm3
    if abs(excess) > 10 * volume_tolerance_mm3(target.volume_mm3):
        faults.append(f"The volume is {abs(excess):.3g} mm³ too {'large' if excess > 0 else 'small'}.")
    if faults and original is not None:
        return _own_fault(points, original, right, right_points)
    return Finding(tuple(faults), tuple(misses))


def _own_fault(points: Points, original: TopoDS_Shape, right: TopoDS_Shape, right_points: Points) -> Finding:
    """A wrong surface that the edit has made, and so knows the place of. What it has left undone is not located."""
    made = off_boundary(points, original, witnesses(original, MAX_CONTROL_POINTS))
    if point := first_stray(made, right, right_points):
        fault = f"The edit made a surface at {spell(point)} that the required solid does not have."
        return Finding((fault,))
    return Finding(("The result differs at the feature that the order names: the change is not made there in full.",))


def collect(namespace: object, data: bytes) -> bytes:
    """The worker's job: the original, if any, and then candidates and targets in turn come in; findings go out."""
    source, *inputs = unpack(data)
    original = from_brep(source) if source else None
    pairs = zip(inputs[::2], inputs[1::2], strict=True)
    findings = [compare(from_brep(brep), Target.from_bytes(target), original) for brep, target in pairs]
    return json.dumps(findings).encode()


def _children(shape: TopoDS_Shape) -> Iterator[TopoDS_Shape]:
    children = TopoDS_Iterator(shape)
    while children.More():
        yield children.Value()
        children.Next()


def _leaves(shape: TopoDS_Shape) -> Iterator[TopoDS_Shape]:
    """What compounds hold, with repeats: the same solid twice is two solids."""
    if shape.ShapeType() in (TopAbs_COMPOUND, TopAbs_COMPSOLID):
        for child in _children(shape):
            yield from _leaves(child)
    else:
        yield shape
