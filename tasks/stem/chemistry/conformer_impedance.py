"""Impedance of an electrode whose oxidant must first change conformation, across a finite diffusion layer."""

import cmath
import math
from dataclasses import dataclass, replace

from scipy.constants import N_A, R, e, zero_Celsius
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

FARADAY = N_A * e
OPENING_BOUNDS_KJ_PER_MOL = (0.5, 7)


@dataclass(frozen=True)
class Case:
    opening_kj_per_mol: float
    closing_per_s: float
    oxidant_mm: float  # both conformers
    reductant_mm: float
    diffusivity: float  # 1e-6 cm²/s
    layer_um: float
    standard_rate_cm_per_s: float
    transfer_coefficient: float
    area_cm2: float
    capacitance_uf_per_cm2: float
    series_ohm: float
    frequency_hz: float
    temperature_c: int
    formal_potential_mv: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        opening_kj_per_mol=rng.decimal(1.5, 6, 3),
        closing_per_s=rng.scientific(3, 100),
        oxidant_mm=rng.decimal(1, 5, 1),
        reductant_mm=rng.decimal(1, 5, 1),
        diffusivity=rng.decimal(3, 9, 1),
        layer_um=rng.integer(15, 60),
        standard_rate_cm_per_s=rng.scientific(0.003, 0.03, 2),
        transfer_coefficient=rng.decimal(0.35, 0.65),
        area_cm2=rng.decimal(0.05, 0.3),
        capacitance_uf_per_cm2=rng.integer(15, 50),
        series_ohm=rng.integer(10, 80),
        frequency_hz=rng.scientific(0.5, 20, 2),
        temperature_c=rng.integer(15, 40),
        formal_potential_mv=rng.integer(50, 400),
    )


def thermal_j_per_mol(case: Case) -> float:
    return R * (case.temperature_c + zero_Celsius)


def open_share(case: Case) -> float:
    return 1 / (1 + math.exp(1000 * case.opening_kj_per_mol / thermal_j_per_mol(case)))


def surface_ohm_m_per_s(case: Case, concentration_mm: float) -> float:
    """RT/(F²Ac): a resistance times the speed of the step that causes it."""
    return thermal_j_per_mol(case) / (FARADAY**2 * case.area_cm2 * 1e-4 * concentration_mm)


def transfer_ohm(case: Case) -> float:
    cathodic = case.transfer_coefficient
    mean_mm = (case.oxidant_mm * open_share(case)) ** (1 - cathodic) * case.reductant_mm**cathodic
    return surface_ohm_m_per_s(case, mean_mm) / (case.standard_rate_cm_per_s / 100)


def layer_s_per_m(case: Case, rate_per_s: complex) -> complex:
    """Surface depletion for unit flux, for a species that diffuses across the layer and relaxes at a complex rate."""
    diffusivity, thickness_m = case.diffusivity * 1e-10, case.layer_um * 1e-6
    depth = thickness_m * cmath.sqrt(rate_per_s / diffusivity)
    return thickness_m / diffusivity * (cmath.tanh(depth) / depth if depth else 1)


def impedance_ohm(case: Case, frequency_hz: float) -> complex:
    share, swing = open_share(case), 2j * math.pi * frequency_hz
    diffusion, reaction = layer_s_per_m(case, swing), layer_s_per_m(case, swing + case.closing_per_s / (1 - share))
    oxidant = surface_ohm_m_per_s(case, case.oxidant_mm * share) * (share * diffusion + (1 - share) * reaction)
    faradaic = transfer_ohm(case) + oxidant + surface_ohm_m_per_s(case, case.reductant_mm) * diffusion
    return case.series_ohm + 1 / (1 / faradaic + swing * case.capacitance_uf_per_cm2 * 1e-6 * case.area_cm2)


