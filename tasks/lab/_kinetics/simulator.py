"""Mass-action kinetics in a closed, stirred reactor. Concentrations are in mmol/L, and times in minutes.

A reaction is four species numbers: two reactants, then two products. A side with one species is filled up with `NONE`.
That number indexes an extra last concentration, which stays at 1, so that every rate is a product of two.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Reaction = tuple[int, ...]

NONE = -1
SAMPLE_TIMES = (0.2, 0.5, 1, 1.5, 2, 3, 4.5, 6)
JUDGED_TIMES = (1, 10)
#: The integrator takes equal steps from each of these times to the next, so its steps are shortest at the start.
KNOTS = (0, *SAMPLE_TIMES, 8, 10)
SUBSTEPS = 40
#: No drawn network holds this much of anything. It keeps finite a trial mechanism that does not conserve mass.
CEILING = 100.0


def sides(species: int) -> list[tuple[int, int]]:
    """Every side that a reaction can have."""
    return [(one, NONE) for one in range(species)] + list(combinations_with_replacement(range(species), 2))


def stoichiometry(reactions: ArrayLike, species: int) -> Array:
    """For each reaction, the net change of every species."""
    counts = np.diag([1.0] * species + [0.0])[np.asarray(reactions, int)]
    return counts[..., 2, :] + counts[..., 3, :] - counts[..., 0, :] - counts[..., 1, :]


def time_grid(end: float, substeps: int) -> Array:
    return np.interp(np.arange(KNOTS.index(end) * substeps + 1) / substeps, range(len(KNOTS)), KNOTS)


def integrate(reactions: Sequence[Reaction], rates: Array, charges: Array, grid: Array) -> Array:
    """Concentrations by time, run and species, from the classical Runge-Kutta method with one step an interval."""
    first, second = np.reshape(reactions, (-1, 4)).astype(int).T[:2]
    change = rates[..., None] * stoichiometry(np.reshape(reactions, (-1, 4)), charges.shape[-1])

    def slope(state: Array) -> Array:
        return (state.take(first, -1) * state.take(second, -1)) @ change

    path = np.ones((len(grid), *rates.shape[:-1], len(charges), charges.shape[-1] + 1))
    path[0, ..., :-1] = charges
    for index, step in enumerate(np.diff(grid).tolist()):
        state = path[index]
        k1 = slope(state)
        k2 = slope(state + step / 2 * k1)
        k3 = slope(state + step / 2 * k2)
        k4 = slope(state + step * k3)
        path[index + 1] = np.minimum(np.maximum(state + step / 6 * (k1 + 2 * (k2 + k3) + k4), 0), CEILING)
    return path


def concentrations(
    reactions: Sequence[Reaction], rates: Array, charges: Array, times: Sequence[float], substeps: int = SUBSTEPS
) -> Array:
    """Concentrations by run, time and species, at some of the `KNOTS`. Several rows of rates give a result for each."""
    path = integrate(reactions, rates, charges, time_grid(times[-1], substeps))
    return np.moveaxis(path[[KNOTS.index(time) * substeps for time in times], ..., :-1], 0, -2)


def with_hidden(charges: ArrayLike, hidden: int) -> Array:
    """Hidden species come last, and start at zero."""
    return np.pad(np.asarray(charges, float), ((0, 0), (0, hidden)))
