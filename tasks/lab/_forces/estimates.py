"""The predictions that set the marks. They rest on the noisy data of a plan, and never see a true constant."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from .fitting import NUDGE, Fit, Tracks, effects, fit_along, fit_by_flying, nudged, ranking, smoothed
from .simulator import (
    FRAME_S,
    HIGHEST_K,
    JUDGED_FRAMES,
    LOWEST_K,
    Array,
    Factor,
    Term,
    acceleration,
    coordinates,
    predictions_of,
)


def knowing_the_structure(shapes: Sequence[tuple[str, tuple[Factor, ...]]], tracks: Tracks) -> Fit:
    """The fit of one who knows each term's direction and factors, but none of its constants.

    The misfit has many minima in the k, so each term in turn starts afresh from the best point of a grid.
    """
    paths, middle = smoothed(tracks, 0.03), (LOWEST_K + HIGHEST_K) / 2
    start = [Term(direction, factors, (0, *[middle] * len(factors))) for direction, factors in shapes]
    fit = fit_along(paths, start)
    for _ in range(2 * len(shapes)):
        term, *others = fit.law
        grid = np.array(list(product(np.linspace(LOWEST_K, HIGHEST_K, 6), repeat=len(term.factors))))
        batch = Term(term.direction, term.factors, (1, *grid.T[..., None, None]))
        rest = fit_along(paths, others, steps=1)
        gains, strengths = ranking(rest)(effects(paths, acceleration(batch, paths.state)))
        afresh = Term(term.direction, term.factors, (strengths[gains.argmax()], *grid[gains.argmax()]))
        fit, trial = fit_along(paths, [*others, term], steps=1), fit_along(paths, [*rest.law, afresh], steps=5)
        if trial.misfit < 0.99 * fit.misfit:
            fit = trial
    return fit_by_flying(tracks, fit.law)


def expected_error(fit: Fit, launches: Array) -> float:
    """The mean absolute error of the predictions that the uncertainty of the fitted constants implies."""
    batch = predictions_of(nudged(fit.law, 1), launches, substeps=1)
    slopes = (batch[1:] - batch[0]).reshape(len(fit.slopes), -1) / NUDGE
    variances = np.sum(slopes * np.linalg.solve(fit.slopes @ fit.slopes.T, slopes), axis=0)
    return float(np.sqrt(2 / np.pi * variances).mean())


def coasting(launches: Array) -> Array:
    x, y, vx, vy = launches.T[:4, :, None]
    return coordinates(x + 1j * y + (vx + 1j * vy) * FRAME_S * (np.array(JUDGED_FRAMES) + 1))


def by_regression(tracks: Tracks, launches: Array) -> Array:
    """A ridge regression of the deflection on the settings, each clipped to the range that was tried."""
    deflections = coordinates(tracks.positions[:, JUDGED_FRAMES]) - coasting(tracks.launches)
    tried, judged = (np.insert(table.clip(-1, 1), 0, 1, axis=1) for table in (tracks.launches, launches))
    response = np.linalg.solve(tried.T @ tried + np.eye(tried.shape[1]), tried.T @ deflections)
    return np.asarray(coasting(launches) + judged @ response)
