"""Allele frequency and heterozygote deficit at an X-linked site that a caller treated as diploid."""

import csv
import io
from dataclasses import dataclass
from typing import BinaryIO

from ....graders import Integer, Number
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import data_family

Row = dict[str, str]


@dataclass(frozen=True)
class Case:
    mice: int
    female_frequency: float
    male_frequency: float
    autozygosity: float
    lowest_quality: int
    noise_seed: int
    depth: Spare[int]


def draw(rng: Draws) -> Case:
    frequency = rng.decimal(0.22, 0.55)
    return Case(
        mice=rng.integer(900, 1500),
        female_frequency=frequency,
        male_frequency=round(frequency + rng.decimal(0.04, 0.12), 2),
        autozygosity=rng.decimal(0.2, 0.45),
        lowest_quality=rng.integer(15, 30),
        noise_seed=rng.word(),
        depth=rng.integer(12, 40),
    )


def write(case: Case) -> bytes:
    rng = Draws("genotypes", case.noise_seed)
    rows = ["mouse,sex,genotype,quality"]
    for mouse in range(1, case.mice + 1):
        sex = rng.choice("FM")
        first = rng.chance(case.female_frequency if sex == "F" else case.male_frequency)
        identical = rng.chance(case.autozygosity if sex == "F" else 0.93)
        second = first if identical else rng.chance(case.female_frequency)
        genotype = "./." if rng.chance(0.05) else f"{int(first)}{rng.choice('//|')}{int(second)}"
        rows.append(f"{mouse},{sex},{genotype},{rng.integer(5, 99)}")
    data = "\n".join([*rows, ""]).encode()
    require(analyse(io.BytesIO(data), case.lowest_quality)["inbreeding_coefficient"] > 0.05, "the deficit is too small")
    return data


def alternate_copies(genotype: str) -> int:
    return genotype.count("1")


def chromosomes(females: list[int], males: list[int]) -> tuple[int, float]:
    return 2 * len(females) + len(males), sum(females) + sum(males) / 2


def analyse(file: BinaryIO, lowest_quality: int) -> Answer:
    """Filter the calls, and count the alternate copies by sex for the allele frequency. The inbreeding coefficient
    compares the females' heterozygosity with Hardy–Weinberg's.
    """
    copies: dict[str, list[int]] = {"F": [], "M": []}
    for row in csv.DictReader(io.TextIOWrapper(file)):
        if row["genotype"] != "./." and int(row["quality"]) >= lowest_quality:
            copies[row["sex"]].append(alternate_copies(row["genotype"]))
    females, males = copies["F"], [count for count in copies["M"] if count != 1]
    total, alternate = chromosomes(females, males)
    female_frequency = sum(females) / (2 * len(females))
    heterozygosity = females.count(1) / len(females)
    return {
        "chromosome_count": total,
        "alternate_frequency": alternate / total,
        "female_heterozygosity": heterozygosity,
        "inbreeding_coefficient": 1 - heterozygosity / (2 * female_frequency * (1 - female_frequency)),
    }


@mistake("Counts two X chromosomes in each male, as the caller wrote them.", instead_of=chromosomes)
def males_as_diploid(females: list[int], males: list[int]) -> tuple[int, float]:
    return 2 * len(females + males), sum(females + males)


@mistake("Knows only the unphased spellings, so phased calls count as the reference.", instead_of=alternate_copies)
def misses_phased_calls(genotype: str) -> int:
    return {"0/1": 1, "1/0": 1, "1/1": 2}.get(genotype, 0)


def pose(case: Case, level: int) -> str:
    problem = (
        "genotypes.csv holds a rodent-research colony's calls at one site on the X chromosome, outside the "
        "pseudoautosomal region, for XX females and XY males. Genotypes are in VCF notation, phased or not, with 0 "
        "for the reference allele and 1 for the alternate. The caller wrote every mouse as diploid. Discard missing "
        f"calls, calls of quality below {case.lowest_quality}, and heterozygous calls in males."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe alleles are separated by / or |, and ./. is missing. A female has two X chromosomes and "
            "a male one. In females with the alternate frequency p and the heterozygous fraction H, the inbreeding "
            "coefficient is 1 − H/[2p(1 − p)]."
        )
    return f"{problem} The mean read depth was {case.depth}."


FIELDS = {
    "chromosome_count": Integer("how many X chromosomes the retained mice carry"),
    "alternate_frequency": Number("the fraction of those with the alternate allele"),
    "female_heterozygosity": Number("the fraction of retained females that is heterozygous"),
    "inbreeding_coefficient": Number(
        "Wright's F from the females and their own allele frequency, with no small-sample correction"
    ),
}

FAMILY = data_family(
    "work",
    draw=draw,
    file_name="genotypes.csv",
    write=write,
    analyse=analyse,
    pose=pose,
    fields=FIELDS,
    mistakes=[males_as_diploid, misses_phased_calls],
)
