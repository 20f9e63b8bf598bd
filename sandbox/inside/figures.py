"""Turns a cell's matplotlib figures into PNG files. Nothing of matplotlib is loaded until the cell imports it."""

import io
import sys
from typing import Any

from .adapting import on_import
from .protocol import LENGTH, MAX_FIGURE_BYTES, MAX_FIGURE_PIXELS, MAX_FIGURES, SHELF

_pictures: list[bytes] = []
_left_out: list[int] = []


def allow_plotting() -> None:
    """Lets a notebook import matplotlib, and makes `show` keep a figure for the host."""
    sys.path.append(f"{SHELF}/plotting")
    on_import("matplotlib.backend_bases", lambda module: setattr(module.FigureManagerBase, "show", _keep))


def _keep(manager: Any) -> None:
    """Draws a figure as a PNG file and closes it. One that is too large, or one too many, is counted as left out."""
    from matplotlib import pyplot

    figure, picture = manager.canvas.figure, io.BytesIO()
    pyplot.close(figure)
    if len(_pictures) < MAX_FIGURES:
        with pyplot.rc_context({"savefig.bbox": "standard"}):
            figure.savefig(
                picture, format="png", dpi=min(figure.dpi, MAX_FIGURE_PIXELS / max(figure.get_size_inches()))
            )
    if 0 < picture.tell() <= MAX_FIGURE_BYTES:
        _pictures.append(picture.getvalue())
    else:
        _left_out.append(manager.num)


def draw_open() -> None:
    """Keeps the figures that a cell has left open. It closes them all, even if one cannot be drawn."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        try:
            for number in pyplot.get_fignums():
                _keep(pyplot.figure(number).canvas.manager)
        finally:
            pyplot.close("all")


def take() -> tuple[bytes, str]:
    """Returns the cell's pictures, each preceded by its length, and a sentence on any that were left out."""
    reply, note = b"".join(LENGTH.pack(len(picture)) + picture for picture in _pictures), ""
    if _left_out:
        most = f"{MAX_FIGURES} figures, of at most {MAX_FIGURE_BYTES >> 20} MiB each"
        note = f"A call returns up to {most}; this one left out {len(_left_out)}.\n"
    _pictures.clear()
    _left_out.clear()
    return reply, note
