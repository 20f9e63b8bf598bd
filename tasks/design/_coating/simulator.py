"""Reflectance of a stack of thin, lossless, coherent films, by the characteristic-matrix method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._design_rules import demand, items, number, one_of, record

Array = NDArray[Any]


def refractive_index(cauchy: list[float], wavelengths_nm: Array) -> Array:
    return cauchy[0] + cauchy[1] / (wavelengths_nm / 1000) ** 2


def admittances(index: Array, angles_deg: list[float]) -> tuple[Array, Array]:
    """n cos(theta) in a medium, by angle and wavelength, and its tilted admittances, s and then p."""
    normal = np.sqrt(index**2 - np.sin(np.radians(angles_deg))[:, None] ** 2)
    return normal, np.stack([normal, index**2 / normal])


def reflectance(indices: list[Array], thicknesses_nm: list[float], requirement: dict[str, Any]) -> Array:
    """Of unpolarised light, by angle and wavelength. The first layer lies on the substrate."""
    wavelengths, angles = np.array(requirement["wavelengths_nm"]), requirement["angles_deg"]
    magnetic = admittances(refractive_index(requirement["substrate"], wavelengths), angles)[1].astype(complex)
    electric = np.ones_like(magnetic)
    for index, thickness in zip(indices, thicknesses_nm, strict=True):
        normal, admittance = admittances(index, angles)
        phase = 2 * np.pi * normal * thickness / wavelengths
        cosine, sine = np.cos(phase), 1j * np.sin(phase)
        electric, magnetic = (
            cosine * electric + sine * magnetic / admittance,
            sine * admittance * electric + cosine * magnetic,
        )
    air = admittances(np.ones_like(wavelengths), angles)[1]
    return np.mean(np.abs((air * electric - magnetic) / (air * electric + magnetic)) ** 2, axis=0)


def spectrum(design: Any, requirement: dict[str, Any]) -> Array:
    """The reflectance of a design, which must keep every rule."""
    wavelengths, indices, thicknesses = np.array(requirement["wavelengths_nm"]), [], []
    layers = items(record(design, "the design", "layers")["layers"], "layers", 1, requirement["max_layers"])
    for position, layer in enumerate(layers, 1):
        record(layer, f"layer {position}", "material", "thickness_nm")
        material = one_of(layer["material"], f"layer {position}'s material", requirement["materials"])
        indices.append(refractive_index(requirement["materials"][material], wavelengths))
        thicknesses.append(number(layer["thickness_nm"], f"layer {position}'s thickness_nm", *requirement["layer_nm"]))
    most = requirement["max_total_nm"]
    demand(sum(thicknesses) <= most + 1e-6, f"the layers may be {most} nm thick in all, not {sum(thicknesses):.6g}")
    return reflectance(indices, thicknesses, requirement)


def evaluate(design: Any, requirement: dict[str, Any]) -> float:
    """The RMS difference from the target, over all angles and wavelengths."""
    return float(np.sqrt(np.mean((spectrum(design, requirement) - np.array(requirement["target"])) ** 2)))
