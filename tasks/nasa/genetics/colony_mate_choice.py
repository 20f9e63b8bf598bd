"""The least inbred mating in a closed colony whose ancestors are themselves inbred."""

import itertools
import math
import statistics
from dataclasses import dataclass

from ....graders import ListOf, Number, Text
from ...calculation import Answer, Spare, mistake, require_margin
from ...draws import Draws
from .._family import ground_family

GENERATIONS = 4
SIRES = tuple(f"M{GENERATIONS}{letter}" for letter in "abc")
DAM = f"F{GENERATIONS}a"
#: Each animal with its sire and its dam, parents first.
Pedigree = tuple[tuple[str, str, str], ...]


@dataclass(frozen=True)
class Case:
    pedigree: Pedigree
    litter_size: Spare[int]


def draw(rng: Draws) -> Case:
    pedigree = []
    for generation in range(1, GENERATIONS + 1):
        # An older male may be kept on, so generations overlap.
        males = [f"M{age}{letter}" for age in range(max(generation - 2, 0), generation) for letter in "abc"]
        females = [f"F{generation - 1}{letter}" for letter in "ab"]
        names = [f"M{generation}{letter}" for letter in "abc"] + [f"F{generation}{letter}" for letter in "ab"]
        matings = rng.sample(list(itertools.product(males, females)), len(names))
        pedigree += [(name, sire, dam) for name, (sire, dam) in zip(names, matings, strict=True)]
    case = Case(pedigree=tuple(pedigree[:-1]), litter_size=rng.integer(5, 9))
    kinship = kinships(case.pedigree)
    best, second, _ = sorted(kinship[DAM, sire] for sire in SIRES)
    require_margin(best, second)
    return case


def kinships(pedigree: Pedigree, *, inbred_ancestors: bool = True) -> dict[tuple[str, str], float]:
    known = ["M0a", "M0b", "M0c", "F0a", "F0b"]
    kinship = {(one, other): 0.5 * (one == other) for one in known for other in known}
    for name, sire, dam in pedigree:
        for other in known:
            kinship[name, other] = kinship[other, name] = (kinship[sire, other] + kinship[dam, other]) / 2
        kinship[name, name] = (1 + kinship[sire, dam]) / 2 if inbred_ancestors else 0.5
        known.append(name)
    return kinship


def choice(kinship: dict[tuple[str, str], float]) -> Answer:
    litters = [kinship[DAM, sire] for sire in SIRES]
    best = SIRES[litters.index(min(litters))]
    pairs = itertools.product([*SIRES, DAM], [*SIRES, DAM])
    return {
        "litter_inbreeding": litters,
        "best_sire": best,
        "relationship": min(litters) / math.sqrt(kinship[DAM, DAM] * kinship[best, best]),
        "mean_kinship": statistics.fmean(kinship[pair] for pair in pairs),
    }


def solve(case: Case) -> Answer:
    """Build the kinship matrix down the pedigree by the tabular method. A litter's inbreeding is its parents' kinship,
    so the best sire has the least.
    """
    return choice(kinships(case.pedigree))


@mistake("Gives every animal a kinship of one half with itself, as if none were inbred.")
def ignores_inbred_ancestors(case: Case) -> Answer:
    return choice(kinships(case.pedigree, inbred_ancestors=False))


@mistake("Doubles the kinship for the relationship, which holds only if neither mate is inbred.")
def doubles_kinship(case: Case) -> Answer:
    answer = solve(case)
    return {**answer, "relationship": 2 * min(answer["litter_inbreeding"])}


def pose(case: Case, level: int) -> str:
    table = "\n".join(f"- {name}: {sire} × {dam}" for name, sire, dam in case.pedigree)
    problem = (
        "A closed mouse colony supplies ground controls. Its founders, M0a, M0b, M0c, F0a and F0b, are unrelated and "
        "not inbred. Each later animal is listed with its sire and dam:\n\n"
        f"{table}\n\nThe female {DAM} is to be mated to whichever of {', '.join(SIRES)} gives the least inbred litter. "
        "Consider autosomal loci."
    )
    if level == 1:
        return (
            f"{problem}\n\nAn animal's inbreeding F is its parents' kinship f. If X has the parents S and D, then "
            "f(X,X) = (1 + F_X)/2, and f(X,Y) = [f(S,Y) + f(D,Y)]/2 for any other Y that does not descend from X. "
            "Wright's relationship is 2f(X,Y)/√[(1 + F_X)(1 + F_Y)]."
        )
    return f"{problem} Litters average {case.litter_size} pups."


FIELDS = {
    "litter_inbreeding": ListOf(
        f"the litter's inbreeding coefficient with {', '.join(SIRES)}, in that order", item=Number()
    ),
    "best_sire": Text("the male to use", choices=SIRES),
    "relationship": Number("Wright's coefficient of relationship (the correlation of breeding values) of that pair"),
    "mean_kinship": Number("the mean kinship over all 16 ordered pairs of these four animals, self-pairs included"),
}

FAMILY = ground_family(
    "challenge", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[ignores_inbred_ancestors, doubles_kinship]
)
