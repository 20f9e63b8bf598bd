"""Free swelling and drained compression of a polyelectrolyte gel whose chains have a finite length."""

import math
from dataclasses import dataclass, replace

from scipy.constants import N_A, R, e, zero_Celsius
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

WATER_L_PER_MOL = 0.018
CHARGE_BOUNDS_M = (0.5, 3)


@dataclass(frozen=True)
class Case:
    charge_m: float  # for each litre of dry network
    chains_mm: float  # likewise
    chi: float
    gent_limit: float
    salt_mm: float
    height_percent: float
    temperature_c: int
    dry_diameter_mm: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        charge_m=rng.decimal(1, 2.8, 3),
        chains_mm=rng.integer(40, 200),
        chi=rng.decimal(0.25, 0.48),
        gent_limit=rng.integer(120, 400, 5),
        salt_mm=rng.integer(5, 60),
        height_percent=rng.integer(50, 80),
        temperature_c=rng.integer(15, 40),
        dry_diameter_mm=rng.integer(3, 12),
    )


def fixed_charge_mm(case: Case, swelling: float) -> float:
    return 1000 * case.charge_m / (swelling - 1)


def stresses_kpa(case: Case, lateral: float, axial: float, ideal_donnan: bool = True) -> tuple[float, float]:
    """The true lateral and axial stresses at these stretches from the dry state."""
    swelling, kpa_per_mm = lateral**2 * axial, R * (case.temperature_c + zero_Celsius) / 1000
    mixing_mm = -1000 / WATER_L_PER_MOL * (math.log1p(-1 / swelling) + 1 / swelling + case.chi / swelling**2)
    fixed_mm = fixed_charge_mm(case, swelling)
    ionic_mm = math.hypot(fixed_mm, 2 * case.salt_mm) - 2 * case.salt_mm if ideal_donnan else fixed_mm
    stiffening = 1 / (1 - (2 * lateral**2 + axial**2 - 3) / case.gent_limit)

    def stress_kpa(stretch: float) -> float:
        return kpa_per_mm * (case.chains_mm * (stiffening * stretch**2 - 1) / swelling - mixing_mm - ionic_mm)

    return stress_kpa(lateral), stress_kpa(axial)


def solve(case: Case, ideal_donnan: bool = True, strain: float = 1e-4) -> Answer:
    """Balance the network's elastic stress against the mixing and ionic osmotic pressures. Free swelling has no stress
    on any side; in compression, solve for the lateral stretch that leaves the sides free.
    """

    def drained(axial: float) -> tuple[float, float]:
        """(swelling, axial stress) with free sides."""
        driest, locked = math.sqrt(1.01 / axial), math.sqrt((0.999 * case.gent_limit + 3 - axial**2) / 2)
        lateral = brentq(lambda trial: stresses_kpa(case, trial, axial, ideal_donnan)[0], driest, locked)
        return lateral**2 * axial, stresses_kpa(case, lateral, axial, ideal_donnan)[1]

    locked = math.sqrt(0.999 * case.gent_limit / 3 + 1)
    free = brentq(lambda trial: stresses_kpa(case, trial, trial, ideal_donnan)[0], 1.01, locked)
    swelling, stress_kpa = drained(free * case.height_percent / 100)
    thermal_mv = 1000 * R * (case.temperature_c + zero_Celsius) / (N_A * e)
    return {
        "swelling": free**3,
        "potential_mv": -thermal_mv * math.asinh(fixed_charge_mm(case, free**3) / (2 * case.salt_mm)),
        "modulus_kpa": (drained(free * (1 + strain))[1] - drained(free * (1 - strain))[1]) / (2 * strain),
        "compressed_swelling": swelling,
        "pressure_kpa": -stress_kpa,
    }


@mistake("Treats the chains as Gaussian, with no limit to their length.")
def gaussian_chains(case: Case) -> Answer:
    return solve(replace(case, gent_limit=1e7))


@mistake("Takes the ionic pressure to be that of the counter-ions alone, as in salt-free water.")
def counter_ions_alone(case: Case) -> Answer:
    return solve(case, ideal_donnan=False)


def setting(case: Case, charge: str) -> str:
    return (
        f"A gel cylinder swells at {case.temperature_c} °C in a large bath of c = {case.salt_mm} mM NaCl. Each litre "
        f"of dry network has n = {case.chains_mm} mmol of chains and q {charge} mol of fixed, fully ionised negative "
        "groups. With principal stretches λ_i from the dry state, J = λ1·λ2·λ3 and I1 = Σλ_i², its elastic energy for "
        f"unit dry volume is Gent's, (nRT/2)·[−J_m·ln(1 − (I1 − 3)/J_m) − 2·ln J], with J_m = {case.gent_limit}. "
        f"Mixing follows Flory–Huggins for an infinite network, with χ = {case.chi} and a molar volume of water v = "
        f"{WATER_L_PER_MOL * 1000:g} mL/mol. The volumes of network and water add, and the ions have none. The ions "
        "are in ideal Donnan equilibrium, with concentrations counted for each litre of water in the gel. The gel "
        "first swells freely. It is then squeezed along its axis between frictionless plates to "
        f"{case.height_percent}% of its swollen height, and comes to equilibrium with the bath again, its sides free. "
        "Use the exact SI values of R and F."
    )


def aside(case: Case) -> str:
    return f"The dry cylinder is {case.dry_diameter_mm} mm across. Stresses are relative to the bath's pressure."


EQUATIONS = (
    "The true stresses are σ_i = (nRT/J)·(λ_i²/(1 − (I1 − 3)/J_m) − 1) − Π_mix − Π_ion, where Π_mix = "
    "−(RT/v)·(ln(1 − 1/J) + 1/J + χ/J²), Π_ion = RT·(√(c_f² + 4c²) − 2c) and c_f = q/(J − 1). The Donnan potential is "
    "−(RT/F)·asinh(c_f/2c). In free swelling every σ_i is 0; between the plates σ_1 = σ_2 = 0, and the drained "
    "Young's modulus is λ3·dσ_3/dλ3 along that path, at the freely swollen state."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.charge_m}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, swelling: str) -> str:
    unknown = setting(case, "between {} and {}".format(*CHARGE_BOUNDS_M))
    return f"{unknown}\n\nThe freely swollen gel has {swelling} times its dry volume. {aside(case)}"


FIELDS = {
    "swelling": Number("the freely swollen volume over the dry volume"),
    "potential_mv": Number("the freely swollen gel's potential minus the bath's, in mV"),
    "modulus_kpa": Number("its drained (equilibrium) Young's modulus for small strains from that state, in kPa"),
    "compressed_swelling": Number("the squeezed gel's volume over the dry volume"),
    "pressure_kpa": Number("the force on a plate over the squeezed gel's actual cross-section, in kPa, positive"),
}

FAMILY = stem_family(
    "CHEM2",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[gaussian_chains, counter_ions_alone],
    inverse=Inverse("charge_m", Number("q, in mol a litre of dry network"), CHARGE_BOUNDS_M, "swelling", pose_inverse),
)
