"""Random draws that are the same on every machine and under every version of Python and numpy."""

import hashlib
import math
from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")

_DECIMALS = Context(prec=28, rounding=ROUND_HALF_EVEN)  # whatever context the caller has set


class Redraw(Exception):
    """Raised when a drawn case would make an unfair task. Another case is then drawn in its place."""


def require(condition: object, reason: str) -> None:
    """Rejects the drawn case unless the condition holds.

    A condition on computed values must keep clear of rounding noise, or two CPUs may give different tasks.
    """
    if not condition:
        raise Redraw(reason)


class Draws:
    """The random generator that families draw from.

    It makes 64-bit words by hashing a key and a counter with SHA-256, and turns them into short decimals without
    floating-point arithmetic that could differ between machines.
    """

    def __init__(self, *key: str | int) -> None:
        self._key = hashlib.sha256(ascii(key).encode()).digest()
        self._counter = 0

    def word(self) -> int:
        self._counter += 1
        return int.from_bytes(hashlib.sha256(self._key + self._counter.to_bytes(8)).digest()[:8])

    def integer(self, low: int, high: int, step: int = 1) -> int:
        """Draws one of low, low + step, and so on, up to and including high."""
        if high < low:
            raise ValueError(f"there is no integer from {low} to {high}")
        return low + step * (self.word() % ((high - low) // step + 1))

    def decimal(self, low: float, high: float, digits: int = 2) -> float:
        """Draws a number with at most `digits` decimal places, from low to high inclusive."""
        first, last = (round(Decimal(repr(bound)).scaleb(digits, _DECIMALS)) for bound in (low, high))
        return float(f"{self.integer(first, last)}e{-digits}")

    def scientific(self, low: float, high: float, figures: int = 3) -> float:
        """Draws a number with `figures` significant figures, evenly on a logarithmic scale from low to high."""
        first, last = Decimal(repr(low)), Decimal(repr(high))
        with localcontext(_DECIMALS):
            value = first * (last / first) ** (Decimal(self.word()) / 2**64)
            return float(f"{value:.{figures - 1}e}")

    def chance(self, probability: float) -> bool:
        return self.word() < probability * 2**64

    def choice(self, options: Sequence[T]) -> T:
        return options[self.word() % len(options)]

    def weighted(self, weights: Sequence[float]) -> int:
        """Draws the index of one of the weights, with a chance in proportion to that weight."""
        point = self.word() / 2**64 * math.fsum(weights)
        for place, weight in enumerate(weights):
            if (point := point - weight) < 0:
                return place
        return len(weights) - 1

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.word())

    def sample(self, items: Sequence[T], count: int) -> list[T]:
        return self.shuffled(items)[:count]

    def uniform_array(self, count: int) -> "NDArray[np.float64]":
        """Draws an array of uniform noise in [0, 1), from the raw words of numpy's PCG64."""
        import numpy as np

        return (np.random.PCG64(self.word()).random_raw(count) >> np.uint64(11)) * 2.0**-53

    def bell_array(self, count: int) -> "NDArray[np.float64]":
        """Draws an array of nearly normal noise, with mean 0 and variance 1.

        Each value is a sum of four uniform ones, because true normals need `log` and `cos`, which differ between CPUs.
        """
        import numpy as np

        raw = np.random.PCG64(self.word()).random_raw(count).astype("<u8", copy=False).view("<u2")
        total = raw[0::4].astype(np.int32) + raw[1::4] + raw[2::4] + raw[3::4]
        return (total - 131070) * (1.7320508075688772 / 65536)
