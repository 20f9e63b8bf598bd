"""Determinant, Alexander polynomial and Tristram–Levine signatures at roots of unity of an odd pretzel knot."""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....graders import Integer, ListOf
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import Inverse, stem_family
from ._exact import product_over_roots_of_unity

TWIST_BOUNDS = (-15, 15)
ROOTS = 6


@dataclass(frozen=True)
class Case:
    twists: tuple[int, ...]  # of every band but the last
    last_twist: int
    root_order: int  # a prime, so that no root of unity is a root of the Alexander polynomial
    cover_degree: int
    drawn_crossings: Spare[int]


def draw(rng: Draws) -> Case:
    hand = rng.choice((-1, 1))
    *twists, last = (rng.integer(1, 15, 2) * (hand if rng.chance(0.8) else -hand) for _ in range(rng.choice((5, 7))))
    return Case(
        twists=tuple(twists),
        last_twist=last,
        root_order=rng.choice((53, 59, 61, 67, 71, 73, 79, 83, 89, 97, 101, 103, 107, 109, 113)),
        cover_degree=rng.choice((3, 4, 5)),
        drawn_crossings=sum(map(abs, twists)) + rng.integer(20, 40),
    )


def seifert_matrix(case: Case) -> NDArray[Any]:
    twists = np.array([*case.twists, case.last_twist])
    shared = twists[1:-1]
    return (np.diag(twists[:-1] + twists[1:]) + np.diag(shared + 1, 1) + np.diag(shared - 1, -1)) // 2


def alexander(seifert: NDArray[Any]) -> list[int]:
    """The coefficients of det(V − t·Vᵀ), by the recurrence for a tridiagonal determinant."""
    entries = np.stack([seifert, -seifert.T], axis=-1).astype(object)
    before, minor = np.ones(1, dtype=object), entries[0, 0]
    for row in range(1, len(seifert)):
        corners = np.convolve(entries[row, row - 1], entries[row - 1, row])
        before, minor = minor, np.convolve(entries[row, row], minor) - np.convolve(corners, before)
    return list(minor)


def signature(seifert: NDArray[Any], turn: float) -> int:
    """The Tristram–Levine signature at exp(2πi·turn)."""
    half = (1 - cmath.exp(2j * math.pi * turn)) * seifert
    eigenvalues = np.linalg.eigvalsh(half + half.conj().T)
    require(abs(eigenvalues).min() > 1e-7, "a signature is too close to a jump")
    return int(np.sign(eigenvalues).sum())


def cover_homology(case: Case) -> int | None:
    is_odd = case.last_twist % 2
    return product_over_roots_of_unity(alexander(seifert_matrix(case)), case.cover_degree) if is_odd else None


def solve(case: Case) -> Answer:
    """Write down the knot's tridiagonal Seifert matrix V. The Alexander polynomial is det(V − t·Vᵀ), signatures come
    from its Hermitian forms, and the cover's homology from a product over roots of unity.
    """
    seifert = seifert_matrix(case)
    polynomial = alexander(seifert)
    return {
        "determinant": abs(sum(polynomial[::2]) - sum(polynomial[1::2])),
        "signature": signature(seifert, 1 / 2),
        "alexander_polynomial": polynomial,
        "tristram_levine": [signature(seifert, index / case.root_order) for index in range(1, ROOTS + 1)],
        "cover_homology_order": cover_homology(case),
    }


@mistake("Takes the signature to be the same all round the circle, missing its jumps at the Alexander roots.")
def constant_signature(case: Case) -> Answer:
    right = solve(case)
    return {**right, "tristram_levine": [right["signature"]] * ROOTS}


@mistake("Reports the determinant of the Seifert matrix V instead of that of V + Vᵀ.")
def unsymmetrised_determinant(case: Case) -> Answer:
    right = solve(case)
    return {**right, "determinant": abs(right["alexander_polynomial"][0])}


def setting(case: Case, last: str) -> str:
    return (
        f"K is the pretzel knot P({', '.join(map(str, case.twists))}, {last}), whose {len(case.twists) + 1} bands all "
        f"have odd numbers of half-twists; its standard Seifert surface has genus g = {len(case.twists) // 2}. Signs "
        "are such that the trefoil P(1, 1, 1) has signature +2. Normalise the Alexander polynomial by Δ(1/t) = Δ(t) "
        f"and Δ(1) = 1. Let ζ = exp(2πi/{case.root_order}), and let M be the {case.cover_degree}-fold cyclic cover of "
        "the 3-sphere branched along K."
    )


def aside(case: Case) -> str:
    return f"K was first met in an unsimplified diagram with more than {case.drawn_crossings} crossings."


EQUATIONS = (
    "For P(p_1, p_2, ...), a Seifert matrix V is tridiagonal and of size 2g, with V[j, j] = (p_j + p_(j+1))/2, "
    "V[j, j+1] = (p_(j+1) + 1)/2 and V[j+1, j] = (p_(j+1) − 1)/2. Then Δ(t) = t^(−g)·det(V − t·Vᵀ), and the "
    "determinant is |Δ(−1)|. The Tristram–Levine signature at ω is that of (1 − ω)·V + (1 − 1/ω)·Vᵀ, and the "
    "signature is its value at −1. The first homology of the d-fold cover has order |Π Δ(ω)|, over all ω with ω^d = 1."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.last_twist))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, order: str) -> str:
    observation = "The odd integer x lies from {} to {}, and H_1(M; Z) has order {}.".format(*TWIST_BOUNDS, order)
    return f"{setting(case, 'x')} {observation}\n\n{aside(case)}"


FIELDS = {
    "determinant": Integer("the determinant of K (positive)"),
    "signature": Integer("its signature", guessable=True),
    "alexander_polynomial": ListOf("the 2g + 1 coefficients of Δ, from t^(−g) to t^g, zeros included", item=Integer()),
    "tristram_levine": ListOf(
        f"its Tristram–Levine signatures at ζ, ζ², ... ζ^{ROOTS}", item=Integer(), guessable=True
    ),
    "cover_homology_order": Integer("the order of H_1(M; Z), with all its digits"),
}

FAMILY = stem_family(
    "MATH5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[constant_signature, unsymmetrised_determinant],
    inverse=Inverse(
        "last_twist",
        Integer("the integer x", guessable=True),
        TWIST_BOUNDS,
        "cover_homology_order",
        pose_inverse,
        observe=cover_homology,
    ),
)
