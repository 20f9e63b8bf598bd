"""Microkinetics of alkene hydrogenation by Wilkinson's catalyst, with off-cycle reservoirs and a phosphine balance."""

import math
from dataclasses import dataclass

from scipy.integrate import quad
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family
from ._steady_state import occupancies

PHOSPHINE_BOUNDS_MM = (0.1, 3)


@dataclass(frozen=True)
class Case:
    rhodium_mm: float
    phosphine_mm: float  # added
    alkene_mm: int
    hydrogen_bar: float
    solubility_mm_per_bar: float
    addition: tuple[float, float]  # (forward in 1/(mM·s), reverse in 1/s)
    coordination: tuple[float, float]
    insertion_per_s: float
    elimination_per_s: float
    precatalyst_mm: float  # the three reservoirs' dissociation constants
    dihydride_mm: float
    dimer_mm: float
    volume_ml: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        rhodium_mm=rng.decimal(0.8, 3),
        phosphine_mm=rng.scientific(0.4, 2.5, 4),
        alkene_mm=rng.integer(200, 900, 10),
        hydrogen_bar=rng.decimal(0.6, 3, 1),
        solubility_mm_per_bar=rng.decimal(2.5, 3.5, 1),
        addition=(rng.decimal(2, 12, 1), rng.decimal(1, 6, 1)),
        coordination=(rng.decimal(0.02, 0.09, 3), rng.integer(5, 40)),
        insertion_per_s=rng.decimal(0.5, 3),
        elimination_per_s=rng.decimal(4, 20, 1),
        precatalyst_mm=rng.decimal(0.05, 0.3),
        dihydride_mm=rng.decimal(0.1, 0.6),
        dimer_mm=rng.decimal(0.002, 0.02, 3),
        volume_ml=rng.integer(20, 200, 10),
    )


def cycle_shares(case: Case, alkene_mm: float) -> list[float]:
    """RhClL₂, its dihydride, the alkene complex and the alkyl, as shares of the rhodium that is on the cycle."""
    hydrogen_mm = case.hydrogen_bar * case.solubility_mm_per_bar
    steps = [
        (0, 1, case.addition[0] * hydrogen_mm, case.addition[1]),
        (1, 2, case.coordination[0] * alkene_mm, case.coordination[1]),
        (2, 3, case.insertion_per_s, 0),
        (3, 0, case.elimination_per_s, 0),
    ]
    return occupancies(steps, 4)


def speciation(case: Case, alkene_mm: float, releases: bool) -> dict[str, float]:
    """Concentrations in mM, and the rate in mM/s."""
    bare, dihydride, _, alkyl = cycle_shares(case, alkene_mm)
    capture_per_mm = bare / case.precatalyst_mm + dihydride / case.dihydride_mm

    def on_cycle_mm(phosphine_mm: float) -> float:
        linear, quadratic = 1 + capture_per_mm * phosphine_mm, 2 * bare**2 / case.dimer_mm
        return 2 * case.rhodium_mm / (linear + math.sqrt(linear**2 + 4 * quadratic * case.rhodium_mm))

    available_mm = case.phosphine_mm + case.rhodium_mm

    def surplus_mm(phosphine_mm: float) -> float:
        return phosphine_mm * (1 + capture_per_mm * on_cycle_mm(phosphine_mm)) - available_mm

    phosphine_mm = brentq(surplus_mm, 0, available_mm) if releases else case.phosphine_mm
    active_mm = on_cycle_mm(phosphine_mm)
    return {
        "phosphine": phosphine_mm,
        "reservoir": active_mm * dihydride * phosphine_mm / case.dihydride_mm,
        "dimer": (active_mm * bare) ** 2 / case.dimer_mm,
        "rate": active_mm * alkyl * case.elimination_per_s,
    }


def solve(case: Case, releases: bool = True) -> Answer:
    """Solve the catalytic cycle for its steady state, and share the rhodium between the cycle and its reservoirs by
    mass balance. That gives the rate at any alkene concentration, and from it the time.
    """

    def seconds_per_e_fold(log_alkene: float) -> float:
        alkene_mm = math.exp(log_alkene)
        return alkene_mm / speciation(case, alkene_mm, releases)["rate"]

    start = speciation(case, case.alkene_mm, releases)
    return {
        "turnover_per_s": start["rate"] / case.rhodium_mm,
        "free_phosphine_mm": start["phosphine"],
        "reservoir_share": start["reservoir"] / case.rhodium_mm,
        "dimer_um": 1000 * start["dimer"],
        "time_s": quad(seconds_per_e_fold, math.log(0.05 * case.alkene_mm), math.log(case.alkene_mm))[0],
    }


