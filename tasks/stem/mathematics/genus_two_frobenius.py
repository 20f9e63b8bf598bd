"""Frobenius polynomial, Newton slopes and Hasse–Witt matrix of a genus-2 curve over a prime field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....graders import Integer, ListOf, Rational
from ...calculation import Answer, Spare, mistake
from ...draws import Draws, require
from .._family import Inverse, stem_family
from ._exact import product_over_roots_of_unity

CONSTANT_BOUNDS = (0, 10)
SLOPES_BY_P_RANK = (("1/2", "1/2", "1/2", "1/2"), ("0", "1/2", "1/2", "1"), ("0", "0", "1", "1"))


@dataclass(frozen=True)
class Case:
    prime: int
    constant: int
    coefficients: tuple[int, ...]  # of x, x², ... up to x⁵ or x⁶
    extension: int
    other_prime: Spare[int]


def hasse_witt(polynomials: NDArray[Any], prime: int) -> NDArray[Any]:
    """The matrix of each row's polynomial, whose constant term comes first."""
    power = np.zeros((len(polynomials), 2 * prime), dtype=np.int64)
    power[:, 0] = 1
    for _ in range(prime // 2):
        product = np.zeros_like(power)
        for degree in range(polynomials.shape[1]):
            product[:, degree:] += polynomials[:, [degree]] * power[:, : 2 * prime - degree]
        power = product % prime
    return power[:, [[prime - 1, prime - 2], [2 * prime - 1, 2 * prime - 2]]]


def draw(rng: Draws) -> Case:
    """Nearly every curve is ordinary, so the p-rank is drawn first and a curve is sought for it."""
    prime, degree = rng.choice((11, 13, 17, 19, 23, 29, 31)), rng.integer(5, 6)
    p_rank = rng.choice((0, 1, 1, 2, 2))  # few polynomials have p-rank 0
    sizes = [CONSTANT_BOUNDS[1] + 1] + [prime] * degree
    while True:
        batch = (rng.uniform_array(256 * (degree + 1)).reshape(256, -1) * sizes).astype(np.int64)
        (w11, w12), (w21, w22) = hasse_witt(batch, prime).transpose(1, 2, 0)
        ranks = np.where((w11 * w22 - w12 * w21) % prime, 2, (w11 + w22) % prime > 0)
        for row in batch[(ranks == p_rank) & (batch[:, -1] > 0)].tolist():
            if is_squarefree(row, prime):
                return Case(prime, row[0], tuple(row[1:]), rng.integer(3, 7), rng.choice((37, 41, 43, 47)))


def is_squarefree(polynomial: Sequence[int], prime: int) -> bool:
    """Euclid's algorithm on f and f′."""
    first, second = list(polynomial), [degree * term % prime for degree, term in enumerate(polynomial)][1:]
    while any(second):
        while second[-1] == 0:
            second.pop()
        while len(first) >= len(second):
            factor = first[-1] * pow(second[-1], -1, prime)
            shifted = [0] * (len(first) - len(second)) + second
            first = [(term - factor * part) % prime for term, part in zip(first, shifted, strict=True)][:-1]
        first, second = second, first
    return len(first) == 1


def point_counts(polynomial: Sequence[int], prime: int, at_infinity: bool) -> tuple[int, int]:
    """Points over F_p and F_p(√d). An element of the larger field is a square if its norm is one."""
    character = np.full(prime, -1)
    character[np.arange(prime) ** 2 % prime] = 1
    character[0] = 0
    non_square = int(character.argmin())
    x_root, x_plain = np.indices((prime, prime))
    plain, root = np.zeros_like(x_plain), np.zeros_like(x_root)
    for term in reversed(polynomial):
        plain, root = (
            (plain * x_plain + non_square * root * x_root + term) % prime,
            (plain * x_root + root * x_plain) % prime,
        )
    infinite = (1, 1) if len(polynomial) == 6 else (1 + character[polynomial[-1]], 2)
    over_prime = prime + character[plain[0]].sum() + infinite[0] * at_infinity
    over_square = prime**2 + character[(plain**2 - non_square * root**2) % prime].sum() + infinite[1] * at_infinity
    return int(over_prime), int(over_square)


def solve(case: Case, at_infinity: bool = True) -> Answer:
    """Count the curve's points over F_p and F_p² with the quadratic character; the two counts fix the Frobenius
    polynomial. The Hasse–Witt matrix is read from the coefficients of f^((p − 1)/2).
    """
    prime, polynomial = case.prime, (case.constant, *case.coefficients)
    require(is_squarefree(polynomial, prime), "the curve is singular")
    counts = point_counts(polynomial, prime, at_infinity)
    first = counts[0] - prime - 1
    second = (first**2 + counts[1] - prime**2 - 1) // 2
    frobenius = [1, first, second, prime * first, prime**2]
    return {
        "point_counts": counts,
        "frobenius_polynomial": frobenius,
        "hasse_witt": hasse_witt(np.array([polynomial]), prime)[0].tolist(),
        "slopes": SLOPES_BY_P_RANK[2 if second % prime else 1 if first % prime else 0],
        "jacobian_order": sum(frobenius),
        "extended_jacobian_order": product_over_roots_of_unity(frobenius, case.extension),
    }


def jacobian_order(case: Case) -> int | None:
    return solve(case)["jacobian_order"] if is_squarefree((case.constant, *case.coefficients), case.prime) else None


@mistake("Counts only the affine points, and forgets those at infinity.")
def affine_points_only(case: Case) -> Answer:
    return solve(case, at_infinity=False)


@mistake("Raises the order of J(F_p) to the m-th power, as if the Jacobian were a vector space.")
def order_raised_to_a_power(case: Case) -> Answer:
    right = solve(case)
    return {**right, "extended_jacobian_order": right["jacobian_order"] ** case.extension}


def setting(case: Case, constant: str) -> str:
    terms = [f"{term}·x^{degree}".removesuffix("^1") for degree, term in enumerate(case.coefficients, 1) if term]
    return (
        f"Let C be the smooth projective curve of genus 2 over F_p, p = {case.prime}, with the affine equation "
        f"y² = f(x), where f = {' + '.join(reversed(terms))} + {constant} is squarefree modulo p. Let J be its "
        f"Jacobian, and let m = {case.extension}. Take the Hasse–Witt matrix W, for i, j = 1, 2, with W_ij the "
        "coefficient of x^(i·p − j) in f^((p − 1)/2)."
    )


def aside(case: Case) -> str:
    return (
        f"The same equation could also be read modulo {case.other_prime}; everything asked concerns p = {case.prime}."
    )


EQUATIONS = (
    "Let N_k count the points of C over the field of p^k elements. At infinity there is one if f has degree 5; if it "
    "has degree 6, there are two when its leading coefficient is a square in that field, and otherwise none. Frobenius "
    "has the polynomial P(T) = T⁴ + a·T³ + b·T² + p·a·T + p², with a = N_1 − p − 1 and b = (N_2 − p² − 1 + a²)/2. The "
    "slopes are the p-adic valuations of its roots α, and J has Π(1 − α^k) points over the field of p^k elements."
)


def pose(case: Case, level: int) -> str:
    return f"{setting(case, str(case.constant))}\n\n{EQUATIONS if level == 1 else aside(case)}"


def pose_inverse(case: Case, order: str) -> str:
    observation = "The constant c is an integer from {} to {}, and J(F_p) has order {}.".format(*CONSTANT_BOUNDS, order)
    return f"{setting(case, 'c')} {observation}\n\n{aside(case)}"


FIELDS = {
    "frobenius_polynomial": ListOf(
        "the five coefficients of the monic characteristic polynomial of Frobenius on J, from T⁴ down", item=Integer()
    ),
    "hasse_witt": ListOf("the two rows of W, with entries from 0 to p − 1", item=ListOf(item=Integer())),
    "slopes": ListOf(
        "the four Newton slopes of Frobenius, with v(p) = 1 and with multiplicity",
        item=Rational(),
        ordered=False,
        guessable=True,
    ),
    "jacobian_order": Integer("the order of J(F_p)"),
    "extended_jacobian_order": Integer("the number of points of J over the field of p^m elements"),
}

FAMILY = stem_family(
    "MATH1",
    draw=draw,
    solve=solve,
    pose=pose,
    fields=FIELDS,
    mistakes=[affine_points_only, order_raised_to_a_power],
    inverse=Inverse(
        "constant",
        Integer("the constant c", guessable=True),
        CONSTANT_BOUNDS,
        "jacobian_order",
        pose_inverse,
        observe=jacobian_order,
    ),
)
