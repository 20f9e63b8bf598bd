"""Builds a part with its reference program, and projects its edges into the three views and a section."""

import json
from typing import Any

import cadquery as cq
from OCP.BRepAdaptor import BRepAdaptor_Curve
from OCP.BRepLib import BRepLib
from OCP.GCPnts import GCPnts_QuasiUniformDeflection
from OCP.gp import gp_Ax2, gp_Dir, gp_Pnt
from OCP.HLRAlgo import HLRAlgo_Projector
from OCP.HLRBRep import HLRBRep_Algo, HLRBRep_HLRToShape
from OCP.TopAbs import TopAbs_EDGE
from OCP.TopoDS import TopoDS, TopoDS_Shape

from ....graders.solid.compare import as_target
from ....graders.solid.records import Point, pack
from ....graders.solid.witnesses import pieces

Lines = list[list[tuple[float, float]]]

#: For the views along X, Y and Z: the direction towards the viewer, and the one that runs right on the sheet.
_CAMERAS = (((1, 0, 0), (0, 1, 0)), ((0, -1, 0), (1, 0, 0)), ((0, 0, 1), (1, 0, 0)))


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """Takes the Y of the section, or null. Gives the target, and each view's visible and hidden lines."""
    solid, section_y = namespace["build"](), json.loads(data)
    target = as_target(solid.wrapped, solid.wrapped)
    views = [_view(solid, *camera) for camera in _CAMERAS]
    if section_y is not None:
        rear = solid.cut(cq.Solid.makeBox(1000, 500, 1000, (-500, section_y - 500, -500)))
        views.append((_view(rear, *_CAMERAS[1])[0], []))
    return pack(target.to_bytes(), json.dumps(views).encode())


def _view(solid: cq.Shape, towards: Point, right: Point) -> tuple[Lines, Lines]:
    BRepLib.EncodeRegularity_s(solid.wrapped)  # or else the seams of cylinders count as edges
    algorithm = HLRBRep_Algo()
    algorithm.Add(solid.wrapped)
    algorithm.Projector(HLRAlgo_Projector(gp_Ax2(gp_Pnt(), gp_Dir(*towards), gp_Dir(*right))))
    algorithm.Update()
    algorithm.Hide()
    edges = HLRBRep_HLRToShape(algorithm)
    return _lines(edges.VCompound(), edges.OutLineVCompound()), _lines(edges.HCompound(), edges.OutLineHCompound())


def _lines(*compounds: TopoDS_Shape) -> Lines:
    lines = []
    for edge in [edge for compound in compounds if not compound.IsNull() for edge in pieces(compound, TopAbs_EDGE)]:
        points = GCPnts_QuasiUniformDeflection(BRepAdaptor_Curve(TopoDS.Edge(edge)), 0.004)
        line = [points.Value(index + 1).Coord()[:2] for index in range(points.NbPoints())]
        lines.append([(round(x, 5), round(y, 5)) for x, y in line])
    return [line for line in lines if len(set(line)) > 1]
