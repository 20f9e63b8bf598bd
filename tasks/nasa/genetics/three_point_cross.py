"""Gene order, map distances and interference from a test cross of unknown order and phase."""

from dataclasses import dataclass

from ....graders import Number, Text
from ...calculation import Answer, Spare, mistake
from ...draws import Draws
from .._family import ground_family

MARKERS = "abd"
#: Each class of offspring, as the alleles from its mother, with its count.
Offspring = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Case:
    offspring: Offspring
    vials: Spare[int]


def draw(rng: Draws) -> Case:
    left, _, right = order = rng.shuffled(MARKERS)
    parental = [rng.choice((marker, marker.upper())) for marker in MARKERS]
    half, first, second = rng.integer(900, 2500), rng.decimal(0.06, 0.14), rng.decimal(0.17, 0.27)
    double = first * second * rng.decimal(0.3, 0.8)
    shares = {"": 1 - first - second + double, left: first - double, right: second - double, order[1]: double}
    offspring = []
    for exchanged, share in shares.items():
        alleles = "".join(allele.swapcase() if allele.lower() == exchanged else allele for allele in parental)
        offspring += [(kind, round(half * share * rng.decimal(0.92, 1.08))) for kind in (alleles, alleles.swapcase())]
    return Case(offspring=tuple(rng.shuffled(offspring)), vials=rng.integer(20, 60))


def gene_map(case: Case, *, counts_doubles: bool = True) -> Answer:
    parental = max(case.offspring, key=lambda item: item[1])[0]
    total = sum(count for _, count in case.offspring)
    # Every recombinant class has one marker whose origin differs from that of the other two.
    odd_one_out = dict.fromkeys(MARKERS, 0.0)
    for alleles, count in case.offspring:
        origins = [allele == parent for allele, parent in zip(alleles, parental, strict=True)]
        for marker, origin in zip(MARKERS, origins, strict=True):
            if origins.count(origin) == 1:
                odd_one_out[marker] += count / total
    middle, *ends = sorted(MARKERS, key=odd_one_out.__getitem__)
    doubles = odd_one_out[middle]
    short, long = (odd_one_out[end] + (doubles if counts_doubles else 0) for end in ends)
    return {
        "middle_gene": middle,
        "short_interval_cm": 100 * short,
        "long_interval_cm": 100 * long,
        "interference": 1 - doubles / (short * long),
    }


def solve(case: Case) -> Answer:
    """The commonest class is parental, and the marker that is least often the odd one out lies in the middle. The
    recombinant shares give the distances and the interference.
    """
    return gene_map(case)


@mistake("Leaves the double crossovers out of each interval, though they recombine in both.")
def omits_double_crossovers(case: Case) -> Answer:
    return gene_map(case, counts_doubles=False)


@mistake("Reports the coefficient of coincidence as the interference.")
def reports_coincidence(case: Case) -> Answer:
    answer = solve(case)
    return {**answer, "interference": 1 - answer["interference"]}


def pose(case: Case, level: int) -> str:
    table = "\n".join(f"- {' '.join(alleles)}: {count}" for alleles, count in case.offspring)
    problem = (
        "A fruit-fly laboratory maps three linked autosomal markers, a, b and d, in a stock meant for flight. Females "
        "heterozygous at all three, in one unknown phase, are test-crossed. The offspring are classed by the alleles "
        "from their mother, written in alphabetical order, with capitals for the wild type:\n\n"
        f"{table}\n\nTake an interval's length in cM as its percentage of recombinants, with no mapping function."
    )
    if level == 1:
        return (
            f"{problem}\n\nThe two commonest classes are parental and the two rarest are double crossovers, which "
            "differ from the parental ones in the middle gene. An interval's recombinants include the doubles. "
            "Interference is 1 − (observed doubles)/(doubles expected if the intervals were independent)."
        )
    return f"{problem} The flies were reared in {case.vials} vials."


FIELDS = {
    "middle_gene": Text("the marker that lies between the others", choices=tuple(MARKERS)),
    "short_interval_cm": Number("the distance from it to the nearer marker, in cM"),
    "long_interval_cm": Number("the distance from it to the farther marker, in cM"),
    "interference": Number("the crossover interference, as a fraction"),
}

FAMILY = ground_family(
    "work", draw=draw, solve=solve, pose=pose, fields=FIELDS, mistakes=[omits_double_crossovers, reports_coincidence]
)
