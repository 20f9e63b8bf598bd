"""A coating's spectrum against its target, and the stack itself."""

from typing import TYPE_CHECKING

import numpy as np

from .._family import Design, Requirement
from .simulator import spectrum

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(figure: "Figure", design: Design | None, requirement: Requirement) -> None:
    figure.set_layout_engine("constrained")
    wavelengths, target = requirement["wavelengths_nm"], np.array(requirement["target"])
    spectra = figure.add_subplot(4, 1, (1, 2) if design else (1, 4))
    spectra.set(xlabel="Wavelength (nm)", ylabel="Reflectance")
    for number, angle in enumerate(requirement["angles_deg"]):
        spectra.plot(wavelengths, target[number], f"C{number}", linewidth=4, alpha=0.3, label=f"Target at {angle}°")
    if design:
        errors, stack = figure.add_subplot(4, 1, 3), figure.add_subplot(4, 1, 4)
        for number, reached in enumerate(spectrum(design, requirement)):
            spectra.plot(wavelengths, reached, f"C{number}", linewidth=1, label=None if number else "Design")
            errors.plot(wavelengths, reached - target[number], f"C{number}", linewidth=1)
        errors.set(xlabel="Wavelength (nm)", ylabel="Error")
        edges = np.cumsum([0, *(layer["thickness_nm"] for layer in design["layers"])])
        indices = [requirement["materials"][layer["material"]][0] for layer in design["layers"]]
        stack.stairs(indices, edges, baseline=1, fill=True, color="0.6")
        stack.set(xlabel="Height above the substrate (nm)", ylabel="Index (Cauchy A)")
    spectra.legend(fontsize=8)
