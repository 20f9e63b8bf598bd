"""Travelling wave of an underdominant inversion, with viscoelastic gene flow and homeostatic population density."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.integrate import odeint
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

ADVANTAGE_BOUNDS = (3, 17)


@dataclass(frozen=True)
class Case:
    advantage_percent: float
    heterozygote_cost_percent: float
    dispersal_km: float
    relaxation_generations: float
    density_response: float
    inversion_mb: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        advantage_percent=rng.scientific(4, 16, 4),
        heterozygote_cost_percent=rng.decimal(4, 8, 1),
        dispersal_km=rng.decimal(0.5, 6),
        relaxation_generations=rng.decimal(0.8, 3, 1),
        density_response=rng.decimal(1, 4, 1),
        inversion_mb=rng.decimal(2, 20, 1),
    )


@dataclass(frozen=True)
class Front:
    """A trial wave in the plane of frequency p and flux J, with lengths in units of √(D·generation)."""

    case: Case
    speed: float

    def selection(self, frequency: float) -> float:
        """The inversion's marginal fitness minus the standard arrangement's: half the slope of the mean fitness."""
        cost = self.case.heterozygote_cost_percent
        return ((self.case.advantage_percent + 2 * cost) * frequency - cost) / 100

    def slopes(self, frequency: float, flux: float) -> tuple[float, float]:
        """(dJ/dp, dx/dp)."""
        growth = frequency * (1 - frequency) * self.selection(frequency)
        drift = self.speed - 4 * self.case.density_response * self.selection(frequency) * flux
        memory = self.speed * self.case.relaxation_generations
        run = (1 - memory * drift) / (memory * growth - flux)
        return drift + growth * run, run

    def tail(self, end: int) -> tuple[float, float]:
        """(dJ/dp, e-folding length) on the saddle's branch at p = `end`, 0 or 1."""
        decay, memory = abs(self.selection(end)), self.speed * self.case.relaxation_generations
        centre = (self.speed - memory * decay) / 2
        slope = centre + (1 - 2 * end) * math.sqrt(centre**2 + decay)
        return slope, (1 - memory * self.speed) / abs(slope + memory * decay)

    def branch(self, end: int, frequencies: list[float], rtol: float) -> np.ndarray:
        """Rows of (J, x) at the frequencies, coming from p = `end`; x has an arbitrary origin."""
        start = abs(end - 1e-5)
        first = [self.tail(end)[0] * (start - end), 0]
        return odeint(
            lambda state, frequency: self.slopes(frequency, float(state[0])),
            first,
            [start, *frequencies],
            rtol=rtol,
            atol=rtol * 1e-3,
            mxstep=10000,
        )[1:]


def threshold(case: Case) -> float:
    return case.heterozygote_cost_percent / (case.advantage_percent + 2 * case.heterozygote_cost_percent)


def find_front(case: Case, rtol: float = 1e-8) -> Front:
    """Both branches are stable as far as the unstable frequency, so they are matched there."""

    def mismatch(speed: float) -> float:
        ahead, behind = (Front(case, speed).branch(end, [threshold(case)], rtol)[0, 0] for end in (0, 1))
        return ahead - behind

    # Over the drawn ranges the speed stays below 0.68·√(a + 2h).
    fastest = 0.72 * math.sqrt(case.heterozygote_cost_percent / 100 / threshold(case))
    return Front(case, brentq(mismatch, 0, fastest, xtol=rtol / 10))


def solve(case: Case, rtol: float = 1e-8) -> Answer:
    """In the frame of the wave, integrate the front from each of its two ends, and find the speed at which the branches
    meet at the unstable frequency. The widths and tail lengths come from that profile.
    """
    front, unit_km = find_front(case, rtol), case.dispersal_km / math.sqrt(2)
    ahead = front.branch(0, [0.1, threshold(case)], rtol)
    behind = front.branch(1, [0.9, 0.5, threshold(case)], rtol)
    return {
        "speed_km_per_generation": front.speed * unit_km,
        "width_km": -front.slopes(0.5, behind[1, 0])[1] * unit_km,
        "span_km": (ahead[0, 1] - ahead[1, 1] + behind[2, 1] - behind[0, 1]) * unit_km,
        "leading_length_km": front.tail(0)[1] * unit_km,
        "trailing_length_km": front.tail(1)[1] * unit_km,
    }


@mistake("Takes the flux to follow the gradient at once, as in Fick's law.")
def instant_flux(case: Case) -> Answer:
    return solve(replace(case, relaxation_generations=0))


@mistake("Weights gene flow by the density, where its square belongs.")
def density_not_squared(case: Case) -> Answer:
    return solve(replace(case, density_response=case.density_response / 2))


def setting(case: Case, advantage: str) -> str:
    return (
        "A chromosomal inversion of frequency p(x, t) spreads along a line through a randomly mating diploid "
        "population, as a smooth wave of fixed shape with p = 1 behind it and p = 0 ahead. Standard homozygotes have "
        f"fitness 1, heterozygotes 1 − h with h = {case.heterozygote_cost_percent}%, and inversion homozygotes 1 + a "
        f"with a {advantage}. Time is continuous and counted in generations. Use the weak-selection limit, in which "
        "the change in p is not divided by the mean fitness w. Homeostasis holds the local density at "
        f"N ∝ exp(β·(w − 1)), with β = {case.density_response}. Dispersal has a standard deviation σ = "
        f"{case.dispersal_km} km along the line in one generation, and responds viscoelastically, with a relaxation "
        f"time τ = {case.relaxation_generations} generations."
    )


def in_words(case: Case) -> str:
    return (
        "At each fixed place the flux J of allele frequency relaxes exponentially (the Maxwell–Cattaneo law) towards "
        "Fick's flux for the diffusion coefficient of that dispersal. As usual for a cline in uneven density, gene "
        "flow is weighted by N²: it changes p at the rate −(1/N²)·∂(N²J)/∂x, to which selection is added. The "
        f"inversion is {case.inversion_mb} Mb long. Neglect drift and mutation."
    )


EQUATIONS = (
    "With w = 1 + a·p² − 2h·p(1 − p) and D = σ²/2,\n"
    "∂p/∂t = −(1/N²)·∂(N²J)/∂x + p(1 − p)((a + 2h)p − h) and τ·∂J/∂t + J = −D·∂p/∂x.\n"
    "Put p and J as functions of x − ct. The speed c, which is below √(D/τ), is the eigenvalue for which an orbit "
    "joins the saddles (p, J) = (1, 0) and (0, 0)."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.advantage_percent}%')}\n\n{EQUATIONS if level == 1 else in_words(case)}"


def pose_inverse(case: Case, speed: str) -> str:
    unknown = setting(case, "between {}% and {}%".format(*ADVANTAGE_BOUNDS))
    return f"{unknown} The wave advances {speed} km a generation.\n\n{in_words(case)}"


FIELDS = {
    "speed_km_per_generation": Number("the wave's speed, in km a generation"),
    "width_km": Number("1/|∂p/∂x| where p = 0.5, in km"),
    "span_km": Number("the distance between p = 0.9 and p = 0.1, in km"),
    "leading_length_km": Number("the distance over which p falls by a factor e far ahead of the wave, in km"),
    "trailing_length_km": Number("the distance over which 1 − p falls by a factor e far behind it, in km"),
}

FAMILY = stem_family(
    "BIO4",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[instant_flux, density_not_squared],
    inverse=Inverse(
        "advantage_percent", Number("a, in percent"), ADVANTAGE_BOUNDS, "speed_km_per_generation", pose_inverse
    ),
)
