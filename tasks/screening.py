"""Which mistakes have a say in which task a seed gives.

A calculation is drawn again if one of its mistakes would pass, so a new mistake could change its tasks. To prevent
that, `make catalogue` lists a family's mistakes in `screening.txt` when it pins the family. From then on these alone
screen the draws, and a later mistake is merely left out of the tasks on which it would pass.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from .mistakes import Mistake, at_level
from .task import Attempt

#: A line holds a family's module below this package, a level, and the names of the mistakes that screen it.
LISTING = Path(__file__).with_name("screening.txt")


def screened(
    module: str, level: int, mistakes: Sequence[Mistake], attempt: Callable[[Mistake], Attempt]
) -> tuple[dict[str, Attempt], dict[str, Callable[[], Attempt]]]:
    """Divides the mistakes into those that screen a draw and those added later. `calculation_task` takes both."""
    present = {item.name: item for item in at_level(mistakes, level)}
    fixed = listed().get((module, level), tuple(present))
    if lost := [name for name in fixed if name not in present]:
        raise ValueError(f"the tasks of {module} at level {level} rest on the mistake {lost[0]}; put it back")
    later = {name: partial(attempt, item) for name, item in present.items() if name not in fixed}
    return {name: attempt(item) for name, item in present.items() if name in fixed}, dict(later)


@cache
def listed() -> Mapping[tuple[str, int], tuple[str, ...]]:
    lines = map(str.split, LISTING.read_text(encoding="utf-8").splitlines())
    return {(f"{__package__}.{module}", int(level)): tuple(names) for module, level, *names in lines}
