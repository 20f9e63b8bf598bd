"""Draws a case: a plant, and what its description leaves out, gets wrong at first, or mentions in passing."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ....graders.plant import Connection
from ...draws import Draws, require
from .._datapoint import UNGUESSABLE
from .._solving.mistakes import BUILDER_DEFAULTS
from .design import Datum, Design, liquid_m3, reference_for
from .sizing import size
from .topology import draw_topology

#: Quantities whose absence shows: the builder takes them, or a volume plainly needs them.
_HIDEABLE = (*BUILDER_DEFAULTS, "fill_fraction", "separation_efficiency")
_DEFAULT_SEPARATION = {"screw_press": 0.60, "decanter": 0.75, "belt_press": 0.50, "vibrating_screen": 0.35}


class Correction(NamedTuple):
    """The description first gives `superseded`, and the true value only in a later remark."""

    id: str
    superseded: Datum


class Surroundings(NamedTuple):
    """What the description mentions, and the model must leave out."""

    silage_t_per_day: int
    slurry_m3_per_day: int
    pit_m3: int
    asides: tuple[str, ...]
    absent: str  # "planned_store", "retired_chp", or nothing
    absent_size: int  # m³ or kW


@dataclass(frozen=True)
class Case:
    design: Design
    hidden: tuple[str, ...]  # the oracle's keys for what the description leaves out
    correction: Correction | None
    surroundings: Surroundings
    wording: int

    def first_told(self) -> Design:
        """The plant as the description has it before the correction."""
        return self.design.with_datum(*self.correction) if self.correction else self.design

    def visible(self) -> Design:
        """That, without what is hidden."""
        told = self.first_told()
        equipment = tuple(
            replace(item, data=tuple(datum for datum in item.data if f"{item.id}.{datum.quantity}" not in self.hidden))
            for item in told.equipment
        )
        return Design(equipment, tuple(route for route in told.routes if _key_of(route, told) not in self.hidden))


def draw_case(rng: Draws, level: int, with_gaps: bool) -> Case:
    design = size(rng, draw_topology(rng, level), level)
    correction = None
    if level == 3:
        design, correction = _corrected(rng, design)
    _require_no_defaults(design)
    hidden = _gaps(rng, design, level, correction) if with_gaps else ()
    return Case(design, hidden, correction, _surroundings(rng, design, level), rng.word())


def scored_plant(case: Case) -> object:
    """What decides the split: the same plant falls in the same split however it is told."""
    return reference_for(case.design).plant()


def _key_of(route: Connection, design: Design) -> str:
    if route.medium != "liquid":
        return f"{route.medium}_routing"
    if design[route.target].role == "separator":
        return f"{route.target}.source"
    return f"{route.source}.outlet" if design[route.source].role == "separator" else "digestate_cascade"


def _corrected(rng: Draws, design: Design) -> tuple[Design, Correction]:
    """Changes one value, by far more than its tolerance."""
    steps = {
        "T_ad": rng.choice((-3, -2, 2, 3)),
        "V_gas": rng.choice((-1, 1)) * rng.integer(40, 120, 5),
        "height": rng.choice((-1, -0.5, 0.5, 1)),
        "fill_fraction": -rng.decimal(0.05, 0.09),
        "P_el_nom": rng.integer(30, 120, 5),
        "capacity_m3h": rng.integer(30, 120, 5),
    }
    item = rng.choice([item for item in design.equipment if item.kind in ("digester", "chp", "upgrading")])
    require("fuel_input" not in item.numbers, "a new rating would leave the efficiencies in doubt")
    old = rng.choice([datum for datum in item.data if datum.quantity in steps])
    new = old._replace(value=round(item.numbers[old.quantity] + steps[old.quantity], 2))
    return design.with_datum(item.id, new), Correction(item.id, old)


def _require_no_defaults(design: Design) -> None:
    for part in reference_for(design).parts:
        defaults = dict(BUILDER_DEFAULTS)
        if kind := part.measures.get("separator_type"):
            defaults["separation_efficiency"] = _DEFAULT_SEPARATION[str(kind.value)]
        for name, measure in part.measures.items():
            if not isinstance(measure.value, str):
                distance = abs(measure.value - float(defaults[name]))
                require(distance > measure.high - measure.low, "a value lies near the builder's default")


def _gaps(rng: Draws, design: Design, level: int, correction: Correction | None) -> tuple[str, ...]:
    """A few quantities, each for all components or for some, and perhaps a route."""
    holders: dict[str, list[str]] = {}
    for item in design.equipment:
        for quantity, value, _ in item.data:
            is_corrected = correction and (correction.id, correction.superseded.quantity) == (item.id, quantity)
            if quantity in _HIDEABLE and value != BUILDER_DEFAULTS.get(quantity) and not is_corrected:
                holders.setdefault(quantity, []).append(f"{item.id}.{quantity}")
    quantities = rng.sample(list(holders), level + rng.integer(1, 3))
    if not set(quantities) & set(UNGUESSABLE):
        require("V_gas" in holders, "the gaps could be guessed")
        quantities.append("V_gas")
    hidden = []
    for keys in (holders[quantity] for quantity in quantities):
        hidden += keys if rng.chance(0.6) else rng.sample(keys, rng.integer(1, len(keys)))
    if rng.chance(0.25):
        hidden.append("digestate_cascade")
    if len(design.of_role("chp", "upgrading")) > 1 and rng.chance(0.35):
        hidden.append("gas_routing")
    hidden += [f"{item.id}.source" for item in design.of_role("separator") if rng.chance(0.5)]
    return tuple(sorted(hidden))


def _surroundings(rng: Draws, design: Design, level: int) -> Surroundings:
    volume_m3 = sum(map(liquid_m3, design.of_role("digester", "post_digester")))
    absent = rng.choice(("", "planned_store", "retired_chp")) if level > 1 else ""
    return Surroundings(
        silage_t_per_day=volume_m3 // rng.integer(200, 300),
        slurry_m3_per_day=volume_m3 // rng.integer(150, 400),
        pit_m3=rng.integer(60, 320, 10),
        asides=tuple(rng.sample(("agitators", "condensate", "silo", "gas_cleaning", "pumps"), rng.integer(2, 3))),
        absent=absent,
        absent_size=rng.integer(2500, 6000, 100) if absent == "planned_store" else rng.integer(80, 250, 10),
    )
