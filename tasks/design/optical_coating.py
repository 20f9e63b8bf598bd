"""Materials and thicknesses of a thin-film stack that follows a reflectance spectrum at several angles."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...graders import ListOf, Marks, Number, Record, Text
from ...graders.marks import rounded_down, rounded_up
from ..draws import Draws, require
from ..task import Task
from ._coating import simulator
from ._coating.expert import as_design, expert, refined
from ._coating.plot import plot
from ._family import Design, Requirement, design_family, design_task

LAYER_NM = (5, 400)
#: A hundredth of what a good spectrophotometer resolves.
LIMIT = 1e-5
#: A stack's fringes are evenly spaced in wavenumber. The thickest that the rules allow gets this many samples in each.
SAMPLES_PER_FRINGE = 6
#: The planted films' indices miss the catalogue's, so no design meets the target exactly. This is the most, relative,
#: for one layer; it shrinks with the square root of their number.
INDEX_SCATTER = 0.002


@dataclass(frozen=True)
class Difficulty:
    layers: int
    materials: int
    angles: int

    @classmethod
    def of(cls, level: int) -> Self:
        return cls(layers=round(3 * 1.41 ** (level - 1)), materials=2 + (level + 3) // 4, angles=2 if level < 3 else 3)


@dataclass(frozen=True)
class Film:
    material: int
    quarter_waves: float  # at the middle of the band
    index_error: float  # from -1 to 1


@dataclass(frozen=True)
class Case:
    band_nm: tuple[int, int]
    angles_deg: tuple[int, ...]
    substrate: tuple[float, float]
    materials: tuple[tuple[float, float], ...]
    films: tuple[Film, ...]
    spare_thickness: float


def draw(rng: Draws, level: int) -> Case:
    size, shortest = Difficulty.of(level), rng.integer(380, 700, 10)
    low, high = rng.decimal(1.35, 1.48), rng.decimal(2.05, 2.45)
    materials = []
    for place in range(size.materials):
        index = round(low + (high - low) * place / (size.materials - 1) + rng.decimal(-0.04, 0.04), 2)
        materials.append((index, round((index - 1.25) * rng.decimal(0.015, 0.035, digits=3), 4)))
    films: list[Film] = []
    for _ in range(size.layers):
        others = [place for place in range(size.materials) if not films or place != films[-1].material]
        films.append(Film(rng.choice(others), rng.decimal(0.35, 1.6), rng.decimal(-1, 1)))
    return Case(
        band_nm=(shortest, shortest * rng.integer(19, 24) // 10),
        angles_deg=(0, rng.integer(25, 40), rng.integer(50, 65))[: size.angles],
        substrate=(rng.decimal(1.45, 1.75), rng.decimal(0.003, 0.012, digits=4)),
        materials=tuple(materials),
        films=tuple(films),
        spare_thickness=rng.decimal(1.1, 1.4),
    )


def planted(case: Case) -> tuple[Design, Requirement]:
    """The witness, and a requirement whose target is the spectrum of the same stack with slightly other indices."""
    shortest, longest = case.band_nm
    middle_nm = 2 / (1 / shortest + 1 / longest)
    materials = {f"M{place + 1}": list(cauchy) for place, cauchy in enumerate(case.materials)}
    thicknesses = [round(f.quarter_waves * middle_nm / 4 / case.materials[f.material][0], 1) for f in case.films]
    max_total_nm = 10 * int(sum(thicknesses) * case.spare_thickness / 10 + 1.005)
    fringes = 2 * case.materials[-1][0] * max_total_nm * (1 / shortest - 1 / longest)
    wavenumbers = np.linspace(1 / shortest, 1 / longest, max(60, round(SAMPLES_PER_FRINGE * fringes)))
    requirement: Requirement = {
        "materials": materials,
        "substrate": list(case.substrate),
        "max_layers": len(case.films),
        "layer_nm": list(LAYER_NM),
        "max_total_nm": max_total_nm,
        "angles_deg": list(case.angles_deg),
        "wavelengths_nm": np.round(1 / wavenumbers, 2).tolist(),
    }
    wavelengths, scatter = np.array(requirement["wavelengths_nm"]), INDEX_SCATTER / len(case.films) ** 0.5
    indices = [
        simulator.refractive_index(list(case.materials[film.material]), wavelengths) * (1 + scatter * film.index_error)
        for film in case.films
    ]
    requirement["target"] = np.round(simulator.reflectance(indices, thicknesses, requirement), 6).tolist()
    shades = np.array([film.material for film in case.films])
    return as_design(shades, np.array(thicknesses), requirement), requirement


def shortcuts(requirement: Requirement) -> dict[str, tuple[str, Design]]:
    count, highest = requirement["max_layers"], len(requirement["materials"]) - 1
    mean_nm = 0.8 * requirement["max_total_nm"] / count
    coarse = requirement | {
        "wavelengths_nm": requirement["wavelengths_nm"][::3],
        "target": np.array(requirement["target"])[:, ::3],
    }

    def searched(shades: list[int]) -> Design:
        _, _, thicknesses = refined(np.array(shades, float), np.full(len(shades), mean_nm), coarse, steps=12)
        return as_design(np.array(shades), np.round(thicknesses, 1), requirement)

    alternating = [highest * (place % 2) for place in range(count)]
    return {
        "one-local-search": ("Refines the thicknesses of one high-low stack, and stops.", searched(alternating)),
        "too-few-layers": ("Refines a stack of half the layers that are allowed.", searched(alternating[count // 2 :])),
        "low-contrast": (
            "Refines one stack of the two densest materials, whose contrast is too weak.",
            searched([highest - place % 2 for place in range(count)]),
        ),
    }


def build(case: Case, level: int) -> Task:
    witness, requirement = planted(case)
    cheap = shortcuts(requirement)
    baseline = rounded_down(min(simulator.evaluate(design, requirement) for _, design in cheap.values()))
    par = rounded_up(simulator.evaluate(witness, requirement))
    require(10 * LIMIT < par < baseline / 10, "a cheap approach comes close to par, or par to the limit")
    catalogue = "\n".join(f"- {name}: A = {a}, B = {b}" for name, (a, b) in requirement["materials"].items())
    text = f"""
