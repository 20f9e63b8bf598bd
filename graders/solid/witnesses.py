"""Points that stand for a solid's boundary: every vertex, 3 an edge, 12 a face, and one for each knot span.

The pattern is symmetric, so two solids that share a face or an edge get the same points on it.
"""

from collections.abc import Callable
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from OCP.BRep import BRep_Tool
from OCP.BRepAdaptor import BRepAdaptor_Curve, BRepAdaptor_Surface
from OCP.BRepTopAdaptor import BRepTopAdaptor_FClass2d
from OCP.GeomAbs import GeomAbs_CurveType, GeomAbs_Shape, GeomAbs_SurfaceType
from OCP.gp import gp_Pnt2d
from OCP.TColStd import TColStd_Array1OfReal
from OCP.TopAbs import TopAbs_EDGE, TopAbs_FACE, TopAbs_IN, TopAbs_VERTEX
from OCP.TopExp import TopExp
from OCP.TopoDS import TopoDS, TopoDS_Shape
from OCP.TopTools import TopTools_IndexedMapOfShape

from .records import Point

Points = NDArray[np.float64]

POINTS_PER_FACE = 12
_EDGE_FRACTIONS = (0.25, 0.5, 0.75)
#: Ever finer grids, for narrow faces. The factor keeps their points off the edges of parts with round dimensions.
_FACE_GRIDS = [[0.5 + 0.9871 * ((step + 0.5) / count - 0.5) for step in range(count)] for count in (4, 7, 12)]
_SMOOTH = GeomAbs_Shape.GeomAbs_CN
_CONICS = (GeomAbs_CurveType.GeomAbs_Line, GeomAbs_CurveType.GeomAbs_Circle, GeomAbs_CurveType.GeomAbs_Ellipse)
_ANALYTIC = (
    GeomAbs_SurfaceType.GeomAbs_Plane,
    GeomAbs_SurfaceType.GeomAbs_Cylinder,
    GeomAbs_SurfaceType.GeomAbs_Cone,
    GeomAbs_SurfaceType.GeomAbs_Sphere,
    GeomAbs_SurfaceType.GeomAbs_Torus,
)


class TooIntricate(Exception):
    """The solid's splines have more control points than can be checked."""


def pieces(shape: TopoDS_Shape, kind: Any) -> list[TopoDS_Shape]:
    """The distinct sub-shapes of one kind."""
    found = TopTools_IndexedMapOfShape()
    TopExp.MapShapes_s(shape, kind, found)
    return [found.FindKey(index) for index in range(1, found.Extent() + 1)]


def witnesses(solid: TopoDS_Shape, max_control_points: int) -> Points:
    left = max_control_points

    def spend(control_points: int) -> None:
        nonlocal left
        left -= control_points
        if left < 0:
            raise TooIntricate

    points = [BRep_Tool.Pnt_s(TopoDS.Vertex(vertex)).Coord() for vertex in pieces(solid, TopAbs_VERTEX)]
    for edge in map(TopoDS.Edge, pieces(solid, TopAbs_EDGE)):
        if not BRep_Tool.Degenerated_s(edge):
            points += _on_edge(BRepAdaptor_Curve(edge), spend)
    for face in pieces(solid, TopAbs_FACE):
        points += _on_face(TopoDS.Face(face), spend)
    return np.array(points)


def _on_edge(curve: BRepAdaptor_Curve, spend: Callable[[int], None]) -> list[Point]:
    parameters = _between(curve.FirstParameter(), curve.LastParameter(), _EDGE_FRACTIONS)
    kind = curve.GetType()
    if kind not in _CONICS:
        spans = curve.NbIntervals(_SMOOTH)
        spend(curve.NbPoles() if kind == GeomAbs_CurveType.GeomAbs_BSplineCurve else spans)
        parameters += _span_middles(spans, curve.Intervals)
    return [curve.Value(parameter).Coord() for parameter in parameters]


def _on_face(face: TopoDS_Shape, spend: Callable[[int], None]) -> list[Point]:
    surface = BRepAdaptor_Surface(face)
    classify = BRepTopAdaptor_FClass2d(face, 1e-7).Perform
    u_range = surface.FirstUParameter(), surface.LastUParameter()
    v_range = surface.FirstVParameter(), surface.LastVParameter()

    def inside(us: list[float], vs: list[float]) -> list[tuple[float, float]]:
        return [(u, v) for u, v in product(us, vs) if classify(gp_Pnt2d(u, v), False) == TopAbs_IN]

    places: list[tuple[float, float]] = []
    for fractions in _FACE_GRIDS:
        places += inside(_between(*u_range, fractions), _between(*v_range, fractions))
        if len(places) >= POINTS_PER_FACE:
            break
    kind = surface.GetType()
    if kind not in _ANALYTIC:
        u_spans, v_spans = surface.NbUIntervals(_SMOOTH), surface.NbVIntervals(_SMOOTH)
        is_spline = kind == GeomAbs_SurfaceType.GeomAbs_BSplineSurface
        spend(surface.NbUPoles() * surface.NbVPoles() if is_spline else u_spans * v_spans)
        places += inside(_span_middles(u_spans, surface.UIntervals), _span_middles(v_spans, surface.VIntervals))
    return [surface.Value(u, v).Coord() for u, v in places]


def _between(first: float, last: float, fractions: Any) -> list[float]:
    return [first + fraction * (last - first) for fraction in fractions]


def _span_middles(spans: int, fill_knots: Callable[[Any, Any], None]) -> list[float]:
    knots = TColStd_Array1OfReal(1, spans + 1)
    fill_knots(knots, _SMOOTH)
    return [(first + last) / 2 for first, last in pairwise(map(knots.Value, range(1, spans + 2)))]
