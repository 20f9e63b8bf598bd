"""Reflectance and induced polarisation of a two-layer coating used off normal."""

import math
from dataclasses import dataclass, replace

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    outer_index: float
    outer_nm: int
    inner_index: float
    inner_nm: int
    glass_index: float
    wavelength_nm: int
    incidence_deg: int
    aperture_mm: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        outer_index=rng.decimal(1.36, 1.48),
        outer_nm=rng.integer(60, 160),
        inner_index=rng.decimal(1.9, 2.35),
        inner_nm=rng.integer(30, 140),
        glass_index=rng.decimal(1.46, 1.7),
        wavelength_nm=rng.integer(450, 900, step=5),
        incidence_deg=rng.integer(30, 60),
        aperture_mm=rng.integer(25, 100, step=5),
    )


def reflectance(case: Case, polarisation: str, tilts_phase: bool) -> float:
    invariant = math.sin(math.radians(case.incidence_deg))

    def cosine(index: float) -> float:
        return math.sqrt(1 - (invariant / index) ** 2)

    def admittance(index: float) -> float:
        return index * cosine(index) if polarisation == "s" else index / cosine(index)

    load = complex(admittance(case.glass_index))
    for index, thickness_nm in [(case.inner_index, case.inner_nm), (case.outer_index, case.outer_nm)]:
        phase = 2 * math.pi * index * thickness_nm / case.wavelength_nm * (cosine(index) if tilts_phase else 1)
        layer, turn = admittance(index), 1j * math.sin(phase)
        load = (load * math.cos(phase) + layer * turn) / (math.cos(phase) + load / layer * turn)
    return abs((admittance(1) - load) / (admittance(1) + load)) ** 2


def solve(case: Case, tilts_phase: bool = True) -> Answer:
    """Carry the optical admittance from the glass out through the two layers, once for s and once for p. The two
    reflectances give the polarisation of the transmitted light.
    """
    across, along = (reflectance(case, polarisation, tilts_phase) for polarisation in "sp")
    require(min(across, along, abs(across - along)) > 0.002, "a reflectance or their difference is near zero")
    return {
        "s_reflectance_percent": 100 * across,
        "p_reflectance_percent": 100 * along,
        "polarisation_percent": 100 * (across - along) / (2 - across - along),
    }


@mistake("Tilts the admittances but keeps the layers' phase thicknesses at normal incidence.")
def normal_phase_thickness(case: Case) -> Answer:
    return solve(case, tilts_phase=False)


@mistake("Multiplies the layers in the wrong order.")
def layers_reversed(case: Case) -> Answer:
    return solve(
        replace(
            case,
            outer_index=case.inner_index,
            outer_nm=case.inner_nm,
            inner_index=case.outer_index,
            inner_nm=case.outer_nm,
        )
    )


def pose(case: Case, level: int) -> str:
    problem = (
        f"In a polarimeter's calibration bench, unpolarised light of vacuum wavelength {case.wavelength_nm} nm "
        f"arrives from a medium of index 1 at {case.incidence_deg}° from the normal of a coated window. It meets a "
        f"layer of index {case.outer_index} and physical thickness {case.outer_nm} nm, then one of index "
        f"{case.inner_index} and {case.inner_nm} nm, then glass of index {case.glass_index}. Nothing absorbs, the "
        "layers interfere coherently, and the glass counts as semi-infinite."
    )
    if level == 1:
        return (
            f"{problem}\n\nIn each medium sin θ = sin θ₀/n, and the admittance η is n cos θ for s and n/cos θ for p. "
            "A layer has phase δ = 2πnd cos θ/λ. Start from Y = η_glass and work outward: each layer turns Y into (Y "
            "cos δ + iη sin δ)/(cos δ + i(Y/η) sin δ). Then R = |(η₀ − Y)/(η₀ + Y)|² and T = 1 − R."
        )
    return f"{problem}\n\nThe window's clear aperture is {case.aperture_mm} mm."


FIELDS = {
    "s_reflectance_percent": Number("the power reflectance for s polarisation, in percent"),
    "p_reflectance_percent": Number("the power reflectance for p polarisation, in percent"),
    "polarisation_percent": Number("(Tp − Ts)/(Tp + Ts) of the light in the glass, in percent"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[normal_phase_thickness, layers_reversed]
)
