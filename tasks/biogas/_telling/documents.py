"""Sketches and descriptions as files for the model."""

import io
import textwrap

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from ...figures import DRAWING, picture, png
from ...task import Attachment
from .sketch import Sketch

_A4_INCHES = (8.27, 11.69)
_LINES_PER_PAGE, _CHARACTERS_PER_LINE = 50, 84


def as_png(sketch: Sketch) -> Attachment:
    return Attachment("sketch.png", "image/png", png(picture(sketch.draw, sketch.width, sketch.height)))


def as_pdf(title: str, text: str, sketch: Sketch) -> Attachment:
    """The text on A4 pages, and then the sketch on a sheet of its own size."""
    lines = [
        line
        for paragraph in text.split("\n")
        for line in textwrap.wrap(paragraph, _CHARACTERS_PER_LINE, break_on_hyphens=False) or [""]
    ]
    buffer = io.BytesIO()
    metadata = {"Title": title, "Creator": None, "Producer": None, "CreationDate": None}
    # With the font embedded as TrueType, the text can be extracted.
    with DRAWING, rc_context({"pdf.fonttype": 42}), PdfPages(buffer, metadata=metadata) as pages:
        for start in range(0, len(lines), _LINES_PER_PAGE):
            page = Figure(figsize=_A4_INCHES)
            page.text(0.1, 0.93, title, size=15, weight="bold")
            for number, line in enumerate(lines[start : start + _LINES_PER_PAGE]):
                page.text(0.1, 0.89 - 0.0165 * number, line, size=10)
            pages.savefig(page)
        sheet = Figure(figsize=(sketch.width / 100, sketch.height / 100))
        sketch.draw(sheet)
        pages.savefig(sheet)
    return Attachment("description.pdf", "application/pdf", buffer.getvalue())
