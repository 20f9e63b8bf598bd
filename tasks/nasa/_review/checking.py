"""The program with which a reviewer checks a report, and the names that a relation may use.

`assemble` fills in DATA, in SI units, and SECTIONS. A section is its number, its symbol, its printed result, the size
of that result's unit in SI units, and the right relation as a function of other symbols.
"""

import inspect
from collections.abc import Callable
from math import cos, exp, log10, pi, sin, sqrt
from typing import Any

from ..classical_mechanics.isolator_stiffness_window import transmitted
from ..heat_transfer.oil_cooler_fouling_forecast import counterflow, one_shell

g = 9.80665
p_atm = 101.3e3
sigma = 5.67e-8

NAMES: dict[str, Any] = {"g": g, "p_atm": p_atm, "sigma": sigma, "pi": pi} | {
    function.__name__: function for function in (cos, exp, log10, sin, sqrt, counterflow, one_shell, transmitted)
}

Relation = Callable[..., float]
DATA: dict[str, float] = {}
SECTIONS: list[tuple[int, str, float, float, Relation]] = []


def apply(relation: Relation, values: dict[str, float]) -> float:
    return relation(*(values[name] for name in inspect.signature(relation).parameters))


def printed_values() -> dict[str, float]:
    return DATA | {symbol: printed * unit for _, symbol, printed, unit, _ in SECTIONS}


def corrected_values() -> dict[str, float]:
    values = dict(DATA)
    for _, symbol, _, _, relation in SECTIONS:
        values[symbol] = apply(relation, values)
    return values


def is_wrong(printed: float, result: float) -> bool:
    return abs(printed / result - 1) > 0.01


def root_errors() -> list[dict[str, float]]:
    values, errors = printed_values(), []
    for number, _, printed, unit, relation in SECTIONS:
        result = apply(relation, values) / unit
        if is_wrong(printed, result):
            errors.append({"section": number, "result": float(f"{result:.5g}")})
    return errors


def corrected_margin() -> float:
    return min(value for symbol, value in corrected_values().items() if symbol.startswith("RF_")) - 1


def review() -> dict[str, Any]:
    return {"errors": root_errors(), "margin": round(corrected_margin(), 4)}
