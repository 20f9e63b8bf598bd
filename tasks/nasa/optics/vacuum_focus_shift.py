"""Whether a lens focused in air stays in focus in a cold vacuum chamber."""

from dataclasses import dataclass, replace

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws, require
from .._family import ground_family

AIR_INDEX = 1.00027


@dataclass(frozen=True)
class Case:
    focal_mm: int
    f_number: float
    wavelength_nm: int
    index: float
    index_ppm_per_k: float
    glass_ppm_per_k: float
    barrel_ppm_per_k: float
    cooling_k: int
    pixel_um: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        focal_mm=rng.integer(100, 300, step=5),
        f_number=rng.decimal(4.5, 11.5, digits=1),
        wavelength_nm=rng.integer(500, 850, step=10),
        index=rng.decimal(1.45, 1.7, digits=3),
        index_ppm_per_k=rng.decimal(1, 5, digits=1),
        glass_ppm_per_k=rng.decimal(5, 9, digits=1),
        barrel_ppm_per_k=rng.choice([16.0, 17.3, 18.7, 23.0, 23.6]),
        cooling_k=rng.integer(10, 90),
        pixel_um=rng.decimal(4, 15, digits=1),
    )


def solve(case: Case, air_index: float = AIR_INDEX) -> Answer:
    """By the lensmaker's equation, the focal length follows the lens's relative index and its size. Add the shifts from
    the vacuum and the cooling, and compare them with the depth of focus.
    """
    focal_um = 1000 * case.focal_mm
    vacuum_um = focal_um * ((case.index / air_index - 1) / (case.index - 1) - 1)
    lens_ppm_per_k = case.glass_ppm_per_k - case.index_ppm_per_k / (case.index - 1)
    thermal_um = -focal_um * (lens_ppm_per_k - case.barrel_ppm_per_k) * 1e-6 * case.cooling_k
    defocus_um = vacuum_um + thermal_um
    depth_um = 2 * case.wavelength_nm / 1000 * case.f_number**2
    require(abs(defocus_um) > 15, "the two shifts nearly cancel")
    require_margin(abs(defocus_um), depth_um)
    return {
        "vacuum_shift_um": vacuum_um,
        "thermal_shift_um": thermal_um,
        "defocus_um": defocus_um,
        "stays_in_focus": abs(defocus_um) <= depth_um,
    }


@mistake("Assumes that removing the air leaves the focal length alone.")
def ignores_the_air(case: Case) -> Answer:
    return solve(case, air_index=1)


@mistake("Follows the focus as the lens cools but forgets that the barrel moves the detector.")
def fixed_detector(case: Case) -> Answer:
    return solve(replace(case, barrel_ppm_per_k=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A thin f/{case.f_number} singlet has a focal length of {case.focal_mm} mm in room air of index {AIR_INDEX}, "
        "and a barrel of that length holds the detector at its focus. The glass has an absolute index of "
        f"{case.index} at {case.wavelength_nm} nm, an absolute dn/dT of {case.index_ppm_per_k} ppm/K, and expands by "
        f"{case.glass_ppm_per_k} ppm/K; the barrel expands by {case.barrel_ppm_per_k} ppm/K. The camera is pumped to "
        f"vacuum and cooled uniformly by {case.cooling_k} K. Work out the shift from pumping exactly, at room "
        "temperature. Work out the shift from cooling to first order, with the stated focal length and absolute "
        "index, and add the two. A shift is positive if it puts the focus behind the detector. The camera stays in "
        "focus within ±2λN², for f-number N."
    )
    if level == 1:
        return (
            f"{problem}\n\nA thin lens has 1/f ∝ n/n_medium − 1. A temperature change ΔT moves the focus relative to "
            "the detector by f·[α_glass − (dn/dT)/(n − 1) − α_barrel]·ΔT."
        )
    return f"{problem}\n\nThe detector has {case.pixel_um} µm pixels."


FIELDS = {
    "vacuum_shift_um": Number("the shift from pumping, in µm"),
    "thermal_shift_um": Number("the shift from cooling, relative to the detector, in µm"),
    "defocus_um": Number("their sum, in µm"),
    "stays_in_focus": Boolean("whether the camera stays in focus"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_the_air, fixed_detector]
)
