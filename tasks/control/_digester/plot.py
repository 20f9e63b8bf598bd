"""The methane flow, its miss of the demand, and the acids in the judged scenarios."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ....graders import Marks
from .._loop import Run
from .simulator import DAYS, SOUR_KG_PER_M3, STEPS, STEPS_PER_DAY, UNSCORED_STEPS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(substrates: int, marks: Marks, figure: "Figure", runs: Sequence[Run] | None) -> None:
    """Without runs it shows only what the prompt tells: the marks and the acids' limit."""
    figure.set_layout_engine("constrained")
    flow, miss, acids = figure.subplots(3, sharex=True, height_ratios=[3, 4, 2])
    days = np.arange(1, STEPS + 1) / STEPS_PER_DAY
    flow.axvspan(0, UNSCORED_STEPS / STEPS_PER_DAY, color="0.9", label="miss not counted")
    for name, style in (("baseline", ":"), ("par", "--"), ("limit", "-.")):
        miss.axhline(getattr(marks, name), color="black", linestyle=style, linewidth=1, label=name)
    acids.axhline(SOUR_KG_PER_M3, color="black", linewidth=1, label="sour above this")
    for number, run in enumerate(runs or (), 1):
        demand, methane, acid = run.trace.T
        if number == 1:
            flow.plot(days, demand, "k.", markersize=3, label="demand")
            flow.plot(days, methane, linewidth=1, label="scenario 1")
        miss.plot(days, 100 * abs(methane / demand - 1), linewidth=0.8, label=f"scenario {number}: {run.error:.3g}%")
        acids.plot(days, acid, linewidth=0.8)
    flow.set(title=f"Substrates: {substrates}", ylabel="Methane (m³/d)")
    miss.set(yscale="log", ylim=(marks.limit / 3, 50), ylabel="Miss (%)")
    miss.yaxis.set_major_formatter("{x:g}")
    acids.set(xlim=(0, DAYS), ylim=(0, None), xlabel="Time (d)", ylabel="Acids\n(kg COD/m³)")
    for axes in (flow, miss, acids):
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
