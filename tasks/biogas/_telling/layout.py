"""Places tanks on a grid so that digestate flows from left to right."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from ....graders.plant import Connection

Cell = tuple[int, float]  # a column, and a row in steps of a half


def grid(first_columns: Mapping[str, int], pipes: Sequence[Connection]) -> dict[str, Cell]:
    """`first_columns` gives the names in the order of flow, each with the leftmost column that suits it.

    A tank stands level with the middle of those that feed it, as far as its column has room.
    """
    columns: dict[str, int] = {}
    feeders: dict[str, list[str]] = {}
    for name, first in first_columns.items():
        feeders[name] = [pipe.source for pipe in pipes if pipe.target == name and pipe.source in columns]
        columns[name] = max([first, *(columns[feeder] + 1 for feeder in feeders[name])])

    cells: dict[str, Cell] = {}
    for column, number in enumerate(sorted(set(columns.values()))):
        names = [name for name in columns if columns[name] == number]
        wishes = {name: fmean(cells[feeder][1] for feeder in feeders[name]) for name in names if feeders[name]}
        row = -1.0
        for name in [*sorted(wishes, key=wishes.__getitem__), *(name for name in names if name not in wishes)]:
            row = max(row + 1, round(2 * wishes.get(name, 0)) / 2)
            cells[name] = (column, row)
    return cells
