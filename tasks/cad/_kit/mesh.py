"""A solid as triangles and as points along its edges, for drawing."""

import cadquery as cq
import numpy as np

from ....graders.solid.compare import from_brep
from ....graders.solid.records import pack


def collect(namespace: object, data: bytes) -> bytes:
    solid = cq.Shape.cast(from_brep(data))
    size = solid.BoundingBox().DiagonalLength
    vertices, triangles = solid.tessellate(size / 1000, 0.35)
    corners = np.array([vertex.toTuple() for vertex in vertices], np.float32)[triangles]
    strokes = []
    for edge in solid.Edges():
        if edge.Length() > size / 10_000:
            shares = np.linspace(0, 1, 2 if edge.geomType() == "LINE" else 25).tolist()
            points = np.array([point.toTuple() for point in edge.positions(shares)], np.float32)
            strokes.append(np.stack([points[:-1], points[1:]], axis=1))
    return pack(corners.tobytes(), np.concatenate(strokes).tobytes())
