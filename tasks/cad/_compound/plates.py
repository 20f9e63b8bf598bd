"""A plate's dimensions, in millimetres and in its own frame, and the solid that they specify."""

import math
from dataclasses import dataclass, field

from .._solids import Box, Cut, Fuse, Rod, Solid

THROUGH = math.inf
#: Tools start this far outside the face that they enter, so that no two faces coincide.
_OVERRUN = 1


@dataclass
class Hole:
    """In a boss or a pocket, `x` and `y` count from its centre, and `depth` from its top or its floor."""

    x: float
    y: float
    diameter: float
    depth: float = THROUGH
    counterbore_diameter: float = 0
    counterbore_depth: float = 0
    port_diameter: float = 0
    port_height: float = 0

    @property
    def reach(self) -> tuple[float, float]:
        radius = max(self.diameter, self.counterbore_diameter) / 2
        return radius, radius


@dataclass
class Boss:
    x: float
    y: float
    diameter: float
    height: float
    bore: Hole

    @property
    def reach(self) -> tuple[float, float]:
        return self.diameter / 2, self.diameter / 2


@dataclass
class Pocket:
    x: float
    y: float
    length: float
    width: float
    depth: float
    corner_radius: float
    holes: list[Hole]

    @property
    def reach(self) -> tuple[float, float]:
        return self.length / 2, self.width / 2


@dataclass
class Row:
    side: str  # "left", "right" or "back"
    diameter: float
    count: int
    edge_distance: float
    end_distance: float


Feature = Hole | Boss | Pocket


@dataclass
class Plate:
    """It spans `left` to `right` in X, 0 to `back` in Y, and `bottom` to `top` in Z."""

    right: float
    back: float
    top: float
    left: float = 0
    bottom: float = 0
    features: list[Feature] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def span(self, row: Row) -> float:
        """From the row's first hole to its last."""
        return (self.right - self.left if row.side == "back" else self.back) - 2 * row.end_distance

    def holes_of(self, feature: Feature) -> list[tuple[Hole, float, float, float]]:
        """The feature's holes, each with the x, y and z of its mouth."""
        if isinstance(feature, Hole):
            return [(feature, feature.x, feature.y, self.top)]
        if isinstance(feature, Boss):
            return [(feature.bore, feature.x, feature.y, self.top + feature.height)]
        return [(hole, feature.x + hole.x, feature.y + hole.y, self.top - feature.depth) for hole in feature.holes]

    def blind_holes(self) -> list[tuple[Hole, float]]:
        """All that do not go through, wherever they start, each with the thickness of the material under it."""
        holes = [each for feature in self.features for each in self.holes_of(feature)]
        return [(hole, z - hole.depth - self.bottom) for hole, _, _, z in holes if hole.depth != THROUGH]


def pieces(plate: Plate) -> list[tuple[list[Box | Rod], list[Box | Rod]]]:
    """For the bare plate, each feature and each row: what it adds, and what it cuts away."""
    found: list[tuple[list[Box | Rod], list[Box | Rod]]] = [
        ([Box((plate.left, 0, plate.bottom), (plate.right, plate.back, plate.top))], [])
    ]
    for each in plate.features:
        added: list[Box | Rod] = []
        cut: list[Box | Rod] = [tool for hole in plate.holes_of(each) for tool in _drills(plate, *hole)]
        if isinstance(each, Boss):
            foot, top = plate.top - _OVERRUN, plate.top + each.height
            added.append(Rod((each.x, each.y, foot), (each.x, each.y, top), each.diameter))
        if isinstance(each, Pocket):
            low = each.x - each.length / 2, each.y - each.width / 2, plate.top - each.depth
            high = each.x + each.length / 2, each.y + each.width / 2, plate.top + _OVERRUN
            cut.append(Box(low, high, each.corner_radius))
        found.append((added, cut))
    for row in plate.rows:
        stations = [row.end_distance + plate.span(row) * index / (row.count - 1) for index in range(row.count)]
        places = {
            "left": [(plate.left + row.edge_distance, along) for along in stations],
            "right": [(plate.right - row.edge_distance, along) for along in stations],
            "back": [(plate.left + along, plate.back - row.edge_distance) for along in stations],
        }[row.side]
        hole = Hole(0, 0, row.diameter)
        found.append(([], [tool for x, y in places for tool in _drills(plate, hole, x, y, plate.top)]))
    return found


def solid_of(plate: Plate) -> Solid:
    parts = pieces(plate)
    stock = tuple(piece for added, _ in parts for piece in added)
    return Cut(Fuse(stock) if len(stock) > 1 else stock[0], tuple(tool for _, cut in parts for tool in cut))


def _drills(plate: Plate, hole: Hole, x: float, y: float, z: float) -> list[Rod]:
    above = x, y, z + _OVERRUN
    tools = [Rod((x, y, max(z - hole.depth, plate.bottom - _OVERRUN)), above, hole.diameter)]
    if hole.counterbore_diameter:
        tools.append(Rod((x, y, z - hole.counterbore_depth), above, hole.counterbore_diameter))
    if hole.port_diameter:
        height = plate.bottom + hole.port_height
        tools.append(Rod((x, -_OVERRUN, height), (x, y, height), hole.port_diameter))
    return tools
