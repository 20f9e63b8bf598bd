"""Picks words, inflects them and spells numbers, in one language."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ...draws import Draws
from .._plants.design import Datum
from . import english, german

#: A told unit's factor and offset from the builder's.
_CONVERSIONS = {
    "%": ("100", "0"),
    "cm": ("100", "0"),
    "mm": ("1000", "0"),
    "°C": ("1", "-273.15"),
    "MW": ("0.001", "0"),
    "W/K": ("1000", "0"),
    "m³/d": ("24", "0"),
}

#: By gender, the article, the adjective's ending and a weak noun's ending, in each form of `Noun`.
_GERMAN_FORMS = {
    "m": (("", "er", ""), ("der ", "e", ""), ("ein ", "er", ""), ("einen ", "en", "en")),
    "f": (("", "e", ""), ("die ", "e", ""), ("eine ", "e", ""), ("eine ", "e", "")),
    "n": (("", "es", ""), ("das ", "e", ""), ("ein ", "es", ""), ("ein ", "es", "")),
}


class Noun(NamedTuple):
    bare: str
    definite: str
    indefinite: str
    as_object: str  # indefinite, in the accusative


class Voice:
    """Sentences vary from one use to the next. Names of things are picked once, as one author would."""

    def __init__(self, language: str, wording: int) -> None:
        self.is_german = language == "de"
        self._book = german if self.is_german else english
        self._wording = wording
        self._unused: dict[str, list[str]] = {}
        self.rng = Draws("wording", wording)

    def knows(self, key: str) -> bool:
        return key in self._book.PHRASES

    def say(self, key: str, count: int = 1, **fields: object) -> str:
        """Each variant has its turn before any comes again."""
        if not self._unused.get(key):
            self._unused[key] = self.rng.shuffled(self._book.PHRASES[key])
        return _in_number(self._unused[key].pop(), count).format(**fields)

    def sentence(self, key: str, count: int = 1, **fields: object) -> str:
        return capitalised(self.say(key, count, **fields))

    def thing(self, key: str, count: int = 1) -> Noun:
        """The name of a role or of a type of separator."""
        noun = self._noun(_in_number(self._settled(key, self._book.PHRASES[key]), count))
        return noun._replace(definite=f"die {noun.bare}") if self.is_german and count > 1 else noun

    def quantity(self, name: str) -> Noun:
        return self._noun(self._settled(name, self._book.NOUNS[name][1:]))

    def note(self, datum: Datum, short: bool) -> str:
        """A datum as a label or an item of a list."""
        if isinstance(datum.value, str):
            return self.thing(datum.value).bare
        abbreviation, plainest = self._book.NOUNS[datum.quantity][:2]
        return f"{abbreviation if short else self._noun(plainest).bare} {self.value(datum)}"

    def value(self, datum: Datum) -> str:
        """No mark groups the thousands, since each language would read the other's as a decimal mark."""
        factor, offset = map(Decimal, _CONVERSIONS.get(datum.unit, ("1", "0")))
        number = f"{(Decimal(repr(datum.value)) * factor + offset).normalize():f}"
        return f"{number.replace('.', ',') if self.is_german else number} {datum.unit}"

    def listed(self, items: Sequence[str]) -> str:
        *others, last = items
        return f"{', '.join(others)} {self.say('and')} {last}" if others else last

    def _settled(self, key: str, variants: Sequence[str]) -> str:
        return Draws("name", self._wording, key).choice(variants)

    def _noun(self, entry: str) -> Noun:
        if self.is_german:
            gender, words = entry.split(" ", 1)
            forms = _GERMAN_FORMS[gender]
            return Noun(*(article + words.replace("~", ending).replace("*", weak) for article, ending, weak in forms))
        indefinite = f"{'an' if entry[0] in 'aeiou' else 'a'} {entry}"
        return Noun(entry, f"the {entry}", indefinite, indefinite)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _in_number(template: str, count: int) -> str:
    return re.sub(r"\[([^|\]]*)\|([^\]]*)\]", r"\1" if count == 1 else r"\2", template)
