"""Timing and tables for all benchmarks."""

import contextlib
import os
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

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


def _descendants_cpu_seconds() -> float:
    """Returns the CPU time of all the processes below this one, living or reaped, to the nearest tick."""
    fields = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields[int(path.parent.name)] = path.read_bytes().rpartition(b") ")[2].split()
    family = [os.getpid()]
    for parent in family:
        family += [pid for pid in fields if int(fields[pid][1]) == parent]
    # Fields 11 and 12 are a process's own ticks, and 13 and 14 those of the children that it has reaped.
    ticks = fields[family[0]][13:15] + [each for pid in family[1:] for each in fields[pid][11:15]]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def seconds_and_cpu_seconds(
    contenders: Mapping[str, Work], seconds_each: float, rounds: int
) -> dict[str, tuple[float, float]]:
    """Returns the median time of each, back to back, and its mean CPU time over all the processes that it uses.

    They take turns. A pause after each turn lets work in the background finish, so that it is counted too.
    """
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    cpu_seconds = dict.fromkeys(contenders, 0.0)
    for _ in range(rounds):
        for name, work in contenders.items():
            before = _descendants_cpu_seconds() + time.process_time()
            samples[name] += _samples(work, seconds_each / rounds, time.perf_counter)
            time.sleep(0.05)
            cpu_seconds[name] += time.process_time() + _descendants_cpu_seconds() - before
    return {name: (statistics.median(times), cpu_seconds[name] / len(times)) for name, times in samples.items()}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown that is also aligned for a terminal."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) + " |", flush=True)
