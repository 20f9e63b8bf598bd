"""Works a report as its author would, planting errors on the way, and works the corrected one beside it.

Each section is computed from the printed results of those before it, so a right one is right to its last figure. Parts
are sized to the author's numbers, wrong ones included, so nothing in the report stands out downstream of an error.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ...draws import Draws, Redraw, require
from .data import DATA
from .outline import CHECKS, Outline
from .quantities import CUSTOMARY, Calculation, evaluate, rounded, size_of, symbols_in

FIGURES = 4
#: The range of the factor by which an error moves its section's result. A larger one would not have survived.
LEAST_ERROR, GREATEST_ERROR = 1.04, 4.6
#: Errors together move no result by more than this factor.
GREATEST_DRIFT = 8
#: Two errors nearly cancel when the second brings a result back to within this factor of the truth.
CANCELLED = 1.025
REVISED_UNITS = ("mm", "m", "ms", "s", "kW", "kPa", "MPa", "kN", "N", "N·m", "K", "L/s", "kg", "mm²", "m²", "V", "kN/m")
REVISIONS = (0.7, 0.75, 0.8, 0.85, 0.9, 1.1, 1.15, 1.2, 1.3, 1.4)


@dataclass(frozen=True)
class Habits:
    """The shares of data that are quoted in customary units and that have change notices, and of odd-looking forms."""

    customary: float
    revised: float
    disguised: float


@dataclass(frozen=True)
class Entry:
    """A datum in force, as `number` of `quoted_unit`. `void` is a value of it that a change notice leaves invalid."""

    meaning: str
    unit: str
    number: float
    quoted_unit: str
    conversion: float
    revisable: bool
    void: float | None = None

    def in_si(self, number: float) -> float:
        return number * self.conversion * size_of(self.unit)


@dataclass(frozen=True)
class Working:
    """How a section is worked: its relation, and the values in SI units that it takes. `error` names what is wrong.

    `sources` maps an input to the quantity that was taken in its place, and `void` to the invalid number that was.
    """

    relation: str
    values: Mapping[str, float]
    error: str = ""
    sources: Mapping[str, str] = field(default_factory=dict)
    void: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    """`printed` is the author's result, and `due` the one that the section's own inputs call for, both in its unit."""

    number: int
    calculation: Calculation
    working: Working
    printed: float
    due: float
    changes_regime: bool


class _Lazy(dict[str, float]):
    def __init__(self, find: Callable[[str], float]) -> None:
        self._find = find

    def __missing__(self, symbol: str) -> float:
        self[symbol] = self._find(symbol)
        return self[symbol]


def _factor(one: float, other: float) -> float:
    return max(one / other, other / one)


class Report:
    """The sections in `faulty` get an error each. If `cancels`, one more may get an error that undoes another."""

    def __init__(self, rng: Draws, outline: Outline, habits: Habits, faulty: set[str], cancels: bool) -> None:
        self._rng, self._outline, self._habits, self._faulty, self._cancels = rng, outline, habits, faulty, cancels
        self._entries: dict[str, Entry] = {}
        self._values = _Lazy(self._find)
        self._corrected: dict[str, float] = {}
        self.sections: dict[str, Section] = {}
        self.has_cancellation = False

        checks = rng.shuffled([check for check in CHECKS if check in outline.sections])
        self.printed_margin = min(self._values[check] for check in checks) - 1
        self.margin = min(self._corrected[check] for check in checks) - 1
        used = {name for section in self.sections.values() for name in section.calculation.inputs}
        self.data = {name: self._revised(self._entries[name]) for name in sorted(used - outline.sections)}

    def rounded_margin(self) -> float:
        """The corrected margin of a reviewer who rounds every result as the report does."""
        values = {symbol: entry.in_si(entry.number) for symbol, entry in self.data.items()}
        for symbol, section in self.sections.items():
            size = size_of(section.calculation.unit)
            values[symbol] = rounded(evaluate(section.calculation.rule, values) / size, FIGURES) * size
        return min(values[check] for check in CHECKS if check in values) - 1

    def _find(self, symbol: str) -> float:
        if symbol in self._outline.sections:
            return self._work(self._outline.plant[symbol])
        entry = self._entries[symbol] = self._drawn(symbol) if symbol in DATA else self._given(symbol)
        return entry.in_si(entry.number)

    def _drawn(self, symbol: str) -> Entry:
        datum = DATA[symbol]
        value = datum.low + (datum.high - datum.low) * self._rng.integer(0, 997) / 997
        if datum.sized:
            value *= evaluate(datum.sized, self._values) / size_of(datum.unit)
        require(value >= datum.least, "a required factor is implausibly low")
        return self._entry(datum.meaning, datum.unit, round(value) if datum.whole else value, 2, datum.fixed)

    def _given(self, symbol: str) -> Entry:
        """A quantity that the report takes as a datum is derived all the same, so that it suits the other data."""
        calculation = self._outline.plant[symbol]
        value = evaluate(calculation.rule, self._values) / size_of(calculation.unit)
        return self._entry(calculation.meaning, calculation.unit, value, 3, fixed=False)

    def _entry(self, meaning: str, unit: str, value: float, figures: int, fixed: bool) -> Entry:
        customary = unit in CUSTOMARY and self._rng.chance(self._habits.customary)
        quoted_unit, conversion = CUSTOMARY[unit] if customary else (unit, 1.0)
        revisable = unit in REVISED_UNITS and not fixed and self._habits.revised > 0
        return Entry(meaning, unit, rounded(value / conversion, figures), quoted_unit, conversion, revisable)

    def _revised(self, entry: Entry) -> Entry:
        """Most change notices concern data that every section takes rightly."""
        if entry.revisable and entry.void is None and self._rng.chance(self._habits.revised):
            return replace(entry, void=self._rng.choice(self._voids(entry)))
        return entry

    def _voids(self, entry: Entry) -> list[float]:
        if entry.void is not None:
            return [entry.void]
        figures = 2 if rounded(entry.number, 2) == entry.number else 3
        return [rounded(entry.number * factor, figures) for factor in REVISIONS]

    def _work(self, calculation: Calculation) -> float:
        rng, symbol, size = self._rng, calculation.symbol, size_of(calculation.unit)
        values = {name: self._values[name] for name in rng.shuffled(calculation.inputs)}
        corrected = {name: self._corrected.get(name, value) for name, value in values.items()}
        relation, corrected_relation = calculation.relation_for(values), calculation.relation_for(corrected)
        due = evaluate(relation, values)
        truth = self._corrected[symbol] = evaluate(corrected_relation, corrected)

        disguised = calculation.guises and rng.chance(self._habits.disguised)
        working = right = Working(rng.choice(calculation.guises) if disguised else relation, values)
        if symbol in self._faulty:
            errors = [error for error, _ in self._errors(calculation, right, due)]
            require(errors, "no error suits a section")
            kind = rng.choice(sorted({error.error for error in errors}))
            working = rng.choice([error for error in errors if error.error == kind])
        elif self._cancels and not self.has_cancellation and _factor(due, truth) > 1.1:
            errors = [
                error for error, value in self._errors(calculation, right, due) if _factor(value, truth) < CANCELLED
            ]
            if errors and rng.chance(0.5):
                working, self.has_cancellation = rng.choice(errors), True
        for name, void in working.void.items():
            self._entries[name] = replace(self._entries[name], void=void)

        printed = rounded(evaluate(working.relation, working.values) / size, FIGURES)
        require(_factor(printed * size, truth) < GREATEST_DRIFT, "the report has strayed too far to be believed")
        require(symbol != "eps" or printed < 1, "no author would print an effectiveness above 1")
        number = len(self.sections) + 1
        self.sections[symbol] = Section(
            number, calculation, working, printed, due / size, relation != corrected_relation
        )
        return printed * size

    def _errors(self, calculation: Calculation, right: Working, due: float) -> list[tuple[Working, float]]:
        """The wrong workings that move the result by a fitting amount, each with its result."""
        errors = []
        for working in self._wrong_workings(calculation, right):
            with suppress(Redraw):
                if working.error not in ("wrong relation", "wrong regime") and calculation.when:
                    working = replace(working, relation=calculation.relation_for(working.values))
                value = evaluate(working.relation, working.values)
                if LEAST_ERROR < rounded(_factor(value, due), 6) < GREATEST_ERROR:
                    errors.append((working, value))
        return errors

    def _wrong_workings(self, calculation: Calculation, right: Working) -> Iterator[Working]:
        def taking(name: str, value: float, error: str) -> Working:
            return Working(right.relation, {**right.values, name: value}, error)

        for slip in calculation.slips:
            other_regime = slip in (calculation.relation, calculation.otherwise)
            yield Working(slip, right.values, "wrong regime" if other_regime else "wrong relation")
        for name in symbols_in(calculation.rule):
            if name in self.sections:
                for twin in self._twins(name):
                    yield replace(taking(name, self._values[twin], "wrong section"), sources={name: twin})
                continue
            entry = self._entries[name]
            if entry.conversion != 1:
                yield taking(name, entry.number * size_of(entry.unit), "unit not converted")
            for void in self._voids(entry) if entry.revisable else []:
                yield replace(taking(name, entry.in_si(void), "value not in force"), void={name: void})

    def _twins(self, symbol: str) -> list[str]:
        """Earlier results that could be mistaken for this one: they have its letter and its unit."""

        def look(name: str) -> tuple[str, str]:
            return name.partition("_")[0], self.sections[name].calculation.unit

        return [other for other in self.sections if other != symbol and look(other) == look(symbol)]
