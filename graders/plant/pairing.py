"""Pairs components so as to maximise completeness, then no_inventions, then measures.

One more pair never lowers the first two, so each kind pairs as many as it can, and both are then sums over pairs and
connections. Integer weights rank them in one objective. Measures is a ratio whose denominator depends on which parts
stay unpaired, so it is maximised by Dinkelbach's iteration.
"""

from collections import Counter

import numpy as np

from .graph import Plant
from .problem import Link, Problem
from .search import best_images
from .wanted import Reference


def pair(reference: Reference, plant: Plant) -> dict[str, str]:
    """The plant's id for each part of the reference that has a partner."""
    parts = _in_search_order(reference)
    ordered = Reference(tuple(reference.parts[index] for index in parts), reference.connections, reference.optional)
    counts = np.array([len(part.measures) for part in ordered.parts])
    hits = np.zeros((len(parts), len(plant.components)), np.int64)
    for row, part in enumerate(ordered.parts):
        measures = part.measures.items()
        for column, component in enumerate(plant.components):
            if component.kind == part.kind:
                hits[row, column] = sum(measure.admits(component.values.get(name)) for name, measure in measures)

    right, checked = 1, 1
    best: list[tuple[int, int]] | None = None
    while True:
        # Among equal ratios, the pairing that checks more values wins.
        merit = (hits * checked - counts[:, None] * right) * (counts.sum() + 1) + counts[:, None]
        images = best_images(_problem(ordered, plant, merit))
        pairs = [(row, column) for row, column in enumerate(images) if column < len(plant.components)]
        now_right, now_checked = sum(hits[cell] for cell in pairs), sum(counts[row] for row, _ in pairs)
        settled = best is not None and now_right * checked <= right * now_checked
        best, right, checked = pairs, now_right, now_checked
        if settled or right == checked or not _denominator_varies(reference, plant):
            return {ordered.parts[row].id: plant.components[column].id for row, column in best}


def _denominator_varies(reference: Reference, plant: Plant) -> bool:
    short = Counter(part.kind for part in reference.parts) - Counter(component.kind for component in plant.components)
    return any(len({len(part.measures) for part in reference.parts if part.kind == kind}) > 1 for kind in short)


def _problem(reference: Reference, plant: Plant, merit: np.ndarray) -> Problem:
    required_parts = np.array([part.required for part in reference.parts])
    required_connections = len(reference.required_connections)
    merit = merit - merit.min()  # the number of pairs is fixed, so a shift changes nothing
    no_inventions_step = int(merit.max()) * len(reference.parts) + 1
    completeness_step = no_inventions_step * (len(reference.connections) + 1)
    part_weight = completeness_step * max(1, required_connections)
    connection_weight = completeness_step * max(1, int(required_parts.sum()))

    rows = {part.id: row for row, part in enumerate(reference.parts)}
    links = []
    for connection in reference.connections:
        weight = no_inventions_step + (0 if connection in reference.optional else connection_weight)
        links.append(Link(rows[connection.source], rows[connection.target], connection.medium, weight))

    columns = {component.id: column for column, component in enumerate(plant.components)}
    joined = {link.medium: np.zeros((len(columns) + 1,) * 2, bool) for link in links}
    for source, target, medium in plant.connections:
        if medium in joined:
            joined[medium][columns[source], columns[target]] = True

    gains = np.zeros((len(rows), len(columns) + 1), np.int64)
    gains[:, :-1] = merit + required_parts[:, None] * part_weight
    kinds = [part.kind for part in reference.parts]
    return Problem(kinds, [component.kind for component in plant.components], gains, links, joined)


def _in_search_order(reference: Reference) -> list[int]:
    """An order in which few parts at a time wait for a neighbour: the search's cost grows with their number.

    The gas consumers come first, as every tank leads to them. Then come the tanks, each with what hangs on it.
    """
    rows = {part.id: row for row, part in enumerate(reference.parts)}
    neighbours: list[set[int]] = [set() for _ in rows]
    for source, target, _ in reference.connections:
        if source != target:
            neighbours[rows[source]].add(rows[target])
            neighbours[rows[target]].add(rows[source])
    tanks = {row for row, part in enumerate(reference.parts) if part.kind == "digester"}
    order = [row for row in rows.values() if row not in tanks and not neighbours[row] & tanks]
    for tank in _narrow_walk({tank: neighbours[tank] & tanks for tank in sorted(tanks)}):
        order += [tank, *sorted(neighbours[tank] - tanks - set(order))]
    return order


def _narrow_walk(neighbours: dict[int, set[int]]) -> list[int]:
    """Greedily takes the node that leaves the fewest waiting, and of those the one with the least left to visit."""
    walk: list[int] = []
    ahead = {node: set(others) for node, others in neighbours.items()}

    def cost(node: int) -> tuple[int, int, int]:
        behind = neighbours[node] - ahead[node]
        released = sum(len(ahead[other]) == 1 for other in behind)
        return bool(ahead[node]) - released, -len(behind), len(ahead[node])

    while len(walk) < len(neighbours):
        walk.append(min((node for node in neighbours if node not in walk), key=cost))
        for other in neighbours[walk[-1]]:
            ahead[other].discard(walk[-1])
    return walk
