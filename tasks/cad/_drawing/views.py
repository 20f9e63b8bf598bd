"""Turns OpenCascade's projected edges into the lines of a view, and checks those lines by casting rays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....graders.solid.records import Point
from .rays import ACROSS, Array, Body

_SPACING_MM = 0.2
_ASIDE_MM = 0.02


@dataclass(frozen=True)
class View:
    """Lines as closely spaced points, in millimetres. A section has no hidden lines."""

    visible: list[Array]
    hidden: list[Array]


def merged(visible: list[Array], hidden: list[Array]) -> View:
    """Draws each stretch once, since dashes on top of each other look solid. Visible lines, then long ones, win."""
    from scipy.spatial import KDTree

    lines = [line for group in (visible, hidden) for line in sorted(map(_resampled, group), key=len, reverse=True)]
    owners = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    first, second = KDTree(np.concatenate(lines)).query_pairs(0.55 * _SPACING_MM, output_type="ndarray").T
    is_covered = np.zeros(len(owners), bool)
    is_covered[second[owners[first] < owners[second]]] = True
    view = View([], [])
    for index, line in enumerate(lines):
        is_kept = np.ones(len(line), bool)
        for start, stop in _runs(is_covered[owners == index]):
            if stop - start > 3 or stop - start == len(line):  # a shorter stretch is only a crossing
                is_kept[start:stop] = False
        pieces = [line[max(start - 1, 0) : stop + 1] for start, stop in _runs(is_kept)]
        (view.visible if index < len(visible) else view.hidden).extend(pieces)
    return view


def _runs(flags: NDArray[np.bool]) -> list[list[int]]:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def _resampled(line: Array) -> Array:
    start = line[np.linalg.norm(line - line[0], axis=1).argmax()]
    end = line[np.linalg.norm(line - start, axis=1).argmax()]
    if np.abs((line - start) @ ((end - start)[::-1] * (1, -1))).max() < 1e-3 * np.linalg.norm(end - start):
        line = np.array([start, end])  # a circle seen edge on runs over itself
    along = np.concatenate([[0], np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()])
    places = np.linspace(0, along[-1], int(along[-1] / _SPACING_MM) + 2)
    return np.column_stack([np.interp(places, along, values) for values in line.T])


def fault_in(view: View, body: Body, axis: int, size: Point, *, shows_hidden: bool = True) -> str | None:
    """Says so if the view along `axis` has a line that the body lacks, or of the wrong kind, or lacks a line."""
    from scipy.spatial import KDTree

    lines = [*view.visible, *view.hidden]
    owners = np.repeat(np.arange(len(lines)), [len(line[2:-2:5]) for line in lines])
    points = np.concatenate([line[2:-2:5] for line in lines])
    tangents = np.concatenate([(line[3:-1] - line[1:-3])[::5] for line in lines])
    aside = _ASIDE_MM * tangents[:, ::-1] * (1, -1) / np.linalg.norm(tangents, axis=1, keepdims=True)
    (near, every), (other_near, other_every) = (body.surfaces_behind(points + way, axis) for way in (aside, -aside))
    is_wrong = (every == other_every) | ((near != other_near) != (owners < len(view.visible)))
    if (is_wrong[1:] & is_wrong[:-1] & (owners[1:] == owners[:-1])).any():  # one alone may lie on a crossing
        return "a line is spurious, or of the wrong kind"

    trees = KDTree(np.concatenate(view.visible)), KDTree(np.concatenate(lines))
    for steps in ((0.7, 5.0), (5.0, 0.7)):
        ranges = (np.arange(-0.637, size[way] + 1, step) for way, step in zip(ACROSS[axis], steps, strict=True))
        grid = np.stack(np.meshgrid(*ranges, indexing="xy" if steps[0] < steps[1] else "ij"), axis=-1)
        codes = body.surfaces_behind(grid.reshape(-1, 2), axis)
        for code, tree in zip(codes if shows_hidden else codes[:1], trees, strict=False):
            changes = (grid[:, 1:] + grid[:, :-1])[np.diff(code.reshape(grid.shape[:2])) != 0] / 2
            if (tree.query(changes)[0] > 0.5).any():
                return "a line is missing"
    return None
