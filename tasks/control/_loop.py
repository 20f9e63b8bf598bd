"""Closes the loop between a plant on the host and a controller's program. Only readings and commands cross."""

import csv
import inspect
import io
import marshal
import math
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Any

from ...graders.runner import Runner
from ...sandbox import NO_FILES, Call, Files, Result
from . import _collect

#: What the sensors show at one step, under the same names at every step. The numbers are Python's own, not numpy's.
#: A list reaches the controller as an array, and keeps its length. None says that there is no value at this step.
Reading = dict[str, float | list[float] | None]
#: The controller as a plant sees it. Its commands are finite and of the right number, but of any size: clip them.
Control = Callable[[Reading], tuple[float, ...]]

_COLLECT = inspect.getsource(_collect)


@dataclass(frozen=True)
class Run:
    """One scenario played to its end. `trace` is for the plot alone, so it may hold the true state.

    `error` is positive and finite whatever the commands were. Cap it, so that one upset cannot decide the measure.
    """

    error: float
    trace: Any = None


#: Plays one scenario from its start, with the same noise each time. It may be called again, and from several threads.
Scenario = Callable[[Control], Run]


@dataclass(frozen=True)
class Played:
    """What came of a program in one scenario. `run` is None if it failed, and then `result.output` says why."""

    result: Result
    run: Run | None
    steps: Sequence[tuple[Reading, tuple[float, ...]]]


class _BadCommands(Exception):
    pass


@dataclass(frozen=True)
class Loop:
    """A drawn plant with its scenarios. `trial(n)` is that of an episode's nth trial run, from 1, and is never judged.

    `commands` names what a controller returns, as columns of the log. A controller in the sandbox can read `files`.
    """

    commands: tuple[str, ...]
    judged: Sequence[Scenario]
    trial: Callable[[int], Scenario]
    files: Files = NO_FILES

    def play(self, code: str, scenario: Scenario, runner: Runner) -> Played:
        """Runs the model's program in a fresh process of the sandbox."""
        steps: list[tuple[Reading, tuple[float, ...]]] = []

        def talk(exchange: Callable[[bytes], bytes]) -> Run | str:
            steps.clear()

            def control(reading: Reading) -> tuple[float, ...]:
                commands = self._ask(exchange, reading)
                steps.append((reading, commands))
                return commands

            try:
                return scenario(control)
            except _BadCommands as fault:
                return str(fault)

        result, ending = runner.converse(Call(code, "scipy", self.files, collect=_COLLECT), talk)
        if isinstance(ending, str):
            return Played(replace(result, ending="error", output=f"{result.output}\n{ending}".strip()), None, steps)
        return Played(result, ending, steps)

    def play_ours(self, code: str, scenario: Scenario) -> Run:
        """Runs a program of our own, which reads no files, on the host. Never give it a model's."""
        namespace: dict[str, Any] = {"__name__": "__main__"}
        exec(code, namespace)
        return scenario(lambda reading: self._ask(lambda data: _collect.collect(namespace, data), reading))

    def measure_ours(self, code: str) -> float:
        """What a program of our own would get if it were submitted. Marks come from this."""
        return measure_of([self.play_ours(code, scenario) for scenario in self.judged])

    def log(self, played: Played) -> bytes:
        """A CSV file with a row for each step: what the controller was given, and what it returned."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow([*_columns(played.steps[0][0]), *self.commands])
        for reading, commands in played.steps:
            values = [*_columns(reading).values(), *commands]
            writer.writerow(["nan" if value is None else f"{value:.10g}" for value in values])
        return text.getvalue().encode()

    def _ask(self, exchange: Callable[[bytes], bytes], reading: Reading) -> tuple[float, ...]:
        count = len(self.commands)
        reply = exchange(marshal.dumps((count, reading)))
        if len(reply) != 8 * count:
            raise _BadCommands(f"The controller did not return {count} numbers.")
        commands = struct.unpack(f"{count}d", reply)
        if not all(map(math.isfinite, commands)):
            raise _BadCommands(f"step must return finite numbers, but it returned {list(commands)}.")
        return commands


def measure_of(runs: Sequence[Run]) -> float:
    """The geometric mean, in which halving any one scenario's error counts the same."""
    return geometric_mean(run.error for run in runs)


def _columns(reading: Reading) -> Mapping[str, float | None]:
    columns: dict[str, float | None] = {}
    for name, value in reading.items():
        if isinstance(value, list):
            columns |= {f"{name}_{number}": item for number, item in enumerate(value, 1)}
        else:
            columns[name] = value
    return columns
