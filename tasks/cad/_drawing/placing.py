"""Draws features one at a time, and keeps each only if it leaves the part sound and its drawing clear."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ....graders.solid.records import Point
from ...draws import Draws, Redraw
from .features import SECTION, Bore, Extent, Feature, Holes, InclinedHole, Part, Recess, Slope, Station, moved
from .rays import ACROSS

GRID_MM = 5
WALL_MM = 2
#: Parallel lines of different features that run side by side are this far apart, if either is to be measured.
LINE_GAP_MM = 0.9
#: A link leaves room for its figure: in a chain that runs across the sheet, and in one that runs up it.
LINK_ACROSS_MM, LINK_UP_MM = 5.6, 4.0
#: The extension lines to opposite margins are never in line with each other.
STATION_GAP_MM = 1.0
_TRIES = 150

#: The stations that are dimensioned in each (view, axis, margin). Margin 0 is below or left, and 1 above or right.
Chains = dict[tuple[int, int, int], list[Station]]


def with_stations(chains: Chains, stations: Sequence[Station], size: Point) -> Chains | None:
    """Adds each station to the nearer margin that has room for it. None if one finds no room."""
    chains = dict(chains)
    for station in stations:
        view, axis, value = station.view, station.axis, station.value
        other = 3 - axis - (1 if view == SECTION else view)
        rooms = []
        for margin in (0, 1) if station.ends[0][other] + station.ends[1][other] < size[other] else (1, 0):
            taken = [0, size[axis], *(each.value for each in chains.get((view, axis, margin), ()))]
            rooms.append((min(abs(value - each) for each in taken), margin))
        free = [margin for room, margin in rooms if room >= (LINK_ACROSS_MM if axis < other else LINK_UP_MM)]
        if not free or min(rooms)[0] < STATION_GAP_MM:
            return None
        crossing = [(each, margin) for margin in (0, 1) for each in chains.get((view, other, margin), ())]
        if any(_grazes(*each, station, free[0]) or _grazes(station, free[0], *each) for each in crossing):
            return None
        chains[view, axis, free[0]] = [*chains.get((view, axis, free[0]), ()), station]
    return chains


def _grazes(station: Station, margin: int, crossing: Station, its_margin: int) -> bool:
    """Whether a station's extension line just misses the dot of a crossing one, and so would seem to locate it."""
    dot = crossing.ends[its_margin]
    is_on_the_way = (dot[crossing.axis] > station.ends[margin][crossing.axis]) == bool(margin)
    return is_on_the_way and 0 < abs(dot[station.axis] - station.value) < LINE_GAP_MM


