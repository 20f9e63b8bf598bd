"""Whether points lie in a solid's material."""

from OCP.BRepClass3d import BRepClass3d_SolidClassifier
from OCP.gp import gp_Dir, gp_Lin, gp_Pnt
from OCP.IntCurvesFace import IntCurvesFace_ShapeIntersector
from OCP.TopAbs import TopAbs_IN
from OCP.TopoDS import TopoDS_Shape

from .records import Point

_HEADING = gp_Dir(0.4472136, 0.7236067, 0.5257311)


class Occupancy:
    def __init__(self, solid: TopoDS_Shape) -> None:
        self._solid = solid
        self._rays = IntCurvesFace_ShapeIntersector()
        self._rays.Load(solid, 1e-7)

    def is_material(self, point: Point) -> bool:
        """By OpenCascade's classifier, which takes tens of milliseconds where a solid has spline edges."""
        return BRepClass3d_SolidClassifier(self._solid, gp_Pnt(*point), 1e-7).State() == TopAbs_IN

    def agrees(self, point: Point, is_material: bool) -> bool:
        """Counts one ray's crossings. A ray can graze an edge, so only the classifier can contradict."""
        self._rays.Perform(gp_Lin(gp_Pnt(*point), _HEADING), 0, 1e9)
        return self._rays.NbPnt() % 2 == is_material or self.is_material(point) == is_material
