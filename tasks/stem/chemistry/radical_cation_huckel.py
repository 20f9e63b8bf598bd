"""Self-consistent Hückel orbitals, spin density and bond order in the radical cation of an aza-arene."""

from dataclasses import dataclass, replace

import numpy as np

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, Redraw
from .._family import Inverse, stem_family

#: The atoms on each skeleton's perimeter, and the bonds across it.
SKELETONS = {
    "naphthalene": (10, ((1, 6),)),
    "azulene": (10, ((1, 5),)),
    "anthracene": (14, ((1, 6), (8, 13))),
    "phenanthrene": (14, ((1, 6), (9, 14))),
    "tetracene": (18, ((1, 6), (8, 17), (10, 15))),
}
#: A nitrogen here would make the two highest occupied orbitals nearly degenerate.
UNFIT_SITES = {"phenanthrene": (3, 7, 8, 12)}
COULOMB_BOUNDS = (0.2, 1.0)


@dataclass(frozen=True)
class Case:
    skeleton: str
    nitrogen: int
    coulomb_h: float
    resonance_k: float
    omega: float
    beta_ev: float
    mcconnell_mt: float
    bond: int  # joins this atom to the next
    spectrometer_ghz: Spare[float]


def outer_atoms(skeleton: str) -> list[int]:
    count, bridges = SKELETONS[skeleton]
    return [atom for atom in range(1, count + 1) if not any(atom in bridge for bridge in bridges)]


def draw(rng: Draws) -> Case:
    skeleton = rng.choice(tuple(SKELETONS))
    return Case(
        skeleton=skeleton,
        nitrogen=rng.choice([atom for atom in outer_atoms(skeleton) if atom not in UNFIT_SITES.get(skeleton, ())]),
        coulomb_h=rng.decimal(0.3, 0.9, 4),
        resonance_k=rng.decimal(0.85, 1.15),
        omega=rng.decimal(0.6, 1.4),
        beta_ev=rng.decimal(-3, -2.2),
        mcconnell_mt=rng.decimal(-3.2, -2.2),
        bond=rng.integer(1, SKELETONS[skeleton][0] - 1),
        spectrometer_ghz=rng.decimal(9.2, 9.8),
    )


def core_matrix(case: Case) -> np.ndarray:
    """The Hückel matrix before any charge shifts it, in units of β and measured from α."""
    count, bridges = SKELETONS[case.skeleton]
    matrix = np.zeros((count, count))
    for first, second in [*((atom, atom % count + 1) for atom in range(1, count + 1)), *bridges]:
        strength = case.resonance_k if case.nitrogen in (first, second) else 1
        matrix[first - 1, second - 1] = matrix[second - 1, first - 1] = strength
    matrix[case.nitrogen - 1, case.nitrogen - 1] = case.coulomb_h
    return matrix


