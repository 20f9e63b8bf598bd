"""Current through a three-barrier, two-site potassium channel, with its dependence on temperature and activity."""

import math
from dataclasses import dataclass, replace

from scipy.constants import R, e, h, k, zero_Celsius
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family
from ..chemistry._steady_state import occupancies

DAVIES_A = 0.51
TEMPERATURE_BOUNDS_C = (5, 42)
EMPTY, INNER, OUTER, BOTH = range(4)


@dataclass(frozen=True)
class Case:
    temperature_c: float
    barriers_kj_per_mol: tuple[float, float, float]  # enthalpies, from the inside out
    barrier_entropy: int  # J/(mol·K)
    wells_kj_per_mol: tuple[float, float]
    repulsion_kj_per_mol: float
    inside_kcl_mm: int
    outside_kcl_mm: int
    outside_nacl_mm: int
    voltage_mv: int
    capacitance_pf: Spare[int]


def draw(rng: Draws) -> Case:
    entropy = rng.integer(-40, 20)

    def barrier(low: float, high: float) -> float:
        """An enthalpy that puts the free energy near 300 K between the bounds."""
        return round(rng.decimal(low, high, 1) + 0.3 * entropy, 1)

    return Case(
        temperature_c=rng.decimal(10, 38),
        barriers_kj_per_mol=(barrier(20, 26), barrier(16, 24), barrier(20, 26)),
        barrier_entropy=entropy,
        wells_kj_per_mol=(rng.decimal(-13, -7, 1), rng.decimal(-13, -7, 1)),
        repulsion_kj_per_mol=rng.decimal(2, 7, 1),
        inside_kcl_mm=rng.integer(100, 250),
        outside_kcl_mm=rng.integer(4, 30),
        outside_nacl_mm=rng.integer(20, 140),
        voltage_mv=rng.integer(10, 80),
        capacitance_pf=rng.integer(8, 40),
    )


def eyring_per_s(barrier_rt: float, temperature_k: float) -> float:
    return k * temperature_k / h * math.exp(-barrier_rt)


def activity(potassium_mm: float, ionic_strength_mm: float, davies_a: float) -> float:
    root = math.sqrt(ionic_strength_mm / 1000)
    return potassium_mm / 1000 * 10 ** (-davies_a * (root / (1 + root) - 0.3 * root**2))


def permeation(case: Case, voltage_mv: float, davies_a: float) -> tuple[float, float]:
    """(outward current in pA, mean number of ions in the pore)."""
    temperature_k = case.temperature_c + zero_Celsius
    per_kj, drive = 1000 / (R * temperature_k), e * voltage_mv / 1000 / (k * temperature_k)
    peaks = [enthalpy * per_kj - case.barrier_entropy / R for enthalpy in case.barriers_kj_per_mol]
    wells = [0, *(enthalpy * per_kj for enthalpy in case.wells_kj_per_mol), 0]
    outward = [eyring_per_s(peak - wells[place] - drive / 6, temperature_k) for place, peak in enumerate(peaks)]
    inward = [eyring_per_s(peak - wells[place + 1] + drive / 6, temperature_k) for place, peak in enumerate(peaks)]
    from_inside = outward[0] * activity(case.inside_kcl_mm, case.inside_kcl_mm, davies_a)
    from_outside = inward[2] * activity(case.outside_kcl_mm, case.outside_kcl_mm + case.outside_nacl_mm, davies_a)
    push = math.exp(case.repulsion_kj_per_mol * per_kj)
    steps = [
        (EMPTY, INNER, from_inside, inward[0]),
        (OUTER, BOTH, from_inside, inward[0] * push),
        (INNER, OUTER, outward[1], inward[1]),
        (OUTER, EMPTY, outward[2], from_outside),
        (BOTH, INNER, outward[2] * push, from_outside),
    ]
    _, inner, outer, both = occupancies(steps, 4)
    return e * 1e12 * (outward[1] * inner - inward[1] * outer), inner + outer + 2 * both


