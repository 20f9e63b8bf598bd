"""A `python` call through `env.step`, beside a cold interpreter, cold bubblewrap and a bare fork."""

import contextlib
import importlib.util
import itertools
import json
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

import assaygym
from assaygym.sandbox import Libraries, pool, tier_in_force
from assaygym.sandbox.process import Process

from ._timing import Work, print_table, seconds_and_cpu_seconds

LEDGER, BORE = "bam/gas-ledger-v0", "cad/bore-resize-v0"

# Forks once for each line that it reads. The child does nothing.
FORKER = """
import {modules}, gc, os, sys
gc.freeze()
for line in sys.stdin:
    os.waitpid(os.fork() or os._exit(0), 0)
    print(flush=True)
"""
# The same, but the child runs the program, which its parent has run once. This shows what the program itself costs.
RUNNING_FORKER = """
import {modules}, gc, os, sys
if "OCP" in sys.modules:  # A child would wait for ever on threads that it did not inherit.
    sys.modules["OCP"].OSD.OSD_ThreadPool.DefaultPool_s(1)
sys.stdout = open(os.devnull, "w")
exec({code!r}, dict(__name__="__main__"))
gc.collect()
gc.freeze()
for line in sys.stdin:
    if os.waitpid(os.fork() or exec({code!r}, dict(__name__="__main__")) or os._exit(0), 0)[1]:
        break
    os.write(1, b"\\n")
"""
BARE, RUNNING = "Bare fork", "Fork that runs it"


@dataclass(frozen=True)
class Program:
    name: str
    env_id: str
    modules: str
    code: str


def start(env_id: str, tier: str = "auto") -> Any:
    """An episode that is long enough never to end here."""
    env = gym.make(env_id, sandbox=tier, max_turns=10**6, limits=assaygym.Limits(episode_seconds=10**6))
    env.reset(seed=0)
    return env


def programs() -> list[Program]:
    ledger = start(LEDGER).unwrapped
    first_file = next(iter(ledger.task.public.files.contents))
    reading = f"import h5py, numpy as np\nprint(np.nansum(h5py.File({first_file!r})['gas_flow_leading'][:]))"
    solution = ledger.solution()[0].removeprefix("```python\n").rpartition("```")[0]
    cutting = (
        "import cadquery as cq\nprint(cq.Workplane().box(9, 9, 9).cut(cq.Workplane().box(3, 3, 20)).val().Volume())"
    )
    found = [
        Program("`print(1)`", LEDGER, "numpy, h5py", "print(1)"),
        Program("numpy and h5py, reading a file", LEDGER, "numpy, h5py", reading),
        Program("The gas ledger's whole solution", LEDGER, "numpy, h5py", solution),
    ]
    if importlib.util.find_spec("cadquery"):
        found.append(Program("cadquery, cutting a box", BORE, "cadquery", cutting))
    return found


def tiers() -> list[str]:
    working = []
    for tier in ("namespaces", "landlock"):
        with contextlib.suppress(assaygym.SandboxError):
            working.append(tier_in_force(tier))
    return working or [tier_in_force()]


def stepping(program: Program, tier: str) -> Work:
    env = start(program.env_id, tier)
    action = f"<tool_call>{json.dumps({'name': 'python', 'arguments': {'code': program.code}})}</tool_call>"
    return lambda: env.step(action)[0]


def cold(program: Program, folder: str, prefix: tuple[str, ...] = ()) -> Work:
    command = [*prefix, sys.executable, "-c", program.code]
    return lambda: subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def bubblewrap() -> tuple[str, ...]:
    """The command's first words, or none where it does not work."""
    prefix = ("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev")
    works = shutil.which("bwrap") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0
    return prefix if works else ()


@contextlib.contextmanager
def forking(script: str, program: Program, folder: str) -> Iterator[Work]:
    command = [sys.executable, "-c", script.format(modules=program.modules, code=program.code)]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as forker:

        def fork() -> None:
            assert forker.stdin and forker.stdout
            forker.stdin.write(b"\n")
            if not forker.stdout.read(1):
                raise RuntimeError(f"a plain fork could not run {program.name}")

        yield fork


