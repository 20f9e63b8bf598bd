"""Checks on the parts of a design. Each returns what it has checked, or raises `Infeasible` and names the rule."""

from collections.abc import Collection
from typing import Any


class Infeasible(ValueError):
    """The design is malformed or breaks a rule, and scores 0."""


def demand(condition: object, rule: str) -> None:
    if not condition:
        raise Infeasible(rule)


def record(value: Any, name: str, *keys: str) -> dict[str, Any]:
    if not isinstance(value, dict) or value.keys() != set(keys):
        raise Infeasible(f"{name} must be an object with exactly the keys {', '.join(keys)}")
    return value


def items(value: Any, name: str, fewest: int, most: int) -> list[Any]:
    if not isinstance(value, list | tuple) or not fewest <= len(value) <= most:
        raise Infeasible(f"{name} must be a list of {fewest} to {most} items")
    return list(value)


def number(value: Any, name: str, low: float, high: float) -> float:
    """NaN lies in no range, and `true` is no number."""
    if isinstance(value, bool | str) or not hasattr(value, "__float__") or not low <= value <= high:
        raise Infeasible(f"{name} must be a number from {low:g} to {high:g}")
    return float(value)


def whole_number(value: Any, name: str, low: int, high: int) -> int:
    demand(number(value, name, low, high).is_integer(), f"{name} must be a whole number")
    return int(value)


def one_of(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise Infeasible(f"{name} must be one of {', '.join(choices)}")
    return value
