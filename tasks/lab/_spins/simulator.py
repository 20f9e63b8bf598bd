"""Exact dynamics of spins with flip-flop and Ising couplings, in kHz and ms.

The Hamiltonian conserves the number of spins that are up, so each such sector is diagonalised on its own. A model is
one vector: the detuning of each spin, then J for each pair of spins, then K for each pair, in the order of `pairs`.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
State = tuple[int, ...]

#: The spins that can be flipped and read. They come first in a model.
NAMES = "ABCD"
SHOTS = 10_000
READOUT_ERROR = 0.02
LONGEST_MS = 8
JUDGED_MS = (9, 10, 11, 12, 14)


class Sector(NamedTuple):
    """The states with one number of spins up. Each column of `hops` is a state, another, and the J that joins them."""

    states: list[State]
    up: Array
    both_up: Array
    hops: Indices


def pairs(spins: int) -> list[tuple[int, int]]:
    return list(combinations(range(spins), 2))


def spins_in(model: Array) -> int:
    return isqrt(len(model))


@lru_cache(maxsize=32)
def sector(spins: int, flips: int) -> Sector:
    states = list(combinations(range(spins), flips))
    place = {frozenset(state): number for number, state in enumerate(states)}
    up = np.array([[spin in state for spin in range(spins)] for state in states], float)
    hops = [
        (place[state], place[state ^ {i, j}], spins + pair)
        for pair, (i, j) in enumerate(pairs(spins))
        for state in place
        if (i in state) != (j in state)
    ]
    first, second = np.transpose(pairs(spins))
    return Sector(states, up, up[:, first] * up[:, second], np.transpose(hops))


def hamiltonian(model: Array, flips: int) -> Array:
    spins = spins_in(model)
    _, up, both_up, (row, column, coupling) = sector(spins, flips)
    matrix = np.diag(up @ model[:spins] + both_up @ model[-both_up.shape[1] :])
    matrix[row, column] = model[coupling]
    return matrix


def populations(model: Array, states: Sequence[State], times_ms: Sequence[float] | Array) -> Array:
    """The probability that a named spin is up, by starting state, time and spin. A state lists the spins flipped."""
    result = np.empty((len(states), len(times_ms), len(NAMES)))
    for flips in {len(state) for state in states}:
        basis = sector(spins_in(model), flips)
        energies, modes = np.linalg.eigh(hamiltonian(model, flips))
        phases = np.exp(-2j * np.pi * np.outer(times_ms, energies))
        for number, state in enumerate(states):
            if len(state) == flips:
                amplitudes = (phases * modes[basis.states.index(state)]) @ modes.T
                result[number] = np.abs(amplitudes) ** 2 @ basis.up[:, : len(NAMES)]
    return result


def predictions_of(model: Array, states: Sequence[State]) -> Array:
    return populations(model, states, JUDGED_MS).reshape(-1, len(NAMES))


def as_read(population: Array) -> Array:
    """The probability that a shot reports up."""
    return READOUT_ERROR + (1 - 2 * READOUT_ERROR) * population


def state_of(names: Sequence[str]) -> State:
    return tuple(sorted(NAMES.index(name) for name in names))
