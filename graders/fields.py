"""The shapes that a JSON answer can have.

A shape is public: it gives types, units and tolerances, and never a value.
"""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any

_RATIONAL = r"^-?[0-9]{1,300}(/[1-9][0-9]{0,299})?$"


@dataclass(frozen=True)
class Shape(ABC):
    """The type of one field of an answer, with the rule by which it is compared with the reference.

    `weight` is its share of the partial score. A `guessable` field could be right without the work being done, so it
    earns credit only if the numbers beside it are right.
    """

    description: str = ""
    _: KW_ONLY
    nullable: bool = False
    weight: float = 1.0
    guessable: bool = False

    def fits(self, value: Any) -> bool:
        """Tells whether the value has this shape's type."""
        return self.nullable if value is None else self._fits(value)

    def matches(self, value: Any, reference: Any) -> bool:
        """Tells whether the value is right."""
        if value is None or reference is None:
            return value is reference
        return self._fits(value) and self._matches(value, reference)

    def schema(self) -> dict[str, Any]:
        """Returns this shape as JSON Schema."""
        schema = self._schema()
        if self.nullable:
            schema = {"anyOf": [schema, {"type": "null"}]}
        return {**schema, "description": self.description} if self.description else schema

    @abstractmethod
    def _fits(self, value: Any) -> bool: ...

    @abstractmethod
    def _schema(self) -> dict[str, Any]: ...

    def _matches(self, value: Any, reference: Any) -> bool:
        return bool(value == reference)


@dataclass(frozen=True, kw_only=True)
class Number(Shape):
    """A number that passes within `max(relative * |reference|, absolute)`.

    A field that can be zero needs `absolute`.
    """

    relative: float = 1e-3
    absolute: float = 0.0

    def allowance(self, reference: float) -> float:
        """Returns how far an answer may lie from this reference."""
        size = abs(reference)
        # Zero must never pass for a tiny value.
        absolute = size / 2 if 0 < size <= self.absolute else self.absolute
        return max(self.relative * size, absolute)

    def _fits(self, value: Any) -> bool:
        return type(value) in (int, float) and abs(value) <= sys.float_info.max

    def _matches(self, value: Any, reference: Any) -> bool:
        return bool(abs(value - reference) <= self.allowance(reference))

    def _schema(self) -> dict[str, Any]:
        return {"type": "number"}


@dataclass(frozen=True)
class Integer(Shape):
    """A whole number, which must be exact. 3.0 counts as 3, but `true` does not count as 1."""

    def _fits(self, value: Any) -> bool:
        return type(value) is int or (type(value) is float and value.is_integer())

    def _schema(self) -> dict[str, Any]:
        return {"type": "integer"}


@dataclass(frozen=True, kw_only=True)
class Boolean(Shape):
    guessable: bool = True

    def _fits(self, value: Any) -> bool:
        return type(value) is bool

    def _schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


@dataclass(frozen=True, kw_only=True)
class Text(Shape):
    """A string, which must be exact. If there are `choices`, it is one of them."""

    choices: tuple[str, ...] = ()
    guessable: bool = True

    def _fits(self, value: Any) -> bool:
        return type(value) is str and (not self.choices or value in self.choices)

    def _schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.choices)} if self.choices else {"type": "string"}


@dataclass(frozen=True)
class Rational(Shape):
    """An exact fraction, given as a string such as "100/47" or as an integer, and compared by its value."""

    def _fits(self, value: Any) -> bool:
        return Integer().fits(value) or (type(value) is str and re.fullmatch(_RATIONAL, value) is not None)

    def _matches(self, value: Any, reference: Any) -> bool:
        return Fraction(value) == Fraction(reference)

    def _schema(self) -> dict[str, Any]:
        return {"type": ["string", "integer"], "pattern": _RATIONAL}


@dataclass(frozen=True, kw_only=True)
class ListOf(Shape):
    """A list of items of one shape. If it is not `ordered`, both lists are sorted before they are compared."""

    item: Shape
    ordered: bool = True

    def _fits(self, value: Any) -> bool:
        return type(value) is list and all(self.item.fits(item) for item in value)

    def _matches(self, value: Any, reference: Any) -> bool:
        if len(value) != len(reference):
            return False
        if not self.ordered:
            value, reference = sorted(value, key=self._order), sorted(reference, key=self._order)
        return all(map(self.item.matches, value, reference))

    def _order(self, item: Any) -> tuple[int, Any]:
        """Returns a sort key under which any two JSON values compare, also nulls and values of different types."""
        if isinstance(item, dict):
            return 4, sorted((name, self._order(member)) for name, member in item.items())
        if isinstance(item, list):
            return 3, list(map(self._order, item))
        if isinstance(item, str):
            return (1, Fraction(item)) if isinstance(self.item, Rational) else (2, item)
        return (0, 0) if item is None else (1, item)

    def _schema(self) -> dict[str, Any]:
        return {"type": "array", "items": self.item.schema()}


@dataclass(frozen=True, kw_only=True)
class Record(Shape):
    """An object with exactly these keys."""

    fields: Mapping[str, Shape]

    def _fits(self, value: Any) -> bool:
        same_keys = type(value) is dict and value.keys() == self.fields.keys()
        return same_keys and all(shape.fits(value[name]) for name, shape in self.fields.items())

    def _matches(self, value: Any, reference: Any) -> bool:
        return all(shape.matches(value[name], reference[name]) for name, shape in self.fields.items())

    def _schema(self) -> dict[str, Any]:
        properties = {name: shape.schema() for name, shape in self.fields.items()}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


@dataclass(frozen=True, kw_only=True)
class OneOf(Shape):
    """One of several shapes. The schema lists them all, so it does not give away which one the right answer has."""

    alternatives: tuple[Shape, ...]

    def taken_by(self, reference: Any) -> Shape:
        return next(shape for shape in self.alternatives if shape.fits(reference))

    def _fits(self, value: Any) -> bool:
        return any(shape.fits(value) for shape in self.alternatives)

    def _matches(self, value: Any, reference: Any) -> bool:
        return self.taken_by(reference).matches(value, reference)

    def _schema(self) -> dict[str, Any]:
        return {"anyOf": [shape.schema() for shape in self.alternatives]}
