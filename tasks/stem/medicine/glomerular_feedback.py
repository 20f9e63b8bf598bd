"""Ultrafiltration and protein leak along a glomerular capillary, under tubuloglomerular feedback."""

import math
from dataclasses import dataclass, replace

from scipy.integrate import odeint
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

ONCOTIC_LINEAR, ONCOTIC_QUADRATIC = 1.63, 0.294
FILTRATION_BOUNDS = (1, 4)


@dataclass(frozen=True)
class Case:
    filtration_coefficient: float  # nL/(min·mmHg)
    arterial_mmhg: int
    peritubular_mmhg: int
    bowman_mmhg: int
    protein_g_per_dl: float
    reflection: float
    permeability_nl_per_min: float
    efferent: float  # mmHg·min/nL
    afferent_least: float
    afferent_range: float
    distal_percent: int
    midpoint_nl_per_min: float
    width_nl_per_min: float
    nephrons: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        filtration_coefficient=rng.decimal(1.4, 3.6, 3),
        arterial_mmhg=rng.integer(105, 135),
        peritubular_mmhg=rng.integer(12, 18),
        bowman_mmhg=rng.integer(10, 14),
        protein_g_per_dl=rng.decimal(4.8, 6.2, 1),
        reflection=rng.decimal(0.95, 0.995, 3),
        permeability_nl_per_min=rng.decimal(0.1, 1.2),
        efferent=rng.decimal(0.26, 0.36),
        afferent_least=rng.decimal(0.24, 0.34),
        afferent_range=rng.decimal(0.15, 0.3),
        distal_percent=rng.integer(25, 35),
        midpoint_nl_per_min=rng.decimal(9, 14, 1),
        width_nl_per_min=rng.decimal(1.5, 3, 1),
        nephrons=rng.integer(28000, 38000, 500),
    )


def capillary(case: Case, plasma_flow: float, pressure_mmhg: float, rtol: float = 1e-9) -> tuple[float, float]:
    """The fluid (nL/min) and protein (nL/min times g/dL) that are filtered at a given inflow and capillary pressure."""

    def slopes(filtered: list[float], _: float) -> list[float]:
        protein = (plasma_flow * case.protein_g_per_dl - filtered[1]) / (plasma_flow - filtered[0])
        oncotic_mmhg = ONCOTIC_LINEAR * protein + ONCOTIC_QUADRATIC * protein**2
        flux = case.filtration_coefficient * (pressure_mmhg - case.bowman_mmhg - case.reflection * oncotic_mmhg)
        peclet = max(flux, 0) * (1 - case.reflection) / case.permeability_nl_per_min
        sieving = (1 - case.reflection) / (1 - case.reflection * math.exp(-peclet)) if case.reflection < 1 else 0
        return [flux, sieving * protein * max(flux, 0)]

    fluid, protein = odeint(slopes, [0, 0], [0, 1], rtol=rtol, atol=rtol)[-1]
    return fluid, protein


def perfusion(case: Case, filtration: float, efferent_loses_filtrate: bool) -> tuple[float, float]:
    """The plasma inflow and capillary pressure that go with a filtration rate."""
    signal = (filtration * case.distal_percent / 100 - case.midpoint_nl_per_min) / case.width_nl_per_min
    afferent = case.afferent_least + case.afferent_range / (1 + math.exp(-signal))
    driving_mmhg = case.arterial_mmhg - case.peritubular_mmhg + efferent_loses_filtrate * case.efferent * filtration
    plasma_flow = driving_mmhg / (afferent + case.efferent)
    return plasma_flow, case.arterial_mmhg - afferent * plasma_flow


def solve(case: Case, efferent_loses_filtrate: bool = True, rtol: float = 1e-9) -> Answer:
    """Integrate the Starling flux and the protein's sieving along the capillary. The filtration rate sets the afferent
    resistance through the feedback, so solve for the rate that reproduces itself.
    """

    def excess(filtration: float) -> float:
        return capillary(case, *perfusion(case, filtration, efferent_loses_filtrate), rtol)[0] - filtration

    filtration = brentq(excess, 0, 120, xtol=10 * rtol)
    plasma_flow, pressure_mmhg = perfusion(case, filtration, efferent_loses_filtrate)
    leak = capillary(case, plasma_flow, pressure_mmhg, rtol)[1]
    return {
        "filtration_nl_per_min": filtration,
        "plasma_flow_nl_per_min": plasma_flow,
        "capillary_mmhg": pressure_mmhg,
        "efferent_protein_g_per_dl": (plasma_flow * case.protein_g_per_dl - leak) / (plasma_flow - filtration),
        "protein_leak_ng_per_min": 10 * leak,
    }


