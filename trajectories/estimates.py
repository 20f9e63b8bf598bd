"""The statistics that reports and comparisons give."""

import math
from collections.abc import Sequence

import numpy as np

RESAMPLES = 2000


def pass_at(k: int, samples: int, successes: int) -> float:
    """Returns the chance that k of a task's samples hold a success, by the unbiased estimator of Chen et al. (2021)."""
    return 1 - math.comb(samples - successes, k) / math.comb(samples, k)


def cluster_interval(clusters: Sequence[tuple[int, float, int]]) -> tuple[float, float] | None:
    """Returns a 95% percentile bootstrap interval for a mean, or None if there is only one cluster.

    Whole clusters of related episodes are resampled. Each entry is (the episodes in a cluster, their successes or total
    score, how many clusters have those two figures).
    """
    episodes, successes, alike = np.array(clusters, dtype=float).reshape(-1, 3).T
    if alike.sum() < 2:
        return None
    drawn = np.random.default_rng(0).multinomial(int(alike.sum()), alike / alike.sum(), size=RESAMPLES)
    low, high = np.quantile((drawn @ successes) / (drawn @ episodes), [0.025, 0.975])
    return float(low), float(high)


def mean_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """Returns Student's 95% interval for the mean of independent values, or None for fewer than two."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return None
    half_width = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - half_width), float(np.mean(values) + half_width)
