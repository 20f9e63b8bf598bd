"""What a drawing checker does before a drawing is issued: can every label be read, and is every size given?"""

import re
from collections.abc import Iterator
from dataclasses import fields
from itertools import combinations
from typing import Any

from .features import Part
from .placing import GRID_MM
from .sheets import Sheet, is_on_sheet, overlap, touches

#: These fields choose a face or a view, which the lines themselves show. A hole's slope is a feature of its own.
_SHOWN_BY_LINES = ("axis", "side", "floor_view", "row_axis", "slope")
_WORD_SPACE_PX = ((-5, 0), (5, 0))


def illegible(sheet: Sheet) -> list[str]:
    """The labels that lie on a line, run into another label or leave the sheet."""
    ink, boxes = sheet.ink(), [(label.text, label.box) for label in sheet.labels]
    clashes = [text for (text, box), (_, other) in combinations(boxes, 2) if overlap(box + _WORD_SPACE_PX, other)]
    return clashes + [text for text, box in boxes if touches(box, ink) or not is_on_sheet(box)]


def undimensioned(part: Part, sheets: list[Sheet], *, on_grid: bool) -> list[str]:
    """The parameters that a reader cannot get from the printed figures or, on a grid, from that."""
    coordinates = _coordinates(sheets)
    labels = [{float(n) for n in re.findall(r"[\d.]+", label.text)} for sheet in sheets for label in sheet.labels]

    def is_given(value: float, axis: int | None) -> bool:
        if on_grid:
            return value % GRID_MM == 0
        return any(abs(value) in numbers for numbers in labels) if axis is None else (axis, value) in coordinates

    parameters = [("size", part.size)]
    for feature in part.features:
        parameters += [(item.name, getattr(feature, item.name)) for item in fields(feature)]  # type: ignore[arg-type]
    return [
        f"{name} {value:g}"
        for name, parameter in parameters
        if name not in _SHOWN_BY_LINES and (name, parameter) != ("count", 1)
        for value, axis in _numbers(name, parameter)
        if value and not is_given(value, axis)
    ]


def _numbers(name: str, parameter: Any) -> Iterator[tuple[float, int | None]]:
    """Each number of a parameter, with its axis if it is a coordinate."""
    if name == "diameters":
        yield from ((diameter, None) for diameter in parameter)
    elif isinstance(parameter, tuple):
        for point in parameter if isinstance(parameter[0], tuple) else [parameter]:
            yield from zip(point, range(3), strict=True)
    elif parameter is not None:
        yield parameter, None


def _coordinates(sheets: list[Sheet]) -> set[tuple[int, float]]:
    """The coordinates that follow by adding and subtracting printed dimensions, starting from the origin."""
    found = set()
    for sheet in sheets:
        known = {(axis, 0.0): 0.0 for axis in range(3)}
        for axis, start_px, end_px, text in sheet.dimensions * len(sheet.dimensions):
            if (axis, start_px) in known:
                known.setdefault((axis, end_px), known[axis, start_px] + float(text))
            elif (axis, end_px) in known:
                known[axis, start_px] = known[axis, end_px] - float(text)
        found |= {(axis, round(value, 6)) for (axis, _), value in known.items()}
    return found
