"""A `python` call through `env.step`, beside a cold interpreter, cold bubblewrap and a bare fork."""

import contextlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

import assaygym
from assaygym.sandbox import tier_in_force

from ._timing import Work, median_seconds, print_table

LEDGER, BORE = "bam/gas-ledger-v0", "cad/bore-resize-v0"

# Forks once for each line that it reads. The child does nothing.
FORKER = """
import {modules}, gc, os, sys
gc.freeze()
for line in sys.stdin:
    os.waitpid(os.fork() or os._exit(0), 0)
    print(flush=True)
"""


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
        Program("print(1)", LEDGER, "numpy, h5py", "print(1)"),
        Program("numpy + h5py, read a file", LEDGER, "numpy, h5py", reading),
        Program("the gas ledger's solution", LEDGER, "numpy, h5py", solution),
    ]
    if importlib.util.find_spec("cadquery"):
        found.append(Program("cadquery, cut a box", BORE, "cadquery", cutting))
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
def bare_fork(program: Program) -> Iterator[Work]:
    command = [sys.executable, "-c", FORKER.format(modules=program.modules)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as forker:
        asking, answering = forker.stdin, forker.stdout
        assert asking and answering
        yield lambda: (asking.write(b"\n"), answering.read(1))


def latency_row(program: Program) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, bare_fork(program) as fork:
        for name, content in start(program.env_id).unwrapped.task.public.files.contents.items():
            Path(folder, name).write_bytes(content)
        contenders = {"cold python": cold(program, folder)} | {tier: stepping(program, tier) for tier in tiers()}
        if prefix := bubblewrap():
            contenders["cold bubblewrap"] = cold(program, folder, prefix)
        outputs = {name: work() for name, work in contenders.items()}
        if len(set(outputs.values())) != 1:
            raise RuntimeError(f"the contenders do not print the same for {program.name}: {outputs}")
        seconds = median_seconds(contenders | {"bare fork": fork})
    return {name: f"{1000 * each:.1f} ({seconds['cold python'] / each:.1f}x)" for name, each in seconds.items()}


def steps_per_second(steps: list[Work], seconds: float = 0.7) -> float:
    """With one thread for each env."""

    def count(step: Work) -> int:
        done = 0
        while time.perf_counter() < started + seconds:
            step()
            done += 1
        return done

    with ThreadPoolExecutor(len(steps)) as threads:
        started = time.perf_counter()
        return sum(threads.map(count, steps)) / (time.perf_counter() - started)


def median_rate(program: Program, tier: str, workers: int) -> float:
    steps = [stepping(program, tier) for _ in range(workers)]
    steps[0]()  # starts the zygote
    return sorted(steps_per_second(steps) for _ in range(3))[1]


def throughput_row(program: Program, tier: str) -> list[str]:
    """A lone worker's forks and exits run on the second core, so it is also measured in a process held to one."""
    one_core = (0, {min(os.sched_getaffinity(0))})
    with ProcessPoolExecutor(1, initializer=os.sched_setaffinity, initargs=one_core) as process:
        held = process.submit(median_rate, program, tier, 1).result()
    one, two = median_rate(program, tier, 1), median_rate(program, tier, 2)
    return [program.name, tier, f"{two:.0f}", f"{one:.0f} ({two / one:.2f}x)", f"{held:.0f} ({two / held:.2f}x)"]


def main() -> None:
    measured = programs()
    latencies = {program.name: latency_row(program) for program in measured}
    print_table(
        "Median ms a call, back to back (and the speed against a cold `python -c`)",
        ["Program", *latencies[measured[0].name]],
        ([name, *row.values()] for name, row in latencies.items()),
    )
    print_table(
        "Steps a second (and the gain of two workers over that)",
        ["Program", "Tier", "Two workers", "One worker", "One worker on one core"],
        (throughput_row(program, tier) for program in measured[1:] for tier in tiers()),
    )
