"""The paired samples of the middle window, and their mean product."""

import numpy as np

from ...mistakes import mistake
from .reading import Array, read_ticks, read_values


def middle_window(ticks: Array) -> Array:
    start, span = ticks.min(), ticks.max() - ticks.min()
    return np.logical_and(4 * (ticks - start) >= span, 4 * (ticks - start) <= 3 * span)


def keep_pairs(current: Array, voltage: Array) -> tuple[Array, Array]:
    both = ~(np.isnan(current) | np.isnan(voltage))
    return current[both], voltage[both]


def paired_samples(path: str, side: str) -> tuple[Array, Array]:
    window = middle_window(read_ticks(path))
    return keep_pairs(read_values(path, "current_" + side)[window], read_values(path, "voltage_" + side)[window])


def mean_product(current: Array, voltage: Array) -> float | None:
    return float(np.sum(current * voltage) / len(current)) if len(current) else None


@mistake("Multiplies the two means, and so loses the covariance.", instead_of=mean_product, when="correlated")
def product_of_means(current: Array, voltage: Array) -> float | None:
    return float(current.mean() * voltage.mean()) if len(current) else None


@mistake("Averages the whole recording.", instead_of=middle_window, when="pairs_outside_window")
def no_window(ticks: Array) -> Array:
    start, span = ticks.min(), ticks.max() - ticks.min()
    return np.logical_and(ticks >= start, ticks <= start + span)


@mistake("Takes the middle half of the rows, not of the duration.", instead_of=middle_window, when="uneven_cadence")
def window_by_rows(ticks: Array) -> Array:
    row, span = np.arange(len(ticks)), len(ticks) - 1
    return np.logical_and(4 * row >= span, 4 * row <= 3 * span)


@mistake("Leaves out the rows that lie exactly on the window's ends.", instead_of=middle_window, when="window_edges")
def open_window(ticks: Array) -> Array:
    start, span = ticks.min(), ticks.max() - ticks.min()
    return np.logical_and(4 * (ticks - start) > span, 4 * (ticks - start) < 3 * span)


@mistake("Takes the first and last ticks for the least and greatest.", instead_of=middle_window, when="stray_last_tick")
def window_from_end_rows(ticks: Array) -> Array:
    start, span = ticks[0], ticks[-1] - ticks[0]
    return np.logical_and(4 * (ticks - start) >= span, 4 * (ticks - start) <= 3 * span)


@mistake("Drops rows that repeat the tick before them.", instead_of=middle_window, when="repeated")
def drops_repeated_ticks(ticks: Array) -> Array:
    start, span = ticks.min(), ticks.max() - ticks.min()
    fresh = np.append(True, np.diff(ticks) != 0)
    return fresh & np.logical_and(4 * (ticks - start) >= span, 4 * (ticks - start) <= 3 * span)


@mistake("Counts missing samples as zeros.", instead_of=keep_pairs, when="missing")
def missing_as_zero(current: Array, voltage: Array) -> tuple[Array, Array]:
    return np.where(np.isnan(current), 0.0, current), np.where(np.isnan(voltage), 0.0, voltage)


@mistake("Drops the rows in which no current flows, as if they were missing.", instead_of=keep_pairs, when="dropout")
def drops_idle_rows(current: Array, voltage: Array) -> tuple[Array, Array]:
    both = ~(np.isnan(current) | np.isnan(voltage)) & (current != 0)
    return current[both], voltage[both]


@mistake("Rectifies the signals.", instead_of=keep_pairs, when="negative")
def rectifies(current: Array, voltage: Array) -> tuple[Array, Array]:
    both = ~(np.isnan(current) | np.isnan(voltage))
    return np.abs(current[both]), np.abs(voltage[both])


@mistake("Reports zero for a mean of no rows.", instead_of=mean_product, when="no_pairs")
def zero_for_null(current: Array, voltage: Array) -> float | None:
    return float(np.sum(current * voltage) / max(len(current), 1))
