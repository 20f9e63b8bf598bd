"""Coupled nitrification and denitrification in a crowded soil aggregate behind a mass-transfer film."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, Redraw
from .._family import Inverse, stem_family

DIFFUSIVITIES = (2.1e-9, 1.96e-9, 1.9e-9)  # m²/s in free water
RADIUS_BOUNDS_MM = (1.5, 5)
Solutes = tuple[float, float, float]  # oxygen, ammonium, nitrate


@dataclass(frozen=True)
class Case:
    radius_mm: float
    crowding: float
    film_um_per_s: float
    bulk_um: Solutes
    capacities_um_per_h: Solutes  # of respiration, nitrification and denitrification
    half_saturations_um: Solutes
    inhibition_um: float
    soil_ph: Spare[float]


def draw(rng: Draws) -> Case:
    return Case(
        radius_mm=rng.decimal(2, 4.5, 3),
        crowding=rng.decimal(0.35, 0.52),
        film_um_per_s=rng.decimal(0.8, 4, 1),
        bulk_um=(rng.integer(150, 270), rng.integer(40, 200), rng.integer(30, 150)),
        capacities_um_per_h=(rng.integer(120, 400), rng.integer(10, 50), rng.integer(10, 60)),
        half_saturations_um=(rng.integer(10, 30), rng.integer(20, 80), rng.integer(15, 60)),
        inhibition_um=rng.decimal(3, 12, 1),
        soil_ph=rng.decimal(6, 7.6, 1),
    )


@lru_cache(maxsize=4)
def unit_sphere(degree: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chebyshev collocation in r², centre first: the Laplacian, the slope at the surface, the volume mean's weights."""
    nodes = chebyshev.chebpts2(degree + 1)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, degree))
    derivative = 2 * chebyshev.chebval(nodes, chebyshev.chebder(to_series)).T
    laplacian = 2 * (nodes[:, None] + 1) * (derivative @ derivative) + 6 * derivative
    radii, weights = np.polynomial.legendre.leggauss(2 * degree + 2)
    mean = chebyshev.chebval(2 * radii**2 - 1, to_series) @ (1.5 * radii**2 * weights)
    return laplacian, 2 * derivative[-1], mean


def improve(
    case: Case, solute: int, profile: np.ndarray, capacity: np.ndarray, source: np.ndarray | float
) -> np.ndarray:
    """One Newton step for a solute that is made at `source` and used at `capacity` times its Monod factor."""
    laplacian, surface_slope, _ = unit_sphere(len(profile) - 1)
    radius_m, half = case.radius_mm / 1000, case.half_saturations_um[solute]
    diffusivity = DIFFUSIVITIES[solute] * ((1 - case.crowding) / (1 + case.crowding)) ** 2
    matrix = 3600 * diffusivity / radius_m**2 * laplacian - np.diag(capacity * half / (half + profile) ** 2)
    load = capacity * (profile / (half + profile)) ** 2 - source
    matrix[-1] = surface_slope * diffusivity / (case.film_um_per_s * 1e-6 * radius_m)
    matrix[-1, -1] += 1
    load[-1] = case.bulk_um[solute]
    return np.maximum(np.linalg.solve(matrix, load), 0)


def solve(case: Case, oxygen_per_nitrogen: float = 2, degree: int = 48) -> Answer:
    """Solve the steady reaction–diffusion equations for oxygen, ammonium and nitrate in the sphere by Chebyshev
    collocation, with Newton steps on each solute in turn. The rates are volume integrals of the Monod terms.
    """
    respiring, nitrifying, denitrifying = case.capacities_um_per_h

    def monod(solute: int, level: np.ndarray | float) -> np.ndarray:
        return np.asarray(level / (case.half_saturations_um[solute] + level))

    # From zero, Newton's steps rise steadily to the solution, since Monod's law is concave.
    oxygen, ammonium, nitrate = np.zeros((3, degree + 1))
    for _ in range(200):
        before = np.array([oxygen, ammonium, nitrate])
        oxygen_demand = respiring + oxygen_per_nitrogen * nitrifying * monod(1, ammonium)
        oxygen = improve(case, 0, oxygen, oxygen_demand, 0)
        ammonium = improve(case, 1, ammonium, nitrifying * monod(0, oxygen), 0)
        nitrification = nitrifying * monod(0, oxygen) * monod(1, ammonium)
        nitrate_demand = denitrifying * case.inhibition_um / (case.inhibition_um + oxygen)
        nitrate = improve(case, 2, nitrate, nitrate_demand, nitrification)
        if np.allclose(before, [oxygen, ammonium, nitrate], rtol=1e-8, atol=1e-6):
            break
    else:
        raise Redraw("the profiles do not settle")

    mean, volume_ml = unit_sphere(degree)[2], 4 / 3 * math.pi * (case.radius_mm / 10) ** 3
    unhindered = nitrifying * monod(0, case.bulk_um[0]) * monod(1, case.bulk_um[1])
    return {
        "oxygen_nmol_per_h": volume_ml * mean @ (oxygen_demand * monod(0, oxygen)),
        "nitrification_nmol_per_h": volume_ml * mean @ nitrification,
        "denitrification_nmol_per_h": volume_ml * mean @ (nitrate_demand * monod(2, nitrate)),
        "effectiveness": mean @ nitrification / unhindered,
        "central_nitrate_um": nitrate[0],
    }


