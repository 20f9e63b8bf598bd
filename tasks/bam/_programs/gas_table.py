"""The gas ledger."""

from typing import Any

from .gas import pass_gas
from .ranking import ledger
from .response import FILES, respond


def gas_ledger() -> dict[str, Any]:
    rows = [{"layer": layer, **pass_gas(path)} for layer, path in enumerate(FILES, 1)]
    return {**ledger(rows, "total_volume_l"), "workpiece_volume_l": sum(row["total_volume_l"] for row in rows)}


def main() -> None:
    """Integrate each pass's gas flow over its intervals, and then total and rank the passes. If a file or a variable is
    missing, report that in place of an answer.
    """
    respond(gas_ledger)
