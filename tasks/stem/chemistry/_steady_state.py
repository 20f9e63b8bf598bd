"""The steady state of a network of first-order steps, which enzymes, channels and catalysts share."""

from collections.abc import Iterable

import numpy as np

#: (from state, to state, forward rate, reverse rate)
Step = tuple[int, int, float, float]


def occupancies(steps: Iterable[Step], count: int) -> list[float]:
    """The share of each of `count` connected states: the null vector of the rate matrix, with unit sum."""
    rates = np.zeros((count, count))
    for source, target, forward, reverse in steps:
        rates[target, source] += forward
        rates[source, target] += reverse
    rates -= np.diag(rates.sum(axis=0))
    rates[0] = 1
    return np.linalg.solve(rates, np.eye(count)[0]).tolist()
