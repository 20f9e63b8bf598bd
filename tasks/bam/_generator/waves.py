"""Smooth shapes without `sin` or `exp`, whose last digits differ between CPUs."""

import numpy as np

from .._recording import Floats


def ramp(position: Floats, start: float, length: float) -> Floats:
    """0 up to `start`, then a straight rise to 1."""
    return np.clip((position - start) * (1 / length), 0, 1)


def decay(position: Floats, scale: float) -> Floats:
    """1 up to zero, a quarter at `scale`, and then towards 0."""
    inverse = scale / (scale + np.maximum(position, 0))
    return inverse * inverse


def wave(cycles: Floats) -> Floats:
    """Within 0.02 of sin(2π · cycles)."""
    shifted = cycles - 0.25
    triangle = 4 * np.abs(shifted - np.floor(shifted) - 0.5) - 1
    return triangle * (1.5 - 0.5 * triangle * triangle)


def on_steps(values: Floats, step: float) -> Floats:
    """As a converter with that resolution would log them. Adding zero turns -0.0 into 0.0."""
    return np.rint(values / step) * step + 0.0
