"""Bayesian risks after one-sided retinoblastoma, given two-hit kinetics, mosaic selection and biased sequencing."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import bdtrc, roots_legendre

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import Inverse, stem_family

LEAST_FRACTION, CALLING_READS = 0.002, 3
SELECTION_BOUNDS = (0.05, 0.9)


@dataclass(frozen=True)
class Case:
    carrier_tumours: float
    sporadic_per_million: int
    mosaic_per_million: int
    onset_months: int
    age_months: int
    selection_per_year: float
    capture: float
    error_percent: float
    depth: int
    variant_reads: int
    mother_age: Spare[int]


def draw(rng: Draws) -> Case:
    return Case(
        carrier_tumours=rng.decimal(2.5, 4.5, 1),
        sporadic_per_million=rng.integer(25, 50),
        mosaic_per_million=rng.integer(30, 150),
        onset_months=rng.integer(14, 26),
        age_months=rng.integer(12, 36),
        selection_per_year=rng.decimal(0.2, 0.8, 4),
        capture=rng.decimal(0.55, 0.9),
        error_percent=rng.decimal(0.2, 0.6),
        depth=rng.integer(120, 400),
        variant_reads=rng.integer(2, 4),
        mother_age=rng.integer(22, 41),
    )


@lru_cache(maxsize=4)
def mosaic_prior(points: int) -> tuple[np.ndarray, np.ndarray]:
    """Fractions and their weights, by Gauss–Legendre quadrature in ln f."""
    nodes, weights = roots_legendre(points)
    return LEAST_FRACTION ** ((1 - nodes) / 2), weights / 2


def eye_affected(tumours: np.ndarray | float) -> np.ndarray:
    """The chance of at least one tumour in a given eye, from the mean number in both."""
    return -np.expm1(-tumours / 2)


def unilateral(tumours: np.ndarray | float) -> np.ndarray:
    return 2 * eye_affected(tumours) * (1 - eye_affected(tumours))


def variant_read_chance(case: Case, fraction: np.ndarray) -> np.ndarray:
    surviving = fraction * math.exp(-case.selection_per_year * case.age_months / 12)
    allele = surviving / (surviving + 1 - fraction) / 2
    captured = case.capture * allele / (case.capture * allele + 1 - allele)
    return captured + (1 - captured) * case.error_percent / 100


def repeat_is_called(case: Case, read_chance: np.ndarray) -> np.ndarray:
    return bdtrc(CALLING_READS - 1, case.depth, read_chance)


def solve(case: Case, uses_phenotype: bool = True, points: int = 120) -> Answer:
    """Apply Bayes' rule over the mosaic fraction, with the tumours as a Poisson count and the variant reads as a
    binomial one. Each risk is an average over that posterior.

    The first entry of each array is the child with no mosaicism.
    """
    mosaic_fractions, weights = mosaic_prior(points)
    fraction = np.append(0, mosaic_fractions)
    prior = np.append(1e6 - case.mosaic_per_million, case.mosaic_per_million * weights)
    sporadic = case.sporadic_per_million / 1e6
    tumours, to_come = sporadic + case.carrier_tumours * fraction, math.exp(-case.age_months / case.onset_months)
    phenotype = unilateral(tumours * (1 - to_come)) if uses_phenotype else 1 - np.exp(-tumours * (1 - to_come))
    read_chance = variant_read_chance(case, fraction)
    reads = read_chance**case.variant_reads * (1 - read_chance) ** (case.depth - case.variant_reads)
    posterior = prior * phenotype * reads
    posterior /= posterior.sum()
    transmission = posterior @ fraction / 2
    penetrance = 1 - math.exp(-sporadic - case.carrier_tumours)
    return {
        "mosaic_probability": 1 - posterior[0],
        "mean_fraction": posterior @ fraction / (1 - posterior[0]),
        "fellow_eye_risk": posterior @ eye_affected(tumours * to_come),
        "offspring_risk": transmission * penetrance - (1 - transmission) * math.expm1(-sporadic),
        "repeat_call_probability": posterior @ repeat_is_called(case, read_chance),
    }


@mistake("Takes the mutant share of blood cells to be the embryo's, with no selection against them.")
def no_selection(case: Case) -> Answer:
    return solve(replace(case, selection_per_year=0))


@mistake("Assumes that both alleles are captured equally well.")
def unbiased_capture(case: Case) -> Answer:
    return solve(replace(case, capture=1))


@mistake("Conditions on having a tumour, and ignores the evidence of the healthy eye.")
def ignores_healthy_eye(case: Case) -> Answer:
    return solve(case, uses_phenotype=False)


def setting(case: Case, selection: str) -> str:
    return (
        f"At t = {case.age_months} months a child has retinoblastoma (one tumour or more) in exactly one eye. A "
        f"constitutional RB1 mutation is ruled out. A priori, π = {case.mosaic_per_million} per million children "
        "born without one are mosaic for a first hit, which is heterozygous in a fraction f of cells; ln f is "
        f"uniform for f from {LEAST_FRACTION} to 1. The rest have f = 0. Retina and germ line keep that fraction. "
        "Under Knudson's two-hit model, tumours arise as a Poisson process, equally and independently in the two eyes, "
        f"with a lifetime mean for both together of λ = λ0 + m·f, where λ0 = {case.sporadic_per_million}e-6 and m = "
        f"{case.carrier_tumours}. Their onset ages are exponential, with a mean τ = {case.onset_months} months. In "
        "blood the ratio of mutant to normal cells was f/(1 − f) at birth, and has since fallen exponentially "
        f"at a rate s {selection} a year.\n\n"
        f"Blood taken now is sequenced at the site of the tumour's first hit: k = {case.variant_reads} of n = "
        f"{case.depth} independent reads show the variant. A variant allele is captured b = {case.capture} times as "
        f"readily as a normal one. A captured normal allele is misread as the variant with probability e = "
        f"{case.error_percent}%, and a variant is never misread. Assume that in a mosaic child this variant is the "
        "mosaic one. Any offspring who inherits it has f = 1, and any other has f = 0."
    )


def aside(case: Case) -> str:
    return f"The mother was {case.mother_age} at the birth. Condition on both the eyes and the reads."


EQUATIONS = (
    "Given f, each eye is affected by now with probability u = 1 − exp(−λ·(1 − exp(−t/τ))/2). The mutant share of "
    "blood cells is g = f·exp(−st)/(1 − f + f·exp(−st)), the allele fraction is v = g/2, the captured share is c = "
    "bv/(bv + 1 − v), and a read shows the variant with probability r = c + (1 − c)e. The likelihood is "
    "2u(1 − u)·r^k·(1 − r)^(n − k), and the prior has mass 1 − π at f = 0. Average over the posterior: the healthy "
    "eye's risk is 1 − exp(−λ·exp(−t/τ)/2), and an offspring's is (f/2)(1 − exp(−λ0 − m)) + (1 − f/2)(1 − exp(−λ0))."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, f'= {case.selection_per_year}')}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, mean_fraction: str) -> str:
    unknown = setting(case, "between {} and {}".format(*SELECTION_BOUNDS))
    report = f"With this model, the laboratory finds that the posterior mean of f, given mosaicism, is {mean_fraction}."
    return f"{unknown}\n\n{report} {aside(case)}"


FIELDS = {
    "mosaic_probability": Number("the posterior probability that the child is mosaic"),
    "mean_fraction": Number("the posterior mean of f, given that the child is mosaic"),
    "fellow_eye_risk": Number("the probability that the healthy eye ever develops a tumour"),
    "offspring_risk": Number("the probability that a given offspring of the child ever develops a tumour"),
    "repeat_call_probability": Number(
        f"the probability that n new reads of the same blood hold at least {CALLING_READS} that show the variant"
    ),
}

FAMILY = stem_family(
    "MED3",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[no_selection, unbiased_capture, ignores_healthy_eye],
    inverse=Inverse(
        "selection_per_year",
        Number("s, per year"),
        SELECTION_BOUNDS,
        "mean_fraction",
        pose_inverse,
    ),
)
