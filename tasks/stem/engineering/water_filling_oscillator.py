"""Reverse water-filling for a correlated Gaussian source, whose rate sets the quartic term of a quantum oscillator."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

PLANCK_UEV_PER_GHZ = 4.135668
DISTORTION_BOUNDS = (0.1, 0.6)


@dataclass(frozen=True)
class Case:
    variances_mv2: tuple[float, ...]
    correlation: float
    distortion_share: float
    coupling_per_bit: float
    frequency_ghz: float
    sample_rate_khz: Spare[int]
    mean_mv: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        variances_mv2=tuple(rng.decimal(0.5, 9, 1) for _ in range(rng.integer(5, 8))),
        correlation=rng.decimal(0.35, 0.85),
        distortion_share=rng.decimal(0.12, 0.55, 4),
        coupling_per_bit=rng.decimal(0.04, 0.4, 3),
        frequency_ghz=rng.decimal(3, 9),
        sample_rate_khz=rng.integer(8, 96, 4),
        mean_mv=rng.decimal(0.5, 4, 1),
    )


def water_filling(case: Case, correlated: bool = True) -> tuple[float, float]:
    """The water level, in mV², and the rate, in bits per vector."""
    deviations, index = np.sqrt(case.variances_mv2), np.arange(len(case.variances_mv2))
    correlations = case.correlation ** abs(index[:, None] - index) if correlated else np.eye(len(index))
    spectrum = np.linalg.eigvalsh(np.outer(deviations, deviations) * correlations)
    distortion = case.distortion_share * spectrum.sum()
    level = brentq(lambda level: np.minimum(spectrum, level).sum() - distortion, 0, spectrum.max())
    return level, np.log2(np.maximum(spectrum / level, 1)).sum() / 2


def oscillator(quartic: float, states: int) -> tuple[float, float, float]:
    """The two lowest energies of p²/2 + x²/2 + λx⁴ and the ground state's ⟨x²⟩, in a basis of harmonic states."""
    stiffer = (1 + 6 * quartic) ** (1 / 3)  # a basis of about the ground state's width converges fastest
    raising = np.diag(np.sqrt(np.arange(1, states + 2) / (2 * stiffer)), -1)
    squared = (raising + raising.T) @ (raising + raising.T)
    hamiltonian = np.diag(stiffer * (np.arange(states + 2) + 0.5)) + (1 - stiffer**2) / 2 * squared
    energies, modes = np.linalg.eigh((hamiltonian + quartic * squared @ squared)[:states, :states])
    return energies[0], energies[1], modes[:, 0] @ squared[:states, :states] @ modes[:, 0]


def solve(case: Case, states: int = 40, correlated: bool = True) -> Answer:
    """Reverse water-filling on the eigenvalues of the covariance matrix gives the rate. With the quartic coupling that
    this sets, diagonalise the oscillator's Hamiltonian in a harmonic basis.
    """
    level, rate = water_filling(case, correlated)
    ground, excited, spread = oscillator(case.coupling_per_bit * rate, states)
    return {
        "water_level_mv2": level,
        "rate_bits": rate,
        "ground_energy_uev": ground * case.frequency_ghz * PLANCK_UEV_PER_GHZ,
        "transition_ghz": (excited - ground) * case.frequency_ghz,
        "mean_square_position": spread,
    }


@mistake("Pours the water over the channels' own variances instead of the covariance's eigenvalues.")
def uncorrelated_channels(case: Case) -> Answer:
    return solve(case, correlated=False)


@mistake("Sets the quartic term from the rate in nats instead of bits.")
def rate_in_nats(case: Case) -> Answer:
    return solve(replace(case, coupling_per_bit=case.coupling_per_bit * math.log(2)))


def setting(case: Case, share: str) -> str:
    return (
        "A sensor array gives independent, identically distributed real Gaussian vectors. Its channels, in order, "
        f"have the variances {', '.join(map(str, case.variances_mv2))} mV², and channels i and j have the correlation "
        f"coefficient {case.correlation}^|i − j|. An ideal encoder works at the rate–distortion limit, with an "
        f"expected squared error, summed over the channels, that is a fraction {share} of the total variance.\n\n"
        "Its rate R, in bits per vector, biases a quantum oscillator with H = h·f·(p²/2 + x²/2 + λ·x⁴), where "
        f"[x, p] = i, f = {case.frequency_ghz} GHz and λ = {case.coupling_per_bit}·R. Use "
        f"h = {PLANCK_UEV_PER_GHZ} µeV/GHz."
    )


def aside(case: Case) -> str:
    return f"The array is read at {case.sample_rate_khz} kHz, and each channel has a known mean of {case.mean_mv} mV."


EQUATIONS = (
    "With e_i the eigenvalues of the covariance matrix, the water level θ makes Σ min(θ, e_i) equal to the summed "
    "error, and R = Σ max(0, log2(e_i/θ))/2. The oscillator's levels are h·f·ε, where −ψ″/2 + (x²/2 + λ·x⁴)·ψ = ε·ψ "
    "and ψ vanishes at infinity."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.distortion_share))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, transition: str) -> str:
    unknown = "between {} and {}".format(*DISTORTION_BOUNDS)
    return f"{setting(case, unknown)} The oscillator's lowest transition is at {transition} GHz.\n\n{aside(case)}"


FIELDS = {
    "water_level_mv2": Number("the water level (the error of each principal component that is encoded), in mV²"),
    "rate_bits": Number("the rate R, in bits per vector"),
    "ground_energy_uev": Number("the oscillator's ground-state energy, in µeV"),
    "transition_ghz": Number("the frequency of the transition between its two lowest levels, in GHz"),
    "mean_square_position": Number("⟨x²⟩ in its ground state"),
}

FAMILY = stem_family(
    "ENG3",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[uncorrelated_channels, rate_in_nats],
    inverse=Inverse(
        "distortion_share",
        Number("the summed squared error, as a fraction of the total variance"),
        DISTORTION_BOUNDS,
        "transition_ghz",
        pose_inverse,
    ),
)
