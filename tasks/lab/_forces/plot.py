"""The true flight of each judged launch, with the predictions for it."""

from typing import TYPE_CHECKING

import numpy as np

from .simulator import JUDGED_FRAMES, Array, Law, coordinates, fly

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(figure: "Figure", predictions: Array | None, law: Law, launches: Array) -> None:
    flights = fly(law, launches)
    paths = np.column_stack([launches[:, 0] + 1j * launches[:, 1], flights])
    figure.set_layout_engine("constrained")
    plane, errors = figure.subplots(1, 2, width_ratios=(2, 1))
    plane.fill([-1, 1, 1, -1], [-1, -1, 1, 1], color="0.88", label="where a trial may start")
    plane.plot(paths.real.T, paths.imag.T, color="tab:blue", linewidth=1)[0].set_label("true flight")
    plane.plot(*launches.T[:2], ".", color="black", label="judged launch")
    reach = 1.05 * np.abs(coordinates(paths)).max()
    plane.set(xlabel="x (m)", ylabel="y (m)", xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    errors.set(xlabel="Launch", ylabel="Distance from the true position (m)", yscale="log")
    errors.set(xlim=(0, len(launches) + 1), ylim=(1e-5, 20))
    if predictions is not None:
        for seconds, frame, colour in zip((1, 2), JUDGED_FRAMES, ("tab:orange", "tab:red"), strict=True):
            x, y = predictions.T[2 * seconds - 2 : 2 * seconds]
            plane.plot(x, y, "o", color=colour, markersize=4, label=f"predicted at {seconds} s")
            distances = np.abs(x + 1j * y - flights[:, frame]).clip(1e-5, 20)
            errors.plot(1 + np.arange(len(launches)), distances, "o", color=colour, markersize=4, clip_on=False)
    figure.legend(loc="outside upper center", ncols=5)
