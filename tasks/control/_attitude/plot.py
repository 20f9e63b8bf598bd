"""The pointing error and the wheels' momenta in the judged scenarios."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ....graders import Marks
from .._loop import Run
from .simulator import HOLD_STEPS, STEP_S, Spacecraft

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(craft: Spacecraft, marks: Marks, slews: int, figure: "Figure", runs: Sequence[Run] | None) -> None:
    """Without runs it shows only what the prompt tells: the holds and the marks."""
    figure.set_layout_engine("constrained")
    pointing, wheels = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    period_s = (craft.slew_steps + HOLD_STEPS) * STEP_S
    for end_s in period_s * np.arange(1, slews + 1):
        pointing.axvspan(end_s - HOLD_STEPS * STEP_S, end_s, color="0.9", label="hold" if end_s == period_s else None)
    for name, style in (("baseline", ":"), ("par", "--"), ("limit", "-.")):
        pointing.axhline(getattr(marks, name), color="black", linestyle=style, linewidth=1, label=name)
    for number, run in enumerate(runs or (), 1):
        errors_urad = 1e6 * run.trace[0].ravel()
        label = f"scenario {number}: {run.error:.3g} µrad"
        pointing.plot(np.arange(len(errors_urad)) * STEP_S / 2, errors_urad, linewidth=0.8, label=label)
    pointing.set(yscale="log", ylim=(marks.limit / 3, 2e5), xlim=(0, slews * period_s), ylabel="Pointing error (µrad)")
    pointing.yaxis.set_major_formatter("{x:g}")
    pointing.set_title(f"Flexible modes: {len(craft.modes)}. Reaction wheels: {len(craft.wheels)}.")
    pointing.legend(loc="upper left", bbox_to_anchor=(1, 1))
    wheels.set(xlabel="Time (s)", ylabel="Momentum in\nscenario 1 (N m s)")
    if runs:
        momenta = runs[0].trace[1]
        labels = [f"wheel {number + 1}" for number in range(len(craft.wheels))]
        wheels.plot(np.arange(len(momenta)) * STEP_S, momenta, linewidth=1, label=labels)
        wheels.legend(loc="upper left", bbox_to_anchor=(1, 1))
