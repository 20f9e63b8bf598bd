"""Draws a part from above and from below. Passages show through as darker bands, and hidden edges as faint lines."""

import math
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from ...graders import Verdict
from ...graders.solid import Miss
from ...graders.solid.records import spell, unpack
from .. import figures
from ._solids import Array
from ._workshop import run_job

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PIXELS = 900
_VIEWS = {"From above": (-58, 32), "From below": (28, -26)}  # azimuth and elevation, in degrees
_METAL, _PASSAGE = np.array([0.80, 0.83, 0.87]), np.array([0.72, 0.82, 0.93])
_MARKS = {"extra": ("tab:red", "P"), "missing": ("tab:orange", "o")}


def png_of(brep: bytes) -> bytes:
    return figures.png(render(brep, None))


def render(brep: bytes, verdict: Verdict | None) -> NDArray[np.uint8]:
    """The original part, with the places where the verdict found material extra or missing."""
    faces, edges = (np.frombuffer(piece, np.float32).astype(float) for piece in unpack(run_job("mesh", brep)))
    misses = cast(tuple[Miss, ...], verdict.detail or ()) if verdict else ()

    def draw(figure: "Figure") -> None:
        for index, (title, angles) in enumerate(_VIEWS.items()):
            axes = figure.add_axes((index / 2, 0.14, 0.5, 0.78), title=title)
            _draw_view(axes, faces.reshape(-1, 3, 3), edges.reshape(-1, 2, 3), _camera(*angles), misses)
        if misses:
            figure.legend(*axes.get_legend_handles_labels(), loc="lower center", ncols=2, frameon=False)

    return figures.picture(draw)


def _camera(azimuth_deg: float, elevation_deg: float) -> Array:
    """Columns: right, up, and towards the viewer."""
    azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
    towards = np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)]) * math.cos(elevation)
    right = np.array([-math.sin(azimuth), math.cos(azimuth), 0])
    return np.array([right, np.cross(towards, right), towards]).T


def _draw_view(axes: "Axes", triangles: Array, strokes: Array, camera: Array, misses: tuple[Miss, ...]) -> None:
    corners = triangles.reshape(-1, 3) @ camera
    centre, scale = (corners.min(0) + corners.max(0)) / 2, 0.9 * _PIXELS / np.ptp(corners[:, :2], axis=0).max()

    def on_screen(points: Array) -> Array:
        return (points @ camera - centre) * scale + _PIXELS / 2

    image, nearest = _shade(on_screen(triangles))
    _stroke(image, nearest, on_screen(strokes))
    axes.imshow(image, origin="lower")
    for name, (right, up, _) in zip("XYZ", 55 * camera, strict=True):
        axes.plot([100, 100 + right], [80, 80 + up], color="0.3", linewidth=1)
        axes.text(100 + 1.35 * right, 80 + 1.35 * up, name, ha="center", va="center", fontsize=8)
    for miss in misses:
        colour, marker = _MARKS[miss.material]
        x, y, _ = on_screen(np.array(miss.point))
        axes.plot(
            x,
            y,
            marker,
            color=colour,
            markeredgecolor="white",
            markersize=9,
            label=f"{miss.material} at {spell(miss.point, 1)}",
        )
    axes.set(xlim=(0, _PIXELS), ylim=(0, _PIXELS))
    axes.set_axis_off()


def _shade(triangles: Array) -> tuple[Array, Array]:
    """The lit picture, and the height of the nearest surface at each pixel."""
    nearest, light = np.full((_PIXELS, _PIXELS), -np.inf), np.ones((_PIXELS, _PIXELS))
    layers = np.zeros((_PIXELS, _PIXELS), int)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    is_facing = normals[:, 2] > 1e-6
    for corners, normal in zip(triangles[is_facing], normals[is_facing], strict=True):
        (left, bottom), (right, top) = corners[:, :2].min(0).astype(int), corners[:, :2].max(0).astype(int) + 1
        window = np.s_[bottom:top, left:right]
        y, x = np.arange(bottom, top)[:, None] + 0.0137, np.arange(left, right) + 0.0291
        covered = np.ones((top - bottom, right - left), bool)
        for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            covered &= (end[0] - start[0]) * (y - start[1]) >= (end[1] - start[1]) * (x - start[0])
        height = (normal @ corners[0] - normal[0] * x - normal[1] * y) / normal[2]
        in_front = covered & (height > nearest[window])
        nearest[window][in_front] = height[in_front]
        light[window][in_front] = 0.72 + 0.36 * normal @ (-0.4, 0.6, 0.69) / np.linalg.norm(normal)
        layers[window] += covered
    tint = _METAL * _PASSAGE ** (layers.clip(1, 3) - 1)[..., None]
    return np.where(layers[..., None] > 0, light[..., None] * tint, 1).clip(0, 1), nearest


def _stroke(image: Array, nearest: Array, strokes: Array) -> None:
    points = np.concatenate([np.linspace(start, end, int(math.dist(start, end)) + 2) for start, end in strokes])
    x, y = points[:, :2].astype(int).clip(0, _PIXELS - 2).T
    neighbours = [(y + up, x + right) for up in (0, 1) for right in (0, 1)]
    is_seen = points[:, 2] + 3 >= np.min([nearest[pixel] for pixel in neighbours], axis=0)
    image[y[~is_seen], x[~is_seen]] *= 0.6
    for rows, columns in neighbours:
        image[rows[is_seen], columns[is_seen]] = 0.12
