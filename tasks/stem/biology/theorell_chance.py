"""Rate, free energy and time course of a Theorell–Chance dehydrogenase whose product is buffered by a carrier."""

import math
from dataclasses import dataclass, replace

from scipy.constants import R, zero_Celsius
from scipy.integrate import quad
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import Inverse, stem_family
from ..chemistry._steady_state import occupancies

CARRIER_BOUNDS_UM = (50, 500)
Concentrations = tuple[float, float, float, float]  # NAD⁺, alcohol, aldehyde and NADH, in µM


@dataclass(frozen=True)
class Case:
    forward: tuple[float, float, float]  # in µM and s
    reverse: tuple[float, float, float]
    initial_um: Concentrations
    enzyme_nm: int
    carrier_um: float
    dissociation_um: float
    temperature_c: int
    enzyme_kda: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        forward=(rng.decimal(1, 5, 1), rng.decimal(0.01, 0.05, 3), rng.decimal(4, 20, 1)),
        reverse=(rng.integer(20, 90), rng.decimal(0.05, 0.4), rng.decimal(2, 9, 1)),
        initial_um=(
            rng.integer(600, 2000, 10),
            rng.integer(3000, 20000, 100),
            rng.integer(20, 99),
            rng.integer(30, 90),
        ),
        enzyme_nm=rng.integer(10, 90),
        carrier_um=rng.decimal(100, 400, 1),
        dissociation_um=rng.decimal(5, 40, 1),
        temperature_c=rng.integer(20, 38),
        enzyme_kda=rng.integer(70, 150),
    )


def turnover_per_s(case: Case, free_um: Concentrations) -> float:
    nad, alcohol, aldehyde, nadh = free_um
    (binding, transfer, release), (unbinding, back_transfer, rebinding) = case.forward, case.reverse
    steps = [
        (0, 1, binding * nad, unbinding),
        (1, 2, transfer * alcohol, back_transfer * aldehyde),
        (2, 0, release, rebinding * nadh),
    ]
    empty, _, with_nadh = occupancies(steps, 3)
    return release * with_nadh - rebinding * nadh * empty


def free_nadh_um(case: Case, total_um: float, saturable: bool) -> float:
    if not saturable:
        return total_um / (1 + case.carrier_um / case.dissociation_um)
    excess = case.dissociation_um + case.carrier_um - total_um
    return (math.sqrt(excess**2 + 4 * case.dissociation_um * total_um) - excess) / 2


def solve(case: Case, saturable: bool = True) -> Answer:
    """The steady state of the enzyme's three forms gives the rate at any extent of reaction. Equilibrium is where that
    rate vanishes, and the time is the integral of its reciprocal.
    """

    def free_um(extent_um: float) -> Concentrations:
        nad, alcohol, aldehyde, nadh = case.initial_um
        buffered = free_nadh_um(case, nadh + extent_um, saturable)
        return nad - extent_um, alcohol - extent_um, aldehyde + extent_um, buffered

    def rate_um_per_s(extent_um: float) -> float:
        return case.enzyme_nm / 1000 * turnover_per_s(case, free_um(extent_um))

    nad, alcohol, aldehyde, nadh = free_um(0)
    displacement = aldehyde * nadh / (nad * alcohol) * math.prod(case.reverse) / math.prod(case.forward)
    require(displacement < 0.5, "the mixture starts too near equilibrium, or beyond it")
    extent_um = brentq(rate_um_per_s, 0, min(nad, alcohol))
    return {
        "initial_rate_um_per_s": rate_um_per_s(0),
        "initial_gibbs_kj_per_mol": R * (case.temperature_c + zero_Celsius) * math.log(displacement) / 1000,
        "extent_um": extent_um,
        "final_free_nadh_um": free_um(extent_um)[3],
        "time_s": quad(lambda extent: 1 / rate_um_per_s(extent), 0, 0.9 * extent_um, epsrel=1e-7)[0],
    }


