"""Draws a report's graph: which checks it makes, and how far back it derives their inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from ...draws import Draws, require
from .flow import COOLING, LOAD, PUMPING
from .quantities import Calculation
from .strength import JOINTS, MACHINE, PRESSURE

CALCULATIONS = (*LOAD, *PUMPING, *COOLING, *PRESSURE, *JOINTS, *MACHINE)
DESIGNS = {one.symbol: [other for other in CALCULATIONS if other.symbol == one.symbol] for one in CALCULATIONS}
CHECKS = tuple(symbol for symbol in DESIGNS if symbol.startswith("RF_"))


@dataclass(frozen=True)
class Outline:
    """`plant` has a calculation for every derived quantity. Only those in `sections` are worked in the report."""

    plant: Mapping[str, Calculation]
    sections: frozenset[str]


def draw_outline(rng: Draws, size: int, least_checks: int) -> Outline:
    """Grows the report, a check or a derivation at a time, to at most `size` sections."""
    plant = {symbol: rng.choice(designs) for symbol, designs in DESIGNS.items()}

    def derived_inputs(symbol: str) -> set[str]:
        return plant.keys() & plant[symbol].inputs

    @cache
    def ancestors(symbol: str) -> set[str]:
        return derived_inputs(symbol).union(*map(ancestors, derived_inputs(symbol)))

    def open_inputs(sections: set[str]) -> set[str]:
        return {name for symbol in sections for name in derived_inputs(symbol)} - sections

    def closed(sections: set[str]) -> set[str]:
        """Nothing is given that depends on a section, since a correction could not be carried through it."""
        needed = {name for name in open_inputs(sections) if not plant[name].may_be_given or ancestors(name) & sections}
        return closed(sections | needed) if needed else sections

    sections: set[str] = set()
    while True:
        moves = [check for check in CHECKS if check not in sections]
        if len(CHECKS) - len(moves) >= least_checks:
            moves = rng.shuffled(sorted(open_inputs(sections))) + rng.shuffled(moves)
        else:
            moves = rng.shuffled(moves)
        grown = (closed(sections | {move}) for move in moves)
        if not (larger := next((each for each in grown if len(each) <= size), None)):
            require(len(sections) >= size - 1, "the report is too short")
            return Outline(plant, frozenset(sections))
        sections = larger
