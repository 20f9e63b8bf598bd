"""Linkage disequilibrium from unphased genotypes, by maximum likelihood."""

import itertools
from dataclasses import dataclass

from ....graders import Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

#: Individuals by copies of A (rows: 2, 1, 0) and of B (columns: 2, 1, 0).
Table = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Case:
    counts: Table
    distance_kb: Spare[int]


def draw(rng: Draws) -> Case:
    common, rare = [rng.decimal(0.25, 0.45) for _ in range(2)], [rng.decimal(0.06, 0.16) for _ in range(2)]
    shares = [[common[0], rare[0]], [rare[1], common[1]]]
    if rng.chance(0.5):
        shares.reverse()
    plants = rng.integer(300, 900)
    expected = [[0.0] * 3 for _ in range(3)]
    for a_one, b_one, a_other, b_other in itertools.product((0, 1), repeat=4):
        expected[a_one + a_other][b_one + b_other] += plants * shares[a_one][b_one] * shares[a_other][b_other]
    counts = tuple(tuple(round(count * rng.decimal(0.9, 1.1)) for count in row) for row in expected)
    return Case(counts=counts, distance_kb=rng.integer(5, 80))


def disequilibrium(counts: Table, *, rounds: int = 200) -> Answer:
    (both, a_two_b_one, a_only), (a_one_b_two, double, a_one_b_none), (b_only, a_none_b_one, _) = counts
    total = 2 * sum(map(sum, counts))
    a_share = (2 * (both + a_two_b_one + a_only) + a_one_b_two + double + a_one_b_none) / total
    b_share = (2 * (both + a_one_b_two + b_only) + a_two_b_one + double + a_none_b_one) / total
    certain = 2 * both + a_two_b_one + a_one_b_two
    coupled = 0.5
    for _ in range(rounds):
        together = (certain + coupled * double) / total
        coupling = together * (1 - a_share - b_share + together)
        coupled = coupling / (coupling + (a_share - together) * (b_share - together))
    together = (certain + coupled * double) / total
    excess = together - a_share * b_share
    return {
        "haplotype_frequency": together,
        "coupling_probability": coupled,
        "disequilibrium": excess,
        "r_squared": excess**2 / (a_share * (1 - a_share) * b_share * (1 - b_share)),
    }


def solve(case: Case) -> Answer:
    """Only the double heterozygotes have an unknown phase. Estimate the haplotype frequency by gene counting, and
    compare it with the product of the allele frequencies.
    """
    return disequilibrium(case.counts)


@mistake("Splits the double heterozygotes evenly between the phases, as if the loci were independent.")
def splits_phases_evenly(case: Case) -> Answer:
    return disequilibrium(case.counts, rounds=0)


@mistake("Drops the double heterozygotes because their phase is unknown.")
def drops_double_heterozygotes(case: Case) -> Answer:
    top, (left, _, right), bottom = case.counts
    return disequilibrium((top, (left, 0, right), bottom))


def pose(case: Case, level: int) -> str:
    table = "\n".join(
        f"- {genotype}: {first} BB, {second} Bb, {third} bb"
        for genotype, (first, second, third) in zip(("AA", "Aa", "aa"), case.counts, strict=True)
    )
    problem = (
        "A space-crop breeding group asks whether the marker A can stand in for the dwarfing allele B. Unrelated "
        "diploid plants from a randomly mating population were genotyped at both loci, without phase:\n\n"
        f"{table}\n\nEstimate the four haplotype frequencies by maximum likelihood from all the plants, under "
        "Hardy–Weinberg pairing of haplotypes, and derive the rest from those estimates."
    )
    if level == 1:
        return (
            f"{problem}\n\nOnly AaBb plants are ambiguous: they are AB/ab with the probability p_AB·p_ab/(p_AB·p_ab + "
            "p_Ab·p_aB). Share them out by it, recount the haplotypes, and repeat until nothing changes. Then D = "
            "p_AB − p_A·p_B and r² = D²/(p_A·p_a·p_B·p_b)."
        )
    return f"{problem} The loci are {case.distance_kb} kb apart."


FIELDS = {
    "haplotype_frequency": Number("the frequency of the haplotype AB"),
    "coupling_probability": Number("the probability that an AaBb plant is AB/ab"),
    "disequilibrium": Number("the coefficient D, positive if AB is in excess"),
    "r_squared": Number("the squared correlation r² between the alleles"),
}

FAMILY = ground_family(
    "challenge",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[splits_phases_evenly, drops_double_heterozygotes],
)