def orbitals(case: Case, missing: int = 1, tolerance: float = 1e-10) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(x from the most bonding, coefficients by column, density matrix) once the charges have settled."""
    core = core_matrix(case)
    charges = np.zeros(len(core))
    occupation = np.clip(len(core) - missing - 2 * np.arange(len(core)), 0, 2)
    for _ in range(200):
        negated, vectors = np.linalg.eigh(-core - case.omega * np.diag(charges))
        density = vectors * occupation @ vectors.T
        change = 1 - np.diag(density) - charges
        if np.abs(change).max() < tolerance:
            return -negated, vectors, density
        charges += 0.4 * change
    raise Redraw("the charges do not settle")


def solve(case: Case, missing: int = 1, tolerance: float = 1e-10) -> Answer:
    """Diagonalise the Hückel matrix of the ring system, with the Coulomb integrals that the ω technique gives. The
    singly occupied orbital gives the spin densities, and the density matrix the population and bond order.
    """
    levels, vectors, density = orbitals(case, missing, tolerance)
    single = len(levels) // 2 - 1
    spins = vectors[:, single] ** 2
    return {
        "levels": levels,
        "spins": spins,
        "somo_x": levels[single],
        "excitation_ev": -case.beta_ev * (levels[single - 1] - levels[single]),
        "nitrogen_population": density[case.nitrogen - 1, case.nitrogen - 1],
        "bond_order": density[case.bond - 1, case.bond],
        "coupling_mt": case.mcconnell_mt * largest_proton_spin(case, spins),
    }


def largest_proton_spin(case: Case, spins: np.ndarray) -> float:
    return max(spins[atom - 1] for atom in outer_atoms(case.skeleton) if atom != case.nitrogen)


@mistake("Stops at the first diagonalisation, before the charges have shifted any Coulomb integral.")
def not_self_consistent(case: Case) -> Answer:
    return solve(replace(case, omega=0))


@mistake("Fills the highest occupied orbital with two electrons, as in the neutral molecule.")
def neutral_occupation(case: Case) -> Answer:
    return solve(case, missing=0)


def setting(case: Case, coulomb: str) -> str:
    count, bridges = SKELETONS[case.skeleton]
    across = " and ".join(f"{first}–{second}" for first, second in bridges)
    return (
        f"An aza-{case.skeleton} has {count} π centres, numbered here 1 to {count} in order around the perimeter (not "
        f"as IUPAC would), with {count} bonded to 1 and with {across} bonded across it. Atom {case.nitrogen} is a "
        "pyridine-type nitrogen; the rest are carbons, and each carbon with only two neighbours in the skeleton bears "
        "a hydrogen. Treat the ground state of the π radical cation by Hückel theory with no overlap, with β = "
        f"{case.beta_ev} eV for every C–C bond. The nitrogen has a Coulomb parameter h {coulomb}, and both its bonds "
        f"have k = {case.resonance_k}. Iterate to self-consistency by the ω-technique, with ω = {case.omega} on every "
        f"atom. Proton hyperfine couplings follow McConnell's relation with Q = {case.mcconnell_mt} mT, the spin "
        f"density being that of the singly occupied orbital (SOMO) alone. "
        f"The marked bond is {case.bond}–{case.bond + 1}."
    )


def aside(case: Case) -> str:
    return (
        "The technique is Wheland and Mann's: an atom's own net π charge, times ωβ, is added to its Coulomb integral "
        f"α + hβ, and resonance integrals stay fixed. The spectrum is taken at {case.spectrometer_ghz} GHz."
    )


EQUATIONS = (
    "Orbital energies are α + xβ, where x is an eigenvalue of the matrix with 1 for a C–C bond, k for a C–N bond, and "
    "h_r + ω·(1 − P_rr) on the diagonal (h_r = 0 for carbon). The cation has one electron fewer than it has centres. "
    "They fill the orbitals from the largest x down, with occupations n_j of 2, then 1 for the SOMO, and P_rs = "
    "Σ n_j·c_rj·c_sj. Iterate, with damping, until P settles. A proton on carbon r has the coupling Q·c_r,SOMO²."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.coulomb_h}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, population: str) -> str:
    unknown = setting(case, "between {} and {}".format(*COULOMB_BOUNDS))
    return f"{unknown} The cation's nitrogen holds {population} π electrons.\n\n{aside(case)}"


FIELDS = {
    "somo_x": Number("x in the SOMO's self-consistent energy α + xβ", relative=2e-4),
    "excitation_ev": Number("the SOMO's energy minus that of the highest doubly occupied orbital, in eV"),
    "nitrogen_population": Number("the number of π electrons on the nitrogen", relative=2e-4),
    "bond_order": Number("Coulson's π bond order of the marked bond", relative=2e-4),
    "coupling_mt": Number("the proton coupling of greatest magnitude, with its sign, in mT"),
}

FAMILY = stem_family(
    "CHEM3",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[not_self_consistent, neutral_occupation],
    inverse=Inverse(
        "coulomb_h",
        Number("the nitrogen's h", relative=2e-3),
        COULOMB_BOUNDS,
        "nitrogen_population",
        pose_inverse,
    ),
)
