"""A lens of spherical elements, from a drawn glass catalogue, with the smallest spot over its field and band."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...graders import ListOf, Marks, Number, Record, Text
from ...graders.marks import rounded_down, rounded_up
from ..draws import Draws, require
from ..task import Task
from ._design_rules import Infeasible
from ._family import Design, Requirement, design_family, design_task
from ._lens import simulator
from ._lens.expert import expert
from ._lens.glass import Glass, draw_glass
from ._lens.plot import plot
from ._lens.search import Lens, as_design, coarse_rays, finish, polish, search

#: Above this level the lens turns into a projection lens: long, with many elements, and for a narrow band. A wide band
#: would leave secondary spectrum, a floor that every good search reaches.
LAST_WIDE_BAND_LEVEL = 4
#: The searches that set the marks use no more elements than this, which keeps a reset short.
MOST_SEARCHED_ELEMENTS = 13
#: A cheap search can stall by bad luck. The baseline stays within this factor of par, so that luck earns no score.
WIDEST_LEAD = 8
#: A draw is thrown away if a cheap approach comes within this factor of par.
LEAST_LEAD = 1.5
#: The envelope leaves the witness this much room.
SLACK = 1.03


@dataclass(frozen=True)
class Difficulty:
    elements: int
    glasses: int
    f_number: float  # typical, as is the field
    field_tangent: float
    wide_band_nm: int  # typical, before it is narrowed
    band_share: float  # how much of that band is kept
    extra_length: float  # in focal lengths
    depth: int  # par over the limit

    @classmethod
    def of(cls, level: int) -> Self:
        beyond = max(0, level - LAST_WIDE_BAND_LEVEL)
        return cls(
            elements=2 + level + 8 * beyond // 3,
            glasses=2 + 2 * level,
            f_number=1 / (0.17 + 0.035 * level + 0.02 * beyond),
            field_tangent=0.02 + 0.035 * level + 0.005 * beyond,
            wide_band_nm=140 + 16 * level,
            band_share=1 / (1 + beyond * (beyond + 2) / 6),
            extra_length=0.2 * beyond,
            depth=40 + 16 * level,
        )


@dataclass(frozen=True)
class Case:
    glasses: tuple[Glass, ...]
    cover_glass: Glass
    cover_thickness_mm: int
    focal_length_mm: int
    pupil_diameter_mm: float
    pupil_position_mm: int
    object_distance_mm: int | None
    field_tangent: float
    band_nm: tuple[int, int]
    length_mm: int
    back_clearance_mm: int
    search_seed: int


def draw(rng: Draws, level: int) -> Case:
    size = Difficulty.of(level)
    focal_mm = rng.integer(60, 160)
    speed = rng.decimal(0.8, 1.2)  # a faster lens gets a narrower field
    glasses = tuple(draw_glass(rng, place, size.glasses) for place in range(size.glasses))
    length = rng.decimal(1.25, 1.5 + 0.07 * level) + size.extra_length
    shortest_nm = rng.integer(420, 520, 5)
    return Case(
        glasses=glasses,
        cover_glass=rng.choice(glasses),
        cover_thickness_mm=round(focal_mm * rng.decimal(0.01, 0.25)),
        focal_length_mm=focal_mm,
        pupil_diameter_mm=round(focal_mm * speed / size.f_number, 1),
        pupil_position_mm=round(focal_mm * rng.decimal(-0.2, 0.4 * length)),
        object_distance_mm=focal_mm * rng.integer(6, 20) if rng.chance(0.5) else None,
        field_tangent=round(size.field_tangent * rng.decimal(0.9, 1.1) / speed, 3),
        band_nm=(shortest_nm, shortest_nm + round(size.band_share * (size.wide_band_nm + rng.integer(-30, 30, 5)))),
        length_mm=round(focal_mm * length),
        back_clearance_mm=round(focal_mm * rng.decimal(0.05, 0.45)),
        search_seed=rng.word(),
    )


def outline(case: Case, elements: int) -> Requirement:
    """The drawn requirement, before its envelope is closed round the witness."""
    vergence = 1 / case.object_distance_mm if case.object_distance_mm else 0
    return {
        "focal_length_mm": case.focal_length_mm,
        "pupil_diameter_mm": case.pupil_diameter_mm,
        "pupil_position_mm": case.pupil_position_mm,
        "object_distance_mm": case.object_distance_mm,
        "field_tangent": case.field_tangent,
        "image_height_mm": round(case.field_tangent / (1 / case.focal_length_mm - vergence), 2),
        "band_nm": list(case.band_nm),
        "cover_glass": case.cover_glass.name,
        "cover_thickness_mm": case.cover_thickness_mm,
        "max_elements": elements,
        "max_length_mm": case.length_mm,
        "max_diameter_mm": 2 * case.focal_length_mm,
        "min_back_clearance_mm": case.back_clearance_mm,
        "glasses": {glass.name: glass.cauchy for glass in case.glasses},
    }


def spot_um(design: Design, requirement: Requirement) -> float:
    try:
        return simulator.evaluate(design, requirement)
    except Infeasible:
        return math.inf


def planted(case: Case, level: int) -> tuple[Design, Requirement]:
    """The witness of a short search, and the requirement with its envelope closed round it."""
    requirement = outline(case, Difficulty.of(level).elements)
    fewer = requirement | {"max_elements": min(requirement["max_elements"], MOST_SEARCHED_ELEMENTS)}
    found = search(fewer, starts=max(3, level // 2), changes=max(1, level - 3), seed=case.search_seed)
    witness = as_design(finish(found, requirement, steps=level + 1), requirement)
    require(spot_um(witness, requirement) < math.inf, "the search found no feasible lens")
    curvatures, thicknesses, media = simulator.read(witness, requirement)
    measured = simulator.fine_survey(curvatures, thicknesses, media, requirement)
    return witness, requirement | {
        "max_length_mm": math.ceil(SLACK * (thicknesses.sum() + case.cover_thickness_mm)),
        "max_diameter_mm": math.ceil(SLACK * 2 * measured.radii_mm.max()),
        "min_back_clearance_mm": math.floor(min(thicknesses[0, -1], *measured.edges_mm[0, :, -1]) / SLACK),
    }


def local_search(glasses: list[str], requirement: Requirement) -> Design:
    """One run of damped least squares from a row of equal, equally spaced biconvex elements."""
    count, tenth_mm = len(glasses), requirement["focal_length_mm"] / 10
    room_mm = requirement["max_length_mm"] - requirement["cover_thickness_mm"]
    back_mm = max(requirement["min_back_clearance_mm"], room_mm / 2)
    spacing = (room_mm - back_mm) / (2 * count - 1) / tenth_mm
    shape = np.tile([1 / count, -1 / count, spacing, spacing], (count, 1))
    shape[-1, 3] = back_mm / tenth_mm
    lens = polish(Lens(glasses, shape), coarse_rays(requirement), requirement, steps=22)
    return as_design(finish(lens, requirement, steps=2), requirement)


def cheap_designs(requirement: Requirement, level: int) -> dict[str, tuple[str, Design]]:
    """The approaches whose best is the baseline. With three or four elements, one local search is a fair solution."""
    flint, *_, crown = requirement["glasses"]
    glasses = [flint if place % 3 == 1 else crown for place in range(requirement["max_elements"])]
    few = glasses[: (len(glasses) + 2) // 3]
    designs = {"too-few-elements": ("Uses a third of the elements that are allowed.", local_search(few, requirement))}
    if level > 2:
        why = "Refines one row of equal elements of the outermost crown and flint, and stops."
        designs["one-local-search"] = (why, local_search(glasses[:MOST_SEARCHED_ELEMENTS], requirement))
    return designs


def one_glass(requirement: Requirement) -> dict[str, tuple[str, Design]]:
    design = local_search([list(requirement["glasses"])[-1]] * requirement["max_elements"], requirement)
    return {"one-glass": ("Makes every element of the least dispersive glass, so colour stays uncorrected.", design)}


def prompt(case: Case, requirement: Requirement) -> str:
    distance, position = case.object_distance_mm, case.pupil_position_mm
    subject = f"a plane {distance} mm in front of the entrance pupil" if distance else "at infinity"
    return f"""
