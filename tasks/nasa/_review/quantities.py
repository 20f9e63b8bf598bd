"""What a report is made of: data, and calculations whose relations are evaluated exactly as they are printed."""

import math
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cache, cached_property
from types import CodeType

from ...draws import Redraw, require
from .checking import NAMES

#: The size in SI units of each unit that is not one. Temperatures stay in °C, and rotational speeds are in rev/s.
SIZES = {
    **dict.fromkeys(["mm", "ms", "L/s", "mPa·s", "m²·K/kW"], 1e-3),
    **dict.fromkeys(["kW", "kPa", "kN", "kW/K", "kJ/(kg·K)", "kN/m"], 1e3),
    **dict.fromkeys(["mm²", "mm²/s", "cm³", "ppm/K", "g·mm"], 1e-6),
    **dict.fromkeys(["MPa", "kN/mm"], 1e6),
    "GPa": 1e9,
    "nΩ·m": 1e-9,
    "h": 3600.0,
    "rpm": 1 / 60,
    "degrees": math.pi / 180,
}
#: The unit in which a supplier may quote a datum instead, and how many of ours make one of it.
CUSTOMARY = {
    "m": ("ft", 0.3048),
    "kW": ("hp", 0.7457),
    "kPa": ("psi", 6.895),
    "kg": ("lb", 0.4536),
    "N·m": ("lbf·ft", 1.356),
    "K": ("°R", 0.5556),
    "L/s": ("ft³/min", 0.4719),
}
#: No regime is decided by less than this share, so that rounding never decides one.
REGIME_CLEARANCE = 0.02


@dataclass(frozen=True)
class Datum:
    """A value from `low` to `high` in its unit or, if it is `sized`, that multiple of an expression in SI units.

    Sizing makes the parts suit each other: a bore its flow, and a rating its load. A `fixed` datum is never revised.
    """

    unit: str
    meaning: str
    low: float
    high: float
    sized: str = ""
    _: KW_ONLY
    fixed: bool = False
    whole: bool = False
    least: float = 0


@dataclass(frozen=True)
class Calculation:
    """One way to find a quantity. `meaning` and `basis` fix the result without the relation, which may go unprinted.

    With two regimes, `relation` holds while the inequality `when` does, and `otherwise` beyond it. `slips` are wrong
    relations, and `guises` are the right one in forms that look wrong. A quantity that `may_be_given` is a datum in
    the reports that do not derive it.
    """

    symbol: str
    unit: str
    meaning: str
    basis: str
    relation: str
    slips: tuple[str, ...] = ()
    _: KW_ONLY
    when: str = ""
    otherwise: str = ""
    guises: tuple[str, ...] = ()
    may_be_given: bool = False

    @cached_property
    def rule(self) -> str:
        """The right relation in every regime."""
        return f"{self.relation} if {self.when} else {self.otherwise}" if self.when else self.relation

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """Those of the slips are among them, so that the list is the same whether the section is right or wrong."""
        return tuple(sorted(symbols_in(" ".join([self.rule, *self.slips])), key=lambda name: (name.lower(), name)))

    def relation_for(self, values: Mapping[str, float]) -> str:
        """The relation of the regime that these values call for. It draws again if they lie near the boundary."""
        if not self.when:
            return self.relation
        left, right = (evaluate(side, values) for side in self.when.split(" < "))
        require(abs(left / right - 1) > REGIME_CLEARANCE, "a regime is too close to call")
        return self.relation if left < right else self.otherwise


def size_of(unit: str) -> float:
    return SIZES.get(unit, 1.0)


def rounded(value: float, figures: int) -> float:
    return float(f"{value:.{figures}g}")


def symbols_in(relation: str) -> list[str]:
    names = dict.fromkeys(re.findall(r"\b[A-Za-z]\w*", relation))
    return [name for name in names if name not in NAMES and name not in ("if", "else")]


def as_python(relation: str) -> str:
    return relation.replace("^", "**")


def evaluate(relation: str, values: Mapping[str, float]) -> float:
    """The value of one of our own relations, in SI units. Every quantity is positive, or it draws again."""
    try:
        value = eval(_compiled(relation), dict(NAMES), values)
    except (ArithmeticError, ValueError) as error:
        raise Redraw(f"{relation} has no value") from error
    require(value > 0, "a quantity is not positive")
    return value


@cache  # bounded by the plant's relations
def _compiled(relation: str) -> CodeType:
    return compile(as_python(relation), "<relation>", "eval")
