"""Linear algebra over the integers, with no rounding.

sympy takes half a second to import, so only the families that use it pay for that.
"""

from collections.abc import Sequence
from fractions import Fraction


def null_vector(matrix: Sequence[Sequence[int]]) -> list[Fraction]:
    """The vector that ends in 1 and spans the kernel, for a matrix that has such a vector."""
    from sympy import ZZ
    from sympy.polys.matrices import DomainMatrix

    (vector,) = DomainMatrix.from_list(matrix, ZZ).nullspace().to_list()
    return [Fraction(int(entry), int(vector[-1])) for entry in vector]


def product_over_roots_of_unity(coefficients: Sequence[int], order: int) -> int:
    """|Π f(ζ)| over all ζ with ζ^order = 1, as the determinant of f's circulant matrix."""
    from sympy import ZZ
    from sympy.polys.matrices import DomainMatrix

    folded = [sum(coefficients[start::order]) for start in range(order)]
    circulant = [folded[shift:] + folded[:shift] for shift in range(order)]
    return abs(int(DomainMatrix.from_list(circulant, ZZ).det()))
