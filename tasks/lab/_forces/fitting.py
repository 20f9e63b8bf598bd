"""Fits the constants of a law: quickly along smoothed paths, or exactly by flying the probes again."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline

from .simulator import (
    FRAME_S,
    FRAMES,
    HIGHEST_K,
    LOWEST_K,
    Array,
    Law,
    Term,
    Vectors,
    acceleration,
    constants_of,
    coordinates,
    fly,
    quantities,
    with_constants,
)

NUDGE = 1e-6
#: A path's faster wiggles than its first few modes are lost in the noise.
MODES = 11


@dataclass(frozen=True)
class Tracks:
    """The measured positions, by launch and frame."""

    launches: Array
    positions: Vectors
    noise_m: float


@dataclass(frozen=True)
class Paths:
    """Smoothed tracks. Along them a term's effect is a double integral over time, which needs no simulation.

    `integral` turns accelerations into modes of displacement, in units of their uncertainty, as `observed` is.
    """

    state: dict[str, Any]
    integral: Array
    observed: Array


@dataclass(frozen=True)
class Fit:
    """`residuals` and `slopes` (a row for each constant) are in standard deviations, and end with the prior's."""

    law: list[Term]
    residuals: Array
    slopes: Array

    @property
    def misfit(self) -> float:
        return float(self.residuals @ self.residuals)


def smoothed(tracks: Tracks, unexplained_m_per_s2: float) -> Paths:
    """Smooths with a Gaussian process. Slow modes count for less if some acceleration is to stay unexplained."""
    times = FRAME_S * np.arange(FRAMES + 1)
    spline = CubicSpline(times, np.eye(len(times)))
    once, twice = spline.antiderivative(1)(times), spline.antiderivative(2)(times)
    x, y, vx, vy, charge, spin = tracks.launches.T[..., None]
    coasting = x + 1j * y + (vx + 1j * vy) * times
    deflection, seen = tracks.positions - coasting[:, 1:], twice[1:]
    lag = np.abs(times - times[:, None]) / 0.3
    kernel = (1 + lag + lag**2 / 3) * np.exp(-lag)
    smooth = deflection @ np.linalg.solve(seen @ kernel @ seen.T + tracks.noise_m**2 * np.eye(FRAMES), seen @ kernel)
    state = quantities(times, coasting + smooth @ twice.T, vx + 1j * vy + smooth @ once.T, charge, spin)
    modes, gains, _ = np.linalg.svd(seen)
    weights = (modes / np.hypot(tracks.noise_m, unexplained_m_per_s2 * gains))[:, :MODES]
    state = {name: np.broadcast_to(value, coasting.shape).copy() for name, value in state.items()}
    return Paths(state, seen.T @ weights, coordinates(deflection @ weights).ravel())


def effects(paths: Paths, accelerations: Vectors) -> Array:
    """What each of a stack of accelerations along the paths would add to `paths.observed`."""
    return coordinates(accelerations.reshape(-1, FRAMES + 1) @ paths.integral).reshape(-1, len(paths.observed))


def nudged(law: Law, axes: int) -> list[Term]:
    """A batch of laws: this one, then one with each constant nudged. It broadcasts against so many further axes."""
    constants = constants_of(law)
    batch = constants[:, None] + NUDGE * np.eye(len(constants), len(constants) + 1, 1)
    return with_constants(law, batch.reshape(batch.shape + (1,) * axes))


def least_squares_fit(law: Law, linearised: Callable[[Law], tuple[Array, Array]], steps: int) -> Fit:
    """Levenberg-Marquardt. A weak prior holds a constant that the data says nothing about in its stated range."""
    is_k = np.array([place > 0 for term in law for place in range(len(term.constants))], bool)
    middle, spread = np.where(is_k, (LOWEST_K + HIGHEST_K) / 2, 0), np.where(is_k, (HIGHEST_K - LOWEST_K) / 12**0.5, 1)

    def fit_at(constants: Array) -> Fit:
        trial = with_constants(law, np.where(is_k, constants.clip(LOWEST_K, HIGHEST_K), constants))
        residuals, slopes = linearised(trial)
        prior = (middle - constants_of(trial)) / spread
        return Fit(trial, np.concatenate([residuals, prior]), np.hstack([slopes, np.diag(1 / spread)]))

    fit, damping = fit_at(constants_of(law)), 1e-5
    for _ in range(steps):
        constants, curvature, downhill = constants_of(fit.law), fit.slopes @ fit.slopes.T, fit.slopes @ fit.residuals
        free = ~is_k | np.where(downhill > 0, constants < HIGHEST_K, constants > LOWEST_K)
        curvature += damping * np.diag(curvature.diagonal())
        constants[free] += np.linalg.solve(curvature[free][:, free], downhill[free])
        trial = fit_at(constants)
        gain = fit.misfit - trial.misfit
        fit, damping = (trial, damping / 5) if gain > 0 else (fit, max(20 * damping, 1e-3))
        if abs(gain) < 1e-3 * fit.misfit:
            break
    return fit


def fit_along(paths: Paths, law: Law, steps: int = 12) -> Fit:
    def linearised(trial: Law) -> tuple[Array, Array]:
        batches = [effects(paths, acceleration(nudged([term], 2)[0], paths.state)) for term in trial]
        slopes = [(batch[1:] - batch[0]) / NUDGE for batch in batches]
        residuals = paths.observed - sum(batch[0] for batch in batches)
        return residuals, np.vstack([np.empty((0, len(residuals))), *slopes])

    return least_squares_fit(law, linearised, steps)


def fit_by_flying(tracks: Tracks, law: Law, steps: int = 4) -> Fit:
    def linearised(trial: Law) -> tuple[Array, Array]:
        flown = fly(nudged(trial, 1), tracks.launches, substeps=2)
        misses = coordinates(tracks.positions - flown).reshape(len(flown), -1) / tracks.noise_m
        return misses[0], (misses[0] - misses[1:]) / NUDGE

    return least_squares_fit(law, linearised, steps)


def ranking(fit: Fit) -> Callable[[Array], tuple[Array, Array]]:
    """A function of candidates' effects: the misfit that each would save if the fit adapted to it, and its strength."""
    count = len(fit.residuals) - len(fit.slopes)
    basis = np.linalg.qr(fit.slopes.T)[0]
    residuals = (fit.residuals - basis @ (fit.residuals @ basis))[:count]

    def rank(candidates: Array) -> tuple[Array, Array]:
        novelty = 1 + np.sum(candidates**2, axis=1) - np.sum((candidates @ basis[:count]) ** 2, axis=1)
        match = candidates @ residuals
        return match**2 / novelty, match / novelty

    return rank