Design a lens of at most {requirement["max_elements"]} spherical elements, with a focal length of \
{case.focal_length_mm} mm, that gives the smallest spot on a flat image from {case.band_nm[0]} to {case.band_nm[1]} nm.

The entrance pupil is a disc {case.pupil_diameter_mm} mm across, {abs(position)} mm \
{"in front of" if position < 0 else "behind"} the first vertex. Rays are aimed at it in object space, and all of them \
must pass. The object is {subject}. The field runs from the axis to where the chief ray, which is aimed at the \
pupil's centre, has the slope {case.field_tangent}. The image lies on the rear face of a flat cover plate of \
{case.cover_glass.name}, {case.cover_thickness_mm} mm thick, which is given and counts as no element.

List the surfaces in the order in which light meets them. Each has a curvature (from -1 to 1 per mm, positive if its \
centre lies towards the image), the axial thickness to the next surface, and the medium behind it: "air" (index 1) or \
one of the {len(case.glasses)} `glasses` in requirement.json. Those are given as [A, B, C] in n = A + B / λ² + C / λ⁴, \
with λ in micrometres. A glass may be used many times. Each surface changes the medium, and one between two glasses is \
cemented. The last medium is air, and the last thickness reaches the cover plate: nothing is refocused for you.

These rules must hold:
- The paraxial power at the middle of the band is within {simulator.FOCAL_TOLERANCE:.0%} of 1 / {case.focal_length_mm} \
per mm.
- At that wavelength, the chief ray at full field lands {requirement["image_height_mm"]} mm from the axis, and the \
others at heights in proportion to their slopes, each within {simulator.HEIGHT_TOLERANCE:.0%}.
- No ray misses a surface or is totally reflected. No angle of incidence or refraction exceeds 60 degrees, and no ray, \
nor the surface normal where it strikes, is tilted more than 60 degrees from the axis.
- A surface is spherical out to its clear radius, which is that of its outermost ray, and flat beyond. At every \
radius, glass is at least {simulator.LEAST_GLASS_MM} mm thick, air gaps at least {simulator.LEAST_AIR_MM} mm, and the \
gap before the cover plate at least {requirement["min_back_clearance_mm"]} mm.
- It is at most {requirement["max_length_mm"]} mm from the first vertex to the image, and no clear diameter of your \
surfaces exceeds {requirement["max_diameter_mm"]} mm.

