"""The mechanism in its starting pose, its path against the required one, and its error round the turn."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .simulator import STEPS, clamped_tool, full_turn, read, travelled, wanted_motion

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(figure: "Figure", design: Any, requirement: dict[str, Any]) -> None:
    figure.set_layout_engine("constrained")
    panels = figure.subplot_mosaic("mp;me" if design else "p")
    wanted, path = wanted_motion(requirement), panels["p"]
    loop = np.append(wanted[0], wanted[0, 0])
    path.plot(loop.real, loop.imag, color="0.75", linewidth=5, label="required path")
    if requirement["timed"]:
        path.plot(loop.real[::15], loop.imag[::15], "k.", label="every 15° of the crank")
    path.plot(loop.real[0], loop.imag[0], "k*", markersize=11, label="start")
    if len(wanted) == 2:
        arms = np.array([wanted[0], wanted[0] + wanted[1] / 5, np.full(wanted.shape[1], np.nan)]).T[::15].ravel()
        path.plot(arms.real, arms.imag, color="C2", linewidth=1, label="required tool direction")
    if design:
        _plot_design(panels, design, requirement)
    for name in panels.keys() - {"e"}:
        panels[name].set(xlabel="x (mm)", ylabel="y (mm)")
        panels[name].set_aspect("equal", adjustable="datalim")
    for axes in panels.values():
        axes.legend(fontsize=8)


def _plot_design(panels: dict[str, Any], design: Any, requirement: dict[str, Any]) -> None:
    starts, links = read(design, requirement["max_joints"])
    tracks, wanted = full_turn(starts, links), wanted_motion(requirement)
    for name in "mp":
        panels[name].plot(tracks[-1].real, tracks[-1].imag, color="C3", linewidth=1, label="traced path")

    mechanism = panels["m"]
    bars = np.ravel([(starts[joint], starts[end], np.nan) for joint, ends in enumerate(links) for end in ends])
    pivots = starts[[not ends for ends in links]]
    mechanism.plot(bars.real, bars.imag, "o-", color="C0", markerfacecolor="white", label="bars and joints")
    mechanism.plot(starts.real[:2], starts.imag[:2], color="C1", linewidth=3, label="crank")
    mechanism.plot(pivots.real, pivots.imag, "k^", markersize=9, label="fixed pivots")
    for joint, at in enumerate(starts):
        mechanism.annotate(str(joint), (at.real, at.imag), xytext=(6, 6), textcoords="offset points")

    degrees, timed = np.arange(360), requirement["timed"]
    tracer = np.interp(
        degrees / 360, np.arange(STEPS) / STEPS if timed else travelled(tracks[-1]), tracks[-1], period=1
    )
    panels["e"].plot(degrees if timed else degrees / 3.6, np.abs(tracer - wanted[0]), color="C3", label="position")
    if len(wanted) == 2:
        arm = clamped_tool((tracks[-1] - tracks[links[-1][0]])[:: STEPS // 360], wanted[1])
        panels["e"].plot(degrees, np.abs(arm - wanted[1]), color="C2", label="orientation, over the tool's arm")
    panels["e"].set(xlabel="crank angle (°)" if timed else "distance along the path (%)", ylabel="error (mm)", ylim=0)
