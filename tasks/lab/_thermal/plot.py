"""The true network, and how far the drawings and the predictions are from the flight temperatures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .expert import KINDS
from .simulator import Array, Indices

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    figure: "Figure",
    names: Sequence[str],
    drawn: Indices,
    missing: Indices,
    truth: Array,
    as_drawn: Array,
    predictions: Array | None,
    par: float,
) -> None:
    figure.set_layout_engine("constrained")
    network, errors = figure.subplots(1, 2, width_ratios=(3, 2))
    places = np.exp(2j * np.pi * np.arange(len(names)) / len(names))
    for paths, state, colour in ((drawn, "Drawn", "darkgrey"), (missing, "Missing", "tab:red")):
        for kind, style in enumerate(("-", "--")):
            ends = places[paths[paths[:, 2] == kind, :2]].T
            network.plot(ends.real, ends.imag, style, color=colour)
            network.plot([], [], style, color=colour, label=f"{state}, {KINDS[kind]}")
    for name, place in zip(names, places, strict=True):
        box = {"boxstyle": "round", "facecolor": {"U": "white", "B": "wheat", "S": "lightblue"}[name[0]]}
        network.text(place.real, place.imag, name, ha="center", va="center", fontsize=8, bbox=box)
    network.set(title="Units (U), buried nodes (B) and shrouds (S)", aspect="equal")
    network.set_axis_off()

    for table, label, colour in ((as_drawn, "Drawings alone", "tab:orange"), (predictions, "Predicted", "tab:blue")):
        if table is not None:
            errors.plot(truth.ravel(), np.clip(np.abs(table - truth), 1e-4, 1e3).ravel(), ".", c=colour, label=label)
    errors.axhline(par, color="black", linestyle=":", label="Par, for the RMS error")
    errors.set(title="Flight cases", xlabel="True temperature (K)", ylabel="Absolute error (K)", yscale="log")
    errors.yaxis.set_major_formatter("{x:g}")
    errors.tick_params(which="minor", labelleft=False)
    figure.legend(loc="outside lower center", ncols=4)
