"""Named ways to get a task wrong. They give the audit its wrong episodes, and preference pairs their rejected side."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from .programs import Function


@dataclass(frozen=True)
class Mistake:
    """One plausible way to get a task wrong.

    `work` is a wrong solver. If `instead_of` is set, it is a wrong version of that one step of the solution's program,
    and `also` maps any further steps to their wrong versions.

    The mistake applies at its `levels`, or at every level if that is None. If `when` is set, it applies only to tasks
    that have that trait.
    """

    explanation: str
    work: Function
    levels: tuple[int, ...] | None = None
    instead_of: Function | None = None
    when: str | None = None
    also: Mapping[Function, Function] = field(default_factory=dict, hash=False)

    @property
    def name(self) -> str:
        return self.work.__name__.replace("_", "-")

    @property
    def swap(self) -> Mapping[Function, Function]:
        """The steps that `assemble` replaces to turn the right program into the wrong one."""
        return {self.instead_of: self.work, **self.also} if self.instead_of else self.also


def mistake(
    explanation: str,
    *,
    levels: tuple[int, ...] | None = None,
    instead_of: Function | None = None,
    when: str | None = None,
    also: Mapping[Function, Function] | None = None,
) -> Callable[[Callable[..., Any]], Mistake]:
    """Marks a function as a mistake that a good student would make. It takes its name from the function."""
    return lambda work: Mistake(explanation, work, levels, instead_of, when, also or {})


def at_level(mistakes: Iterable[Mistake], level: int) -> list[Mistake]:
    return [item for item in mistakes if item.levels is None or level in item.levels]


def mistakes_in(*modules: ModuleType) -> tuple[Mistake, ...]:
    return tuple(item for module in modules for item in vars(module).values() if isinstance(item, Mistake))
