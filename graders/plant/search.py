"""Solves the assignment exactly, by dynamic programming over the sets of used columns.

A sweep places one row after another. Partial pairings with the same future are merged, those that cannot beat the
best so far are dropped, and of the rest only the most promising `width` go on. The result is proved the best if none
of those left behind promised more. A plant that is nearly right needs one narrow sweep. For a tangled one, the tanks
are first solved by themselves, which gives wider sweeps a far tighter bound.
"""

from dataclasses import dataclass, field

import numpy as np

from .graph import TooLarge
from .problem import Problem

_TANK = "digester"
_NARROW_WIDTHS = (24, 400)
_GUIDED_WIDTHS = (100, 4_000, 30_000)
_TANKS_ALONE_WIDTH = 150_000
_HOPELESS = -(2**61)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class _Layer:
    """The moves that placed one row: `children[parent, column]` is the partial pairing reached, or -1."""

    children: np.ndarray
    parents: np.ndarray
    columns: np.ndarray
    gains: np.ndarray


@dataclass
class _Sweep:
    value: int
    images: list[int] | None = None  # None if nothing beat the value that the sweep was given
    left_behind: int = _HOPELESS  # the most that a pairing dropped for want of width promised
    layers: list[_Layer] = field(default_factory=list)


@dataclass
class _Guide:
    """The tanks' own problem, solved: its moves, and the most that each of its partial pairings can still gain."""

    children: list[np.ndarray]
    to_gain: list[np.ndarray]


def best_images(problem: Problem) -> list[int]:
    """The column of each row in a pairing of the greatest total gain."""
    value, images = -1, list[int]()
    guide = None
    for stage, width in enumerate((*_NARROW_WIDTHS, *_GUIDED_WIDTHS)):
        if stage == len(_NARROW_WIDTHS):
            guide = _solve_tanks(problem, value)
        sweep = _sweep(problem, width, value, guide)
        value, images = sweep.value, sweep.images or images
        if sweep.left_behind <= value:
            return images
    raise TooLarge("the plant is too far from the reference, and too tangled, to be paired with it exactly")


def _solve_tanks(problem: Problem, to_beat: int) -> _Guide | None:
    """None if the tanks alone are too many to solve."""
    images, free = _nothing_placed(problem)
    others = int(problem.bound(images, free, apart_from=_TANK)[0])
    sweep = _sweep(problem.within(_TANK), _TANKS_ALONE_WIDTH, to_beat - others, record=True)
    if sweep.left_behind != _HOPELESS:
        return None
    # Each table ends in a hopeless entry, which is where the child -1 leads.
    survivors = int(sweep.layers[-1].children.max(initial=-1)) + 1 if sweep.layers else 1
    to_gain = [np.append(np.zeros(survivors, np.int64), _HOPELESS)]
    for layer in reversed(sweep.layers):
        best = np.full(len(layer.children) + 1, _HOPELESS)
        np.maximum.at(best, layer.parents, layer.gains + to_gain[0][layer.children[layer.parents, layer.columns]])
        to_gain.insert(0, best)
    return _Guide([layer.children for layer in sweep.layers], to_gain)


def _sweep(problem: Problem, width: int, to_beat: int, guide: _Guide | None = None, record: bool = False) -> _Sweep:
    sweep = _Sweep(to_beat)
    images, free = _nothing_placed(problem)
    values = np.zeros(1, np.int64)
    in_guide, tanks_placed = np.zeros(1, np.intp), 0
    for row, kind in enumerate(problem.row_kinds):
        parents, columns = problem.moves(row, free)
        gains = problem.gain(row, images, parents, columns)
        count_before = len(free)
        values, free = values[parents] + gains, free[parents] & ~problem.bits[columns]
        waiting = [columns if other == row else images[parents, other] for other in problem.waiting(row + 1)]
        best, groups = _merge(values, free, waiting)
        images = np.column_stack([images[parents[best]], columns[best].astype(np.uint8)])
        values, free, in_guide = values[best], free[best], in_guide[parents[best]]

        promise = values + problem.bound(images, free, apart_from=_TANK if guide else None)
        if guide:
            if kind == _TANK:
                in_guide = guide.children[tanks_placed][in_guide, columns[best]]
                tanks_placed += 1
            promise += guide.to_gain[tanks_placed][in_guide]
        kept = np.flatnonzero(promise > to_beat)
        if len(kept) > width:
            ranked = kept[np.lexsort((-values[kept], -promise[kept]))]
            kept = ranked[:width]
            sweep.left_behind = max(sweep.left_behind, int(promise[ranked[width]]))
            if record:
                return sweep
        if record:
            renumbered = np.full(len(best), -1, np.int32)
            renumbered[kept] = np.arange(len(kept))
            children = np.full((count_before, problem.unpaired + 1), -1, np.int32)
            children[parents, columns] = renumbered[groups]
            sweep.layers.append(_Layer(children, parents, columns, gains))
        elif not len(kept):
            return sweep
        images, values, free, in_guide = images[kept], values[kept], free[kept], in_guide[kept]
    if len(values):
        sweep.value, sweep.images = int(values.max()), images[values.argmax()].tolist()
    return sweep


def _nothing_placed(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros((1, 0), np.uint8), problem.bits.sum(keepdims=True)


def _merge(values: np.ndarray, free: np.ndarray, waiting: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Groups partial pairings that have the same future. Gives the best of each group, and the group of each.

    The hash only brings equals together: a collision can split a group, but never joins two.
    """
    hashes = free
    for columns in waiting:
        hashes = hashes * _HASH_MULTIPLIER + columns.astype(np.uint64)
    order = np.argsort(hashes)
    starts = np.zeros(len(order), bool)
    starts[:1] = True
    for key in (free, *waiting):
        in_order = key[order]
        starts[1:] |= in_order[1:] != in_order[:-1]
    groups = np.empty(len(order), np.intp)
    groups[order] = np.cumsum(starts) - 1
    highest = np.maximum.reduceat(values[order], np.flatnonzero(starts))
    winners = np.flatnonzero(values == highest[groups])
    best = np.empty(len(highest), np.intp)
    best[groups[winners]] = winners
    return best, groups
