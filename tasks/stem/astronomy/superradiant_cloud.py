"""Growth, saturation, self-gravity and gravitational waves of a 2p scalar cloud around a Kerr black hole."""

import cmath
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.constants import c, eV, hbar
from scipy.optimize import brentq, newton

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

G, GM_SUN, KILOPARSEC = 6.6743e-11, 1.3271244e20, 3.085678e19
#: ⟨1/r₁₂⟩ of two particles in the state |2, 1, 1⟩, in inverse Bohr radii: F⁰ + F²/25 in Slater's integrals.
MEAN_INVERSE_SEPARATION = 93 / 512 + 45 / 512 / 25
POWER_COEFFICIENT = (484 + 9 * math.pi**2) / 23040
BOSON_BOUNDS_PEV = (2.3, 3.7)


@dataclass(frozen=True)
class Case:
    mass_msun: float
    spin: float
    boson_pev: float
    distance_kpc: float
    proper_motion_mas_per_year: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        mass_msun=rng.decimal(9, 11),
        spin=rng.decimal(0.92, 0.99, 3),
        boson_pev=rng.decimal(2.4, 3.6, 3),
        distance_kpc=rng.decimal(1, 12),
        proper_motion_mas_per_year=rng.decimal(1, 9, 1),
    )


def leaver_residual(omega: complex, coupling: float, spin: float, terms: int) -> complex:
    """The continued fraction of Dolan (2007, Phys. Rev. D 76, 084001) for l = m = 1, with G = c = M = 1."""
    gap, decay = math.sqrt(1 - spin**2), -cmath.sqrt(coupling**2 - omega**2)
    separation = 2 + (spin * decay) ** 2 / 5 - 4 * (spin * decay) ** 4 / 875
    horizon, shifted = 2j / gap * (omega - spin / 2), omega - 1j * decay
    ratio = shifted**2 / decay
    c0 = 1 - 2j * omega - horizon
    c1 = -4 + 4j * (omega - 1j * decay * (1 + gap)) + 2 * horizon - 2 * (omega**2 + decay**2) / decay
    c2 = 3 - 2j * omega - 2 * (decay**2 - omega**2) / decay - horizon
    c3 = 2j * shifted * ratio + 2 * gap * (shifted**2 + decay) + decay * spin * (decay * spin + 2j) - separation
    c3 += (horizon - 1) * (ratio + 1)
    c4 = ratio * (ratio + 2j * omega - horizon)
    n = np.arange(terms, -1, -1.0)
    diagonal = -2 * n**2 + (c1 + 2) * n + c3
    off_diagonal = (n**2 + (c0 + 1) * n + c0) * ((n + 1) ** 2 + (c2 - 3) * (n + 1) + c4)
    tail = complex(diagonal[0])
    for middle, product in zip(diagonal[1:].tolist(), off_diagonal[1:].tolist(), strict=True):
        tail = middle - product / tail
    return tail


@lru_cache(maxsize=16)
def bound_state(coupling: float, spin: float, terms: int = 4000) -> complex:
    """Mω of the 2p state. The search is in the effective principal number, which stays close to 2."""

    def frequency(principal: complex) -> complex:
        return coupling * cmath.sqrt(1 - (coupling / principal) ** 2)

    guess = complex(2 - 1.5 * coupling**2)
    root = newton(lambda trial: leaver_residual(frequency(trial), coupling, spin, terms), guess, tol=1e-12)
    return frequency(root)


def saturated_hole(omega: float, spin: float) -> tuple[float, float]:
    """(mass over initial mass, spin) once the horizon turns at ω, the hole having lost energy ω for each unit of J."""

    def hole(lost: float) -> tuple[float, float]:
        mass = 1 - omega * lost
        return mass, (spin - lost) / mass**2

    def excess_spin(lost: float) -> float:
        mass, spin_left = hole(lost)
        return spin_left - 4 * omega * mass / (1 + (2 * omega * mass) ** 2)

    return hole(brentq(excess_spin, 0, spin, xtol=1e-14))


def solve(case: Case, inverse_separation: float = MEAN_INVERSE_SEPARATION, terms: int = 4000) -> Answer:
    """Find the complex frequency of the 2p state from Leaver's continued fraction, and spin the hole down until
    superradiance stops. The cloud that is left sets the frequency, its self-gravity shift and the strain.
    """
    time_s = case.mass_msun * GM_SUN / c**3
    coupling = case.boson_pev * 1e-12 * eV / hbar * time_s
    omega = bound_state(coupling, case.spin, terms)
    mass, spin = saturated_hole(omega.real, case.spin)
    cloud = 1 - mass
    shift_hz = -inverse_separation * cloud * mass * coupling**3 / (math.pi * time_s)
    frequency_hz = bound_state(coupling * mass, spin, terms).real / (math.pi * mass * time_s) + shift_hz
    power_w = POWER_COEFFICIENT * (cloud / mass) ** 2 * (coupling * mass) ** 14 * c**5 / G
    return {
        "growth_time_s": time_s / (2 * omega.imag),
        "boson_number": cloud / omega.real * time_s**2 * c**5 / (G * hbar),
        "shift_hz": shift_hz,
        "frequency_hz": frequency_hz,
        "strain": math.sqrt(G * power_w / c**3) / (math.pi * frequency_hz * case.distance_kpc * KILOPARSEC),
    }


