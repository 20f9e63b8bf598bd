"""The statistics of a report."""

import math
from collections.abc import Sequence

import numpy as np

RESAMPLES = 2000


def pass_at(k: int, samples: int, successes: int) -> float:
    """The chance that k of a task's samples hold a success: the unbiased estimator of Chen et al. (2021)."""
    return 1 - math.comb(samples - successes, k) / math.comb(samples, k)


def cluster_interval(clusters: Sequence[tuple[int, float, int]]) -> tuple[float, float] | None:
    """A 95% percentile bootstrap interval of a mean, resampling whole clusters. One cluster gives none.

    Each entry is (episodes, their successes or total score, how many clusters have those two figures).
    """
    episodes, successes, alike = np.array(clusters, dtype=float).reshape(-1, 3).T
    if alike.sum() < 2:
        return None
    drawn = np.random.default_rng(0).multinomial(int(alike.sum()), alike / alike.sum(), size=RESAMPLES)
    low, high = np.quantile((drawn @ successes) / (drawn @ episodes), [0.025, 0.975])
    return float(low), float(high)


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Student's 95% interval for the mean of independent values. Fewer than two give none."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return None
    half_width = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - half_width), float(np.mean(values) + half_width)
