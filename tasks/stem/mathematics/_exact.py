"""Linear algebra over the rationals, with no rounding."""

from collections.abc import Sequence
from fractions import Fraction


def _reduce(matrix: Sequence[Sequence[int]], columns: int) -> tuple[list[list[Fraction]], Fraction]:
    """Gauss–Jordan elimination of the first columns, and their determinant, which is zero if they are dependent."""
    rows = [[Fraction(entry) for entry in row] for row in matrix]
    determinant = Fraction(1)
    for column in range(columns):
        found = next((index for index in range(column, len(rows)) if rows[index][column]), None)
        if found is None:
            return rows, Fraction(0)
        rows[column], rows[found] = rows[found], rows[column]
        pivot = rows[column][column]
        determinant *= pivot if found == column else -pivot
        unit = [entry / pivot for entry in rows[column]]
        rows = [[entry - row[column] * part for entry, part in zip(row, unit, strict=True)] for row in rows]
        rows[column] = unit
    return rows, determinant


def null_vector(matrix: Sequence[Sequence[int]]) -> list[Fraction]:
    """The vector that ends in 1 and spans the kernel, for a matrix that has such a vector."""
    free = len(matrix[0]) - 1
    rows, _ = _reduce(matrix, free)
    return [*(-row[free] for row in rows[:free]), Fraction(1)]


def product_over_roots_of_unity(coefficients: Sequence[int], order: int) -> int:
    """|Π f(ζ)| over all ζ with ζ^order = 1, as the determinant of f's circulant matrix."""
    folded = [sum(coefficients[start::order]) for start in range(order)]
    circulant = [folded[shift:] + folded[:shift] for shift in range(order)]
    return abs(int(_reduce(circulant, order)[1]))
