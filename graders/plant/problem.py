"""Pairing as a quadratic assignment, with upper bounds on what a partial pairing can still gain.

Rows are the reference's parts, in the order in which they are placed, and columns are the plant's components. The
last column stands for "no partner". Every method works on many partial pairings at once: `images` has a line for
each, with the columns of the rows placed so far, and `free` has its unused columns as bits.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Link(NamedTuple):
    """A connection between two rows, which earns `weight` if their columns are joined by the same medium."""

    source: int
    target: int
    medium: str
    weight: int


class Problem:
    """`gains[row, column]` is what a pair earns by itself, and is not negative."""

    def __init__(
        self,
        row_kinds: Sequence[str],
        column_kinds: Sequence[str],
        gains: np.ndarray,
        links: Sequence[Link],
        joined: Mapping[str, np.ndarray],
    ) -> None:
        self.row_kinds, self.column_kinds, self.joined = row_kinds, column_kinds, joined
        self.unpaired = len(column_kinds)
        self.bits = np.array([1 << column for column in range(self.unpaired)] + [0], np.uint64)
        self.columns = {
            kind: np.array([column for column, other in enumerate(column_kinds) if other == kind], np.intp)
            for kind in dict.fromkeys(row_kinds)
        }
        self.masks = {kind: self.bits[columns].sum() for kind, columns in self.columns.items()}
        self.gains = gains.copy()
        self.links = [link for link in links if link.source != link.target]
        for loop in (link for link in links if link.source == link.target):
            self.gains[loop.source] += loop.weight * joined[loop.medium].diagonal()

        self._successors = {medium: (table * self.bits).sum(axis=1) for medium, table in joined.items()}
        self._predecessors = {medium: (table.T * self.bits).sum(axis=1) for medium, table in joined.items()}
        self._last_neighbour = list(range(len(row_kinds)))
        for link in self.links:
            first, last = sorted((link.source, link.target))
            self._last_neighbour[first] = max(self._last_neighbour[first], last)

    def within(self, kind: str) -> "Problem":
        """The problem of the rows of one kind, and the links among them."""
        rows = [row for row, other in enumerate(self.row_kinds) if other == kind]
        links = [
            link._replace(source=rows.index(link.source), target=rows.index(link.target))
            for link in self.links
            if link.source in rows and link.target in rows
        ]
        return Problem([kind] * len(rows), self.column_kinds, self.gains[rows], links, self.joined)

    def waiting(self, placed: int) -> list[int]:
        """The placed rows that have a link to a row yet to come. The future depends on no other row's column."""
        return [row for row in range(placed) if self._last_neighbour[row] >= placed]

    def moves(self, row: int, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every way to place the row, as the index of a partial pairing and a column."""
        kind = self.row_kinds[row]
        columns = np.append(self.columns[kind], self.unpaired)
        allowed = (free[:, None] & self.bits[columns]) != 0
        allowed[:, -1] = np.bitwise_count(free & self.masks[kind]) < self.row_kinds[row:].count(kind)
        parents, choices = np.nonzero(allowed)
        return parents, columns[choices]

    def gain(self, row: int, images: np.ndarray, parents: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """What each of those moves earns."""
        total = self.gains[row, columns]
        for source, target, medium, weight in self.links:
            if target == row and source < row:
                total += weight * self.joined[medium][images[parents, source], columns]
            elif source == row and target < row:
                total += weight * self.joined[medium][columns, images[parents, target]]
        return total

    def bound(self, images: np.ndarray, free: np.ndarray, apart_from: str | None = None) -> np.ndarray:
        """The most that the other rows can add, leaving out what `within(apart_from)` would count."""
        placed = images.shape[1]
        spokes: Counter[tuple[int, bool, str, str, int]] = Counter()
        bundles: defaultdict[tuple[str, str, str, int], list[Link]] = defaultdict(list)
        for link in self.links:
            source, target, medium, weight = link
            source_kind, target_kind = self.row_kinds[source], self.row_kinds[target]
            if max(source, target) < placed or source_kind == target_kind == apart_from:
                continue
            if source < placed:
                spokes[source, True, target_kind, medium, weight] += 1
            elif target < placed:
                spokes[target, False, source_kind, medium, weight] += 1
            else:
                bundles[source_kind, target_kind, medium, weight].append(link)

        total = np.zeros(len(free), np.int64)
        for (row, outgoing, kind, medium, weight), count in spokes.items():
            neighbours = (self._successors if outgoing else self._predecessors)[medium] & self.masks[kind]
            total += np.int64(weight) * np.minimum(np.bitwise_count(neighbours[images[:, row]] & free), count)

        # The rest depends on the free columns alone, and many partial pairings share those.
        sets, which = np.unique(free, return_inverse=True)
        kinds = [kind for kind in dict.fromkeys(self.row_kinds[placed:]) if kind != apart_from]
        is_free = (sets[:, None] & self.bits) != 0
        shared = np.zeros(len(sets), np.int64)
        for kind in kinds:
            shared += self._pairs_bound(kind, placed, is_free)
        for links in bundles.values():
            shared += self._bundle_bound(links, sets, is_free)
        return total + shared[which]

    def _pairs_bound(self, kind: str, placed: int, is_free: np.ndarray) -> np.ndarray:
        """Each row at its best column, or each free column at its best row."""
        rows = [row for row in range(placed, len(self.row_kinds)) if self.row_kinds[row] == kind]
        gains = self.gains[rows][:, self.columns[kind]]
        return np.minimum(gains.max(axis=1, initial=0).sum(), is_free[:, self.columns[kind]] @ gains.max(axis=0))

    def _bundle_bound(self, links: list[Link], sets: np.ndarray, is_free: np.ndarray) -> np.ndarray:
        """Like links between rows yet to come: a free column serves no more of them than any row has."""
        count = np.full(len(sets), len(links))
        sources, targets = [link.source for link in links], [link.target for link in links]
        for near, far, table in ((sources, targets, self._successors), (targets, sources, self._predecessors)):
            columns = self.columns[self.row_kinds[near[0]]]
            neighbours = table[links[0].medium][columns] & self.masks[self.row_kinds[far[0]]]
            degrees = np.bitwise_count(sets[:, None] & neighbours)
            served = np.minimum(degrees, max(map(near.count, near))) * is_free[:, columns]
            count = np.minimum(count, served.sum(axis=1, dtype=np.int64))
        return count * links[0].weight
