"""Work fluctuations of a hairpin unfolded by a force ramp inside a charged gel that partitions its counter-ions."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.constants import R, e, k, zero_Celsius
from scipy.integrate import odeint
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

CHARGE_BOUNDS_MM = (50, 400)


@dataclass(frozen=True)
class Case:
    fixed_charge_mm: float
    sodium_mm: int
    magnesium_mm: float
    sodium_released: float
    magnesium_released: float
    stability_kj_per_mol: float
    extension_nm: float
    barrier_nm: float  # from the unfolded state
    folding_per_s: int
    loading_pn_per_s: float
    final_force_pn: float
    temperature_c: int
    bead_um: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        fixed_charge_mm=rng.decimal(100, 350, 1),
        sodium_mm=rng.integer(40, 150),
        magnesium_mm=rng.decimal(1, 8, 1),
        sodium_released=rng.decimal(1.5, 3, 1),
        magnesium_released=rng.decimal(0.6, 1.5, 1),
        stability_kj_per_mol=rng.decimal(28, 42, 1),
        extension_nm=rng.decimal(8, 11, 1),
        barrier_nm=rng.decimal(4, 5.5, 1),
        folding_per_s=rng.integer(1000, 9000, 100),
        loading_pn_per_s=rng.decimal(4, 20, 1),
        final_force_pn=rng.decimal(15, 18, 1),
        temperature_c=rng.integer(20, 37),
        bead_um=rng.decimal(0.8, 3, 1),
    )


def donnan_ratio(case: Case, magnesium_power: int = 2) -> float:
    """Sodium in the gel over sodium in the bath."""

    def net_charge(ratio: float) -> float:
        cations = case.sodium_mm * ratio + 2 * case.magnesium_mm * ratio**magnesium_power
        return cations - (case.sodium_mm + 2 * case.magnesium_mm) / ratio - case.fixed_charge_mm

    return brentq(net_charge, 1, 100, xtol=1e-14)


def work_moments(case: Case, stability: float, thermal_pn_nm: float, rtol: float) -> tuple[float, float]:
    """The mean and variance of W/kT, from the master equation for ⟨Wⁿ⟩ in each state, n = 0, 1, 2."""
    reach_per_pn = case.extension_nm / thermal_pn_nm
    # The moments are ordered (folded, unfolded) for each n in turn.
    working = -reach_per_pn * np.diag([0, 1, 0, 2], -2)
    opening, closing = np.kron(np.eye(3), [[-1, 0], [1, 0]]), np.kron(np.eye(3), [[0, 1], [0, -1]])

    def generator(moments: np.ndarray, force_pn: float) -> np.ndarray:
        folding = case.folding_per_s / case.loading_pn_per_s * math.exp(-force_pn * case.barrier_nm / thermal_pn_nm)
        return folding * closing + folding * math.exp(force_pn * reach_per_pn - stability) * opening + working

    def slopes(moments: np.ndarray, force_pn: float) -> np.ndarray:
        return generator(moments, force_pn) @ moments

    unfolded = 1 / (1 + math.exp(stability))
    start = [1 - unfolded, unfolded, 0, 0, 0, 0]
    end = odeint(slopes, start, [0, case.final_force_pn], Dfun=generator, rtol=rtol, atol=rtol / 10, mxstep=20000)[-1]
    _, mean, mean_square = end[0::2] + end[1::2]
    return mean, mean_square - mean**2


def solve(case: Case, magnesium_power: int = 2, rtol: float = 1e-8) -> Answer:
    """Electroneutrality in the gel gives the Donnan ratio, which shifts the hairpin's stability. Then integrate the
    two-state master equation for the first two moments of the work along the force ramp.
    """
    temperature_k = case.temperature_c + zero_Celsius
    thermal_pn_nm = k * temperature_k * 1e21
    log_ratio = math.log(donnan_ratio(case, magnesium_power))
    linkage = case.sodium_released + magnesium_power * case.magnesium_released
    stability = case.stability_kj_per_mol * 1000 / (R * temperature_k) + linkage * log_ratio
    mean, variance = work_moments(case, stability, thermal_pn_nm, rtol)
    tilt = case.final_force_pn * case.extension_nm / thermal_pn_nm
    return {
        "potential_mv": -1000 * k * temperature_k / e * log_ratio,
        "midpoint_pn": stability * thermal_pn_nm / case.extension_nm,
        "mean_work_kt": mean,
        "work_deviation_kt": math.sqrt(variance),
        "free_energy_kt": math.log1p(math.exp(-stability)) - math.log1p(math.exp(tilt - stability)),
    }


@mistake("Estimates the free energy as mean − variance/2, which holds only for Gaussian work.")
def gaussian_work(case: Case) -> Answer:
    right = solve(case)
    return {**right, "free_energy_kt": right["mean_work_kt"] - right["work_deviation_kt"] ** 2 / 2}


@mistake("Partitions magnesium by the Donnan ratio, and not by its square.")
def monovalent_magnesium(case: Case) -> Answer:
    return solve(case, magnesium_power=1)


def setting(case: Case, charge: str) -> str:
    return (
        f"An RNA hairpin is held at {case.temperature_c} °C inside a gel whose pore water carries {charge} mM of fixed "
        f"negative charge. The gel is in ideal Donnan equilibrium with a large bath of {case.sodium_mm} mM NaCl and "
        f"{case.magnesium_mm} mM MgCl₂. The hairpin has two states. In the bath and without force, unfolding costs "
        f"G_0 = {case.stability_kj_per_mol} kJ/mol. It releases {case.sodium_released} Na⁺ and "
        f"{case.magnesium_released} Mg²⁺ ions, so by mass action in the local concentrations (with no other effect of "
        "the gel or its potential) it costs G in the gel. Under a force F the folded state has energy 0 and the "
        f"unfolded state G − F·x, with x = {case.extension_nm} nm. The folding rate does not depend on salt: it is "
        f"k_0 = {case.folding_per_s} /s without force, and follows Bell's law with a barrier d = {case.barrier_nm} nm "
        "from the unfolded state. Unfolding obeys detailed balance. Starting from equilibrium at F = 0, the force is "
        f"raised at {case.loading_pn_per_s} pN/s to {case.final_force_pn} pN. The work W of one pull is Jarzynski's, "
        "with the force as the control parameter: W = −x·∫n·dF, where n is 1 while unfolded and 0 while folded. Use "
        "the exact SI values of k, e and N_A."
    )


def aside(case: Case) -> str:
    return f"The force is applied through a bead {case.bead_um} µm across. Neglect the bead's drag and the handles."


EQUATIONS = (
    "With r = exp(−eψ/kT) and bath concentrations in brackets, neutrality gives [Na]·r + 2[Mg]·r² − [Cl]/r = fixed "
    "charge. Per molecule, G = G_0 + kT·(n_Na·ln r + n_Mg·ln r²) for the numbers of ions released. The rates are "
    "k_f = k_0·exp(−Fd/kT) and k_u = k_f·exp((Fx − G)/kT). Let f_j and u_j be the means of W^j·(1 − n) and W^j·n, for "
    "j = 0, 1, 2. Then df_j/dt = k_f·u_j − k_u·f_j and du_j/dt = k_u·f_j − k_f·u_j − j·x·(dF/dt)·u_(j−1), and ⟨W^j⟩ "
    "= f_j + u_j. By Jarzynski's equality −kT·ln⟨exp(−W/kT)⟩ is the change in −kT·ln(1 + exp((Fx − G)/kT))."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.fixed_charge_mm))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, mean_work_kt: str) -> str:
    unknown = setting(case, "between {} and {}".format(*CHARGE_BOUNDS_MM))
    return f"{unknown}\n\nOver very many pulls, the mean work is {mean_work_kt} kT. {aside(case)}"


FIELDS = {
    "potential_mv": Number("the gel's potential minus the bath's, in mV"),
    "midpoint_pn": Number("the force at which the two states would be equally likely at equilibrium in the gel, in pN"),
    "mean_work_kt": Number("the mean of W over infinitely many pulls, in kT"),
    "work_deviation_kt": Number("the standard deviation of W, in kT"),
    "free_energy_kt": Number("−ln⟨exp(−W/kT)⟩ over infinitely many pulls"),
}

FAMILY = stem_family(
    "BIO2",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[gaussian_work, monovalent_magnesium],
    inverse=Inverse(
        "fixed_charge_mm",
        Number("the concentration of fixed negative charge, in mM, as a positive number"),
        CHARGE_BOUNDS_MM,
        "mean_work_kt",
        pose_inverse,
    ),
)