Design a thin-film coating whose reflectance follows a target spectrum from {case.band_nm[0]} to {case.band_nm[1]} nm, \
at angles of incidence of {", ".join(map(str, case.angles_deg))} degrees.

Light arrives from air (index 1). The films are plane, lossless and coherent, and the substrate is infinitely thick. \
Reflectance is that of unpolarised light: the mean of the s and p reflectances, from the characteristic matrices of \
the layers. Every index follows n = A + B / λ², with λ in micrometres. The substrate has A = {case.substrate[0]} and \
B = {case.substrate[1]}. The materials are:
{catalogue}

List the layers from the substrate outwards. There may be at most {len(case.films)}, of any materials in any order. \
Each is from {LAYER_NM[0]} to {LAYER_NM[1]} nm thick, and together they are at most {requirement["max_total_nm"]} nm.

requirement.json holds these figures, the {len(requirement["wavelengths_nm"])} `wavelengths_nm` that are judged, and \
the `target`: a list of reflectances for each angle. The error is the root mean square of the difference between \
reflectance and target, over all those angles and wavelengths. No stack is known to meet the target exactly.
"""
    layer = Record(fields={"material": Text(choices=tuple(requirement["materials"])), "thickness_nm": Number()})
    return design_task(
        text,
        measure="the RMS error",
        answer=Record(fields={"layers": ListOf("from the substrate outwards", item=layer)}),
        simulator=simulator,
        requirement=requirement,
        marks=Marks(baseline, par, LIMIT),
        witness=witness,
        shortcuts=lambda: cheap,
        plot=plot,
    )


FAMILY = design_family(draw, build, expert)
