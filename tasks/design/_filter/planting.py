"""Makes the response to be followed: that of a meshed network, bent so that no network has it exactly."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from ...draws import Draws
from .fitting import POWER, Fit, value_for
from .simulator import GROUND, INPUT, OUTPUT, PORT_OHM, Q_FREQUENCY_MHZ, Part, nearest_value

#: The response is steered to stay above this gain, and to change by less than this between neighbouring frequencies.
LOWEST_GAIN_DB = -30.0
STEEPEST_STEP_NEPER = 0.25


def draw_topology(rng: Draws, nodes: int, count: int) -> list[tuple[str, int, int]]:
    """A chain from the input to the output, bridges across it, and parts to ground. Most nodes meet an L and a C."""
    chain = [INPUT, *range(3, nodes + 1), OUTPUT]
    branches = [(rng.choice("LC"), chain[place], chain[place + 1]) for place in range(nodes - 1)]
    bridges = [(chain[a], chain[b]) for a in range(nodes) for b in range(a + 2, min(a + 6, nodes))]
    branches += [(rng.choice("LC"), a, b) for a, b in rng.sample(bridges, nodes // 2)]
    shunts = rng.shuffled([(kind, node, GROUND) for kind in "LC" for node in chain])
    met = {(kind, node) for kind, a, b in branches for node in (a, b)}
    wanted = [shunt for shunt in shunts if shunt[:2] not in met]
    traps = [("L" if kind == "C" else "C", a, b) for kind, a, b in branches]
    others = rng.shuffled([shunt for shunt in shunts if shunt not in wanted] + traps)
    resistors = [("R", a, b) for a, b in (rng.sample([GROUND, *chain], 2) for _ in range(nodes // 5))]
    return [*branches, *resistors, *wanted, *others][:count]


def planted(rng: Draws, topology: list[tuple[str, int, int]], requirement: dict[str, Any]) -> list[Part]:
    """Draws values, and draws them again one at a time, keeping each change that makes the response richer.

    Every step is a choice between catalogue values, made by a clear margin, so that rounding cannot build up.
    """

    def draw_part(kind: str, a: int, b: int) -> Part:
        ohm = rng.scientific(100, 1000) if kind == "R" else rng.scientific(12, 200)
        return kind, a, b, nearest_value(kind, value_for(kind, ohm, 6.0))

    parts = [draw_part(*branch) for branch in topology]
    flat = np.zeros(len(requirement["frequency_mhz"]))
    solve = Fit({**requirement, "gain_db": flat, "phase_deg": flat}).model(parts)
    best = -np.inf
    for _ in range((5 + len(parts) // 12) * len(parts)):
        trial, index = list(parts), rng.integer(0, len(parts) - 1)
        trial[index] = draw_part(*topology[index])
        merit = _richness(*solve(np.log([value for *_, value in trial]))[:2])
        if merit > best + 1e-6:
            best, parts = merit, trial
    return parts


def _richness(s21: NDArray[Any], slopes: NDArray[Any]) -> float:
    """Rewards a response that moves and winds, and in which every part matters. Deep or sharp notches count against."""
    steps = np.log(s21[1:] / s21[:-1])
    sensitivity = np.sqrt(np.mean(np.abs(slopes / s21[:, None]) ** 2, axis=0))
    too_sharp = np.maximum(np.abs(steps) - STEEPEST_STEP_NEPER, 0).sum()
    too_low = np.maximum(LOWEST_GAIN_DB - 20 * np.log10(np.abs(s21)), 0).mean()
    movement = np.abs(steps).sum() - steps.imag.sum()
    return float(movement / 2 - 6 * too_sharp - 3 * too_low + np.log(np.minimum(sensitivity, 0.5)).sum())


def right_half_plane_zeros_mhz(parts: list[Part], requirement: dict[str, Any]) -> list[complex]:
    """The zeros of S21 in s / 2π that lie near the band, clearly in the right half-plane. A ladder has none.

    They are those of a minor of the nodal matrix, which is quadratic in s once multiplied by an inductor's impedance.
    """
    unit = np.eye(max(max(a, b) for _, a, b, _ in parts) + 1)
    stamps = {kind: np.zeros_like(unit) for kind in "RLC"}
    for kind, a, b, value in parts:
        ends = unit[a] - unit[b]
        stamps[kind] += np.outer(ends, ends) * (value / value_for(kind, PORT_OHM, 1.0)) ** POWER[kind]
    # The source and the load stand in the row and the column that the minor leaves out.
    g, k, c = (np.delete(np.delete(stamps[kind], [GROUND, INPUT], 0), [GROUND, OUTPUT], 1) for kind in "RLC")
    coil, plate = (Q_FREQUENCY_MHZ / requirement[name] for name in ("inductor_q", "capacitor_q"))
    zero, one = np.zeros_like(c), np.eye(len(c))
    companion = np.block([[zero, one], [-k - coil * g - coil * plate * c, -g - (coil + plate) * c]])
    zeros = linalg.eigvals(companion, linalg.block_diag(one, c))
    return [root for root in zeros if root.real > 0.1 and 2 < abs(root) < 15]


def bend(coefficients: tuple[tuple[float, float], ...], size: float, count: int) -> NDArray[Any]:
    """A smooth complex factor whose logarithm is a cosine series across the band, with an RMS of `size`."""
    angle = np.linspace(0, np.pi, count)
    series = sum(complex(*pair) * np.cos(order * angle) for order, pair in enumerate(coefficients, 1))
    return np.exp(size * series / np.sqrt(np.mean(np.abs(series) ** 2)))