def solve(case: Case, davies_a: float = DAVIES_A, step_mv: float = 0.01) -> Answer:
    """Turn each barrier into an Eyring rate, and solve the pore's four occupancy states for their steady state. The
    current is the net flux over the middle barrier.
    """

    def current_pa(voltage_mv: float) -> float:
        return permeation(case, voltage_mv, davies_a)[0]

    current, occupancy = permeation(case, case.voltage_mv, davies_a)
    warmer = replace(case, temperature_c=case.temperature_c + 10)
    rise_pa = current_pa(case.voltage_mv + step_mv) - current_pa(case.voltage_mv - step_mv)
    return {
        "current_pa": current,
        "occupancy": occupancy,
        "conductance_ps": 1000 * rise_pa / (2 * step_mv),
        "reversal_mv": brentq(current_pa, -200, 0),
        "q10": permeation(warmer, case.voltage_mv, davies_a)[0] / current,
    }


@mistake("Uses concentrations where the entry rates call for activities.")
def ideal_solutions(case: Case) -> Answer:
    return solve(case, davies_a=0)


@mistake("Leaves the impermeant NaCl out of the outer solution's ionic strength.")
def ignores_sodium_chloride(case: Case) -> Answer:
    return solve(replace(case, outside_nacl_mm=0))


@mistake("Gives the chord conductance, I/(V − V_rev), for the slope conductance.")
def chord_conductance(case: Case) -> Answer:
    right = solve(case)
    return {**right, "conductance_ps": 1000 * right["current_pa"] / (case.voltage_mv - right["reversal_mv"])}


def setting(case: Case, temperature: str) -> str:
    return (
        f"An open channel at {temperature} °C passes only K⁺. The inside holds {case.inside_kcl_mm} mM KCl and the "
        f"outside {case.outside_kcl_mm} mM KCl with {case.outside_nacl_mm} mM NaCl. The inside is held at V = "
        f"+{case.voltage_mv} mV. The pore is a single file with three barriers and two sites, each site holding at "
        "most one ion. Counting from the inside, the barriers lie at 1/6, 1/2 and 5/6 of the voltage drop and the "
        "sites at 1/3 and 2/3. Relative to the 1 M standard state in either solution, at zero voltage, the barriers "
        f"have enthalpies of {case.barriers_kj_per_mol} kJ/mol and each an entropy of {case.barrier_entropy} "
        f"J/(mol·K); the sites have enthalpies of {case.wells_kj_per_mol} kJ/mol and zero entropy. An ion hops over "
        "one barrier at a time, to a vacant site or a solution, at Eyring's rate with a transmission coefficient of 1. "
        "Entry rates are multiplied by the K⁺ activity (molar scale) on that side. Two ions in the pore repel with an "
        f"energy U = {case.repulsion_kj_per_mol} kJ/mol, all of which speeds their exits; entry rates are unchanged. "
        f"Activity coefficients follow log10 γ = −{DAVIES_A}·(√I/(1 + √I) − 0.3·I) at every temperature, with I the "
        "ionic strength in M. Use the exact SI values of k, h, e and N_A."
    )


def aside(case: Case) -> str:
    return f"The cell's capacitance is {case.capacitance_pf} pF. The pore is in a steady state; neglect surface charge."


EQUATIONS = (
    "A position at a fraction δ of the drop has G = H − TS + (1 − δ)·FV, with H = S = 0 in the solutions (δ = 0 and "
    "1). A hop has the rate (kT/h)·exp(−(G_barrier − G_start)/RT), times γ·[K⁺]/(1 M) for an entry and times "
    "exp(U/RT) for an exit from the doubly occupied pore. Solve for the steady probabilities of the four states: "
    "empty, inner site only, outer site only, and both. The current is e·(k_out·P_inner − k_in·P_outer), with the two "
    "rates over the middle barrier."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.temperature_c))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, current_pa: str) -> str:
    unknown = setting(case, "a temperature between {} and {}".format(*TEMPERATURE_BOUNDS_C))
    return f"{unknown}\n\nThe channel carries an outward current of {current_pa} pA. {aside(case)}"


FIELDS = {
    "current_pa": Number("the outward current at V, in pA"),
    "occupancy": Number("the mean number of ions in the pore at V"),
    "conductance_ps": Number("the slope conductance dI/dV at V, in pS"),
    "reversal_mv": Number("the inside potential at which no current flows, in mV"),
    "q10": Number("the current at V when 10 K warmer, over the current at this temperature"),
}

FAMILY = stem_family(
    "BIO3",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[ideal_solutions, ignores_sodium_chloride, chord_conductance],
    inverse=Inverse(
        "temperature_c", Number("the temperature, in °C"), TEMPERATURE_BOUNDS_C, "current_pa", pose_inverse
    ),
)
