"""Arranges a JSON Lines file so that the `datasets` library loads it unchanged."""

import json
import math
from collections import defaultdict
from typing import Any


class Shapes:
    """Tells which rows have a structure that no earlier row had, so that those can be written first.

    `datasets` fixes its column types from a file's first 10 MB. Once it has seen two different sets of keys in one
    place, it keeps that place as free JSON, and nothing there counts as new any more.
    """

    def __init__(self) -> None:
        self._seen: defaultdict[tuple[str, ...], set[object]] = defaultdict(set)
        self._free: set[tuple[str, ...]] = set()

    def add(self, value: Any, place: tuple[str, ...] = ()) -> bool:
        """Notes the value's structure, and tells whether it is new."""
        if place in self._free:
            return False
        shape, seen = frozenset(value) if isinstance(value, dict) else type(value), self._seen[place]
        new = shape not in seen
        seen.add(shape)
        if isinstance(value, dict):
            if sum(isinstance(other, frozenset) for other in seen) > 1:
                self._free.add(place)
                return True
            return new | bool(sum(self.add(item, (*place, key)) for key, item in value.items()))
        if isinstance(value, list):
            return new | bool(sum(self.add(item, (*place, "[]")) for item in value))
        return new


def loadable(argument: Any) -> Any:
    """Returns a tool's argument, as JSON text if `datasets` would cut a number in it to ten decimals or 64 bits."""
    return argument if _survives(argument) else json.dumps(argument, ensure_ascii=False)


def _survives(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_survives, value.values() if isinstance(value, dict) else value))
    if isinstance(value, int | float):
        return abs(value) < 1e15 and math.isclose(round(value, 10), value, rel_tol=1e-8)
    return True
