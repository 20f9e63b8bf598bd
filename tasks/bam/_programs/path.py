"""The geometry of one pass's path."""

from typing import Any

import numpy as np

from ...mistakes import mistake
from .reading import Array, read_ticks, read_values, tick_nanoseconds
from .response import FILES, respond


def vertex_rows(state: Array, coords: Array) -> Array:
    return np.flatnonzero((state == 1) & ~np.isnan(coords).any(axis=1))


def gaps_ns(path: str, rows: Array) -> Array:
    return np.diff(read_ticks(path)[rows]) * tick_nanoseconds(path)


def is_included(gaps: Array, rows: Array, state: Array) -> Array:
    return (gaps > 0) & (gaps <= 16 * 10**6)


def polyline_length(points: Array, included: Array) -> float:
    steps = points[1:] - points[:-1]
    return float(np.linalg.norm(steps[included], axis=1).sum())


def displacement(points: Array, included: Array) -> float | None:
    return float(np.linalg.norm(points[-1] - points[0])) if len(points) else None


def pass_path(path: str) -> dict[str, Any]:
    state, coords = read_values(path, "arc_on"), read_values(path, "tcp_coords")
    rows = vertex_rows(state, coords)
    included = is_included(gaps_ns(path, rows), rows, state)
    points = np.nan_to_num(coords[rows])
    result: dict[str, Any] = {"vertex_count": len(rows), "included_segments": int(included.sum())}
    result["excluded_segments"] = len(included) - result["included_segments"]
    result["polyline_length_mm"] = polyline_length(points, included)
    result["endpoint_displacement_mm"] = displacement(points, included)
    return result


def main() -> None:
    """Select the rows that are the path's vertices, and measure the polyline through them. If a file or a variable is
    missing, report that in place of an answer.
    """
    respond(lambda: pass_path(FILES[0]))


@mistake("Follows the torch while the arc is off, too.", instead_of=vertex_rows, when="moves_without_arc")
def no_gating(state: Array, coords: Array) -> Array:
    return np.flatnonzero(~np.isnan(coords).any(axis=1))


@mistake("Reports the length of the path as the displacement.", instead_of=displacement, when="curved")
def length_for_displacement(points: Array, included: Array) -> float | None:
    return polyline_length(points, included) if len(points) else None


@mistake("Measures the path in the x-y plane.", instead_of=polyline_length, when="weld")
def planar_length(points: Array, included: Array) -> float:
    steps = points[1:, :2] - points[:-1, :2]
    return float(np.linalg.norm(steps[included], axis=1).sum())


@mistake("Takes a row for a vertex if its x is present.", instead_of=vertex_rows, when="axis_lost")
def checks_one_axis(state: Array, coords: Array) -> Array:
    return np.flatnonzero((state == 1) & ~np.isnan(coords[:, 0]))


@mistake("Takes any positive state for a burning arc.", instead_of=vertex_rows, when="other_state")
def any_positive_state(state: Array, coords: Array) -> Array:
    return np.flatnonzero((state > 0) & ~np.isnan(coords).any(axis=1))


@mistake("Joins vertices across gaps of any length.", instead_of=is_included, when="two_positions_lost")
def no_gap_rule(gaps: Array, rows: Array, state: Array) -> Array:
    return gaps > 0


@mistake("Excludes a gap of exactly 16 ms.", instead_of=is_included, when="gap_on_the_limit")
def strict_gap_limit(gaps: Array, rows: Array, state: Array) -> Array:
    return (gaps > 0) & (gaps < 16 * 10**6)


@mistake("Includes segments whose ends share a tick.", instead_of=is_included, when="repeated")
def includes_repeated_ticks(gaps: Array, rows: Array, state: Array) -> Array:
    return (gaps >= 0) & (gaps <= 16 * 10**6)


@mistake("Includes segments over which the clock steps back.", instead_of=is_included, when="backward")
def includes_backward_ticks(gaps: Array, rows: Array, state: Array) -> Array:
    return (gaps != 0) & (gaps <= 16 * 10**6)


@mistake("Excludes a segment if the arc state drops between its vertices.", instead_of=is_included, when="flicker")
def checks_rows_between(gaps: Array, rows: Array, state: Array) -> Array:
    unbroken = np.diff(np.cumsum(state != 1)[rows]) == 0
    return (gaps > 0) & (gaps <= 16 * 10**6) & unbroken


@mistake(
    "Subtracts float seconds, in which some 16 ms gaps come out too long.",
    instead_of=gaps_ns,
    when="limit_lost_in_floats",
)
def float_seconds(path: str, rows: Array) -> Array:
    seconds = read_ticks(path)[rows] * (tick_nanoseconds(path) / 1e9)
    return np.diff(seconds) * 1e9


@mistake("Assumes that every robot file counts in milliseconds.", instead_of=gaps_ns, when="other_time_unit")
def assumes_milliseconds(path: str, rows: Array) -> Array:
    return np.diff(read_ticks(path)[rows]) * 10**6


@mistake("Adds up the included segments for the displacement.", instead_of=displacement, when="moves_in_excluded")
def displacement_of_included(points: Array, included: Array) -> float | None:
    return float(np.linalg.norm(np.diff(points, axis=0)[included].sum(axis=0))) if len(points) else None


@mistake("Reports a displacement of zero where there is no vertex.", instead_of=displacement, when="no_arc")
def zero_for_null(points: Array, included: Array) -> float | None:
    return float(np.linalg.norm(points[-1] - points[0])) if len(points) else 0.0
