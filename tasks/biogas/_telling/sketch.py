"""A flow diagram of a generated plant.

Lengths are pixels from the top left. Tanks stand on a grid, and pipes run in the gaps between them, each in a lane of
its own. Gas and heat lines would cross everything, so they end in arrows that name where they lead.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from ....graders.plant import Connection
from .._plants.case import Case
from .._plants.design import TANK_ROLES, Design, Equipment
from .layout import grid
from .voice import Voice, capitalised
from .words import equipment_notes, fed_digesters

COLOURS = {"liquid": "#1f5fa8", "gas": "#9a6a00", "heat": "#b3261e", "feed": "#666666"}
_FONT_PX, _CHARACTER_PX, _LINE_PX = 14, 8.4, 19
_MARGIN, _PADDING, _ROOF = 24, 9, 18
_GAP = 120  # between columns
_ABOVE, _BELOW = 66, 56  # room over a tank for its gas arrow, and under it for pipes
_LANES = range(18, 55, 3)  # how far from the tanks a pipe may run
_AMPLE_CLEARANCE = 9
_FIRST_COLUMNS = {"digester": 0, "post_digester": 1, "separator": 2, "store": 2}

Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    lines: tuple[str, ...]  # the first is the heading
    shape: str = "unit"  # or "roofed", "open", "feed"
    outlet: tuple[str, str] | None = None  # a medium, and the label of its arrow

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


@dataclass(frozen=True)
class Sketch:
    width: int
    height: int
    boxes: dict[str, Box]
    pipes: dict[Connection, list[Point]]
    notes: list[str]  # the last lines of the sheet

    def draw(self, figure: Figure) -> None:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0), xticks=[], yticks=[])
        axes.set_axis_off()
        for box in self.boxes.values():
            _draw_box(axes, box)
        for pipe, points in self.pipes.items():
            _draw_arrow(axes, points, COLOURS[pipe.medium])
        for number, note in enumerate(reversed(self.notes), 1):
            _write(axes, (_MARGIN, self.height - _MARGIN - number * _LINE_PX), note)


def sketch_of(case: Case, shown: Design, voice: Voice, short: bool, notes: Sequence[str]) -> Sketch:
    """Shows the data and the routes that `shown` holds."""
    wet = shown.of_role(*TANK_ROLES, "separator")
    liquid = [route for route in shown.routes if route.medium == "liquid"]
    cells = grid({item.id: _FIRST_COLUMNS[item.role] for item in wet}, liquid)
    labels = {item.id: _labels(item, voice, short) for item in shown.equipment}
    width, height = _size([labels[item.id] for item in wet])
    boxes = {}
    for item in wet:
        column, row = cells[item.id]
        left, top = _MARGIN + _GAP / 2 + column * (width + _GAP), _ABOVE + row * (height + _ABOVE + _BELOW)
        shape = "unit" if item.role == "separator" else "open" if item.is_open else "roofed"
        boxes[item.id] = Box(left, top, width, height, labels[item.id], shape, _outlet(item, shown, voice))
    pipes = _route(liquid, boxes)

    sheet_width = max(900, *(box.right + _MARGIN for box in boxes.values()))
    left, top = float(_MARGIN), max(box.bottom for box in boxes.values()) + _BELOW + _ABOVE
    others = {
        item.id: (labels[item.id], "unit", _outlet(item, shown, voice))
        for item in shown.of_role("chp", "upgrading", "heating")
    }
    feed = ("feed", f"{voice.say('label:to')} {', '.join(fed_digesters(case))}")
    around = case.surroundings
    others["feeder"] = ((voice.sentence("label:feeder"), f"{around.silage_t_per_day} t/d"), "feed", feed)
    others["pit"] = ((voice.sentence("label:pit"), f"{around.pit_m3} m³"), "feed", feed)
    band_height = _size([lines for lines, _, _ in others.values()])[1]
    for name, (lines, shape, outlet) in others.items():
        width, height = _size([lines])
        width = max(width, _CHARACTER_PX * len(outlet[1]) + 40 if outlet else 0)
        if left + width > sheet_width - _MARGIN:
            left, top = _MARGIN, top + band_height + _ABOVE
        boxes[name] = Box(left, top, width, height, lines, shape, outlet)
        left += width + _MARGIN

    characters = int((sheet_width - 2 * _MARGIN) / _CHARACTER_PX)
    wrapped = [line for note in (voice.say("label:legend"), *notes) for line in textwrap.wrap(note, characters)]
    sheet_height = max(box.bottom for box in boxes.values()) + 2 * _MARGIN + len(wrapped) * _LINE_PX
    return Sketch(math.ceil(sheet_width), math.ceil(sheet_height), boxes, pipes, wrapped)


def _labels(item: Equipment, voice: Voice, short: bool) -> tuple[str, ...]:
    return (f"{item.id} {capitalised(voice.thing(item.role).bare)}", *equipment_notes(item, voice, short))


def _size(labels: Sequence[Sequence[str]]) -> tuple[float, float]:
    """Of a box that would hold any of the labels. Headings are bold, and so wider."""
    characters = max(max(1.12 * len(lines[0]), *map(len, lines)) for lines in labels)
    return max(170, characters * _CHARACTER_PX + 2 * _PADDING), max(3, *map(len, labels)) * _LINE_PX + 2 * _PADDING


def _outlet(item: Equipment, shown: Design, voice: Voice) -> tuple[str, str] | None:
    routes = [route for route in shown.routes if route.source == item.id and route.medium != "liquid"]
    if not routes:
        return None
    medium, targets = routes[0].medium, ", ".join(route.target for route in routes)
    return medium, f"{voice.say(f'label:{medium}')} {voice.say('label:to')} {targets}"


def _route(pipes: Sequence[Connection], boxes: dict[str, Box]) -> dict[Connection, list[Point]]:
    """A pipe is straight if it leads to the right and no tank stands in its way. Any other goes round."""

    def is_straight(pipe: Connection) -> bool:
        source, target = boxes[pipe.source], boxes[pipe.target]
        top, bottom = min(source.top, target.top), max(source.bottom, target.bottom)
        between = (box for box in boxes.values() if source.left < box.left < target.left)
        return source.left < target.left and not any(box.top - _ABOVE < bottom and top < box.bottom for box in between)

    def port(box: Box, pipe: Connection, sharing: list[Connection]) -> float:
        return box.top + box.height * (sharing.index(pipe) + 1) / (len(sharing) + 1)

    straight = list(filter(is_straight, pipes))
    # Pipes take their ports in the order in which they arrive from above, and a detour starts from a floor.
    heights = {pipe: boxes[pipe.source].top if pipe in straight else boxes[pipe.source].bottom for pipe in pipes}
    ordered = sorted(pipes, key=lambda pipe: (heights[pipe], boxes[pipe.target].top))
    paths: dict[Connection, list[Point]] = {}
    for pipe in sorted(ordered, key=lambda pipe: pipe not in straight):
        source, target = boxes[pipe.source], boxes[pipe.target]
        end = (target.left, port(target, pipe, [other for other in ordered if other.target == pipe.target]))
        if pipe in straight:
            leaving = [other for other in ordered if other.source == pipe.source and other in straight]
            paths[pipe] = [(source.right, port(source, pipe, leaving)), end]
        else:
            ways = [_detour(source, end, lane, list(boxes.values())) for lane in _LANES]
            paths[pipe] = max(ways, key=lambda way: _clearance(way, list(paths.values())))
    return paths


def _clearance(way: list[Point], others: list[list[Point]]) -> float:
    """How near a bend of one pipe comes to another pipe. Where they touch, they would seem to join."""
    distances = [
        _distance(complex(*corner), complex(*start), complex(*end))
        for other in others
        for corners, line in ((way, other), (other, way))
        for corner in corners
        for start, end in pairwise(line)
        if start != end
    ]
    return min([_AMPLE_CLEARANCE, *distances])


def _distance(point: complex, start: complex, end: complex) -> float:
    along = min(1, max(0, ((point - start) / (end - start)).real))
    return abs(start + along * (end - start) - point)


def _detour(source: Box, end: Point, lane: float, boxes: list[Box]) -> list[Point]:
    """Leaves by the floor, and runs along the nearest level at which the way is clear."""
    start = (source.right - 20 - lane, source.bottom)
    riser, level = end[0] - 6 - lane, source.bottom + lane

    def is_clear(height: float, one_side: float, other_side: float) -> bool:
        left, right = sorted((one_side, other_side))
        return not any(
            box.left < right and left < box.right and box.top - _ABOVE < height <= box.bottom for box in boxes
        )

    if is_clear(level, start[0], riser):
        return [start, (start[0], level), (riser, level), (riser, end[1]), end]
    side = source.left - _GAP + lane if riser < source.left else source.right + lane + 6
    levels = [box.bottom + lane for box in boxes if is_clear(box.bottom + lane, side, riser)]
    other = min(levels, key=lambda height: abs(height - level) + abs(height - end[1]))
    return [start, (start[0], level), (side, level), (side, other), (riser, other), (riser, end[1]), end]


def _draw_box(axes: Axes, box: Box) -> None:
    colour = COLOURS["feed"] if box.shape == "feed" else "black"
    if box.shape == "open":
        walls = [(box.left, box.top), (box.left, box.bottom), (box.right, box.bottom), (box.right, box.top)]
        axes.add_artist(Polygon(walls, closed=False, fill=False, linewidth=1.4))
    else:
        axes.add_artist(
            Rectangle((box.left, box.top), box.width, box.height, fill=False, edgecolor=colour, linewidth=1.4)
        )
    if box.shape == "roofed":
        arc = [(box.left + box.width * step / 20, box.top - _ROOF * (1 - (step / 10 - 1) ** 2)) for step in range(21)]
        axes.add_artist(Polygon(arc, facecolor="#f3e9c6", edgecolor="black", linewidth=1.2))
    for number, line in enumerate(box.lines):
        _write(axes, (box.left + _PADDING, box.top + _PADDING + number * _LINE_PX), line, colour, bold=number == 0)
    if box.outlet:
        medium, label = box.outlet
        foot = box.top - (6 if box.shape == "roofed" else 0)
        _draw_arrow(axes, [(box.left + 16, foot), (box.left + 16, box.top - 46)], COLOURS[medium])
        _write(axes, (box.left + 28, box.top - 44), label, COLOURS[medium])


def _draw_arrow(axes: Axes, points: Sequence[Point], colour: str) -> None:
    (from_x, from_y), (x, y) = points[-2:]
    length = math.hypot(x - from_x, y - from_y)
    along, across = (x - from_x) / length, (y - from_y) / length
    base_x, base_y = x - 12 * along, y - 12 * across
    head = [(x, y), (base_x + 5 * across, base_y - 5 * along), (base_x - 5 * across, base_y + 5 * along)]
    axes.add_artist(
        Polygon([*points[:-1], (base_x, base_y)], closed=False, fill=False, edgecolor=colour, linewidth=1.5)
    )
    axes.add_artist(Polygon(head, facecolor=colour, linewidth=0))


def _write(axes: Axes, top_left: Point, text: str, colour: str = "black", bold: bool = False) -> None:
    left, top = top_left
    axes.text(left, top + _FONT_PX, text, size=_FONT_PX * 0.72, color=colour, weight="bold" if bold else "normal")
