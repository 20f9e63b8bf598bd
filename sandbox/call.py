"""The plain data that goes into the sandbox and comes out of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal

Tier = Literal["auto", "namespaces", "landlock"]
Libraries = Literal["numpy", "scipy", "cadquery"]
Ending = Literal["ok", "error", "crash", "time", "memory", "scratch"]

#: What a program can import besides the standard library, as the prompt names it.
IMPORTABLE: Mapping[Libraries, tuple[str, ...]] = {
    "numpy": ("numpy", "h5py"),
    "scipy": ("numpy", "h5py", "scipy", "sympy", "mpmath"),
    "cadquery": ("numpy", "cadquery", "OCP"),
}


class SandboxError(RuntimeError):
    """Raised for a fault of ours or of the machine, and never of the submitted code. The episode then has no score."""


@dataclass(frozen=True)
class Limits:
    """What the model's code may use. Seconds are CPU seconds.

    `seconds`, `memory_mb`, `output_bytes` and `scratch_mb` apply to each call. The others limit the size of an action,
    the calls in a turn, and the CPU time of a whole episode.
    """

    seconds: float = 30
    memory_mb: int = 1024
    output_bytes: int = 16384
    scratch_mb: int = 64
    action_bytes: int = 1 << 20
    calls_per_turn: int = 8
    episode_seconds: float = 120

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            kinds, noun = ((int,), "whole number") if limit.type is int else ((int, float), "number")
            if type(value) not in kinds or not 0 < value < math.inf:
                raise ValueError(f"the limit {limit.name} must be a positive {noun}, not {value!r}")


@dataclass(frozen=True, eq=False)
class Files:
    """Read-only files, by their path relative to the working directory. Calls that share this object share one copy."""

    contents: Mapping[str, bytes | Path] = field(default_factory=dict)


NO_FILES = Files()


@dataclass(frozen=True)
class Call:
    """One program, run as `__main__` in a fresh interpreter state.

    `collect` is the source of a module that defines `collect(namespace, data) -> bytes`. It runs in the same process
    once `code` has ended well, with the program's globals and `data`. The program can forge what it returns.
    """

    code: str
    libraries: Libraries = "numpy"
    files: Files = NO_FILES
    modules: Mapping[str, str] = field(default_factory=dict)  # importable source by path, as "kit/__init__.py"
    collect: str = ""
    data: bytes = b""
    echo: bool = False  # print the value of a last bare expression


@dataclass(frozen=True)
class Result:
    """How a call ended. `output` is what the model is shown: stdout, then stderr, then a line on any limit or crash."""

    ending: Ending
    stdout: str
    output: str
    collected: bytes | None
    cpu_seconds: float
    figures: tuple[bytes, ...] = ()  # PNG files, from a notebook's cell
