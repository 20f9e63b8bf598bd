import io
import itertools
import math

import numpy as np
from pytest import approx
from scipy.optimize import minimize

from assaygym.tasks.draws import Draws
from assaygym.tasks.nasa.genetics import (
    colony_mate_choice,
    haplotype_phase,
    qpcr_fold_change,
    three_point_cross,
    x_linked_genotypes,
)


def test_qpcr_recovers_the_templates_behind_simulated_cycles():
    gains = (1.9, 2.0, 1.85)

    def cycles(*copies):
        return tuple(math.log(1e10 / count, gain) for count, gain in zip(copies, gains, strict=True))

    slopes = tuple(np.subtract(cycles(10, 10, 10), cycles(1, 1, 1)))
    case = qpcr_fold_change.Case(slopes, cycles(100, 500, 900), cycles(1200, 1000, 7200), 0)
    assert list(qpcr_fold_change.solve(case).values()) == approx([12, 4, 3, True])


def test_three_point_cross_reproduces_the_classic_fly_map():
    # Vermilion (a), crossveinless (b) and cut (d): cut is in the middle, 13.2 and 6.4 cM away, with 8 doubles for 12.3.
    counts = {"aBD": 580, "Abd": 592, "abD": 45, "ABd": 40, "abd": 89, "ABD": 94, "aBd": 3, "AbD": 5}
    answer = three_point_cross.solve(three_point_cross.Case(tuple(counts.items()), 0))
    assert answer.pop("middle_gene") == "d"
    assert list(answer.values()) == approx([6.4, 13.2, 1 - 8 / 12.27], rel=4e-3)


def test_x_linked_males_count_once():
    calls = ["F,0/0,30", "F,1|0,20", "F,1|1,30", "F,1/1,30", "F,./.,90", "F,0/1,19", "M,1/1,50", "M,0/1,50", "M,0|0,50"]
    log = "\n".join(["sex,genotype,quality", *calls]).encode()
    # Four females carry 5 of 8, two males 1 of 2; 2pq is 15/32.
    assert list(x_linked_genotypes.analyse(io.BytesIO(log), 20).values()) == approx([10, 0.6, 0.25, 7 / 15])


def test_colony_kinship_matches_dropping_genes_through_the_pedigree():
    case, rng, loci = colony_mate_choice.draw(Draws("colony")), np.random.default_rng(0), 100_000
    founders = enumerate(["M0a", "M0b", "M0c", "F0a", "F0b"])
    genes = {name: np.full((2, loci), [[2 * number], [2 * number + 1]]) for number, name in founders}
    for name, *parents in case.pedigree:
        genes[name] = np.array([np.where(rng.random(loci) < 0.5, *genes[parent]) for parent in parents])

    def kinship(one, other):
        return (genes[one][:, None] == genes[other]).mean()

    answer, animals = colony_mate_choice.solve(case), ["M4a", "M4b", "M4c", "F4a"]
    assert answer["litter_inbreeding"] == approx([kinship("F4a", sire) for sire in animals[:3]], abs=0.003)
    assert answer["mean_kinship"] == approx(
        np.mean([kinship(*pair) for pair in itertools.product(animals, animals)]), abs=0.002
    )
    effects = rng.normal(size=(10, loci))
    values = [np.take_along_axis(effects, genes[name], 0).sum(0) for name in ("F4a", answer["best_sire"])]
    assert answer["relationship"] == approx(np.corrcoef(values)[0, 1], abs=0.01)


def test_haplotype_frequencies_maximise_the_likelihood():
    counts = ((8, 40, 61), (33, 170, 49), (72, 35, 5))

    def shares(logits):
        return np.exp([*logits, 0]).reshape(2, 2) / np.exp([*logits, 0]).sum()

    def misfit(logits):
        table, chances = shares(logits), np.zeros((3, 3))
        for a, b in np.ndindex(2, 2):
            chances[a : a + 2, b : b + 2] += table[a, b] * table
        return -(counts * np.log(chances)).sum()

    best = shares(minimize(misfit, [0, 0, 0]).x)
    coupling, repulsion = best[0, 0] * best[1, 1], best[0, 1] * best[1, 0]
    r_squared = (coupling - repulsion) ** 2 / best.sum(0).prod() / best.sum(1).prod()
    expected = [best[0, 0], coupling / (coupling + repulsion), coupling - repulsion, r_squared]
    assert list(haplotype_phase.solve(haplotype_phase.Case(counts, 0)).values()) == approx(expected, rel=1e-4)
