"""A plant as plain data, and how it is read from JSON that a submitted program may have forged."""

import json
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

MAX_COMPONENTS = 64  # the pairing search holds a set of components in one 64-bit word
MAX_CONNECTIONS = 2000
MAX_JSON_BYTES = 1 << 20

#: The parameters that can be scored, by the kind of component.
SCORABLE: Mapping[str, tuple[str, ...]] = {
    "digester": ("V_liq", "V_gas", "T_ad"),
    "chp": ("P_el_nom", "eta_el", "eta_th"),
    "upgrading": ("capacity_m3h", "ch4_recovery", "ch4_content_in", "ch4_content_out"),
    "separator": ("separator_type", "separation_efficiency", "ts_solid_target", "n_to_solid", "p_to_solid"),
    "storage": ("capacity_m3", "storage_type"),
    "flare": ("destruction_efficiency",),
    "heating": ("target_temperature", "heat_loss_coefficient"),
    "boiler": (),
    "mixer": (),
}


class Malformed(ValueError):
    """The text is not a plant in its serialised form."""


class TooLarge(ValueError):
    """The plant is past a limit on its size, or on the work of pairing it."""


class Connection(NamedTuple):
    source: str
    target: str
    medium: str  # "liquid", "gas" or "heat" in a reference; any text in a submitted plant

    def __str__(self) -> str:
        return f"{self.source} -> {self.target} ({self.medium})"


@dataclass(frozen=True)
class Component:
    id: str
    kind: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Plant:
    """Ids are unique, and connections join known components and are not repeated."""

    components: tuple[Component, ...]
    connections: tuple[Connection, ...]


def read_plant(text: str | bytes) -> Plant:
    """The plant in its serialised form. A ValueError says what is wrong with it."""
    if len(text) > MAX_JSON_BYTES:
        raise TooLarge(f"the plant takes more than {MAX_JSON_BYTES} bytes as JSON")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"the plant is not JSON: {error}") from None
    if not isinstance(data, dict):
        raise Malformed("there is no plant: expected an object with `components` and `connections`")

    components: dict[str, Component] = {}
    for index, entry in enumerate(_entries(data, "components", MAX_COMPONENTS)):
        name, kind = _texts(entry, f"components[{index}]", "component_id", "component_type")
        if name in components:
            raise Malformed(f"components[{index}].component_id: {reprlib.repr(name)} is used twice")
        components[name] = Component(name, kind, {key: entry[key] for key in SCORABLE.get(kind, ()) if key in entry})
    if not components:
        raise Malformed("components: the plant has none")

    connections = []
    for index, entry in enumerate(_entries(data, "connections", MAX_CONNECTIONS)):
        connection = Connection(*_texts(entry, f"connections[{index}]", "from", "to", "type"))
        for end in (connection.source, connection.target):
            if end not in components:
                raise Malformed(f"connections[{index}]: there is no component {reprlib.repr(end)}")
        connections.append(connection)
    return Plant(tuple(components.values()), tuple(dict.fromkeys(connections)))


def _entries(data: dict[str, Any], key: str, most: int) -> list[Any]:
    entries = data.get(key)
    if not isinstance(entries, list):
        raise Malformed(f"{key}: expected a list")
    if len(entries) > most:
        raise TooLarge(f"the plant has {len(entries)} {key}, and at most {most} can be scored")
    return entries


def _texts(entry: object, where: str, *keys: str) -> list[str]:
    if not isinstance(entry, dict):
        raise Malformed(f"{where}: expected an object")
    for key in keys:
        if not isinstance(entry.get(key), str):
            raise Malformed(f"{where}.{key}: expected a string")
    return [entry[key] for key in keys]
