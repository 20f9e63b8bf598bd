"""The joint statistics of one pass."""

from typing import Any

import numpy as np

from ...mistakes import mistake
from .reading import read_ticks, read_values
from .response import FILES, respond
from .window import mean_product, middle_window, paired_samples


def channel_means(path: str, side: str) -> list[float]:
    return [float(np.sum(values) / len(values)) for values in paired_samples(path, side)]


def difference(product: float, of_means: float) -> float:
    return product - of_means


def side_means(path: str, side: str) -> dict[str, Any]:
    current, voltage = paired_samples(path, side)
    names = ("mean_current_a", "mean_voltage_v", "mean_product_av", "product_of_means_av", "difference_av")
    product = mean_product(current, voltage)
    values: list[Any] = [None, None, product, None, None]
    if product is not None and len(current):
        amperes, volts = channel_means(path, side)
        values = [amperes, volts, product, amperes * volts, difference(product, amperes * volts)]
    return {"paired_rows": len(current), **dict(zip(names, values, strict=True))}


def pass_means() -> dict[str, Any]:
    sides = {side: side_means(FILES[0], side) for side in ("leading", "trailing")}
    return {"window_rows": int(middle_window(read_ticks(FILES[0])).sum()), **sides}


def main() -> None:
    """Select each torch's rows in the arc's window, and compute the statistics of its current and voltage over them. If
    a file or a variable is missing, report that in place of an answer.
    """
    respond(pass_means)


@mistake(
    "Averages each channel over its own present rows, not over the paired ones.",
    instead_of=channel_means,
    when="missing",
)
def unpaired_means(path: str, side: str) -> list[float]:
    window = middle_window(read_ticks(path))
    return [float(np.nanmean(read_values(path, name + side)[window])) for name in ("current_", "voltage_")]


@mistake("Subtracts the mean product from the product of means.", instead_of=difference, when="correlated")
def reversed_difference(product: float, of_means: float) -> float:
    return of_means - product
