"""A generated plant as its data sheets give it, and the reference that follows from them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ....graders.plant import Connection, Measure, Part, Reference
from ....graders.plant.graph import SCORABLE

TANK_ROLES = ("digester", "post_digester", "store")
STATED_TOLERANCE, DERIVED_TOLERANCE = 0.001, 0.01


class Datum(NamedTuple):
    """`value` is in the builder's unit, and `unit` is the one in which it is told."""

    quantity: str
    value: float | str
    unit: str


@dataclass(frozen=True)
class Equipment:
    id: str
    role: str  # one of TANK_ROLES, or "separator", "chp", "upgrading" or "heating"
    data: tuple[Datum, ...]
    is_open: bool = False

    @property
    def kind(self) -> str:
        return "digester" if self.role in TANK_ROLES else self.role

    @property
    def numbers(self) -> dict[str, float]:
        return {quantity: value for quantity, value, _ in self.data if not isinstance(value, str)}

    def with_datum(self, datum: Datum) -> Self:
        return replace(self, data=tuple(datum if old.quantity == datum.quantity else old for old in self.data))


@dataclass(frozen=True)
class Design:
    """Tanks and separators are in the order of flow, so a pipe to an earlier one is a return. Gas runs from a tank."""

    equipment: tuple[Equipment, ...]
    routes: tuple[Connection, ...]

    def __getitem__(self, name: str) -> Equipment:
        return next(item for item in self.equipment if item.id == name)

    def of_role(self, *roles: str) -> list[Equipment]:
        return [item for item in self.equipment if item.role in roles]

    def with_datum(self, name: str, datum: Datum) -> Self:
        changed = (item.with_datum(datum) if item.id == name else item for item in self.equipment)
        return replace(self, equipment=tuple(changed))

    def is_return(self, route: Connection) -> bool:
        order = [item.id for item in self.equipment]
        return order.index(route.target) < order.index(route.source)


def floor_area_m2(numbers: Mapping[str, float]) -> float:
    if "length" in numbers:
        return numbers["length"] * numbers["width"]
    if "circumference" in numbers:
        return numbers["circumference"] * numbers["circumference"] / (4 * math.pi)
    radius = numbers["radius"] if "radius" in numbers else numbers["diameter"] / 2
    return math.pi * radius * radius


def derived_values(item: Equipment) -> dict[str, float]:
    """The builder's arguments that the data gives only by way of other values."""
    numbers = item.numbers
    derived: dict[str, float] = {}
    if "height" in numbers:
        area, height = floor_area_m2(numbers), numbers["height"]
        depth = height - numbers["freeboard"] if "freeboard" in numbers else height * numbers["fill_fraction"]
        derived["V_liq"] = round(area * depth)
        if "roof_volume" in numbers:
            derived["V_gas"] = round(numbers["roof_volume"] + area * (height - depth))
    if "fuel_input" in numbers:
        derived["eta_el"] = round(numbers["P_el_nom"] / numbers["fuel_input"], 3)
        derived["eta_th"] = round(numbers["heat_output"] / numbers["fuel_input"], 3)
    return derived


def liquid_m3(tank: Equipment) -> int:
    return int({**tank.numbers, **derived_values(tank)}["V_liq"])


def reference_for(design: Design, hidden: tuple[str, ...] = ()) -> Reference:
    parts, connections = [], []
    for item in design.equipment:
        parts.append(Part(item.id, item.kind, dict(_measures(item, hidden))))
        if outlet := {"digester": "storage", "chp": "flare", "upgrading": "flare"}.get(item.kind):
            parts.append(Part(f"{item.id}_{outlet}", outlet))
            connections.append(Connection(item.id, f"{item.id}_{outlet}", "gas"))
    for route in design.routes:
        connections.append(route._replace(source=f"{route.source}_storage") if route.medium == "gas" else route)
    return Reference(tuple(parts), tuple(connections))


def _measures(item: Equipment, hidden: tuple[str, ...]) -> Iterator[tuple[str, Measure]]:
    derived = derived_values(item)
    values: dict[str, float | str] = {**{datum.quantity: datum.value for datum in item.data}, **derived}
    for name in filter(values.__contains__, SCORABLE[item.kind]):
        value = values[name]
        obligation = "derivable" if name in derived else "missing_ask" if f"{item.id}.{name}" in hidden else "given"
        if isinstance(value, str):
            yield name, Measure(value, choices=(value,), obligation=obligation)
            continue
        leeway = value * STATED_TOLERANCE
        if name in derived:  # the band is 1 % about the exact value, which was rounded by up to half a step
            leeway = value * DERIVED_TOLERANCE + 0.505 * (1 if isinstance(value, int) else 0.001)
        yield name, Measure(value, round(value - leeway, 7), round(value + leeway, 7), obligation=obligation)
