"""The true course of each judged state, with the predictions for it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .simulator import JUDGED_MS, LONGEST_MS, NAMES, Array, State, populations

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(figure: "Figure", predictions: Array | None, model: Array, states: Sequence[State]) -> None:
    times_ms = np.linspace(LONGEST_MS - 1, JUDGED_MS[-1] + 0.3, 240)
    courses = populations(model, states, times_ms)
    figure.set_layout_engine("constrained")
    for number, axes in enumerate(figure.subplots(len(states) // 2, 2, sharex=True, sharey=True).flat):
        axes.axvspan(times_ms[0], LONGEST_MS, color="0.9", label="measurable times")
        for spin, name in enumerate(NAMES):
            axes.plot(times_ms, courses[number, :, spin], color=f"C{spin}", linewidth=1, label=f"spin {name}")
            if predictions is not None:
                predicted = predictions.reshape(len(states), -1, len(NAMES))[number, :, spin]
                axes.plot(JUDGED_MS, predicted, "o", color=f"C{spin}", markersize=5, markeredgecolor="black")
        flipped = ", ".join(NAMES[spin] for spin in states[number])
        axes.set(title=f"{flipped} flipped", xlim=times_ms[[0, -1]], ylim=(0, 1))
    if predictions is not None:
        figure.axes[0].plot([], [], "o", color="white", markeredgecolor="black", label="predicted")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    figure.supxlabel("Time (ms)")
    figure.supylabel("Probability of being up")
