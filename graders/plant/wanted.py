"""The plant that is wanted: what it must have, what it may have, and the values that are accepted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .graph import SCORABLE, Component, Connection, Plant

#: The kinds of component, by the names that a data point's reference gives them.
KINDS: Mapping[str, str] = {
    "Digester": "digester",
    "CHP": "chp",
    "BiogasUpgrading": "upgrading",
    "Separator": "separator",
    "GasStorage": "storage",
    "Flare": "flare",
    "HeatingSystem": "heating",
    "Boiler": "boiler",
    "Mixer": "mixer",
}

_SLACK = 1e-9


@dataclass(frozen=True)
class Measure:
    """A number is accepted from `low` to `high` inclusive, and a text if it is among `choices`."""

    value: float | str
    low: float = 0.0
    high: float = 0.0
    choices: tuple[str, ...] = ()
    obligation: str = "given"  # how the input tells it, in the benchmark's words; this has no effect on the score

    def admits(self, value: object) -> bool:
        if isinstance(self.value, str):
            return isinstance(value, str) and value in self.choices
        if isinstance(value, bool) or not isinstance(value, int | float):
            return False
        return self.low - _SLACK <= value <= self.high + _SLACK


@dataclass(frozen=True)
class Part:
    """A component of the reference. `parameters` may hold some that are not scored, such as a fill fraction."""

    id: str
    kind: str
    parameters: Mapping[str, Measure] = field(default_factory=dict)
    required: bool = True
    label: str = ""

    @property
    def measures(self) -> dict[str, Measure]:
        return {name: self.parameters[name] for name in SCORABLE[self.kind] if name in self.parameters}


@dataclass(frozen=True)
class Reference:
    """`optional` holds those of the `connections` that a plant may leave out."""

    parts: tuple[Part, ...]
    connections: tuple[Connection, ...]
    optional: frozenset[Connection] = frozenset()

    @property
    def required_connections(self) -> list[Connection]:
        return [connection for connection in self.connections if connection not in self.optional]

    def plant(self) -> Plant:
        """The plant that has everything, at the reference's own values."""
        components = tuple(
            Component(part.id, part.kind, {name: measure.value for name, measure in part.measures.items()})
            for part in self.parts
        )
        return Plant(components, self.connections)
