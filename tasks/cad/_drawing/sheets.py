"""Lays a part's views out on sheets, in pixels from the lower left corner, with their dimensions and callouts."""

import math
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Literal, NamedTuple

import numpy as np

from ...draws import Redraw
from .features import SECTION, Holes, Note, Part, Station
from .placing import GRID_MM, with_stations
from .rays import ACROSS, Array
from .views import View

Style = Literal["grid", "ordinate", "chain"]
Pen = Literal["grid", "hatch", "centre", "dimension", "leader", "hidden", "visible"]

WIDTH_PX, HEIGHT_PX = 1500, 1150
PX_PER_MM = 7.5
FONT_PX = 18
#: In DejaVu Sans. Capitals are 0.79 em wide or, on average, less.
_WIDTHS_EM = dict.fromkeys("0123456789", 0.64) | dict.fromkeys(" .,", 0.32)
TITLES = ("RIGHT VIEW", "FRONT VIEW", "TOP VIEW", "SECTION")


class Label(NamedTuple):
    text: str
    centre: Array

    @property
    def box(self) -> Array:
        """Its lower left and upper right corners. Widths are not measured, so that every machine lays out alike."""
        lines = self.text.split("\n")
        width_em = max(sum(_WIDTHS_EM.get(character, 0.79) for character in line) for line in lines)
        half = np.array([width_em, 1.2 * len(lines) - 0.1]) * FONT_PX / 2 + 1
        return np.array([self.centre - half, self.centre + half])


class Dimension(NamedTuple):
    """A printed distance along one of the part's axes, between two places on a sheet, from the view's origin."""

    axis: int
    start_px: float
    end_px: float
    text: str


@dataclass
class Sheet:
    lines: list[tuple[Pen, Array]] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    arrows: list[Array] = field(default_factory=list)  # triangles
    dots: list[Array] = field(default_factory=list)
    dimensions: list[Dimension] = field(default_factory=list)

    def line(self, pen: Pen, *points: Array) -> None:
        self.lines.append((pen, np.array(points)))

    def arrow(self, tip: Array, tail: Array) -> None:
        back = (tail - tip) / math.dist(tip, tail)
        self.arrows.append(tip + np.array([0 * back, *(11 * back + way * back[::-1] * (1, -1) for way in (3, -3))]))

    def ink(self) -> Array:
        """Points along every line, at most 3 pixels apart, and the corners of the arrowheads."""
        lines = (line if len(line) > 2 else dense(*line) for _, line in self.lines)
        return np.concatenate([*lines, *self.arrows])


def dense(start: Array, end: Array) -> Array:
    return np.linspace(start, end, int(math.dist(start, end) / 3) + 2)


def touches(box: Array, points: Array) -> bool:
    (left, bottom), (right, top), (x, y) = *box, points.T
    return bool(((x > left) & (x < right) & (y > bottom) & (y < top)).any())


def overlap(first: Array, second: Array) -> bool:
    return bool((first[0] < second[1]).all() and (second[0] < first[1]).all())


def lay_out(part: Part, views: list[View], style: Style) -> list[Sheet]:
    """On a grid, one sheet in third-angle projection. Otherwise a sheet a view: front, top, right and section."""
    if style == "grid":
        sheet, (length, _, height) = Sheet(), np.multiply(part.size, PX_PER_MM)
        for number, origin in enumerate([(270 + length, 80), (120, 80), (120, 220 + height)]):
            _Panel(sheet, part, number, views[number], np.array(origin)).add_grid()
        return [sheet]
    stations = [station for feature in part.features for station in feature.stations(part.size)]
    chains = with_stations({}, stations, part.size)
    assert chains is not None, "the placer has found room for these stations, in this order"
    sheets = []
    for number in (1, 2, 0, SECTION)[: len(views)]:
        panel = _Panel(Sheet(), part, number, views[number])
        panel.add_title(np.array([WIDTH_PX / 2, HEIGHT_PX - 25]))
        for way, margin in product((0, 1), (0, 1)):
            panel.add_dimensions(way, margin, chains.get((number, panel.axes[way], margin), []), style)
        if number == SECTION:
            panel.add_section()
        panel.add_centre_lines()
        for note in [note for feature in part.features for note in feature.notes() if note.view == number]:
            panel.add_note(note)
        sheets.append(panel.sheet)
    return sheets