def measure(program: Program) -> dict[str, tuple[float, float]]:
    """Returns the median seconds and the mean CPU seconds of a call, for each way to run the program."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as forkers:
        for name, content in start(program.env_id).unwrapped.task.public.files.contents.items():
            Path(folder, name).write_bytes(content)
        contenders = {"Cold Python": cold(program, folder)}
        if prefix := bubblewrap():
            contenders["Cold bubblewrap"] = cold(program, folder, prefix)
        contenders |= {f"`{tier}`": stepping(program, tier) for tier in tiers()}
        outputs = {name: work() for name, work in contenders.items()}
        if len(set(outputs.values())) != 1:
            raise RuntimeError(f"the contenders do not print the same for {program.name}: {outputs}")
        for name, script in ((BARE, FORKER), (RUNNING, RUNNING_FORKER)):
            contenders[name] = forkers.enter_context(forking(script, program, folder))
            contenders[name]()
        return seconds_and_cpu_seconds(contenders, seconds_each=1.0, rounds=2 if program.env_id == BORE else 4)


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.02 else 0}f}"


def time_row(seconds: Mapping[str, float]) -> list[str]:
    """Formats the times. Each tier's is followed by its ratios to the two plain forks."""
    return [
        milliseconds(each)
        + (f" ({each / seconds[BARE]:.1f}×, {each / seconds[RUNNING]:.1f}×)" if name.startswith("`") else "")
        for name, each in seconds.items()
    ]


def steps_per_second(steps: list[Work], seconds: float = 0.3) -> float:
    """Runs each env in a thread of its own."""

    def count(step: Work) -> int:
        done = 0
        while time.perf_counter() < started + seconds:
            step()
            done += 1
        return done

    with ThreadPoolExecutor(len(steps)) as threads:
        started = time.perf_counter()
        return sum(threads.map(count, steps)) / (time.perf_counter() - started)


def worker_rates(program: Program, tier: str) -> tuple[float, float]:
    """Returns the steps a second of two workers, and of one."""
    steps = [stepping(program, tier) for _ in range(2)]
    two, one = zip(*[(steps_per_second(steps), steps_per_second(steps[:1])) for _ in range(3)], strict=True)
    return statistics.median(two), statistics.median(one)


def children_per_second(forkers: Sequence[socket.socket], count: int = 8) -> float:
    """Asks for several children at once, and waits until all are ready for a call. Their exits are not timed."""
    started = time.perf_counter()
    children = [Process(control) for control in itertools.islice(itertools.cycle(forkers), count)]
    for child in children:
        child.channel.recv(1)
    seconds = time.perf_counter() - started
    for child in children:
        child.end()
        child.let_go()
    return count / seconds


def fork_rates(libraries: Libraries, tier: str) -> tuple[float, float]:
    """Returns the children a second from all the forkers that the steps above have started, and from one of them."""
    forkers = list(pool.current()._current_site().zygotes[tier, libraries].forkers)
    every, one = zip(*[(children_per_second(forkers), children_per_second(forkers[:1])) for _ in range(5)], strict=True)
    return statistics.median(every), statistics.median(one)


def rate_row(name: str, rates: list[tuple[float, float]]) -> list[str]:
    """Formats a rate on each tier, and its ratio to the rate that it is compared with."""
    return [name, ", ".join(f"{rate:.0f}" for rate, _ in rates), ", ".join(f"{a / b:.1f}×" for a, b in rates)]


def main() -> None:
    measured = programs()
    times = {program.name: measure(program) for program in measured}
    for column, title in enumerate(["Median ms a call", "CPU ms a call"]):
        print_table(
            "Back to back, with each tier's ratios to a bare fork and to a fork that runs the program",
            [title, *times[measured[0].name]],
            ([name, *time_row({way: pair[column] for way, pair in row.items()})] for name, row in times.items()),
        )
    on_tiers = ", ".join(f"`{tier}`" for tier in tiers())
    print_table(
        "Workers are threads of one process",
        [f"Steps a second ({on_tiers})", "Two workers", "Against one worker"],
        (rate_row(program.name, [worker_rates(program, tier) for tier in tiers()]) for program in measured[1:]),
    )
    library_sets: list[Libraries] = ["numpy", "cadquery"] if measured[-1].env_id == BORE else ["numpy"]
    print_table(
        "Eight children are asked for at once",
        [f"Children a second ({on_tiers})", "All forkers", "Against one forker"],
        (rate_row(name, [fork_rates(name, tier) for tier in tiers()]) for name in library_sets),
    )
