"""Pulsatile Womersley flow in an artery that ends in a three-element Windkessel."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import jv

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

MMHG_PA, DENSITY = 133.322, 1060
PROXIMAL_BOUNDS = (0.4, 2.5)


@dataclass(frozen=True)
class Case:
    radius_mm: float
    length_cm: int
    viscosity_mpa_s: float
    beats_per_min: int
    mean_mmhg: int
    amplitudes_mmhg: tuple[float, float, float]
    phases_deg: tuple[int, int, int]
    proximal: float  # mmHg·s/mL
    distal: float
    compliance_ml_per_mmhg: float
    venous_mmhg: int
    haematocrit_percent: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        radius_mm=rng.decimal(2.5, 4.5),
        length_cm=rng.integer(15, 40),
        viscosity_mpa_s=rng.decimal(3, 4.5, 1),
        beats_per_min=rng.integer(55, 100),
        mean_mmhg=rng.integer(85, 110),
        amplitudes_mmhg=(rng.decimal(12, 20, 1), rng.decimal(5, 10, 1), rng.decimal(2, 5, 1)),
        phases_deg=(rng.integer(60, 100), rng.integer(130, 190), rng.integer(200, 290)),
        proximal=rng.scientific(0.6, 2.2, 4),
        distal=rng.decimal(8, 18, 1),
        compliance_ml_per_mmhg=rng.decimal(0.08, 0.3),
        venous_mmhg=rng.integer(3, 10),
        haematocrit_percent=rng.integer(36, 48),
    )


def flow_over_poiseuille(womersley: np.ndarray) -> np.ndarray:
    """The complex flow for an oscillating pressure gradient, over the steady flow for the same gradient."""
    argument = 1j**1.5 * womersley
    return -8 * jv(2, argument) / (1j * womersley**2 * jv(0, argument))


def windkessel(case: Case, angular: np.ndarray) -> np.ndarray:
    return case.proximal + case.distal / (1 + 1j * angular * case.distal * case.compliance_ml_per_mmhg)


def solve(case: Case, inertia: bool = True, parabolic_shear: bool = False, samples: int = 4096) -> Answer:
    """Treat each harmonic of the pressure apart: its flow is the pressure over the impedances of the artery and the
    Windkessel in series. Sum the harmonics over one beat for the peaks and the power.

    Every array holds the mean and then the harmonics, as complex amplitudes.
    """
    radius_m, viscosity = case.radius_mm / 1000, case.viscosity_mpa_s / 1000
    angular = 2 * math.pi * case.beats_per_min / 60 * np.arange(4)
    womersley = radius_m * np.sqrt(angular * DENSITY / viscosity)
    poiseuille = 8 * viscosity * case.length_cm / 100 / (math.pi * radius_m**4) / (MMHG_PA * 1e6)
    mobility = np.append(1, flow_over_poiseuille(womersley[1:])) if inertia else np.ones(4)
    pulses = np.multiply(case.amplitudes_mmhg, np.exp(-1j * np.radians(case.phases_deg)))
    pressure = np.append(case.mean_mmhg - case.venous_mmhg, pulses)
    flow = pressure / (poiseuille / mobility + windkessel(case, angular))
    # The wall bears the pressure drop, less what accelerates the blood.
    profile = 1 / mobility - 1j * womersley**2 / 8 if inertia and not parabolic_shear else 1
    shear = 4 * viscosity * flow * 1e-6 / (math.pi * radius_m**3) * profile

    def over_a_beat(amplitudes: np.ndarray) -> np.ndarray:
        return np.fft.ifft(amplitudes, samples, norm="forward").real

    inlet_mmhg = over_a_beat(pressure) + case.venous_mmhg
    return {
        "peak_flow_ml_per_s": over_a_beat(flow).max(),
        "flow_swing_ml_per_s": np.ptp(over_a_beat(flow)),
        "outlet_pulse_mmhg": np.ptp(over_a_beat(flow * windkessel(case, angular))),
        "peak_shear_pa": over_a_beat(shear).max(),
        "power_mw": np.mean(inlet_mmhg * over_a_beat(flow)) * MMHG_PA / 1000,
    }


@mistake("Gives the artery its steady Poiseuille resistance at every harmonic.")
def quasi_steady_artery(case: Case) -> Answer:
    return solve(case, inertia=False)


@mistake("Takes the wall shear from the flow as 4μQ/(πa³), which holds only for a parabolic profile.")
def poiseuille_shear(case: Case) -> Answer:
    return solve(case, parabolic_shear=True)


def setting(case: Case, proximal: str) -> str:
    return (
        f"Newtonian blood of density ρ = {DENSITY} kg/m³ and viscosity μ = {case.viscosity_mpa_s} mPa·s flows through "
        f"a rigid, straight artery of radius a = {case.radius_mm} mm and length L = {case.length_cm} cm. The flow is "
        f"laminar, fully developed and periodic, at {case.beats_per_min} beats a minute. The inlet pressure is "
        f"{case.mean_mmhg} mmHg + Σ P_n·cos(nωt − θ_n) for n = 1, 2, 3, with P_n = {case.amplitudes_mmhg} mmHg and θ_n "
        f"= {case.phases_deg} degrees. The artery ends in a three-element Windkessel with a proximal resistance R1 "
        f"{proximal} mmHg·s/mL, a distal resistance R2 = {case.distal} mmHg·s/mL and a compliance C = "
        f"{case.compliance_ml_per_mmhg} mL/mmHg, which drains to a steady venous pressure of {case.venous_mmhg} mmHg. "
        f"1 mmHg = {MMHG_PA} Pa."
    )


def aside(case: Case) -> str:
    return f"Use Womersley's exact solution for each harmonic. The haematocrit is {case.haematocrit_percent}%."


EQUATIONS = (
    "For a harmonic exp(iΩt), with Ω = nω, let z = i^(3/2)·a·√(Ωρ/μ) and F = 2·J1(z)/(z·J0(z)). The artery's impedance "
    "is Z_a = iΩρL/(πa²(1 − F)), the Windkessel's is Z_w = R1 + R2/(1 + iΩ·R2·C), the flow is Q = P/(Z_a + Z_w), the "
    "outlet pressure is Z_w·Q, and the wall shear stress is a·F·Z_a·Q/(2L). For the mean, Z_a = 8μL/(πa⁴), F = 1, and "
    "P is the mean inlet pressure less the venous one."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.proximal}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, peak_flow: str) -> str:
    unknown = setting(case, "between {} and {}".format(*PROXIMAL_BOUNDS))
    return f"{unknown}\n\nThe flow peaks at {peak_flow} mL/s. {aside(case)}"


FIELDS = {
    "peak_flow_ml_per_s": Number("the greatest forward flow in a beat, in mL/s"),
    "flow_swing_ml_per_s": Number("the greatest flow minus the least (reverse flow being negative), in mL/s"),
    "outlet_pulse_mmhg": Number("the greatest pressure minus the least at the artery's outlet, before R1, in mmHg"),
    "peak_shear_pa": Number("the greatest wall shear stress in the forward direction, in Pa"),
    "power_mw": Number("the mean over a beat of the inlet pressure, as given, times the flow, in mW"),
}

FAMILY = stem_family(
    "MED1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[quasi_steady_artery, poiseuille_shear],
    inverse=Inverse("proximal", Number("R1, in mmHg·s/mL"), PROXIMAL_BOUNDS, "peak_flow_ml_per_s", pose_inverse),
)
