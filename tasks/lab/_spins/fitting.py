"""Least-squares fits of a model to counts, with slopes from first-order perturbation theory."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .simulator import NAMES, READOUT_ERROR, SHOTS, Array, Indices, as_read, hamiltonian, sector, spins_in, state_of

#: Each fit draws the parameters towards zero by a Gaussian prior of this width, which also settles the gauge.
PRIOR_KHZ = 0.4


class Readings(NamedTuple):
    """The data of one sector. Each row has a starting state, a time, and each named spin's share of shots up."""

    flips: int
    starts: Indices
    times_ms: Array
    shares: Array

    def until(self, horizon_ms: float) -> "Readings":
        kept = self.times_ms <= horizon_ms
        return Readings(self.flips, self.starts[kept], self.times_ms[kept], self.shares[kept])


class Fit(NamedTuple):
    """`cost` is chi-squared plus the prior's term. `precision` is the inverse covariance of the free parameters."""

    model: Array
    cost: float
    precision: Array


def readings_of(plan: Sequence[Mapping[str, Any]], tables: Sequence[Array], spins: int) -> list[Readings]:
    """Sorts by sector the tables of calls that read all the named spins."""
    rows = [(state_of(call["flip"]), row) for call, table in zip(plan, tables, strict=True) for row in table]
    data = []
    for flips in sorted({len(state) for state, _ in rows}):
        starts = [sector(spins, flips).states.index(state) for state, _ in rows if len(state) == flips]
        table = np.array([row for state, row in rows if len(state) == flips])
        data.append(Readings(flips, np.array(starts), table[:, 0], table[:, 1:] / SHOTS))
    return data


def terms_of(spins: int, free: Indices, flips: int) -> Array:
    """The Hamiltonian's derivative by each free parameter."""
    return np.array([hamiltonian(unit, flips) for unit in np.eye(spins**2)[free]])


def misfit(model: Array, readings: Readings, terms: Array) -> tuple[Array, Array]:
    """The residuals in standard deviations, and their slopes along the terms. No two energies may coincide."""
    up = sector(spins_in(model), readings.flips).up[:, : len(NAMES)]
    energies, modes = np.linalg.eigh(hamiltonian(model, readings.flips))
    exponents = -2j * np.pi * readings.times_ms[:, None, None]
    start, phases = modes[readings.starts][:, None], np.exp(exponents * energies)
    evolved = start * phases
    amplitudes = evolved[:, 0] @ modes.T
    weights = np.sqrt(SHOTS / (readings.shares * (1 - readings.shares))).ravel()
    residuals = weights * (as_read(np.abs(amplitudes) ** 2 @ up) - readings.shares).ravel()

    # A term shifts the energies by its diagonal in the eigenbasis, and mixes the modes by the rest over the gaps.
    size, rotated = len(energies), modes.T @ terms @ modes
    gaps = energies[:, None] - energies
    mixing = rotated / np.where(np.abs(gaps) < 1e-10, np.inf, gaps)
    seen = ((amplitudes.conj()[:, None] * up.T).reshape(-1, size) @ modes).reshape(-1, len(NAMES), size)
    left = np.stack([(seen * phases).real, -seen.real, seen.imag], axis=-1)
    right = np.stack([start, evolved.real, evolved.imag], axis=-2)
    slopes = (left @ right).reshape(-1, size**2) @ mixing.reshape(-1, size**2).T
    slopes += (seen * evolved * exponents).real.reshape(-1, size) @ rotated.diagonal(axis1=1, axis2=2).T
    return residuals, 2 * (1 - 2 * READOUT_ERROR) * weights[:, None] * slopes


def fit(model: Array, free: Indices, data: Sequence[Readings], horizons_ms: Sequence[float], steps: int = 12) -> Fit:
    """Levenberg-Marquardt on the readings up to each horizon in turn, so that late ones are not matched a cycle off."""
    terms = [terms_of(spins_in(model), free, readings.flips) for readings in data]

    def linearised(trial: Array, horizon_ms: float) -> tuple[Fit, Array]:
        parts = [misfit(trial, each.until(horizon_ms), term) for each, term in zip(data, terms, strict=True)]
        parts.append((trial[free] / PRIOR_KHZ, np.eye(len(free)) / PRIOR_KHZ))
        residuals, slopes = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Fit(trial, float(residuals @ residuals), slopes.T @ slopes), slopes.T @ residuals

    for horizon_ms in horizons_ms:
        best, gradient = linearised(model, horizon_ms)
        damping = 10 * best.cost
        for _ in range(steps):
            trial = best.model.copy()
            trial[free] -= np.linalg.solve(best.precision + damping * np.eye(len(free)), gradient)
            tried, tried_gradient = linearised(trial, horizon_ms)
            gain = best.cost - tried.cost
            if gain > 0:
                best, gradient = tried, tried_gradient
            damping *= 0.2 if gain > 0 else 8
            if abs(gain) < 1e-5 * best.cost:
                break
        model = best.model
    return best