class _Panel:
    """One view on a sheet. A `way` is 0 for across the sheet and 1 for up it."""

    def __init__(self, sheet: Sheet, part: Part, number: int, view: View, origin: Array | None = None) -> None:
        self.sheet, self.part, self.number = sheet, part, number
        self.axes = list(ACROSS[1 if number == SECTION else number])
        self.span = np.take(part.size, self.axes) * PX_PER_MM
        self.origin = ((WIDTH_PX, HEIGHT_PX - 30) - self.span) // 2 if origin is None else origin
        self.outline = self.origin + PX_PER_MM * np.concatenate(view.visible)
        sheet.lines += [("visible", self.origin + PX_PER_MM * line) for line in view.visible]
        sheet.lines += [("hidden", self.origin + PX_PER_MM * line) for line in view.hidden]

    def at(self, point: tuple[float, ...]) -> Array:
        return self.origin + PX_PER_MM * np.take(point, self.axes)

    def add_title(self, centre: Array) -> None:
        right, up = ("XYZ"[axis] for axis in self.axes)
        self.sheet.labels.append(Label(f"{TITLES[self.number]}  {right} →  {up} ↑", centre))

    def add_grid(self) -> None:
        self.add_title(self.origin + self.span * (0.5, 1) + (0, 30))
        for way, (along, across) in enumerate([np.eye(2), np.eye(2)[::-1]]):
            for value in range(0, int(self.part.size[self.axes[way]]) + 1, GRID_MM):
                foot = self.origin + along * value * PX_PER_MM
                self.sheet.line("grid", foot - 10 * across, foot + self.span * across)
                if value % 10 == 0:
                    self.sheet.labels.append(Label(str(value), foot - 28 * across))

    def add_dimensions(self, way: int, margin: int, stations: list[Station], style: Style) -> None:
        """One margin's ordinates or chain. The lower and left margins also give the overall size."""
        if margin and not stations:
            return
        sheet, axis, outward = self.sheet, self.axes[way], np.eye(2)[1 - way] * (2 * margin - 1)
        length = self.part.size[axis]

        def out(value: float, distance_px: float) -> Array:
            place = self.origin + margin * self.span + distance_px * outward
            place[way] = self.origin[way] + value * PX_PER_MM
            return place

        def measure(start: float, end: float, distance_px: float) -> None:
            text = f"{end - start:.1f}".removesuffix(".0")
            sheet.dimensions.append(Dimension(axis, start * PX_PER_MM, end * PX_PER_MM, text))
            if style == "ordinate":
                sheet.labels.append(Label(text, out(end, distance_px + 24 + 12 * way)))
                return
            ends = out(start, distance_px), out(end, distance_px)
            sheet.line("dimension", *ends)
            sheet.arrow(*ends)
            sheet.arrow(*ends[::-1])
            sheet.labels.append(Label(text, out((start + end) / 2, distance_px + 19 + 13 * way)))

        for station in stations:
            start = self.at(station.ends[margin])
            sheet.dots.append(start)
            sheet.line("dimension", start, out(station.value, 36))
        overall_px = 72 + 28 * way if style == "chain" and stations and not margin else 30
        for value in (0, length):
            edge = self.outline[np.abs(self.outline[:, way] - out(value, 0)[way]) < 0.01]
            sheet.line("dimension", edge[(edge @ outward).argmax()] + 5 * outward, out(value, overall_px + 6))
        values = sorted([0, length, *(station.value for station in stations)])
        links = list(pairwise(values)) if style == "chain" else [(0.0, value) for value in values]
        if style == "chain":  # The overall size closes a chain, so its longest link is left open.
            links.remove(max(links, key=lambda link: link[1] - link[0]))
            if not margin:
                measure(0, length, overall_px)
        for start_mm, end_mm in links:
            measure(start_mm, end_mm, 30)

    def add_section(self) -> None:
        """Hatches the cut material, and gives each step of the bore its diameter."""
        bore, sheet, (length, _, height) = self.part.bore, self.sheet, self.part.size
        assert bore
        starts, z = np.meshgrid(np.arange(-height, length, 2.5), np.arange(0.1, height, 0.3), indexing="ij")
        points = np.stack([starts + z, np.full_like(z, bore.levels[0][1]), z], axis=-1)
        is_cut = self.part.body().depth(points.reshape(-1, 3)).reshape(z.shape) > 1e-6
        for row, flags in zip(points, is_cut, strict=True):
            for first, stop in np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2):
                sheet.line("hatch", self.at(row[first]), self.at(row[stop - 1]))
        for (x, y, foot), diameter, rise in bore.steps:
            ends = [self.at((x + way * diameter / 2, y, foot + rise / 2 - 1.3)) for way in (-1, 1)]
            sheet.line("dimension", *ends)
            sheet.arrow(*ends)
            sheet.arrow(*ends[::-1])
            sheet.labels.append(Label(f"Ø{diameter:g}", self.at((x, y, foot + rise / 2 + 0.9))))

    def add_centre_lines(self) -> None:
        """Joins the holes of each pattern."""
        for holes in self.part.features:
            if isinstance(holes, Holes) and holes.axis == self.number and holes.count > 1:
                if holes.pitch:
                    self.sheet.line("centre", self.at(holes.mouths[0]), self.at(holes.mouths[-1]))
                else:
                    turns = np.linspace(0, 2 * math.pi, 360)
                    circle = np.column_stack([np.cos(turns), np.sin(turns)]) * holes.circle_diameter / 2
                    self.sheet.line("centre", *(self.at(holes.mouth) + PX_PER_MM * circle))

    def add_note(self, note: Note) -> None:
        """Takes the shortest slanting leader that reaches clear paper and passes no label or other dot."""
        sheet, centre, ink = self.sheet, self.at(note.point), self.sheet.ink()
        clearance = np.array([[-5, -5], [5, 5]])
        boxes = [label.box + clearance for label in sheet.labels]
        spots = [dot + 1.5 * clearance for dot in sheet.dots if math.dist(dot, centre) > 12]
        half = Label(note.text, np.zeros(2)).box[1]
        for reach_px, turn_deg, quarter in product(range(35, 700, 22), (45, 25, 65), range(4)):
            turn = math.radians(turn_deg + 90 * quarter)
            heading = np.array([math.cos(turn), math.sin(turn)])
            tip = centre + heading * note.radius * PX_PER_MM
            knee, sideways = tip + heading * reach_px, np.array([math.copysign(1, heading[0]), 0])
            label = Label(note.text, knee + sideways * (half[0] + 18))
            box = label.box + clearance
            if not is_on_sheet(box) or touches(box, ink) or any(overlap(box, other) for other in boxes):
                continue
            leader = np.concatenate([dense(tip, knee), dense(knee, knee + 13 * sideways)])
            if not any(touches(other, leader) for other in (*boxes, *spots)):
                sheet.line("leader", *leader)
                sheet.arrow(tip, knee)
                sheet.labels.append(label)
                return
        raise Redraw("a callout finds no clear paper")


def is_on_sheet(box: Array) -> bool:
    return bool((box[0] > 5).all() and (box[1] < (WIDTH_PX - 5, HEIGHT_PX - 5)).all())