def solve(case: Case) -> Answer:
    """Build a Randles circuit whose faradaic branch holds the charge-transfer resistance and a finite-layer diffusion
    impedance for each species. The conformational step adds a reaction layer to the oxidant's.
    """
    impedance, steady_ohm = impedance_ohm(case, case.frequency_hz), impedance_ohm(case, 0).real
    halfway_ohm = (steady_ohm + case.series_ohm) / 2
    return {
        "transfer_ohm": transfer_ohm(case),
        "real_ohm": impedance.real,
        "imaginary_ohm": impedance.imag,
        "steady_ohm": steady_ohm,
        "halfway_hz": 10 ** brentq(lambda decade: impedance_ohm(case, 10**decade).real - halfway_ohm, -6, 7),
    }


@mistake("Takes the conformers to stay in equilibrium right up to the electrode, which loses the Gerischer term.")
def instant_conformers(case: Case) -> Answer:
    return solve(replace(case, closing_per_s=1e14))


@mistake("Relaxes the conformers at the closing rate alone, and not at the sum of the two rates.")
def closing_rate_alone(case: Case) -> Answer:
    return solve(replace(case, closing_per_s=case.closing_per_s * (1 - open_share(case))))


def setting(case: Case, opening: str) -> str:
    return (
        f"A planar electrode of area A = {case.area_cm2} cm² rests at its equilibrium potential at "
        f"{case.temperature_c} °C in a stirred solution with excess supporting electrolyte. An oxidant, "
        f"{case.oxidant_mm} mM in all, has a closed conformer Y and an open one O. Opening has a standard free energy "
        f"ΔG of {opening} kJ/mol, and closing a first-order rate constant k_c = {case.closing_per_s} /s. Only O reacts "
        f"at the electrode: O + e⁻ ⇌ Red, with {case.reductant_mm} mM of Red, which has one form. The kinetics are "
        f"Butler–Volmer, with a standard rate constant k0 = {case.standard_rate_cm_per_s} cm/s for the O/Red couple "
        f"and a cathodic transfer coefficient α = {case.transfer_coefficient}. All three species diffuse with D = "
        f"{case.diffusivity}e-6 cm²/s across a stagnant Nernst layer δ = {case.layer_um} µm thick, beyond which they "
        f"keep their bulk concentrations. A double layer of {case.capacitance_uf_per_cm2} µF/cm² is in parallel with "
        f"the faradaic path, and R_s = {case.series_ohm} Ω in series with both. The small-signal impedance Z is "
        f"measured at {case.frequency_hz} Hz, with the convention exp(+iωt). Solutions are ideal. Use the exact SI "
        "values of R and F."
    )


def aside(case: Case) -> str:
    return f"The couple's formal potential is {case.formal_potential_mv} mV against Ag/AgCl. Nothing adsorbs."


EQUATIONS = (
    "With K = [O]/[Y] = exp(−ΔG/RT) in the bulk, k = k_c(1 + K), b = RT/(F²A) and g(s) = tanh(δ·√(s/D))/√(sD), the "
    "charge-transfer resistance is R_ct = b/(k0·[O]^(1 − α)·[Red]^α), the faradaic impedance is\n"
    "Z_f = R_ct + (b/[O])·(K·g(iω) + g(iω + k))/(1 + K) + (b/[Red])·g(iω),\n"
    "and Z = R_s + 1/(1/Z_f + iωC), where C is the whole electrode's capacitance."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'+{case.opening_kj_per_mol}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, steady_ohm: str) -> str:
    unknown = setting(case, "between +{} and +{}".format(*OPENING_BOUNDS_KJ_PER_MOL))
    return f"{unknown}\n\nAs the frequency falls to zero, Z tends to {steady_ohm} Ω. {aside(case)}"


FIELDS = {
    "transfer_ohm": Number("the charge-transfer resistance, in Ω"),
    "real_ohm": Number("Re Z at the measuring frequency, in Ω"),
    "imaginary_ohm": Number("Im Z there, with its sign, in Ω"),
    "steady_ohm": Number("Z in the limit of zero frequency, in Ω"),
    "halfway_hz": Number("the frequency at which Re Z is halfway between its low- and high-frequency limits, in Hz"),
}

FAMILY = stem_family(
    "CHEM1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[instant_conformers, closing_rate_alone],
    inverse=Inverse(
        "opening_kj_per_mol", Number("ΔG of opening, in kJ/mol"), OPENING_BOUNDS_KJ_PER_MOL, "steady_ohm", pose_inverse
    ),
)
