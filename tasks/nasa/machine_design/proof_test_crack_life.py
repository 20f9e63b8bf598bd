"""The fatigue life that a proof test guarantees, from the largest crack that could have survived it."""

import math
from dataclasses import dataclass, replace

from scipy.integrate import quad
from scipy.optimize import brentq

from ....graders import Boolean, Number
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family


@dataclass(frozen=True)
class Case:
    width_mm: int
    toughness: int
    peak_mpa: int
    trough_mpa: int
    proof_factor: float
    paris_nm: float
    paris_exponent: float
    planned_cycles: int
    thickness_mm: Spare[int]


def draw(rng: Draws) -> Case:
    peak_mpa = rng.integer(110, 170)
    return Case(
        width_mm=rng.integer(80, 200, step=5),
        toughness=rng.integer(30, 45),
        peak_mpa=peak_mpa,
        trough_mpa=rng.integer(10, 50),
        proof_factor=rng.decimal(1.2, 1.6),
        paris_nm=rng.decimal(0.04, 0.15, digits=3),
        paris_exponent=rng.decimal(2.8, 3.3, digits=1),
        planned_cycles=rng.integer(600, 2200, step=50),
        thickness_mm=rng.integer(20, 40),
    )


def solve(case: Case, finite_width: bool = True) -> Answer:
    """The largest crack that survives the proof is the one that is just critical at the proof stress. Integrate Paris's
    law from there to the critical size in service.
    """
    width_m = case.width_mm / 1000

    def intensity(stress_mpa: float, crack_m: float) -> float:
        return stress_mpa * math.sqrt(
            math.pi * crack_m / (math.cos(math.pi * crack_m / width_m) if finite_width else 1)
        )

    def critical_m(stress_mpa: float) -> float:
        return brentq(
            lambda crack_m: intensity(stress_mpa, crack_m) - case.toughness, 0, 0.4999 * width_m if finite_width else 1
        )

    def cycles_per_m(crack_m: float) -> float:
        return 1e9 / (case.paris_nm * intensity(case.peak_mpa - case.trough_mpa, crack_m) ** case.paris_exponent)

    screened_m, final_m = critical_m(case.proof_factor * case.peak_mpa), critical_m(case.peak_mpa)
    cycles = quad(cycles_per_m, screened_m, final_m)[0]
    require_margin(cycles, 4 * case.planned_cycles)
    return {
        "screened_mm": 1000 * screened_m,
        "critical_mm": 1000 * final_m,
        "life_cycles": cycles,
        "proof_suffices": cycles >= 4 * case.planned_cycles,
    }


@mistake("Leaves out the finite width, which matters most as the crack nears its critical size.")
def infinite_plate(case: Case) -> Answer:
    return solve(case, finite_width=False)


@mistake("Grows the crack with the peak stress rather than the stress range.")
def peak_stress_as_range(case: Case) -> Answer:
    return solve(replace(case, trough_mpa=0))


def pose(case: Case, level: int) -> str:
    problem = (
        f"A lifting strap is a plate of full width W = {case.width_mm} mm that may hide a central through crack of "
        f"length 2a, for which K = σ√[πa·sec(πa/W)] at gross stress σ. It breaks when K reaches {case.toughness} "
        f"MPa√m. In service σ cycles between {case.trough_mpa} and {case.peak_mpa} MPa. The strap has just survived a "
        f"proof load of {case.proof_factor} times the service peak, which neither grew nor retarded any crack. Cracks "
        f"grow by da/dN = {case.paris_nm}·ΔK^{case.paris_exponent} nm per cycle, with ΔK in MPa√m and no threshold or "
        "closure. The worst crack that the proof could have left must last at least four times the planned "
        f"{case.planned_cycles} cycles."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe starting a makes K equal the toughness at the proof stress, and the final a at the "
            "service peak. ΔK is K at the stress range, and the life is ∫da/(da/dN) between them."
        )
    return f"{problem}\n\nThe plate is {case.thickness_mm} mm thick, and the toughness given is for that thickness."


FIELDS = {
    "screened_mm": Number("the largest half-length a that survives the proof, in mm"),
    "critical_mm": Number("the half-length that breaks it in service, in mm"),
    "life_cycles": Number("the cycles to grow from one to the other, unrounded and with no factor"),
    "proof_suffices": Boolean("whether that life meets the requirement"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[infinite_plate, peak_stress_as_range]
)
