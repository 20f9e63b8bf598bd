"""A part as plain arithmetic: a block less convex cutters. It checks OpenCascade's work, and shares nothing with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

#: For the view along X, Y and Z: the axes that run right and up on the sheet, and the side that the viewer is on.
ACROSS = ((1, 2), (0, 2), (0, 1))
VIEWER = (1, -1, 1)
_FAR_MM = 1e4


@dataclass(frozen=True)
class Convex:
    """The points with `normals @ point <= offsets`. With a `radius`, they also lie that near to the line through
    `centre` along the first normal."""

    normals: Array
    offsets: Array
    centre: ArrayLike = (0, 0, 0)
    radius: float = 0

    def depth(self, points: Array) -> Array:
        """Positive inside, zero on the boundary and negative outside."""
        depth = (self.offsets[:, None] - self.normals @ points.T).min(axis=0)
        if self.radius:
            depth = np.minimum(
                depth, self.radius - np.linalg.norm(self._radial(points - np.asarray(self.centre)), axis=1)
            )
        return depth

    def _radial(self, vectors: Array) -> Array:
        return vectors - np.multiply.outer(vectors @ self.normals[0], self.normals[0])

    def crossing(self, origins: Array, heading: Array) -> tuple[Array, Array]:
        """Where each ray enters and leaves, and by which of the surfaces. A ray that misses leaves before it enters."""
        room, rates = self.offsets[:, None] - self.normals @ origins.T, self.normals @ heading
        starts, ends = np.full((2, len(rates) + 1, len(origins)), [[[-_FAR_MM]], [[_FAR_MM]]])
        for row, rate in enumerate(rates):
            if abs(rate) < 1e-9:
                starts[row, room[row] < 0] = 2 * _FAR_MM
            else:
                (ends if rate > 0 else starts)[row] = room[row] / rate
        if self.radius:
            offset, drift = self._radial(origins - np.asarray(self.centre)), self._radial(heading)
            a, b, c = drift @ drift, offset @ drift, (offset**2).sum(axis=1) - self.radius**2
            if a < 1e-12:
                starts[-1, c > 0] = 2 * _FAR_MM
            else:
                root = np.sqrt((b**2 - a * c).clip(min=0))
                starts[-1], ends[-1] = (-b - root) / a, (-b + root) / a
        return np.array([starts.max(0), ends.min(0)]), np.array([starts.argmax(0), ends.argmin(0)])


def cuboid(low: ArrayLike, high: ArrayLike) -> Convex:
    return Convex(np.vstack([np.eye(3), -np.eye(3)]), np.concatenate([high, np.negative(low)]))


def cylinder(mouth: ArrayLike, heading: ArrayLike, diameter: float, length: float) -> Convex:
    start, axis = np.asarray(mouth, float), np.asarray(heading, float)
    return Convex(np.array([axis, -axis]), np.array([start @ axis + length, -start @ axis]), start, diameter / 2)


@dataclass(frozen=True)
class Body:
    stock: Convex
    cutters: Sequence[Convex]

    def depth(self, points: Array) -> Array:
        return np.min([self.stock.depth(points), *(-cutter.depth(points) for cutter in self.cutters)], axis=0)

    def surfaces_behind(self, places: Array, view: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each place in a view, a code for the nearest surface there, and one for all the surfaces there.

        A visible line belongs just where the first changes, and a hidden line where the second alone does.
        """
        origins, heading = np.zeros((len(places), 3)), -VIEWER[view] * np.eye(3)[view]
        origins[:, ACROSS[view]] = places
        crossings = [solid.crossing(origins, heading) for solid in (self.stock, *self.cutters)]
        spans = np.array([span for span, _ in crossings])
        faces = np.array([face + 8 * index + 1 for index, (_, face) in enumerate(crossings)]).reshape(-1, len(places))
        # Walking along a ray, count the reasons for void: being outside the stock, and being in each cutter.
        steps = np.where((spans[:, 1] > spans[:, 0])[:, None], [[1], [-1]], 0)
        steps[0] *= -1
        # Voids are lengthened a little, so that two which touch leave no film between them.
        distances = (spans - 1e-6 * steps).reshape(-1, len(places))
        order = np.argsort(distances, axis=0)
        steps, faces = (np.take_along_axis(rows.reshape(order.shape), order, 0) for rows in (steps, faces))
        voids = 1 + steps.cumsum(axis=0)
        met = np.where((steps != 0) & ((voids == 0) | (voids == steps)), faces, 0)
        return met[(met > 0).argmax(axis=0), np.arange(len(places))], (met**5).sum(axis=0)
