"""The steady state of a lumped network of conductive and radiative paths, and its sensitivity to each path.

Nodes are numbered units first, then buried nodes, then shrouds. A path is a row of two nodes and its kind, and its
value is a conductance in W/K or an exchange area in square metres. Every node needs some route to a shroud.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]

STEFAN_BOLTZMANN = 5.670374419e-8
CONDUCTIVE, RADIATIVE = 0, 1
SHROUDS = 3


class Loads(NamedTuple):
    """A row for each steady state. `power_w` has a column for each node that is not a shroud."""

    shrouds_k: Array
    power_w: Array


def laplacians(paths: Indices, values: Array, size: int) -> Array:
    """The two matrices that turn temperatures, and black-body fluxes, into the heat that leaves each node."""
    coupling = np.zeros((2, size, size))
    np.add.at(coupling, (paths[:, 2], paths[:, 0], paths[:, 1]), values)
    coupling = coupling + coupling.transpose(0, 2, 1)
    return coupling.sum(axis=2, keepdims=True) * np.eye(size) - coupling


def tangent(conduction: Array, radiation: Array, kelvin: Array) -> Array:
    """The derivative of the heat that leaves each node by each node's temperature, in W/K."""
    slope = 4 * STEFAN_BOLTZMANN * kelvin[:, None, :-SHROUDS] ** 3
    return conduction[:-SHROUDS, :-SHROUDS] + radiation[:-SHROUDS, :-SHROUDS] * slope


def temperatures(paths: Indices, values: Array, loads: Loads, guess: Array | None = None) -> Array:
    """The temperatures of all nodes in K, by Newton's method. It starts from an isothermal spacecraft, or a guess."""
    nodes = loads.power_w.shape[1]
    conduction, radiation = laplacians(paths, values, nodes + SHROUDS)
    areas = radiation.diagonal()[nodes:]
    isothermal = ((loads.power_w.sum(axis=1) / STEFAN_BOLTZMANN + loads.shrouds_k**4 @ areas) / areas.sum()) ** 0.25
    kelvin = np.hstack([np.tile(isothermal[:, None], nodes) if guess is None else guess[:, :nodes], loads.shrouds_k])
    for _ in range(60):
        leaving = kelvin @ conduction + STEFAN_BOLTZMANN * (kelvin * kelvin) ** 2 @ radiation
        surplus = loads.power_w - leaving[:, :nodes]
        step = np.linalg.solve(tangent(conduction, radiation, kelvin), surplus[..., None])[..., 0]
        kelvin[:, :nodes] += np.clip(step, -0.3 * kelvin[:, :nodes], 0.3 * kelvin[:, :nodes])
        if np.abs(step).max() < 1e-3:  # convergence is quadratic, so what is left is near 1e-8 K
            break
    return kelvin


def sensitivities(paths: Indices, values: Array, kelvin: Array, sensors: Indices, to: Indices) -> Array:
    """The derivative of each state's sensors by the value of each path in `to`, with the axes state, sensor, path."""
    conduction, radiation = laplacians(paths, values, kelvin.shape[1])
    response = np.linalg.inv(tangent(conduction, radiation, kelvin))
    kelvin_per_w = np.pad(np.take_along_axis(response, sensors[..., None], 1), ((0, 0), (0, 0), (0, SHROUDS)))
    first, second, kind = to.T
    potential = np.stack([kelvin, STEFAN_BOLTZMANN * kelvin**4], axis=1)
    flow = potential[:, kind, first] - potential[:, kind, second]
    return (kelvin_per_w[..., second] - kelvin_per_w[..., first]) * flow[:, None]


def possible_paths(nodes: int) -> list[tuple[int, int, int]]:
    """Heat is conducted between nodes only, and radiated between nodes or from a node to a shroud."""
    return [
        (first, second, kind)
        for kind, ends in ((CONDUCTIVE, nodes), (RADIATIVE, nodes + SHROUDS))
        for first in range(nodes)
        for second in range(first + 1, ends)
    ]
