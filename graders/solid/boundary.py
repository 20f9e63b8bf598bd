"""Finds a point that does not lie on a solid's boundary, asking the cheapest question first.

Each shortcut can only prove that a point is near. A point is far only when the exact distance says so.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from OCP.Bnd import Bnd_Box
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Curve
from OCP.BRepBndLib import BRepBndLib
from OCP.BRepBuilderAPI import BRepBuilderAPI_MakeVertex
from OCP.BRepExtrema import BRepExtrema_DistShapeShape
from OCP.BRepTopAdaptor import BRepTopAdaptor_FClass2d
from OCP.gp import gp_Pnt
from OCP.ShapeAnalysis import ShapeAnalysis_Curve, ShapeAnalysis_Surface
from OCP.TopAbs import TopAbs_EDGE, TopAbs_FACE, TopAbs_OUT, TopAbs_SHELL
from OCP.TopoDS import TopoDS, TopoDS_Shape

from .records import Point
from .witnesses import Points, pieces

#: Correct edits differ by more than 1e-5 mm where OpenCascade approximates an intersection curve.
NEAR_MM = 1e-4
#: Points are ordered along a direction that no real feature follows.
_SKEW = np.array([0.7236067, 0.5257311, 0.4472136])


class _Face:
    def __init__(self, face: TopoDS_Shape) -> None:
        self._face = TopoDS.Face(face)
        self._surface = ShapeAnalysis_Surface(BRep_Tool.Surface_s(self._face))

    @cached_property
    def _outline(self) -> BRepTopAdaptor_FClass2d:
        return BRepTopAdaptor_FClass2d(self._face, 1e-7)

    def holds(self, point: gp_Pnt) -> bool:
        place = self._surface.ValueOfUV(point, 1e-7)
        return self._surface.Value(place).Distance(point) <= NEAR_MM and self._outline.Perform(place) != TopAbs_OUT


class _Edge:
    def __init__(self, edge: TopoDS_Shape) -> None:
        self._curve = BRepAdaptor_Curve(TopoDS.Edge(edge))

    def holds(self, point: gp_Pnt) -> bool:
        curve = self._curve
        return ShapeAnalysis_Curve().Project(curve, point, 1e-7, gp_Pnt(), 0.0, False) <= NEAR_MM


class _Pieces:
    """A solid's faces, or its edges. Each is prepared when a point first falls in its bounding box."""

    def __init__(self, shapes: list[TopoDS_Shape], prepare: Callable[[TopoDS_Shape], _Face | _Edge]) -> None:
        self._shapes, self._prepare = shapes, prepare
        self._prepared: dict[int, _Face | _Edge] = {}

    def missed(self, points: Points, *, use_boxes: bool = True) -> Points:
        """The points that no piece holds."""
        is_open = np.ones(len(points), bool)
        for index, shape in enumerate(self._shapes):
            if not is_open.any():
                break
            for row in np.flatnonzero(is_open & _in_box(points, shape) if use_boxes else is_open):
                if index not in self._prepared:
                    self._prepared[index] = self._prepare(shape)
                is_open[row] = not self._prepared[index].holds(gp_Pnt(*points[row].tolist()))
        return points[is_open]


def off_boundary(points: Points, solid: TopoDS_Shape, solid_witnesses: Points) -> Points:
    """Those of `points` that lie on none of the solid's faces and edges."""
    faces, edges = _Pieces(pieces(solid, TopAbs_FACE), _Face), _Pieces(_curved_edges(solid), _Edge)
    return faces.missed(edges.missed(faces.missed(_unmatched(points, solid_witnesses))), use_boxes=False)


def first_stray(points: Points, solid: TopoDS_Shape, solid_witnesses: Points) -> Point | None:
    """One of `points` that is farther than `NEAR_MM` from the solid's boundary, whatever order they come in."""
    points = _unmatched(points, solid_witnesses)
    if not len(points):
        return None
    faces = _Pieces(pieces(solid, TopAbs_FACE), _Face)
    for point in _Pieces(_curved_edges(solid), _Edge).missed(faces.missed(points)):
        # OpenCascade's box of a torus face can be flat, so a miss is confirmed against every face.
        if len(faces.missed(point[None], use_boxes=False)) and _distance_mm(point, solid) > NEAR_MM:
            return tuple(point.tolist())
    return None


def _curved_edges(solid: TopoDS_Shape) -> list[TopoDS_Shape]:
    """The edges that have a curve in space, unlike the pole of a sphere."""
    return [edge for edge in pieces(solid, TopAbs_EDGE) if not BRep_Tool.Degenerated_s(TopoDS.Edge(edge))]


def _unmatched(points: Points, others: Points) -> Points:
    """The points that coincide with none of the others, in a fixed order."""
    points, others = (group[np.argsort(group @ _SKEW)] for group in (points, others))
    after = np.searchsorted(others @ _SKEW, points @ _SKEW).clip(1, len(others) - 1)
    gaps = np.minimum(*(np.linalg.norm(points - others[side], axis=1) for side in (after - 1, after)))
    return points[~(gaps <= NEAR_MM)]


def _in_box(points: Points, shape: TopoDS_Shape) -> "np.ndarray[tuple[int], np.dtype[np.bool]]":
    box = Bnd_Box()
    BRepBndLib.Add_s(shape, box, False)
    box.Enlarge(2 * NEAR_MM)
    bounds = box.Get()
    return ((points >= bounds[:3]) & (points <= bounds[3:])).all(axis=1)


def _distance_mm(point: Points, solid: TopoDS_Shape) -> float:
    vertex = BRepBuilderAPI_MakeVertex(gp_Pnt(*point.tolist())).Vertex()
    return min(BRepExtrema_DistShapeShape(vertex, shell).Value() for shell in pieces(solid, TopAbs_SHELL))