@mistake("Gives the e-folding time of the field's amplitude, twice that of the number of bosons.")
def amplitude_growth_time(case: Case) -> Answer:
    right = solve(case)
    return {**right, "growth_time_s": 2 * right["growth_time_s"]}


@mistake("Shifts the level by the self-energy for each boson, which is half of the potential that a boson feels.")
def halved_self_gravity(case: Case) -> Answer:
    return solve(case, inverse_separation=MEAN_INVERSE_SEPARATION / 2)


@mistake("Averages the cloud over angles, and so loses the quadrupole part of its potential.")
def spherical_cloud(case: Case) -> Answer:
    return solve(case, inverse_separation=93 / 512)


def setting(case: Case, boson: str) -> str:
    return (
        f"A Kerr black hole of M = {case.mass_msun} solar masses and dimensionless spin {case.spin} lies "
        f"{case.distance_kpc} kpc away. A free, real scalar boson of rest energy μc² {boson} grows around it in the 2p "
        "state: the fundamental l = m = 1 quasi-bound mode of the Klein–Gordon equation, with time dependence "
        "exp(−iωt). Find the complex ω numerically on the Kerr metric; small-coupling formulas are not good enough.\n\n"
        "Each boson takes angular momentum ħ and energy ħ·Re ω from the hole, with ω held at its initial value for "
        "this bookkeeping, until the horizon's angular velocity has fallen to that Re ω. The hole then has mass M_f "
        "and the cloud M_c = M − M_f. The mode's frequency is now Re ω_f + δω, where ω_f is the same Klein–Gordon "
        "eigenvalue for the final hole's mass and spin. The self-gravity shift ħ·δω is the expectation value of a "
        "boson's Newtonian potential energy in the field of the cloud, with the unperturbed hydrogenic |2,1,1⟩ state "
        "around M_f for both the boson and the cloud (of mass M_c, and not averaged over angles). Pairs of bosons "
        "annihilate into gravitons, with the power P = (484 + 9π²)/23040·(M_c/M_f)²·α_f¹⁴·c⁵/G, where α_f = "
        "G·M_f·μ/(ħc). Neglect redshift and the cloud's depletion."
    )


def aside(case: Case) -> str:
    return f"The hole does not accrete, and its proper motion is {case.proper_motion_mas_per_year} mas a year."


EQUATIONS = (
    "With G = c = ħ = 1 and the hole's mass as the unit, let a be its spin, b = √(1 − a²), q = −√(μ² − ω²) with "
    "Re q < 0, Λ = 2 + a²q²/5, u = (2i/b)(ω − a/2) and w = (ω − iq)²/q. Then ω is the root near μ(1 − μ²/8) of the "
    "continued fraction B_0 − A_0·C_1/(B_1 − A_1·C_2/(B_2 − …)) = 0, which needs a few thousand terms, where\n"
    "A_n = n² + (c0 + 1)n + c0, B_n = −2n² + (c1 + 2)n + c3, C_n = n² + (c2 − 3)n + c4,\n"
    "c0 = 1 − 2iω − u, c1 = −4 + 4i(ω − iq(1 + b)) + 2u − 2(ω² + q²)/q, c2 = 3 − 2iω − 2(q² − ω²)/q − u,\n"
    "c3 = 2i(ω − iq)w + 2b(ω − iq)² + 2bq + a²q² + 2iaq − Λ + (u − 1)(w + 1), c4 = w(w + 2iω − u).\n"
    "The number of bosons grows as exp(2·Im ω·t). At saturation M_f = M − N·Re ω, J_f = aM² − N and "
    "J_f/M_f² = 4M_f·Re ω/(1 + (2M_f·Re ω)²). The shift is δω = −(237/1280)·M_c·M_f·μ³, and the waves have frequency "
    "f = (Re ω_f + δω)/π. In SI units the strain h at distance d obeys P/(4πd²) = π·c³·f²·h²/(4G)."
)
CONSTANTS = (
    f"Use G = {G} m³/(kg·s²), G·M_sun = {GM_SUN} m³/s², 1 kpc = {KILOPARSEC} m and the exact SI values of ħ, c and e."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.boson_pev}e-12 eV')}\n\n{EQUATIONS if level == 1 else aside(case)}\n\n{CONSTANTS}"


def pose_inverse(case: Case, frequency_hz: str) -> str:
    unknown = setting(case, "between {}e-12 and {}e-12 eV".format(*BOSON_BOUNDS_PEV))
    return f"{unknown} The saturated cloud's waves are detected at {frequency_hz} Hz.\n\n{aside(case)}\n\n{CONSTANTS}"


FIELDS = {
    "growth_time_s": Number("the initial e-folding time of the number of bosons, in s", relative=5e-3),
    "boson_number": Number("the number of bosons at saturation"),
    "shift_hz": Number("the signed change that self-gravity makes to the gravitational waves' frequency, in Hz"),
    "frequency_hz": Number("the waves' frequency at saturation, with that shift, in Hz", relative=1e-4),
    "strain": Number("the strain √⟨h_+² + h_×²⟩ at Earth, the mean being over time and all directions of emission"),
}

FAMILY = stem_family(
    "ASTRO2",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[amplitude_growth_time, halved_self_gravity, spherical_cloud],
    inverse=Inverse(
        "boson_pev", Number("the boson's rest energy, in 1e-12 eV"), BOSON_BOUNDS_PEV, "frequency_hz", pose_inverse
    ),
)