The RMS spot radius is the root mean square distance, in micrometres, of the real rays from the centroid of all the \
rays of their object point. The mean is uniform over the pupil's area, the wavelength and the chief ray's slope. \
Diffraction is ignored. Give your numbers to at least seven figures.
"""


def build(case: Case, level: int) -> Task:
    witness, requirement = planted(case, level)
    cheap = cheap_designs(requirement, level)
    par = rounded_up(1.02 * simulator.evaluate(witness, requirement))  # another search in its valley passes too
    best_cheap = min(spot_um(design, requirement) for _, design in cheap.values())
    require(LEAST_LEAD * par < best_cheap, "a cheap approach comes close to par")
    baseline = rounded_down(min(best_cheap, WIDEST_LEAD * par))
    medium = Text(choices=("air", *requirement["glasses"]))
    surface = Record(fields={"curvature_per_mm": Number(), "thickness_mm": Number(), "medium": medium})
    return design_task(
        prompt(case, requirement),
        measure="the RMS spot radius in micrometres",
        answer=Record(fields={"surfaces": ListOf("from the object to the image", item=surface)}),
        simulator=simulator,
        requirement=requirement,
        marks=Marks(baseline, par, float(f"{par / Difficulty.of(level).depth:.2g}")),
        witness=witness,
        shortcuts=lambda: cheap | one_glass(requirement) if level <= LAST_WIDE_BAND_LEVEL else cheap,
        plot=plot,
    )


FAMILY = design_family(draw, build, expert)
