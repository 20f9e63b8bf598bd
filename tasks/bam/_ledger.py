"""What the two ledgers share: the ranking, its tie rule, and the near ties that put that rule to work."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ...graders import Integer, ListOf
from ..draws import Draws
from ._recording import LAYERS, Floats, Recording

RANKING = ListOf(item=Integer())

RANKING_RULE = """\
`ranking` lists the six layer numbers in descending order of the key floor(1000·x + 0.5), where x is the pass's \
`{value}`. Of equal keys the lower layer comes first. Null values come last, in layer order. The key serves for the \
order alone: report the values unrounded."""


@dataclass(frozen=True)
class Ledger:
    """`value` is the field that is ranked. It is linear in `channel`, whose rows count with `weights`."""

    value: str
    row: Callable[[Recording], dict[str, Any]]
    channel: str
    step: float
    weights: Callable[[Recording], Floats]

    def table(self, recordings: Sequence[Recording]) -> dict[str, Any]:
        rows = [{"layer": layer, **self.row(recording)} for layer, recording in zip(LAYERS, recordings, strict=True)]
        return {"rows": rows, "ranking": rank(self.values(rows))}

    def values(self, rows: Sequence[dict[str, Any]]) -> list[float | None]:
        return [row[self.value] for row in rows]

    def traits(self, answer: dict[str, Any]) -> set[str]:
        """What in this answer a mistake of ranking depends on."""
        values = self.values(answer["rows"])
        known = [value for value in values if value is not None]
        tied = [(first, second) for first, second in combinations(known, 2) if _key(first) == _key(second)]
        traits = {
            "distinct_keys": len(set(map(_key, known))) > 1,
            "ranked_out_of_order": answer["ranking"] != list(LAYERS),
            "equal_keys": bool(tied),
            "tie_against_raw_order": any(second - first > 1e-6 for first, second in tied),
            "some_null": 0 < len(known) < len(values),
        }
        return {name for name, holds in traits.items() if holds}

    def bring_close(self, recordings: Sequence[Recording], rng: Draws) -> None:
        """Moves the two closest passes to within a thousandth, the later one higher. Mostly they then share a key."""
        valued = [(self.row(recording)[self.value], recording) for recording in recordings]
        pairs = list(combinations([(value, recording) for value, recording in valued if value], 2))
        if pairs:
            pair = min(pairs, key=lambda pair: abs(pair[0][0] - pair[1][0]))
            key = _key((pair[0][0] + pair[1][0]) / 2)
            offsets = (-0.25, 0.25) if rng.chance(0.75) else (0.25, 0.75)
            for (_, recording), offset in zip(pair, offsets, strict=True):
                self._tune(recording, (key + offset) / 1000)

    def _tune(self, recording: Recording, target: float) -> None:
        """Changes the sensor's gain, and then the first few rows by one step of its converter."""
        values, weights = recording.channels[self.channel], self.weights(recording)
        counted = np.flatnonzero(weights > 0)
        shortfall = target - self.row(recording)[self.value]
        gain = round(1 + shortfall / math.fsum(values[weights != 0] * weights[weights != 0]), 6)
        values[:] = np.rint(values * gain / self.step) * self.step
        shortfall = target - self.row(recording)[self.value]
        reached = np.cumsum(np.append(0, weights[counted])) * self.step
        values[counted[: np.abs(reached - abs(shortfall)).argmin()]] += math.copysign(self.step, shortfall)


def rank(values: Sequence[float | None]) -> list[int]:
    keys = [math.inf if value is None else -_key(value) for value in values]
    return [layer for _, layer in sorted(zip(keys, LAYERS, strict=True))]


def is_firm(values: Sequence[float | None]) -> bool:
    """Whether the ranking stands when any one value moves by 1e-7."""
    return all(
        rank([*values[:index], value + shift, *values[index + 1 :]]) == rank(values)
        for index, value in enumerate(values)
        if value is not None
        for shift in (-1e-7, 1e-7)
    )


def _key(value: float) -> int:
    return math.floor(1000 * value + 0.5)
