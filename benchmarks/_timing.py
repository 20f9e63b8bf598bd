"""Timing and tables for all benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

Work = Callable[[], object]


def _samples(work: Work, seconds: float, clock: Callable[[], float]) -> list[float]:
    samples: list[float] = []
    deadline = time.perf_counter() + seconds
    while not samples or time.perf_counter() < deadline:
        started = clock()
        work()
        samples.append(clock() - started)
    return samples


def median_seconds(
    contenders: Mapping[str, Work],
    seconds_each: float = 1.5,
    rounds: int = 3,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """The median time of each, run back to back after one warm-up. They take turns, so that drift hits all alike."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for work in contenders.values():
        work()
    for _ in range(rounds):
        for name, work in contenders.items():
            samples[name] += _samples(work, seconds_each / rounds, clock)
    return {name: statistics.median(times) for name, times in samples.items()}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown that is also aligned for a terminal."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |", flush=True)
