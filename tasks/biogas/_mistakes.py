"""Plausible wrong plants, made by editing the reference. Each is listed only where it must differ from it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from ...graders.plant import Component, Connection, Plant, Reference
from ._datapoint import DataPoint

#: What the configurator takes for an argument that is left out.
BUILDER_DEFAULTS: Mapping[str, float | str] = {
    "V_liq": 1050.0,
    "V_gas": 150.0,
    "T_ad": 315.15,
    "P_el_nom": 500.0,
    "eta_el": 0.40,
    "eta_th": 0.45,
    "capacity_m3h": 500.0,
    "ch4_recovery": 0.98,
    "ch4_content_in": 0.55,
    "ch4_content_out": 0.97,
    "separator_type": "screw_press",
    "target_temperature": 315.15,
    "heat_loss_coefficient": 0.5,
}
ZERO_CELSIUS_K = 273.15


class Mistake(NamedTuple):
    name: str
    explanation: str
    plant: Plant
    asks: bool = True


def common_mistakes(point: DataPoint) -> Iterator[Mistake]:
    reference, plant = point.reference, point.reference.plant()
    kinds = {part.id: part.kind for part in reference.parts}
    tanks = [name for name, kind in kinds.items() if kind == "digester"]
    pipes = [item for item in reference.required_connections if item.medium == "liquid"]

    yield from _with_wrong_values(
        "celsius",
        "Gives the tanks' temperatures in degrees Celsius, where the builder takes kelvin.",
        reference,
        lambda key, value: round(value - ZERO_CELSIUS_K, 2) if key.endswith(".T_ad") else value,
    )
    for guess in _with_wrong_values(
        "guesses-defaults",
        "Takes the builder's defaults for the missing values instead of asking for them.",
        reference,
        lambda key, value: BUILDER_DEFAULTS.get(key.rpartition(".")[2], value) if key in point.missing else value,
    ):
        yield guess._replace(asks=False)
    if pipes and not reference.optional.intersection(pipes):
        kept = tuple(item for item in plant.connections if item != pipes[-1])
        yield Mistake("omits-pipe", "Leaves out one of the digestate pipes.", replace(plant, connections=kept))
    if len(tanks) > 1 and (back := Connection(tanks[-1], tanks[0], "liquid")) not in plant.connections:
        explanation = "Adds a return pipe from the last tank to the first, which the plant does not have."
        yield Mistake("invents-return-pipe", explanation, with_connections(plant, back))
    if tanks:
        explanation = "Models the slurry pit, which is not part of the model, as one more tank."
        pit = with_tank(plant, tanks[0], {"V_liq": 180, "V_gas": 50, "T_ad": 288.15})
        yield Mistake(
            "models-pit", explanation, with_connections(pit, Connection(pit.components[-2].id, tanks[0], "liquid"))
        )

    tank_of = {
        target: source for source, target, _ in plant.connections if source in tanks and kinds[target] == "storage"
    }
    flares = [name for name, kind in kinds.items() if kind == "flare"]
    if flares and tank_of and (line := Connection(next(iter(tank_of)), flares[0], "gas")) not in plant.connections:
        explanation = "Pipes a gas storage straight to the flare, which belongs to the gas consumer."
        yield Mistake("pipes-gas-to-flare", explanation, with_connections(plant, line))
    direct = tuple(item._replace(source=tank_of.get(item.source, item.source)) for item in plant.connections)
    if any(item.source in tank_of for item in reference.required_connections):
        explanation = "Takes the gas straight from the tanks, and not from their storages."
        yield Mistake("bypasses-storages", explanation, replace(plant, connections=tuple(dict.fromkeys(direct))))


def with_connections(plant: Plant, *connections: Connection) -> Plant:
    return replace(plant, connections=(*plant.connections, *connections))


def with_tank(plant: Plant, like: str, values: Mapping[str, float]) -> Plant:
    """Adds a tank and its storage, under the next id in the series of another tank."""
    taken = {component.id for component in plant.components}
    series = (f"{like.rstrip('0123456789')}{number}" for number in count(1))
    name = next(name for name in series if not taken & {name, f"{name}_storage"})
    added = (Component(name, "digester", values), Component(f"{name}_storage", "storage", {}))
    return Plant((*plant.components, *added), (*plant.connections, Connection(name, added[1].id, "gas")))


def _with_wrong_values(
    name: str, explanation: str, reference: Reference, change: Callable[[str, Any], Any]
) -> Iterator[Mistake]:
    """The reference with its values changed, if a component then fits no part of its kind."""
    plant = reference.plant()
    changed = tuple(
        replace(item, values={key: change(f"{item.id}.{key}", value) for key, value in item.values.items()})
        for item in plant.components
    )
    fits_nowhere = (
        not any(
            all(measure.admits(item.values.get(key)) for key, measure in part.measures.items())
            for part in reference.parts
            if part.kind == item.kind
        )
        for item in changed
    )
    if any(fits_nowhere):
        yield Mistake(name, explanation, replace(plant, components=changed))
