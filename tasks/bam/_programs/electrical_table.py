"""The electrical ledger."""

from typing import Any

from ...mistakes import mistake
from .ranking import ledger
from .response import FILES, respond
from .window import mean_product, paired_samples


def side_difference(leading: float | None, trailing: float | None) -> float | None:
    return None if leading is None or trailing is None else leading - trailing


def pass_row(layer: int, path: str) -> dict[str, Any]:
    row: dict[str, Any] = {"layer": layer}
    for side in ("leading", "trailing"):
        current, voltage = paired_samples(path, side)
        row[side + "_paired_rows"] = len(current)
        row[side + "_mean_product_av"] = mean_product(current, voltage)
    row["leading_minus_trailing_av"] = side_difference(row["leading_mean_product_av"], row["trailing_mean_product_av"])
    return row


def main() -> None:
    """For each pass, average current times voltage for the leading and the trailing torch, and compare the two. Then
    rank the passes. If a file or a variable is missing, report that in place of an answer.
    """
    respond(lambda: ledger([pass_row(*each) for each in enumerate(FILES, 1)], "leading_minus_trailing_av"))


@mistake("Drops the sign of the difference.", instead_of=side_difference, when="negative_difference")
def unsigned_difference(leading: float | None, trailing: float | None) -> float | None:
    return None if leading is None or trailing is None else abs(leading - trailing)


@mistake(
    "Takes the idle noise of the single-wire layer for exactly zero.",
    instead_of=side_difference,
    when="idle_trailing_wire",
)
def ignores_idle_side(leading: float | None, trailing: float | None) -> float | None:
    return None if leading is None or trailing is None else leading - trailing * (trailing > 1)


@mistake("Subtracts zero for a side without paired rows.", instead_of=side_difference, when="no_pairs")
def null_side_as_zero(leading: float | None, trailing: float | None) -> float | None:
    return (leading or 0.0) - (trailing or 0.0)
