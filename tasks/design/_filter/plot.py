"""A network's gain and group delay against those required, and its error at each frequency."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .simulator import checked_parts, response, target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(figure: "Figure", design: dict[str, Any] | None, requirement: dict[str, Any]) -> None:
    frequency_mhz, wanted = np.array(requirement["frequency_mhz"]), target(requirement)
    panels: Any = figure.subplots(3 if design else 2, sharex=True)
    curves = [(wanted, {"label": "Required", "color": "0.7", "linewidth": 4})]
    if design:
        parts = checked_parts(design, requirement)
        s21 = response(parts, requirement)
        curves.append((s21, {"label": f"Design, {len(parts)} parts", "color": "C0"}))
        panels[2].plot(frequency_mhz, 100 * np.abs(s21 / wanted - 1), color="C3")
        panels[2].set(ylabel="Error |S21 / T − 1| (%)", ylim=(0, None))
    for curve, style in curves:
        panels[0].plot(frequency_mhz, 20 * np.log10(np.maximum(np.abs(curve), 1e-6)), **style)
        cycles = np.unwrap(np.angle(curve)) / (2 * np.pi)
        panels[1].plot(frequency_mhz, -1e3 * np.gradient(cycles, frequency_mhz), **style)
    panels[0].set(ylabel="Gain (dB)", title=f"Passive filter of at most {requirement['max_parts']} parts")
    panels[0].legend()
    panels[1].set_ylabel("Group delay (ns)")
    panels[-1].set_xlabel("Frequency (MHz)")
    for panel in panels:
        panel.grid(alpha=0.3)
    figure.set_layout_engine("constrained")
