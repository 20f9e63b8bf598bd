"""Draws that the families share: like features, the values of a change, and a pose."""

from typing import TypeVar

from ..draws import Draws
from ._generated import Case
from ._solids import Pose

P = TypeVar("P")


def distinct(rng: Draws, count: int, low: float, high: float) -> list[float]:
    """Sizes in tenths of a millimetre, at least 0.3 apart."""
    picks = sorted(rng.sample(range(round(low * 10), round(high * 10) + 1 - 2 * (count - 1)), count))
    return rng.shuffled([(tenths + 2 * rank) / 10 for rank, tenths in enumerate(picks)])


def like_sizes(rng: Draws, level: int, low: float, high: float) -> list[float]:
    """The size to change, for each feature of its kind: two that differ at level 1, and then three that are equal."""
    return distinct(rng, 2, low, high) if level == 1 else [rng.decimal(low, high, 1)] * 3


def values_around(rng: Draws, present: float, limits: tuple[float, float]) -> tuple[float, ...]:
    """A nominal length, then three hidden ones that include one on each side of the present length."""
    low, middle, high = (round(length * 100) for length in (limits[0], present, limits[1]))
    below, above = range(low, middle - 49), range(middle + 50, high + 1)
    nominal = rng.choice([hundredths for hundredths in (*below, *above) if hundredths % 10 == 0])
    hidden: list[int] = []
    for side in (below, above, (*below, *above)):
        hidden.append(
            rng.choice([size for size in side if all(abs(size - taken) >= 20 for taken in (nominal, *hidden))])
        )
    return tuple(hundredths / 100 for hundredths in (nominal, *rng.shuffled(hidden)))


def resizing(rng: Draws, level: int, part: P, sizes: list[float], down: float, up: float) -> Case[P]:
    """The case in which one of the sizes changes, by at most `down` or `up`."""
    chosen = rng.integer(0, len(sizes) - 1)
    limits = round(sizes[chosen] - down, 1), round(sizes[chosen] + up, 1)
    return Case(part, chosen, limits, values_around(rng, sizes[chosen], limits), pose(rng, level))


def pose(rng: Draws, level: int) -> Pose:
    if level < 3:
        return Pose()
    x, y, z = (rng.integer(10, 99) * rng.choice((-1, 1)) for _ in range(3))
    shift = rng.decimal(-200, 200), rng.decimal(-200, 200), rng.decimal(-200, 200)
    return Pose((x, y, z), rng.decimal(25, 175, 1), shift)
