"""Draws Matplotlib figures as pictures. It does not use pyplot, so there is no global state and no window."""

import io
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Matplotlib's font cache is shared and not thread-safe: hold this while drawing.
DRAWING = threading.RLock()


def picture(draw: "Callable[[Figure], object]", width_px: int = 960, height_px: int = 640) -> NDArray[np.uint8]:
    """Returns what `draw` puts on a new figure, as rows of RGB bytes. Labels are plain text, never mathtext."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogFormatter, LogFormatterSciNotation

    with DRAWING, rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(width_px / 100, height_px / 100), dpi=100)
        canvas = FigureCanvasAgg(figure)
        draw(figure)
        for axis in [axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)]:
            if isinstance(axis.get_major_formatter(), LogFormatterSciNotation):  # its labels would need mathtext
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))
        canvas.draw()
        return np.array(np.asarray(canvas.buffer_rgba())[..., :3])


def png(image: NDArray[np.uint8]) -> bytes:
    from matplotlib.image import imsave

    buffer = io.BytesIO()
    imsave(buffer, image, format="png")
    return buffer.getvalue()