class Placer:
    """`step_mm` is the resolution of its lengths. `hidden` lets features enter from the faces that no view shows, and
    `nested` lets them start on the floor of a recess."""

    def __init__(self, rng: Draws, size: Point, step_mm: float, *, hidden: bool, nested: bool) -> None:
        self.rng, self.size, self.step_mm, self.hidden, self.nested = rng, size, step_mm, hidden, nested
        self.on_grid = step_mm == GRID_MM
        self._placed: list[tuple[Feature, Extent]] = []
        self._chains: Chains = {}
        self._host: Feature | None = None  # what the feature in hand is cut into, if not the block itself

    def part(self, kinds: Sequence[str]) -> Part:
        """Each kind is the name of a method below."""
        for kind in kinds:
            self._place(getattr(self, kind))
        return Part(self.size, tuple(feature for feature, _ in self._placed))

    def _place(self, propose: Callable[[], Feature]) -> None:
        for _ in range(_TRIES):
            self._host = None
            try:
                feature = propose()
            except Redraw:
                continue
            extent = feature.extent(self.size)
            if all(self._is_clear(feature, extent, *placed) for placed in self._placed):
                chains = with_stations(self._chains, [] if self.on_grid else feature.stations(self.size), self.size)
                if chains is not None:
                    self._chains = chains
                    self._placed.append((feature, extent))
                    return
        raise Redraw(f"there is no room for another {propose.__name__}")

    def _is_clear(self, feature: Feature, extent: Extent, other: Feature, others: Extent) -> bool:
        gaps = [max(extent[0][axis] - others[1][axis], others[0][axis] - extent[1][axis]) for axis in range(3)]
        if other is not self._host and max(gaps) < WALL_MM:
            return False
        if not (self.on_grid or isinstance(feature, Recess) or isinstance(other, Recess)):
            # Callouts define these, so it is enough that their outlines do not cross.
            is_apart = max(gaps[axis] for axis in ACROSS[feature.axis]) >= WALL_MM
            return is_apart or feature.axis != other.axis or other is self._host
        for axis in range(3):
            if min(gaps[across] for across in ACROSS[axis]) < 0:
                lines = [box[axis] for box in extent if 0 < box[axis] < self.size[axis]]
                nearby = [gap for line in lines for box in others if (gap := abs(line - box[axis])) < LINE_GAP_MM]
                if nearby and not (other is self._host and abs(gaps[axis]) < 1e-6):
                    return False
        return True

    def _length(self, low: float, high: float, step_mm: float = 0) -> float:
        step = round(10 * (step_mm or self.step_mm))
        first, last = -(-round(10 * low) // step), round(10 * high) // step
        if first > last:
            raise Redraw("there is no room")
        return self.rng.integer(first, last) * step / 10

    def _face(self) -> tuple[int, int, Extent]:
        """The axis and side of a face to cut into, and the box of material that lies under it."""
        axis = self.rng.choice((0, 1, 1, 2, 2))
        side = self.rng.choice((1, -1)) if self.hidden else -1 if axis == 1 else 1
        outer, floor = (1, 0) if side > 0 else (0, 1)
        block: Extent = (0.0, 0.0, 0.0), self.size
        hosts = [
            (feature, box)
            for feature, box in self._placed
            if isinstance(feature, Recess) and box[outer][axis] == block[outer][axis]
        ]
        if not (self.nested and hosts and self.rng.chance(0.7)):
            return axis, side, block
        self._host, box = self.rng.choice(hosts)
        low, high = sorted((box[floor][axis], block[floor][axis]))
        return axis, side, (moved(box[0], axis, low), moved(box[1], axis, high))

    def _recess(self, open_sides: int, is_through: bool) -> Recess:
        axis, side, (low, high) = self._face()
        if self._host and open_sides:
            raise Redraw("only a closed recess is cut into another")
        for rank, across in enumerate(self.rng.shuffled(ACROSS[axis])):
            width = self._length(10, min(0.36 * self.size[across] + 4, high[across] - low[across] - 6))
            if rank < open_sides:
                start = self.rng.choice((0.0, self.size[across] - width))
            else:
                start = self._length(low[across] + 3, high[across] - width - 3)
            low, high = moved(low, across, start), moved(high, across, start + width)
        if not is_through:
            depth = self._length(5, min(22, high[axis] - low[axis] - 5))
            if side > 0:
                low = moved(low, axis, high[axis] - depth)
            else:
                high = moved(high, axis, low[axis] + depth)
        elif high[axis] - low[axis] < 5:
            raise Redraw("the host goes right through")
        return Recess(axis, side, self.rng.choice(ACROSS[axis]), low, high)

    def step(self) -> Recess:
        return self._recess(2, True)

    def slot(self) -> Recess:
        return self._recess(1, True)

    def notch(self) -> Recess:
        return self._recess(self.rng.integer(1, 2), False)

    def pocket(self) -> Recess:
        return self._recess(0, self.rng.chance(0.15))

    def _edge(self) -> tuple[int, Point]:
        """One of the block's edges: the axis that it runs along, and its start."""
        axis, (x, y, z) = self.rng.integer(0, 2), (self.rng.choice((0.0, length)) for length in self.size)
        return axis, moved((x, y, z), axis, 0)

    def chamfer(self) -> Slope:
        axis, corner = self._edge()
        toe, heel = (moved(corner, way, abs(corner[way] - self._length(10, 24))) for way in ACROSS[axis])
        return Slope(axis, corner, toe, heel)

    def slope(self) -> Slope:
        axis, corner = self._edge()
        right, angle_deg = ACROSS[axis][0], self.rng.integer(22, 42)
        return Slope(axis, corner, moved(corner, right, abs(corner[right] - self._length(22, 30))), None, angle_deg)

    def inclined_hole(self) -> InclinedHole:
        self._host = slope = next(each for each, _ in self._placed if isinstance(each, Slope) and each.angle_deg)
        right = ACROSS[slope.axis][0]
        middle = (slope.toe[right] + slope.corner[right]) / 2
        place = moved(slope.corner, right, self._length(middle - 2, middle + 2))
        place = moved(place, slope.axis, self._length(10, self.size[slope.axis] - 10))
        return InclinedHole(slope.axis, slope, place, self._length(5, 8), self._length(10, 20))

    def _holes(self, *, has_seat: bool = False, pattern: str = "") -> Holes:
        axis, side, (low, high) = self._face()
        diameter = self._length(10, 20, 10) if self.on_grid else self._length(4, 7 if pattern or has_seat else 13)
        room = high[axis] - low[axis] - 4
        depth = self._length(10, min(28, room))
        holes = Holes(axis, side, (0, 0, 0), diameter, 0 if self.rng.chance(0.35) else depth)
        if has_seat:
            seat_diameter, seat_depth = self._length(diameter + 3, diameter + 6), self._length(3, min(9, depth - 3))
            holes = replace(holes, seat_diameter=seat_diameter, seat_depth=seat_depth)
        width = max(diameter, holes.seat_diameter)
        if pattern == "row":
            pitch = self.rng.choice((1, -1)) * self._length(width + 3, width + 9)
            holes = replace(holes, count=self.rng.integer(3, 4), row_axis=self.rng.choice(ACROSS[axis]), pitch=pitch)
        elif pattern == "circle":
            count, circle = self.rng.integer(3, 6), self._length(2 * width + 10, 2 * width + 20)
            holes = replace(holes, count=count, circle_diameter=circle, angle_deg=self.rng.integer(5, 55))
        first, last = holes.extent(self.size)
        mouth = high if side > 0 else low
        for across in ACROSS[axis]:
            mouth = moved(mouth, across, self._length(low[across] + 3 - first[across], high[across] - 3 - last[across]))
        return replace(holes, mouth=mouth)

    def hole(self) -> Holes:
        return self._holes()

    def counterbore(self) -> Holes:
        return self._holes(has_seat=True)

    def row(self) -> Holes:
        return self._holes(has_seat=self.rng.chance(0.25), pattern="row")

    def bolt_circle(self) -> Holes:
        return self._holes(pattern="circle")

    def bore(self) -> Bore:
        """Wide and narrow steps alternate, so at least one is a groove that cannot be seen from outside."""
        count, phase = self.rng.integer(4, 5), self.rng.integer(0, 1)
        x, y = (self._length(18, length - 18) for length in self.size[:2])
        share = self.size[2] / count
        heights = [0.0, *(self._length(n * share - 3.5, n * share + 3.5) for n in range(1, count)), self.size[2]]
        diameters = [self._length(19, 25) if n % 2 == phase else self._length(12, 16) for n in range(count)]
        return Bore(tuple((x, y, z) for z in heights), tuple(diameters))
