"""Plausible wrong plants, made by editing the reference. Each gives None unless it must differ from it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from ....graders.plant import Component, Connection, Plant, Reference
from ...mistakes import mistake
from .._datapoint import DataPoint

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


@mistake("Gives the tanks' temperatures in degrees Celsius, where the builder takes kelvin.")
def celsius(point: DataPoint) -> Plant | None:
    return _with_wrong_values(
        point.reference, lambda key, value: round(value - ZERO_CELSIUS_K, 2) if key.endswith(".T_ad") else value
    )


@mistake("Takes the builder's defaults for the missing values instead of asking for them.")
def guesses_defaults(point: DataPoint) -> Plant | None:
    return _with_wrong_values(
        point.reference,
        lambda key, value: BUILDER_DEFAULTS.get(key.rpartition(".")[2], value) if key in point.missing else value,
    )


@mistake("Leaves out one of the digestate pipes.")
def omits_pipe(point: DataPoint) -> Plant | None:
    plant = point.reference.plant()
    pipes = [item for item in point.reference.required_connections if item.medium == "liquid"]
    if not pipes:
        return None
    return replace(plant, connections=tuple(item for item in plant.connections if item != pipes[-1]))


@mistake("Adds a return pipe from the last tank to the first, which the plant does not have.")
def invents_return_pipe(point: DataPoint) -> Plant | None:
    tanks = _ids(point, "digester")
    return _with_new(point, Connection(tanks[-1], tanks[0], "liquid")) if len(tanks) > 1 else None


@mistake("Models the slurry pit, which is not part of the model, as one more tank.")
def models_pit(point: DataPoint) -> Plant | None:
    if not (tanks := _ids(point, "digester")):
        return None
    plant = with_tank(point.reference.plant(), tanks[0], {"V_liq": 180, "V_gas": 50, "T_ad": 288.15})
    return with_connections(plant, Connection(plant.components[-2].id, tanks[0], "liquid"))


@mistake("Pipes a gas storage straight to the flare, which belongs to the gas consumer.")
def pipes_gas_to_flare(point: DataPoint) -> Plant | None:
    storages, flares = list(_tanks_by_storage(point)), _ids(point, "flare")
    return _with_new(point, Connection(storages[0], flares[0], "gas")) if storages and flares else None


@mistake("Takes the gas straight from the tanks, and not from their storages.")
def bypasses_storages(point: DataPoint) -> Plant | None:
    plant, tank_of = point.reference.plant(), _tanks_by_storage(point)
    if not any(item.source in tank_of for item in point.reference.required_connections):
        return None
    direct = (item._replace(source=tank_of.get(item.source, item.source)) for item in plant.connections)
    return replace(plant, connections=tuple(dict.fromkeys(direct)))


COMMON_MISTAKES = (
    celsius,
    guesses_defaults,
    omits_pipe,
    invents_return_pipe,
    models_pit,
    pipes_gas_to_flare,
    bypasses_storages,
)


def with_connections(plant: Plant, *connections: Connection) -> Plant:
    return replace(plant, connections=(*plant.connections, *connections))


def with_tank(plant: Plant, like: str, values: Mapping[str, float]) -> Plant:
    """Adds a tank and its storage, under the next id in the series of another tank."""
    taken = {component.id for component in plant.components}
    series = (f"{like.rstrip('0123456789')}{number}" for number in count(1))
    name = next(name for name in series if not taken & {name, f"{name}_storage"})
    added = (Component(name, "digester", values), Component(f"{name}_storage", "storage", {}))
    return Plant((*plant.components, *added), (*plant.connections, Connection(name, added[1].id, "gas")))


def _ids(point: DataPoint, kind: str) -> list[str]:
    return [part.id for part in point.reference.parts if part.kind == kind]


def _tanks_by_storage(point: DataPoint) -> dict[str, str]:
    tanks, storages = _ids(point, "digester"), _ids(point, "storage")
    return {
        target: source for source, target, _ in point.reference.connections if source in tanks and target in storages
    }


def _with_new(point: DataPoint, connection: Connection) -> Plant | None:
    return None if connection in point.reference.connections else with_connections(point.reference.plant(), connection)


def _with_wrong_values(reference: Reference, change: Callable[[str, Any], Any]) -> Plant | None:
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
    return replace(plant, components=changed) if any(fits_nowhere) else None
