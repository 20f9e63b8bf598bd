"""Ranking a ledger's rows."""

import math
from typing import Any

from ...mistakes import mistake

Row = dict[str, Any]


def sort_key(value: float, layer: int) -> tuple[float, int]:
    return -math.floor(1000 * value + 0.5), layer


def rank(rows: list[Row], field: str) -> list[int]:
    known = sorted((row for row in rows if row[field] is not None), key=lambda row: sort_key(row[field], row["layer"]))
    return [row["layer"] for row in known + [row for row in rows if row[field] is None]]


def ledger(rows: list[Row], field: str) -> dict[str, Any]:
    return {"rows": rows, "ranking": rank(rows, field)}


@mistake("Ranks in ascending order.", instead_of=sort_key, when="distinct_keys")
def wrong_order(value: float, layer: int) -> tuple[float, int]:
    return math.floor(1000 * value + 0.5), layer


@mistake(
    "Ranks by the unrounded values, so that a near tie is no tie.", instead_of=sort_key, when="tie_against_raw_order"
)
def ranks_unrounded(value: float, layer: int) -> tuple[float, int]:
    return -value, layer


@mistake("Puts the higher layer first in a tie.", instead_of=sort_key, when="equal_keys")
def higher_layer_first(value: float, layer: int) -> tuple[float, int]:
    return -math.floor(1000 * value + 0.5), -layer


@mistake("Leaves passes without a value out of the ranking.", instead_of=rank, when="some_null")
def drops_null_rows(rows: list[Row], field: str) -> list[int]:
    known = sorted((row for row in rows if row[field] is not None), key=lambda row: sort_key(row[field], row["layer"]))
    return [row["layer"] for row in known]


@mistake("Lists the rows in ranked order, not in layer order.", instead_of=ledger, when="ranked_out_of_order")
def rows_in_ranked_order(rows: list[Row], field: str) -> dict[str, Any]:
    ranking = rank(rows, field)
    return {"rows": [rows[layer - 1] for layer in ranking], "ranking": ranking}
