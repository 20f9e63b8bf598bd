"""Correlates a thermal model with test data: it adjusts the paths that it knows of, and looks for missing ones."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from .simulator import Array, Indices, Loads, possible_paths, sensitivities, temperatures

NOISE_K = 0.02
#: A true value is within this factor of the one on the drawings.
TOLERANCE = 1.5
#: The range of a missing path's value, for each kind.
MISSING_RANGE = ((0.005, 0.5), (0.001, 0.1))


class Readings(NamedTuple):
    """A row for each test."""

    loads: Loads
    sensors: Indices
    kelvin: Array


class Known(NamedTuple):
    """Paths that exist, each with a value spread evenly over the logarithms from `low` to `high`."""

    paths: Indices
    low: Array
    high: Array


class Model(NamedTuple):
    """`variances` and `slopes` are the Gaussian prior and the readings' derivatives that give its uncertainty."""

    paths: Indices
    values: Array
    variances: Array
    slopes: Array
    residual_k: float


def from_drawings(paths: Indices, values: Array) -> Known:
    return Known(paths, values / TOLERANCE, values * TOLERANCE)


def weigh(evidence: Array, blur: Array, sizes: Array, chance: float) -> tuple[Array, Array]:
    """The mean and variance of paths that are absent or near one of `sizes`, given estimates of variance `blur`."""
    centres = np.vstack([0 * evidence, sizes])
    widths = (0.3 * centres) ** 2
    shares = np.array([1 - chance] + [chance / len(sizes)] * len(sizes))[:, None]
    log_odds = np.log(shares) - 0.5 * (np.log(widths + blur) + (evidence - centres) ** 2 / (widths + blur))
    odds = np.exp(log_odds - log_odds.max(axis=0))
    odds /= odds.sum(axis=0)
    gain = widths / (widths + blur)
    means = centres + gain * (evidence - centres)
    mean = np.sum(odds * means, axis=0)
    return mean, np.sum(odds * (gain * blur + (means - mean) ** 2), axis=0)


def correlate(known: Known, readings: Readings, missing: int, steps: int, sparse: bool = True) -> Model:
    """A Bayesian fit by damped Gauss-Newton steps, which trust the readings no further than the model yet fits them.

    If paths are `missing`, each possible one is a suspect with a Gaussian prior. In a `sparse` fit, expectation
    propagation reshapes these priors at each step, so that a few suspects take up the heat and the rest vanish.
    """
    count, listed = len(known.paths), set(map(tuple, known.paths.tolist()))
    others = [path for path in possible_paths(readings.loads.power_w.shape[1]) if missing and path not in listed]
    suspects = np.array(others, int).reshape(-1, 3)
    paths, chance = np.vstack([known.paths, suspects]), missing / max(len(suspects), 1)
    least, most = np.transpose(MISSING_RANGE)
    sizes = np.geomspace(least, most, 15)[1::2, suspects[:, 2]]  # the middles of seven equal parts of the range
    means, variances = chance * sizes.mean(axis=0), chance * np.mean(sizes**2, axis=0)
    middle, log_spread = np.sqrt(known.low * known.high), np.log(known.high / known.low) / np.sqrt(12)
    values, kelvin = np.concatenate([middle, means]), None

    for _ in range(steps):
        kelvin = temperatures(paths, values, readings.loads, kelvin)
        residuals = (readings.kelvin - np.take_along_axis(kelvin, readings.sensors, 1)).ravel()
        slopes = sensitivities(paths, values, kelvin, readings.sensors, paths).reshape(len(residuals), -1)
        residual_k, now = float(np.sqrt(np.mean(residuals**2))), values[:count]
        doubt_k = max(NOISE_K, 0.5 * residual_k)

        # A known path's prior is Gaussian in its logarithm, and is linearised about its present value.
        centre = np.concatenate([now * (1 + np.log(middle / now)), means])
        prior = np.concatenate([(log_spread * now) ** 2, variances])
        root = np.linalg.cholesky((slopes * prior) @ slopes.T + doubt_k**2 * np.eye(len(residuals)))
        whitened = solve_triangular(root, slopes, lower=True)
        pull = solve_triangular(root, residuals + slopes @ (values - centre), lower=True) @ whitened
        target = centre + prior * pull

        if missing and sparse:
            precision = np.sum(whitened[:, count:] ** 2, axis=0) + 1e-9
            evidence, blur = means + pull[count:] / precision, np.maximum(1 / precision - variances, 1e-14)
            mean, variance = weigh(evidence, blur, sizes, chance)
            wanted = variance / np.maximum(1 - variance / blur, 0.5)  # without the bound, the steps oscillate
            means += 0.3 * (mean + wanted / blur * (mean - evidence) - means)
            variances += 0.3 * (wanted - variances)
        adjusted = now * np.exp(0.7 * np.clip(target[:count] / now - 1, -0.7, 0.7))
        values = np.concatenate([adjusted, np.maximum(0.3 * values[count:] + 0.7 * target[count:], 0)])
    return Model(paths, values, prior, slopes, residual_k)