@mistake("Lets the enzyme see all the NADH, bound to the carrier or not.")
def total_for_free(case: Case) -> Answer:
    return solve(replace(case, carrier_um=0))


@mistake("Treats the carrier as a linear buffer, although NADH fills a large share of its sites.")
def unsaturable_carrier(case: Case) -> Answer:
    return solve(case, saturable=False)


def setting(case: Case, carrier: str) -> str:
    return (
        f"In a closed, pH-buffered vessel at {case.temperature_c} °C, {case.enzyme_nm} nM of dehydrogenase sites "
        "catalyse NAD⁺ (A) + alcohol (B) ⇌ aldehyde (P) + NADH (Q) by the reversible Theorell–Chance mechanism. The "
        "enzyme is in a quasi-steady state and holds a negligible share of every reactant. A carrier protein, at "
        f"{carrier} µM, binds NADH alone, at one site and in instant equilibrium, with K_d = {case.dissociation_um} "
        "µM. The enzyme sees only free NADH. Solutions are ideal, the constants include the effect of pH, and "
        "R = 8.314463 J/(mol·K)."
    )


def in_equations(case: Case) -> str:
    return (
        "The steps are E + A ⇌ EA (k1, k−1), EA + B ⇌ EQ + P (k2, k−2) and EQ ⇌ E + Q (k3, k−3). In µM and seconds, "
        f"(k1, k2, k3) = {case.forward} and (k−1, k−2, k−3) = {case.reverse}. At first (A, B, P, total Q) = "
        f"{case.initial_um} µM. The rate is dξ/dt = k1·A·[E] − k−1·[EA] = k2·B·[EA] − k−2·P·[EQ] = k3·[EQ] − "
        "k−3·Q·[E], where the three forms sum to the total enzyme. A and B fall by ξ, and P and total Q rise by ξ. "
        "Total Q = Q + carrier·Q/(K_d + Q). ΔG = RT·ln(PQ/(AB·K_eq)), with K_eq = k1·k2·k3/(k−1·k−2·k−3)."
    )


def in_words(case: Case) -> str:
    (binding, transfer, release), (unbinding, back_transfer, rebinding) = case.forward, case.reverse
    nad, alcohol, aldehyde, nadh = case.initial_um
    return (
        f"NAD⁺ binds the free enzyme at {binding}e6 /(M·s) and leaves at {unbinding} /s. The alcohol reacts with that "
        f"complex at {transfer * 1000:g} /(mM·s), and the aldehyde with the enzyme–NADH complex at "
        f"{back_transfer * 1000:g} /(mM·s). NADH leaves at {release} /s and binds at {rebinding}e6 /(M·s). At first "
        f"there are {nad / 1000:g} mM NAD⁺, {alcohol / 1000:g} mM alcohol, {aldehyde} µM aldehyde and {nadh} µM NADH, "
        f"bound and free together. The enzyme weighs {case.enzyme_kda} kDa."
    )


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.carrier_um))}\n\n{in_equations(case) if level == 1 else in_words(case)}"


def pose_inverse(case: Case, extent_um: str) -> str:
    unknown = setting(case, "between {} and {}".format(*CARRIER_BOUNDS_UM))
    return f"{unknown}\n\n{in_words(case)} By equilibrium, {extent_um} µM of the alcohol has been used."


FIELDS = {
    "initial_rate_um_per_s": Number("the initial net rate at which alcohol is used, in µM/s"),
    "initial_gibbs_kj_per_mol": Number("the initial ΔG of the reaction among the free species, in kJ/mol"),
    "extent_um": Number("the alcohol used by equilibrium, in µM"),
    "final_free_nadh_um": Number("the free NADH at equilibrium, in µM"),
    "time_s": Number("the time by which the alcohol used reaches 90% of its equilibrium value, in s"),
}

FAMILY = stem_family(
    "BIO1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[total_for_free, unsaturable_carrier],
    inverse=Inverse("carrier_um", Number("the total carrier, in µM"), CARRIER_BOUNDS_UM, "extent_um", pose_inverse),
)
