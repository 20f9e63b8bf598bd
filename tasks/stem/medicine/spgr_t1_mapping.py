"""Variable-flip-angle T1 mapping with field scaling, an albumin-binding contrast agent, T2* decay and a B1 error."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

GYROMAGNETIC_MHZ_PER_T, REFERENCE_T = 42.577478, 1.5
AGENT_BOUNDS_MM = (0.05, 0.8)


@dataclass(frozen=True)
class Case:
    agent_mm: float
    albumin_mm: float
    association_per_mm: float
    field_t: float
    native_t1_ms: float  # at the reference field
    field_exponent: float
    free_relaxivity: float  # 1/(mM·s)
    bound_relaxivity: float  # its dispersing part, at zero field
    correlation_ns: float
    native_t2_ms: float
    transverse_relaxivity: float
    linewidth_ppm: float
    repetition_ms: float
    echo_ms: float
    angles_deg: tuple[int, int, int]
    transmit_percent: float
    slice_mm: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        agent_mm=rng.decimal(0.1, 0.7, 4),
        albumin_mm=rng.decimal(0.3, 0.7),
        association_per_mm=rng.decimal(1.5, 12, 1),
        field_t=rng.choice((0.55, 1.0, 3.0, 4.7, 7.0)),
        native_t1_ms=rng.integer(800, 1500, 10),
        field_exponent=rng.decimal(0.28, 0.42),
        free_relaxivity=rng.decimal(4, 6.5, 1),
        bound_relaxivity=rng.integer(20, 45),
        correlation_ns=rng.decimal(1, 3, 1),
        native_t2_ms=rng.integer(50, 150),
        transverse_relaxivity=rng.integer(10, 35),
        linewidth_ppm=rng.decimal(0.03, 0.12),
        repetition_ms=rng.decimal(7, 15, 1),
        echo_ms=rng.decimal(2, 5, 1),
        angles_deg=(rng.integer(3, 6), rng.integer(12, 18), rng.integer(26, 38)),
        transmit_percent=100 + rng.choice((-1, 1)) * rng.integer(5, 20),
        slice_mm=rng.integer(1, 5),
    )


def bound_mm(case: Case, depletes: bool) -> float:
    dissociation_mm = 1 / case.association_per_mm
    if not depletes:
        return case.agent_mm * case.albumin_mm / (case.albumin_mm + dissociation_mm)
    total = case.agent_mm + case.albumin_mm + dissociation_mm
    return (total - math.sqrt(total**2 - 4 * case.agent_mm * case.albumin_mm)) / 2


def solve(case: Case, depletes: bool = True) -> Answer:
    """The free and the bound agent set the relaxation rates. Compute the spoiled gradient-echo signal at the true flip
    angles, and make the usual linear fit with the nominal ones.
    """
    larmor_mhz, bound = GYROMAGNETIC_MHZ_PER_T * case.field_t, bound_mm(case, depletes)
    dispersion = 1 / (1 + (2 * math.pi * larmor_mhz * case.correlation_ns / 1000) ** 2)
    native_per_s = 1000 / (case.native_t1_ms * (case.field_t / REFERENCE_T) ** case.field_exponent)
    longitudinal_per_s = (
        native_per_s + case.free_relaxivity * case.agent_mm + case.bound_relaxivity * dispersion * bound
    )
    transverse_per_s = 1000 / case.native_t2_ms + case.transverse_relaxivity * case.agent_mm
    echo_decay = math.exp(-case.echo_ms / 1000 * (transverse_per_s + math.pi * case.linewidth_ppm * larmor_mhz))

    recovery = math.exp(-case.repetition_ms / 1000 * longitudinal_per_s)
    nominal = np.radians(case.angles_deg)
    actual = nominal * case.transmit_percent / 100
    signals = echo_decay * np.sin(actual) * (1 - recovery) / (1 - recovery * np.cos(actual))
    slope, intercept = np.polyfit(signals / np.tan(nominal), signals / np.sin(nominal), 1)
    return {
        "bound_mm": bound,
        "t1_ms": 1000 / longitudinal_per_s,
        "best_angle_deg": math.degrees(math.acos(recovery)) * 100 / case.transmit_percent,
        "middle_signal": signals[1],
        "fitted_t1_ms": -case.repetition_ms / math.log(slope),
        "fitted_m0": intercept / (1 - slope),
    }


@mistake("Takes the free albumin to be all the albumin, although the agent fills a large share of it.")
def albumin_in_excess(case: Case) -> Answer:
    return solve(case, depletes=False)


@mistake("Lets the echo decay with T2 alone, as if it were a spin echo.")
def spin_echo_decay(case: Case) -> Answer:
    return solve(replace(case, linewidth_ppm=0))


@mistake("Puts the Larmor frequency in hertz into the dispersion, where the angular frequency belongs.")
def frequency_for_angular(case: Case) -> Answer:
    return solve(replace(case, correlation_ns=case.correlation_ns / (2 * math.pi)))


def setting(case: Case, agent: str) -> str:
    return (
        f"A tissue is imaged at B = {case.field_t} T, where γ/2π = {GYROMAGNETIC_MHZ_PER_T} MHz/T. Its native T1 is "
        f"{case.native_t1_ms} ms at {REFERENCE_T} T and scales as B^{case.field_exponent}. It holds a total c {agent} "
        f"mM of a contrast agent and a total A = {case.albumin_mm} mM of albumin, which bind 1:1 with an association "
        f"constant K = {case.association_per_mm} /mM. Water exchange is fast. The free agent has a longitudinal "
        f"relaxivity r = {case.free_relaxivity} /(mM·s), and the bound agent r + {case.bound_relaxivity}/(1 + ω²τ²) "
        f"/(mM·s), with ω the protons' angular Larmor frequency and τ = {case.correlation_ns} ns. At this field the "
        f"native T2 is {case.native_t2_ms} ms, and both forms of the agent have a transverse relaxivity r2 = "
        f"{case.transverse_relaxivity} /(mM·s). Static inhomogeneity adds a Lorentzian spread of frequencies with a "
        f"full width at half maximum of w = {case.linewidth_ppm} ppm.\n\n"
        f"A perfectly spoiled gradient-echo sequence in its steady state has TR = {case.repetition_ms} ms, TE = "
        f"{case.echo_ms} ms and nominal flip angles θ of {case.angles_deg} degrees. The true angles are "
        f"{case.transmit_percent}% of those. The scanner, unaware of that and of any transverse decay, maps T1 and M0 "
        "by an unweighted least-squares line of S/sin θ against S/tan θ through the three noiseless signals S."
    )


def aside(case: Case) -> str:
    return f"The slices are {case.slice_mm} mm thick, with an ideal profile. Pulses are instantaneous."


EQUATIONS = (
    "The bound concentration b obeys b = K(c − b)(A − b). Then 1/T1 = 1/T1_native + r·(c − b) + r_bound·b and 1/T2* = "
    "1/T2 + r2·c + π·w·γB/2π, with w as a fraction. With E = exp(−TR/T1) and a true angle α, S = M0·sin α·(1 − E)/(1 − "
    "E·cos α)·exp(−TE/T2*), which is greatest at cos α = E. The fitted line has the slope exp(−TR/T1_fit) and the "
    "intercept M0_fit·(1 − slope)."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.agent_mm}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, fitted_t1_ms: str) -> str:
    unknown = setting(case, "between {} and {}".format(*AGENT_BOUNDS_MM))
    return f"{unknown} It reports a T1 of {fitted_t1_ms} ms.\n\n{aside(case)}"


FIELDS = {
    "bound_mm": Number("the concentration of bound agent, in mM"),
    "t1_ms": Number("the tissue's true T1 with the agent, in ms"),
    "best_angle_deg": Number("the nominal flip angle that would give the most signal, in degrees"),
    "middle_signal": Number("S/M0 at the middle flip angle, M0 being the true equilibrium magnetisation"),
    "fitted_t1_ms": Number("the T1 that the scanner reports, in ms"),
    "fitted_m0": Number("the M0 that it reports, over the true M0"),
}

FAMILY = stem_family(
    "MED4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[albumin_in_excess, spin_echo_decay, frequency_for_angular],
    inverse=Inverse("agent_mm", Number("the total agent, in mM"), AGENT_BOUNDS_MM, "fitted_t1_ms", pose_inverse),
)
