"""Pictures of a task's recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..figures import picture
from ._reader import read_recording
from ._recording import SIDES, VARIABLES, Floats, Recording

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LABELS = {"current": "Current (A)", "voltage": "Voltage (V)", "gas_flow": "Gas flow (L/min)"}
_COLOURS = {"leading": "#0072b2", "trailing": "#d55e00"}
_DETAIL_S = 0.04
_MOST_POINTS = 4000


def plot_files(
    files: Mapping[str, bytes | Path], needed: Sequence[str], variables: tuple[str, ...]
) -> NDArray[np.uint8]:
    """A ledger's six passes side by side, or one pass in detail. With its file withheld, what is left is shown."""
    names = [name for name in needed if name in files] or list(files)
    recordings = {name: read_recording(files[name], VARIABLES["process"] + VARIABLES["robot"]) for name in names}

    def draw(figure: "Figure") -> None:
        figure.set_layout_engine("constrained")
        if len(names) > 1:
            quantity = "gas_flow" if "arc_on" in variables else "current"
            for axes, name in zip(figure.subplots(3, 2, sharey=True).flat, names, strict=True):
                _plot_sides(axes, recordings[name], quantity)
                axes.set_title(name, fontsize=9)
        else:
            figure.suptitle(names[0])
            (_plot_process if names[0].endswith("_process.nc") else _plot_robot)(figure, recordings[names[0]])
        if figure.axes[0].lines:
            figure.axes[0].legend(loc="upper right", fontsize=8)

    return picture(draw)


def _plot_process(figure: "Figure", recording: Recording) -> None:
    seconds = _seconds(recording)
    detail = np.abs(seconds - seconds.max() / 2) <= _DETAIL_S / 2
    grid = figure.subplots(2, 2, sharey="row", width_ratios=(3, 2))
    for (whole, close_up), quantity in zip(grid, ("current", "voltage"), strict=True):
        _plot_sides(whole, recording, quantity)
        whole.axvspan(seconds.max() / 4, seconds.max() * 3 / 4, color="0.9", zorder=0)
        _plot_sides(close_up, recording, quantity, detail)
        close_up.set_ylabel("")


def _plot_robot(figure: "Figure", recording: Recording) -> None:
    gas, path = figure.subplots(2)
    _plot_sides(gas, recording, "gas_flow")
    path.set(xlabel="x (mm)", ylabel="y (mm)")
    if {"tcp_coords", "arc_on"} <= recording.channels.keys():
        coords = recording.channels["tcp_coords"][recording.channels["arc_on"] == 1]
        path.plot(*coords[np.isfinite(coords).all(axis=1), :2].T, ".", markersize=2, color="0.2")


def _plot_sides(
    axes: "Axes", recording: Recording, quantity: str, rows: NDArray[np.bool_] | slice = slice(None)
) -> None:
    seconds = _seconds(recording)[rows]
    for side in SIDES:
        if (values := recording.channels.get(f"{quantity}_{side}")) is not None:
            axes.plot(*_outline(seconds, values[rows]), color=_COLOURS[side], linewidth=0.7, alpha=0.75, label=side)
    if "arc_on" in recording.channels:
        times, state = _outline(seconds, (recording.channels["arc_on"] == 1).astype(np.float64))
        axes.fill_between(times, state, color="0.9", linewidth=0, transform=axes.get_xaxis_transform(), label="arc on")
    axes.set(xlabel="Time (s)", ylabel=_LABELS[quantity])


def _seconds(recording: Recording) -> Floats:
    return (recording.ticks - recording.ticks.min()) * (recording.tick_ns / 1e9)


def _outline(seconds: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The least and greatest value of each run of rows: the same picture from far fewer points."""
    if len(values) <= _MOST_POINTS:
        return seconds, values
    starts = np.arange(0, len(values), 2 * len(values) // _MOST_POINTS)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return np.repeat(seconds[starts], 2), extremes.ravel()
