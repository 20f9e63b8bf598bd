"""A mistake is a variant of one step of a solution's program, and the trait of a task that exposes it.

Traits are the generator's faults, what a family finds in the recordings, and whether evidence is withheld.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType

from ..programs import Function


@dataclass(frozen=True)
class Mistake:
    name: str
    explanation: str
    when: str
    swap: Mapping[Function, Function]


def mistake(
    step: Function, explanation: str, *, when: str, also: Mapping[Function, Function] | None = None
) -> Callable[[Function], Mistake]:
    """Declares the decorated function a wrong `step`, which fails on every task that has the trait `when`."""
    return lambda variant: Mistake(
        variant.__name__.replace("_", "-"), explanation, when, {step: variant, **(also or {})}
    )


def mistakes_in(*modules: ModuleType) -> tuple[Mistake, ...]:
    return tuple(item for module in modules for item in vars(module).values() if isinstance(item, Mistake))
