"""What a lasting process costs: a notebook's later cell, its memory while idle, and one exchange of a dialogue."""

import contextlib
import os
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from assaygym import sandbox
from assaygym.sandbox import NO_FILES, Call, Libraries, Notebook

from ._timing import median_seconds, print_table
from .sandbox import tiers

IDLE_NOTEBOOKS = 256
USUAL_OPEN_FILES = 1024
CELL = "import numpy as np\nvalues = np.linspace(0, 1, 1000)\nprint(values.mean())"


def cell_row(tier: sandbox.Tier) -> list[str]:
    with contextlib.closing(Notebook(tier=tier)) as notebook:
        fresh, later = median_seconds(
            {
                "fresh": lambda: sandbox.run(Call(CELL, echo=True), tier=tier),
                "later": lambda: notebook.run(CELL, NO_FILES, 30),
            }
        ).values()
    return [f"{1000 * fresh:.2f}", f"{1000 * later:.2f} ({later / fresh:.2f} of it)"]


def own_mb(pid: int) -> float:
    """The pages that no other process shares, and the page tables."""
    lines = [
        line for name in ("smaps_rollup", "status") for line in Path(f"/proc/{pid}/{name}").read_text().split("\n")
    ]
    return sum(int(line.split()[1]) for line in lines if line.startswith(("Private_", "VmPTE"))) / 1024


def idle_mb(tier: sandbox.Tier, libraries: Libraries) -> str:
    with contextlib.ExitStack() as cleanup:
        usual = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (USUAL_OPEN_FILES, usual[1]))
        cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, usual)
        pids = []
        for _ in range(IDLE_NOTEBOOKS):
            notebook = cleanup.enter_context(contextlib.closing(Notebook(libraries, tier=tier)))
            if (result := notebook.run(CELL, NO_FILES, 30)).ending != "ok":
                raise RuntimeError(result.output)
            assert notebook._execution
            pids.append(notebook._execution._meter.pid)
        return f"{max(map(own_mb, pids)):.1f}"


def exchange_row(tier: sandbox.Tier, count: int = 10_000) -> list[str]:
    def talk(exchange: Callable[[bytes], bytes]) -> tuple[float, float]:
        reading, times, started = os.urandom(64), [], time.thread_time()
        for _ in range(count):
            before = time.perf_counter()
            exchange(reading)
            times.append(time.perf_counter() - before)
        return statistics.median(times), time.thread_time() - started

    result, timing = sandbox.converse(Call("", collect="def collect(namespace, data): return data"), talk, tier=tier)
    assert timing, result.output
    median, host_seconds = timing
    return [f"{1e6 * median:.0f}", f"{1e6 * (host_seconds + result.cpu_seconds) / count:.0f}"]


def main() -> None:
    offered: list[sandbox.Tier] = tiers()  # type: ignore[assignment]
    print_table("Median ms", ["Tier", "A fresh call", "A later cell"], ([tier, *cell_row(tier)] for tier in offered))
    print_table(
        f"The most MB of its own in any of {IDLE_NOTEBOOKS} idle notebooks, within {USUAL_OPEN_FILES} open files",
        ["Tier", "numpy", "scipy"],
        ([tier, idle_mb(tier, "numpy"), idle_mb(tier, "scipy")] for tier in offered),
    )
    print_table(
        "µs for an exchange of 64 bytes each way",
        ["Tier", "Median by the clock", "CPU time of both sides"],
        ([tier, *exchange_row(tier)] for tier in offered),
    )
