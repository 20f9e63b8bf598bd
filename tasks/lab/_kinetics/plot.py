"""The true course of each judged mixture, with the predictions for it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .simulator import JUDGED_TIMES, SUBSTEPS, Array, Reaction, integrate, time_grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(
    figure: "Figure",
    predictions: Array | None,
    reactions: Sequence[Reaction],
    rates: Array,
    mixtures: Array,
    names: Sequence[str],
) -> None:
    from matplotlib import colormaps

    grid, palette = time_grid(JUDGED_TIMES[-1], SUBSTEPS), colormaps["tab20"]
    path = integrate(reactions, rates, mixtures, grid)[..., :-1]
    figure.set_layout_engine("constrained")
    for number, axes in enumerate(figure.subplots(2, len(mixtures) // 2, sharex=True, sharey=True).flat):
        for species, course in enumerate(path[:, number].T):
            if species >= len(names):
                axes.plot(grid, course, ":", color="grey", label="hidden" if species == len(names) else None)
                continue
            colour = palette(2 * species % 20 + species // 10)
            axes.plot(grid, course, color=colour, label=names[species])
            if predictions is not None:
                predicted = predictions.reshape(len(mixtures), -1, len(names))[number, :, species]
                axes.plot(JUDGED_TIMES, predicted, "o", color=colour, markeredgecolor="black")
        axes.set(title=f"Mixture {number + 1}", ylim=(0, 1.05 * path.max()))
    if predictions is not None:
        figure.axes[0].plot([], [], "o", color="white", markeredgecolor="black", label="predicted")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    figure.supxlabel("Time (min)")
    figure.supylabel("True concentration (mmol/L)")
