"""Draws which tanks and units a plant has, and how they are joined."""

from dataclasses import dataclass, field
from itertools import pairwise

from ....graders.plant import Connection
from ...draws import Draws, require

_PREFIXES = {
    "digester": "F",
    "post_digester": "N",
    "store": "G",
    "separator": "S",
    "chp": "B",
    "upgrading": "A",
    "heating": "H",
}
_TANK_COUNTS = {1: range(2, 7), 2: range(4, 9), 3: range(8, 13)}


@dataclass
class Topology:
    """`roles` is in the order of flow."""

    roles: dict[str, str] = field(default_factory=dict)
    routes: list[Connection] = field(default_factory=list)
    open_stores: list[str] = field(default_factory=list)

    def add(self, role: str, count: int = 1) -> list[str]:
        before = sum(other == role for other in self.roles.values())
        names = [f"{_PREFIXES[role]}{before + number + 1}" for number in range(count)]
        self.roles |= dict.fromkeys(names, role)
        return names

    def join(self, sources: list[str], targets: list[str], medium: str = "liquid") -> None:
        self.routes += [Connection(source, target, medium) for source in sources for target in targets]

    def chain(self, names: list[str]) -> None:
        self.routes += [Connection(source, target, "liquid") for source, target in pairwise(names)]


def draw_topology(rng: Draws, level: int) -> Topology:
    plant = Topology()
    line_count = rng.choice({1: (1,), 2: (1, 2, 2), 3: (2, 3, 3)}[level])
    lines = [_add_line(rng, plant, alone=line_count == 1) for _ in range(line_count)]
    ends = [end for _, line_ends in lines for end in line_ends]
    stores = _add_stores(rng, plant, ends, level)
    require(sum(len(tanks) for tanks, _ in lines) + len(stores) in _TANK_COUNTS[level], "too few or too many tanks")

    for tanks, _ in lines:
        if level > 1 and plant.roles[tanks[-1]] == "post_digester" and rng.chance(0.45):
            plant.join([tanks[-1]], [rng.choice([name for name in tanks if plant.roles[name] == "digester"])])
    if level > 1 and rng.chance(0.55):
        plant.open_stores.append(stores[-1])
    if "S1" not in plant.roles and rng.chance(0.45):
        plant.join([rng.choice([*ends, *stores])], plant.add("separator"))
        if level > 1 and rng.chance(0.4):
            plant.join(["S1"], [rng.choice(lines)[0][0]])

    covered = [name for name in stores if name not in plant.open_stores]
    chps = _add_consumers(rng, plant, [tanks for tanks, _ in lines], covered, level)
    if level > 1 and chps and rng.chance(0.65):
        for circuit in plant.add("heating", rng.integer(1, min(2, line_count))):
            plant.join(sorted(rng.sample(chps, rng.choice((1, 1, 2)))), [circuit], "heat")
    return plant


def _add_line(rng: Draws, plant: Topology, alone: bool) -> tuple[list[str], list[str]]:
    """Adds digesters, side by side or in series, and mostly a post-digester.

    Returns the tanks, and those that end the line.
    """
    digesters = plant.add("digester", rng.choice((1, 2, 2, 3) if alone else (1, 1, 2)))
    ends = digesters
    if rng.chance(0.3):
        plant.chain(digesters)
        ends = digesters[-1:]
    after = plant.add("post_digester", rng.choice((0, 1, 1, 1, 1, 2) if alone else (0, 1, 1, 1, 1)))
    plant.join(ends, after[:1])
    plant.chain(after)
    return [*digesters, *after], after[-1:] or ends


def _add_stores(rng: Draws, plant: Topology, ends: list[str], level: int) -> list[str]:
    """The lines run into one store or into several, in one case in three by way of a separator."""
    if level > 1 and rng.chance(0.33):
        separated = rng.choice(ends)
        plant.join([separated], plant.add("separator"))
        ends = ["S1" if end == separated else end for end in ends]
    stores = plant.add("store", rng.choice({1: (1, 1, 2), 2: (1, 2, 2), 3: (2, 3, 3, 4)}[level]))
    if len(stores) > 1 and len(ends) > 1 and rng.chance(0.6):
        cut = rng.integer(1, len(ends) - 1)
        plant.join(ends[:cut], stores[:1])
        plant.join(ends[cut:], stores[1:2])
        plant.join(stores[:2] if rng.chance(0.6) else [rng.choice(stores[:2])], stores[2:3])
        plant.chain(stores[2:])
    elif len(stores) == 2 and len(ends) == 1 and rng.chance(0.4):
        plant.join(ends, stores)
    else:
        plant.join(ends, stores[:1])
        plant.chain(stores)
    return stores


def _add_consumers(rng: Draws, plant: Topology, lines: list[list[str]], stores: list[str], level: int) -> list[str]:
    """All tanks share one gas line, or each line of tanks has a consumer of its own. Gives the CHP units."""
    count = rng.choice({1: (1,), 2: (1, 2, 2, 2), 3: (2, 2, 3)}[level])
    upgrading = int(rng.chance(0.35))
    chps = plant.add("chp", count - upgrading)
    consumers = [*chps, *plant.add("upgrading", upgrading)]
    if count == 1 or len(lines) == 1 or (count == 2 and rng.chance(0.3)):
        plant.join([*(tank for tanks in lines for tank in tanks), *stores], consumers, "gas")
        return chps
    turns = rng.shuffled(consumers)
    for number, tanks in enumerate(lines):
        plant.join(tanks, sorted(turns[number :: len(lines)]) or [rng.choice(turns)], "gas")
    for store in stores:
        plant.join([store], [rng.choice(turns)], "gas")
    return chps
