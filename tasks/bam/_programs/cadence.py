"""The audit of one process file's sampling."""

from typing import Any

import numpy as np

from ...mistakes import mistake
from .reading import Array, fill_values, load, read_ticks, read_values, tick_nanoseconds
from .response import FILES, VARIABLES, respond


def timestamps(path: str) -> list[int]:
    return [int(tick) for tick in read_ticks(path)]


def end_ticks(ticks: list[int]) -> tuple[int, int]:
    return ticks[0], ticks[-1]


def largest_step(steps: list[int]) -> tuple[int, int]:
    return max(steps), steps.index(max(steps))


def in_nanoseconds(path: str, step: int) -> int:
    return step * tick_nanoseconds(path)


def count_nonpositive(steps: list[int]) -> int:
    return sum(step <= 0 for step in steps)


def missing_rows(path: str, name: str) -> Array:
    return np.isnan(read_values(path, name))


def ends_empty(masks: list[Array]) -> bool:
    return all(bool(mask[-1]) for mask in masks)


def pass_audit(path: str) -> dict[str, Any]:
    ticks = timestamps(path)
    steps = np.diff(ticks).tolist()
    first, last = end_ticks(ticks)
    result: dict[str, Any] = {"sample_count": len(ticks), "first_tick": first, "last_tick": last}
    largest: list[Any] = [None, None, None]
    if max(steps, default=0) > 0:
        step, left = largest_step(steps)
        largest = [in_nanoseconds(path, step), left, left + 2 == len(ticks)]
    result.update(zip(["largest_interval_" + end for end in ("ns", "left_index", "is_final")], largest, strict=True))
    result["nonpositive_intervals"] = count_nonpositive(steps)
    masks = {name: missing_rows(path, name) for name in VARIABLES}
    result["missing_counts"] = {name: int(mask.sum()) for name, mask in masks.items()}
    result["final_row_all_missing"] = ends_empty(list(masks.values()))
    return result


def main() -> None:
    """Take the differences of the log's timestamps, and summarise those intervals. If a file or a variable is missing,
    report that in place of an answer.
    """
    respond(lambda: pass_audit(FILES[0]))


@mistake(
    "Gives the right row of the largest interval, not its left.", instead_of=largest_step, when="positive_interval"
)
def right_index(steps: list[int]) -> tuple[int, int]:
    return max(steps), steps.index(max(steps)) + 1


@mistake("Drops the last row because it holds no values.", instead_of=timestamps, when="empty_last_row")
def drops_empty_row(path: str) -> list[int]:
    return read_ticks(path)[:-1].tolist()


@mistake("Reports the interval in microseconds.", instead_of=in_nanoseconds, when="positive_interval")
def wrong_time_unit(path: str, step: int) -> int:
    return step * tick_nanoseconds(path) // 1000


@mistake("Counts the zeros of an idle channel as missing.", instead_of=missing_rows, when="dropout")
def zeros_as_missing(path: str, name: str) -> Array:
    return np.nan_to_num(read_values(path, name)) == 0


@mistake("Counts NaN and fill values, but not infinities.", instead_of=missing_rows, when="infinite")
def overlooks_infinities(path: str, name: str) -> Array:
    raw, attrs = load(path, name)
    return np.isnan(raw) | np.isin(raw, fill_values(attrs))


@mistake("Sorts the timestamps first.", instead_of=timestamps, when="stray_last_tick")
def sorts_rows(path: str) -> list[int]:
    return sorted(read_ticks(path).tolist())


@mistake("Removes repeated timestamps.", instead_of=timestamps, when="repeated")
def drops_repeated_ticks(path: str) -> list[int]:
    return list(dict.fromkeys(read_ticks(path).tolist()))


@mistake(
    "Passes the ticks through floats, which lose their last digits.", instead_of=timestamps, when="inexact_as_float"
)
def float_ticks(path: str) -> list[int]:
    return [int(tick) for tick in read_ticks(path).astype(float)]


@mistake("Reports the least and greatest ticks, not the first and last.", instead_of=end_ticks, when="stray_last_tick")
def extremes_for_ends(ticks: list[int]) -> tuple[int, int]:
    return min(ticks), max(ticks)


@mistake("Takes the last of equally large intervals.", instead_of=largest_step, when="equal_gaps")
def last_of_equal_gaps(steps: list[int]) -> tuple[int, int]:
    return max(steps), len(steps) - 1 - steps[::-1].index(max(steps))


@mistake("Lets a backward step count as the largest interval.", instead_of=largest_step, when="backward")
def largest_by_magnitude(steps: list[int]) -> tuple[int, int]:
    return max(map(abs, steps)), int(np.abs(steps).argmax())


@mistake("Counts backward steps, but not repeated ticks.", instead_of=count_nonpositive, when="repeated")
def counts_negative_only(steps: list[int]) -> int:
    return sum(step < 0 for step in steps)


@mistake("Calls the last row empty if any channel is missing in it.", instead_of=ends_empty, when="partial_last_row")
def any_for_all(masks: list[Array]) -> bool:
    return any(mask[-1] for mask in masks)


@mistake("Assumes that every process file counts in nanoseconds.", instead_of=in_nanoseconds, when="other_time_unit")
def assumes_nanoseconds(path: str, step: int) -> int:
    return step
