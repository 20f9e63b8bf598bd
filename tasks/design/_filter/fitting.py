"""Fits the values of a network whose topology is given. The expert and the shortcuts are both made of these steps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .simulator import CATALOGUE, PORT_OHM, Q_FREQUENCY_MHZ, Part, admittance, nearest_value, target

#: A part's admittance goes as its value to this power.
POWER = {"R": -1, "L": -1, "C": 1}


def value_for(kind: str, ohm: float, frequency_mhz: float = Q_FREQUENCY_MHZ) -> float:
    """The value of a part whose impedance has this magnitude at this frequency."""
    omega = 2e6 * np.pi * frequency_mhz
    return {"R": ohm, "L": 1e9 * ohm / omega, "C": 1e12 / (omega * ohm)}[kind]


def as_design(parts: list[Part]) -> dict[str, Any]:
    return {"parts": [{"kind": kind, "from": a, "to": b, "value": nearest_value(kind, v)} for kind, a, b, v in parts]}


class Fit:
    """The relative error at every `stride`-th frequency. Nodes are numbered without gaps."""

    def __init__(self, requirement: dict[str, Any], stride: int = 1) -> None:
        self.target = target(requirement)[::stride]
        self.unit = {kind: admittance(kind, 1.0, requirement)[::stride] * PORT_OHM for kind in POWER}

    def model(self, parts: list[Part]) -> Any:
        """A function from the values' logarithms to S21, its Jacobian by the adjoint method, and the impedances."""
        incidence = np.zeros((len(parts), max(2, *(max(a, b) for _, a, b, _ in parts)) + 1))
        for row, (_, a, b, _) in enumerate(parts):
            incidence[row, a], incidence[row, b] = 1, -1
        incidence = incidence[:, 1:]
        size = incidence.shape[1]
        stamps = (incidence[:, :, None] * incidence[:, None, :]).reshape(len(parts), -1)
        ports = np.diag((np.arange(size) < 2) + 1e-12)
        unit = np.array([self.unit[kind] for kind, *_ in parts]).T
        power = np.array([POWER[kind] for kind, *_ in parts])

        def solve(logs: NDArray[Any], columns: int = 2) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
            y = unit * np.exp(power * logs)
            z = np.linalg.solve((y @ stamps).reshape(-1, size, size) + ports, np.eye(size)[None, :, :columns])
            return 2 * z[:, 1, 0], -2 * power * y * (z[:, :, 0] @ incidence.T) * (z[:, :, 1] @ incidence.T), z

        return solve

    def tune(self, parts: list[Part], steps: int, held: Any = ()) -> tuple[float, list[Part]]:
        """Levenberg-Marquardt on the values, but for those at the indices `held`. Returns the error and the parts."""
        solve = self.model(parts)
        low, high = np.log([(CATALOGUE[kind][0], CATALOGUE[kind][-1]) for kind, *_ in parts]).T
        trial = logs = np.log([value for *_, value in parts]).clip(low, high)
        error, damping = np.inf, 0.1
        for _ in range(steps + 1):
            s21, slopes, _ = solve(trial)
            residual = s21 / self.target - 1
            trial_error = np.sqrt(np.vdot(residual, residual).real / len(residual))
            if trial_error < error * (1 - 1e-9):
                settled = trial_error > 0.997 * error
                error, logs, damping = trial_error, trial, damping / 4
                if settled:
                    break
                jacobian = slopes / self.target[:, None]
                jacobian[:, list(held)] = 0
                normal, gradient = (jacobian.conj().T @ jacobian).real, (jacobian.conj().T @ residual).real
            else:
                damping *= 8
            step = np.linalg.solve(normal + damping * error * len(residual) * np.eye(len(parts)), -gradient)
            trial = (logs + step.clip(-1, 1)).clip(low, high)
        return float(error), [(kind, a, b, v) for (kind, a, b, _), v in zip(parts, np.exp(logs).tolist(), strict=True)]

    def errors_with(self, parts: list[Part], ends: NDArray[Any], added: NDArray[Any]) -> NDArray[Any]:
        """The error once an admittance is added across a pair of nodes, exactly, by the Sherman-Morrison formula.

        `added` is indexed by pair (or has one row for all), choice and frequency, and the result by pair and choice.
        """
        s21, _, z = self.model(parts)(np.log([value for *_, value in parts]), None)
        z = np.pad(z, ((0, 0), (1, 0), (1, 0))).T
        a, b = ends.T
        across = (z[a, a] + z[b, b] - 2 * z[a, b])[:, None]
        transfer = (2 * (z[a, 1] - z[b, 1]) * (z[a, 2] - z[b, 2]) / self.target)[:, None]
        residual = s21 / self.target - 1 - transfer * added / (1 + across * added + 1e-12)
        return np.sqrt(np.mean(np.abs(residual) ** 2, axis=-1))

    def rounded(self, parts: list[Part]) -> list[Part]:
        """Rounds the most sensitive value to the catalogue, lets the others make up for it, and so on."""
        slopes = self.model(parts)(np.log([value for *_, value in parts]))[1]
        order = np.argsort(-np.linalg.norm(slopes / self.target[:, None], axis=0).round(6), kind="stable")
        parts = list(parts)
        for count, index in enumerate(order, 1):
            kind, a, b, value = parts[index]
            parts[index] = (kind, a, b, nearest_value(kind, value))
            parts = self.tune(parts, 5, order[:count])[1]
        return parts
