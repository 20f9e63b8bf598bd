"""Inks a sheet: the part in black, dimensions in blue, and callouts' leaders and centre lines in red."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ... import figures
from .sheets import FONT_PX, HEIGHT_PX, WIDTH_PX, Pen, Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BLUE, _RED = "#1560d0", "#c8281e"
_POINTS_PER_PX = 0.72
#: Later pens draw over earlier ones.
_PENS: dict[Pen, dict[str, Any]] = {
    "grid": {"color": "#b4d2ee", "linewidth": 0.7},
    "hatch": {"color": "0.55", "linewidth": 0.6},
    "dimension": {"color": _BLUE, "linewidth": 0.8},
    "centre": {"color": _RED, "linewidth": 1.0, "linestyle": (0, (10, 2, 2, 2))},
    "leader": {"color": _RED, "linewidth": 0.9},
    "hidden": {"color": "0.2", "linewidth": 1.0, "linestyle": (0, (4.5, 2.7))},
    "visible": {"color": "black", "linewidth": 2.0, "capstyle": "round"},
}


def picture(sheet: Sheet) -> NDArray[np.uint8]:
    return figures.picture(lambda figure: ink(sheet, figure), WIDTH_PX, HEIGHT_PX)


def ink(sheet: Sheet, figure: "Figure") -> None:
    """A figure's own units are pixels, as a sheet's are."""
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.lines import Line2D
    from matplotlib.text import Text
    from matplotlib.transforms import IdentityTransform

    pixels = IdentityTransform()
    for pen, style in _PENS.items():
        lines = [line for kind, line in sheet.lines if kind == pen]
        figure.add_artist(LineCollection(lines, transform=pixels, **style))
    figure.add_artist(PolyCollection(sheet.arrows, transform=pixels, color=_BLUE, linewidth=0, zorder=3))
    x, y = np.reshape(sheet.dots, (-1, 2)).T
    figure.add_artist(Line2D(x, y, transform=pixels, color=_BLUE, marker="o", markersize=4.5, linestyle="", zorder=3))
    font: dict[str, Any] = {"family": "DejaVu Sans", "size": FONT_PX * _POINTS_PER_PX, "linespacing": 1.15}
    for text, (right, up) in sheet.labels:
        figure.add_artist(Text(right, up, text, transform=pixels, ha="center", va="center", **font))
