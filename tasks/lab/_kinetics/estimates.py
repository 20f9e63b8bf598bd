"""The predictions that set the marks. Both rest on the noisy data of a plan, and on one linear solve."""

import numpy as np

from .search import Runs
from .simulator import JUDGED_TIMES, SAMPLE_TIMES, Array, Reaction, concentrations

#: Rate constants are spread evenly over the logarithms between these.
SLOWEST, FASTEST = 0.15, 1.5
_NUDGE = 1e-4
_SLOPE_SUBSTEPS = 12


def knowing_the_structure(
    reactions: tuple[Reaction, ...], rates: Array, runs: Runs, mixtures: Array, visible: int, noise: float
) -> tuple[Array, float, float]:
    """The predictions of one who knows the reactions but not their rates.

    With them come the mean absolute error to be expected, and the relative uncertainty of the least certain rate.
    The logarithms of the rates get their Bayesian estimate, linearised about the truth. A rate that the data says
    nothing about thus falls back to the middle of the stated range, and not to its true value.
    """
    nudged = rates * np.vstack([np.ones(len(rates)), 1 + _NUDGE * np.eye(len(rates))])

    def readings(trial: Array, **options: int) -> Array:
        sampled = concentrations(reactions, trial, runs.charges, SAMPLE_TIMES, **options)
        return np.take_along_axis(sampled, runs.read[None, :, None], 3).reshape(len(trial), -1)

    def slopes(values: Array) -> Array:
        return (values[1:] - values[0]).reshape(len(rates), -1) / _NUDGE

    measured = slopes(readings(nudged, substeps=_SLOPE_SUBSTEPS)) / noise
    judged = slopes(concentrations(reactions, nudged, mixtures, JUDGED_TIMES, _SLOPE_SUBSTEPS)[..., :visible])
    prior_precision = 12 / np.log(FASTEST / SLOWEST) ** 2
    covariance = np.linalg.inv(measured @ measured.T + prior_precision * np.eye(len(rates)))
    residuals = (runs.values.ravel() - readings(rates[None])[0]) / noise
    shift = covariance @ (measured @ residuals + prior_precision * np.log(np.sqrt(SLOWEST * FASTEST) / rates))
    predicted = concentrations(reactions, rates * np.exp(shift), mixtures, JUDGED_TIMES)[..., :visible]
    deviations = np.sqrt(np.sum(judged * (covariance @ judged), axis=0))
    expected, spread = np.sqrt(2 / np.pi) * deviations.mean(), np.sqrt(covariance.diagonal().max())
    return predicted.reshape(-1, visible), float(expected), float(spread)


def by_superposition(runs: Runs, mixtures: Array, visible: int) -> Array:
    """A ridge regression of each species' change on the charge. The last sample stands in for any later time."""
    samples = [SAMPLE_TIMES.index(min(time, SAMPLE_TIMES[-1])) for time in JUDGED_TIMES]
    predicted = np.empty((len(mixtures), len(samples), visible))
    for species in range(visible):
        run, channel = np.nonzero(runs.read == species)
        charges = runs.charges[run]
        changes = runs.values[run, :, channel][:, samples] - charges[:, [species]]
        response = np.linalg.solve(charges.T @ charges + 0.1 * np.eye(charges.shape[1]), charges.T @ changes)
        predicted[..., species] = mixtures[:, [species]] + mixtures @ response
    return np.maximum(predicted, 0).reshape(-1, visible)
