"""Writes out the checking program for one report."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ...programs import Function, assemble
from .checking import review
from .quantities import as_python, size_of, symbols_in
from .report import Report

_ROW_START = re.compile(r"(?:(?<=SECTIONS = \[)|(?<=\),) )(?=\(\d+, ')")


class _Source(str):
    """Code that `assemble` writes as it is, where it would write a constant's `repr`."""

    def __repr__(self) -> str:
        return str(self)


def program(
    report: Report, numbers: Mapping[str, float], rules: Mapping[str, str], swap: Mapping[Function, Function]
) -> str:
    """The checking program, for these numbers of the data sheet and these relations of the sections."""

    def scale(unit: str) -> str:
        return {"rpm": "1 / 60", "degrees": "pi / 180"}.get(unit, f"{size_of(unit):.10g}")

    data = []
    for symbol, entry in report.data.items():
        factors = [factor for factor in (f"{entry.conversion:g}", scale(entry.unit)) if factor != "1"]
        data.append(f"{symbol!r}: {' * '.join([f'{numbers[symbol]:.10g}', *factors])}")
    rows = [
        f"({section.number}, {symbol!r}, {section.printed}, {scale(section.calculation.unit)}, "
        f"lambda {', '.join(symbols_in(rules[symbol]))}: {as_python(rules[symbol])})"
        for symbol, section in report.sections.items()
    ]
    constants = {"DATA": _Source(f"{{{', '.join(data)}}}"), "SECTIONS": _Source(f"[{', '.join(rows)}]")}
    source = assemble(review, constants=constants, swap=swap, last_line="print(json.dumps(review()))")
    return "import json\n" + _ROW_START.sub("\n    ", source)


def answer_of(source: str) -> Any:
    """Runs one of our own programs, so that a mistake and its answer cannot drift apart."""
    printed: list[str] = []
    exec(source, {"print": printed.append})
    return json.loads(printed[0])