@mistake("Sets the surface concentrations to those of the soil water, as if there were no film.")
def no_film(case: Case) -> Answer:
    return solve(replace(case, film_um_per_s=math.inf))


@mistake("Counts 1.5 O₂ for each nitrogen, which takes ammonium only as far as nitrite.")
def oxidises_to_nitrite(case: Case) -> Answer:
    return solve(case, oxygen_per_nitrogen=1.5)


def setting(case: Case, radius: str) -> str:
    return (
        f"A water-saturated spherical soil aggregate of radius R {radius} mm is at steady state in soil water with "
        f"{case.bulk_um} µM of oxygen (O), ammonium (A) and nitrate (N). In that order, their diffusivities in free "
        f"water are {DIFFUSIVITIES} m²/s and their Monod half-saturation constants, the same in every process, are "
        f"{case.half_saturations_um} µM. Minerals and cells crowd a fraction φ = {case.crowding} of the aggregate, so "
        "the effective diffusivity D, which gives the flux through unit total area, is the free one times "
        "((1 − φ)/(1 + φ))². Concentrations are those of the pore water, and rates are per unit total volume; apply no "
        f"other porosity factor. A film with a mass-transfer coefficient k = {case.film_um_per_s} µm/s for every "
        "solute covers the surface. The maximum rates of respiration (as O₂), nitrification and denitrification "
        f"(both as nitrogen) are {case.capacities_um_per_h} µmol/(L·h). Oxygen inhibits denitrification with K_I = "
        f"{case.inhibition_um} µM."
    )


def in_words(case: Case) -> str:
    return (
        "Respiration is Monod in oxygen. Nitrification is the product of Monod terms in oxygen and ammonium, and "
        "oxidises ammonium fully to nitrate with the stoichiometric oxygen demand and no growth. Denitrification is "
        "Monod in nitrate, with simple non-competitive inhibition by oxygen, and turns nitrate into N₂. Nothing else "
        f"makes, uses or sorbs these solutes, and each diffuses by Fick's law alone. The soil's pH is {case.soil_ph}."
    )


EQUATIONS = (
    "With m_O = O/(K_O + O) and likewise m_A and m_N, the rates are r_resp = V_resp·m_O, r_nit = V_nit·m_O·m_A and "
    "r_den = V_den·m_N·K_I/(K_I + O). With ∇²c = c″ + 2c′/r, D_O·∇²O = r_resp + 2·r_nit, D_A·∇²A = r_nit and "
    "D_N·∇²N = r_den − r_nit. For each solute c′(0) = 0 and D·c′(R) = k·(c_water − c(R))."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.radius_mm}')}\n\n{EQUATIONS if level == 1 else in_words(case)}"


def pose_inverse(case: Case, denitrification: str) -> str:
    unknown = setting(case, "between {} and {}".format(*RADIUS_BOUNDS_MM))
    return f"{unknown} The aggregate denitrifies {denitrification} nmol of nitrate an hour.\n\n{in_words(case)}"


FIELDS = {
    "oxygen_nmol_per_h": Number("the aggregate's total uptake of O₂, in nmol/h"),
    "nitrification_nmol_per_h": Number("the ammonium that it nitrifies, in nmol/h"),
    "denitrification_nmol_per_h": Number("the nitrate that it denitrifies, in nmol/h"),
    "effectiveness": Number("its nitrification over what it would be with soil-water concentrations throughout"),
    "central_nitrate_um": Number("the nitrate at its centre, in µM"),
}

FAMILY = stem_family(
    "BIO5",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[no_film, oxidises_to_nitrite],
    inverse=Inverse(
        "radius_mm", Number("its radius, in mm"), RADIUS_BOUNDS_MM, "denitrification_nmol_per_h", pose_inverse
    ),
)