@mistake("Takes the free phosphine to be what was added, and forgets what the precatalyst releases.")
def added_phosphine_only(case: Case) -> Answer:
    return solve(case, releases=False)


@mistake("Holds the initial rate all the way to 95% conversion.")
def constant_rate(case: Case) -> Answer:
    right = solve(case)
    return {**right, "time_s": 0.95 * case.alkene_mm / (right["turnover_per_s"] * case.rhodium_mm)}


def setting(case: Case, phosphine: str) -> str:
    return (
        f"A batch of {case.alkene_mm} mM alkene (S) is hydrogenated with {case.rhodium_mm} mM of RhClL₃ (L = PPh₃) and "
        f"{phosphine} mM of added L. Hydrogen is held at {case.hydrogen_bar} bar and dissolves to "
        f"{case.solubility_mm_per_bar} mM/bar, with no mass-transfer limit. The catalyst is always in a quasi-steady "
        "state, and the alkene that it holds is negligible beside the free alkene. Solutions are ideal."
    )


def in_equations(case: Case) -> str:
    return (
        "The cycle is A + H₂ ⇌ B, B + S ⇌ C, C → D, D → A + alkane, with A = RhClL₂. In mM and seconds, (k1, k−1) = "
        f"{case.addition}, (k2, k−2) = {case.coordination}, k3 = {case.insertion_per_s} and k4 = "
        f"{case.elimination_per_s}, and the rate is −dS/dt = k1·A·[H₂] − k−1·B = k2·B·S − k−2·C = k3·C = k4·D. Off the "
        f"cycle, with L the free phosphine, P = [RhClL₃] = A·L/({case.precatalyst_mm} mM), Q = [RhH₂ClL₃] = "
        f"B·L/({case.dihydride_mm} mM) and the dimer is X = A²/({case.dimer_mm} mM). The balances are Rh_total = A + B "
        "+ C + D + P + Q + 2X and L + P + Q = L_added + Rh_total."
    )


def in_words(case: Case) -> str:
    return (
        "The cycle has four elementary steps, and every species on it has two L. RhClL₂ adds H₂ at "
        f"{case.addition[0] * 1000:g} /(M·s), and the dihydride loses it at {case.addition[1]} /s. The dihydride binds "
        f"the alkene at {case.coordination[0] * 1000:g} /(M·s) and releases it at {case.coordination[1]} /s. Migratory "
        f"insertion ({case.insertion_per_s} /s) and reductive elimination ({case.elimination_per_s} /s) are "
        "irreversible. Three dead ends are in fast equilibrium with the cycle and react in no other way: RhClL₃ and "
        f"RhH₂ClL₃, which lose one L with dissociation constants of {case.precatalyst_mm * 1000:g} and "
        f"{case.dihydride_mm * 1000:g} µM, and the dimer (RhClL₂)₂, which splits with one of "
        f"{case.dimer_mm * 1000:g} µM. The solution's volume is {case.volume_ml} mL."
    )


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.phosphine_mm))}\n\n{in_equations(case) if level == 1 else in_words(case)}"


def pose_inverse(case: Case, time_s: str) -> str:
    unknown = setting(case, "between {} and {}".format(*PHOSPHINE_BOUNDS_MM))
    return f"{unknown} It takes {time_s} s to hydrogenate 95% of the alkene.\n\n{in_words(case)}"


FIELDS = {
    "turnover_per_s": Number("the initial rate over the total rhodium, in 1/s"),
    "free_phosphine_mm": Number("the free L at the initial alkene concentration, in mM"),
    "reservoir_share": Number("the fraction of all rhodium that is then RhH₂ClL₃"),
    "dimer_um": Number("the concentration of dimer molecules then, in µM"),
    "time_s": Number("the time to hydrogenate 95% of the alkene, in s"),
}

FAMILY = stem_family(
    "CHEM4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[added_phosphine_only, constant_rate],
    inverse=Inverse("phosphine_mm", Number("the added L, in mM"), PHOSPHINE_BOUNDS_MM, "time_s", pose_inverse),
)