@mistake("Sends the whole plasma inflow through the efferent arteriole, although the filtrate has left it.")
def undiminished_efferent_flow(case: Case) -> Answer:
    return solve(case, efferent_loses_filtrate=False)


@mistake("Takes the sieving coefficient as 1 − σ, its limit at high flux, and so leaves out diffusion.")
def convection_only(case: Case) -> Answer:
    return solve(replace(case, permeability_nl_per_min=1e-12))


def setting(case: Case, coefficient: str) -> str:
    return (
        f"A nephron is perfused from P_a = {case.arterial_mmhg} mmHg through an afferent arteriole, a glomerular "
        f"capillary at one uniform pressure P_g, and an efferent arteriole, to P_v = {case.peritubular_mmhg} mmHg. "
        "Each arteriole's resistance is its pressure drop over the plasma flow through it, in mmHg·min/nL. The "
        f"efferent one has R_E = {case.efferent}. Tubuloglomerular feedback sets the afferent one to R_A = "
        f"{case.afferent_least} + {case.afferent_range}/(1 + exp(−(Q_d − {case.midpoint_nl_per_min})/"
        f"{case.width_nl_per_min})), where the distal flow Q_d, in nL/min, is {case.distal_percent}% of the filtration "
        f"rate. Bowman's space is at P_B = {case.bowman_mmhg} mmHg. Plasma enters with C = {case.protein_g_per_dl} "
        f"g/dL of protein, whose oncotic pressure is π = {ONCOTIC_LINEAR}·C + {ONCOTIC_QUADRATIC}·C² mmHg; neglect the "
        f"filtrate's. The whole capillary wall has a filtration coefficient K_f {coefficient} nL/(min·mmHg) and, for "
        f"protein, a reflection coefficient σ = {case.reflection} and a permeability–area product PS = "
        f"{case.permeability_nl_per_min} nL/min, all uniform along it. Find the steady state."
    )


def in_words(case: Case) -> str:
    return (
        "Plasma moves along the capillary in plug flow, with no concentration polarisation. Fluid crosses the wall by "
        "Starling's law with the reflection coefficient. Protein crosses by Patlak's convection–diffusion equation, "
        "the filtrate's concentration at each point being the ratio of the local protein and fluid fluxes. The plasma "
        f"loses both as it goes. The kidney has {case.nephrons} nephrons."
    )


EQUATIONS = (
    "Along the capillary, 0 ≤ x ≤ 1, the plasma flow Q obeys dQ/dx = −J, with J = K_f·(P_g − P_B − σπ), and "
    "d(QC)/dx = −θ·J·C, with θ = (1 − σ)/(1 − σ·exp(−Pe)) and Pe = J(1 − σ)/PS. The filtration rate is Q(0) − Q(1), "
    "P_a − P_g = R_A·Q(0), and P_g − P_v = R_E·Q(1)."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.filtration_coefficient}')}\n\n{EQUATIONS if level == 1 else in_words(case)}"


def pose_inverse(case: Case, filtration: str) -> str:
    unknown = setting(case, "between {} and {}".format(*FILTRATION_BOUNDS))
    return f"{unknown} Micropuncture shows a filtration rate of {filtration} nL/min.\n\n{in_words(case)}"


FIELDS = {
    "filtration_nl_per_min": Number("the nephron's filtration rate, in nL/min"),
    "plasma_flow_nl_per_min": Number("the afferent plasma flow, in nL/min"),
    "capillary_mmhg": Number("P_g, in mmHg"),
    "efferent_protein_g_per_dl": Number("the protein in the plasma that leaves the capillary, in g/dL"),
    "protein_leak_ng_per_min": Number("the protein that the nephron filters, in ng/min"),
}

FAMILY = stem_family(
    "MED2",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[undiminished_efferent_flow, convection_only],
    inverse=Inverse(
        "filtration_coefficient",
        Number("K_f, in nL/(min·mmHg)"),
        FILTRATION_BOUNDS,
        "filtration_nl_per_min",
        pose_inverse,
    ),
)
