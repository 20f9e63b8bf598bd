"""Keeps this process's zygotes, chooses the tier of isolation, and decides whose fault a failure is."""

import atexit
import contextlib
import functools
import math
import os
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import get_args

from . import preflight
from .bytecode import request_for
from .call import Call, Libraries, Limits, Result, SandboxError, Tier
from .execution import Execution
from .process import ZygoteLost
from .slots import Slots
from .staging import Staging
from .workspace import Workspace
from .zygote import Fault, Zygote

_TIERS = ("namespaces", "landlock")
DEFAULT_LIMITS = Limits()
_MOST_FAULTS = 4
_MOST_LOSSES = 16  # of a zygote, in one call
_ADVICE = (
    "It needs Linux on x86-64 or aarch64, with either user namespaces or Landlock (Linux 5.13 or later). "
    "Elsewhere, use the project's Dockerfile: see docs/sandbox.md."
)


@functools.cache
def concurrency() -> int:
    """Returns how many short calls run at once: one for each core that this process may use, and at least two."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # no quota is set
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text(encoding="utf-8").split())
        cores = min(cores, math.ceil(quota / period))
    return max(cores, 2)


def _outlast_losses(execute: Callable[[], Result]) -> Result:
    for _ in range(_MOST_LOSSES):
        with contextlib.suppress(ZygoteLost):
            return execute()
    raise SandboxError(
        "The sandbox could not run the call: something keeps killing its zygote, such as a lack of memory"
    )


class _Site:
    """A workspace and the zygotes that live in it."""

    def __init__(self) -> None:
        self.workspace = Workspace()
        self.staging = Staging(self.workspace)
        self.zygotes: dict[tuple[str, Libraries], Zygote] = {}

    def close(self) -> None:
        for zygote in list(self.zygotes.values()):
            zygote.close()
        self.workspace.close()


class Pool:
    def __init__(self) -> None:
        self.chosen: dict[str, str] = {}  # the tier in force, by the tier asked for
        self._site: _Site | None = None
        self._site_lock = threading.Lock()
        self._choice_lock = threading.Lock()
        self._start_locks = {(tier, name): threading.Lock() for tier in _TIERS for name in get_args(Libraries)}
        self._slots = Slots(concurrency())

    def choose(self, asked: Tier) -> str:
        if asked in self.chosen:
            return self.chosen[asked]
        if asked not in get_args(Tier):
            raise ValueError(f"the sandbox must be one of {', '.join(get_args(Tier))}, not {asked!r}")
        if sys.platform != "linux":
            raise SandboxError(f"The sandbox cannot run code on {sys.platform}. {_ADVICE}")
        with self._choice_lock:
            reasons = []
            for tier in _TIERS if asked == "auto" else (asked,):
                try:
                    if tier not in self.chosen:
                        self._prove(tier)
                except (Fault, OSError) as fault:
                    reasons.append(f"{tier}: {fault}")
                else:
                    self.chosen[asked] = self.chosen[tier] = tier
                    return tier
        raise SandboxError(f"The sandbox cannot start here ({'; '.join(reasons)}). {_ADVICE}")

    def _prove(self, tier: str) -> None:
        site = self._current_site(check=True)
        try:
            with preflight.probe(site.workspace) as call:
                preflight.judge(_outlast_losses(lambda: self.execute(call, preflight.LIMITS, tier)))
        except (Fault, OSError):
            if zygote := site.zygotes.pop((tier, "numpy"), None):
                zygote.close()
            raise

    def judge(self, execute: Callable[[], Result], libraries: Libraries, tier: str) -> Result:
        """Runs a call.

        A crash is blamed on the program only if it repeats, with a known-good call passing in between.
        """
        result = self._outlast_faults(execute)
        if result.ending != "crash":
            return result
        control = self._outlast_faults(lambda: self.execute(preflight.control(libraries), preflight.LIMITS, tier))
        if not preflight.control_passed(control):
            raise SandboxError("The sandbox could not run the call: a program that is known to be good fails too")
        return self._outlast_faults(execute)

    def _outlast_faults(self, execute: Callable[[], Result]) -> Result:
        for _ in range(_MOST_FAULTS):
            try:
                return _outlast_losses(execute)
            except (Fault, OSError) as fault:
                reason = str(fault)
                with contextlib.suppress(OSError):
                    self._current_site(check=True)
        raise SandboxError(f"The sandbox could not run the call: {reason}")

    def execute(self, call: Call, limits: Limits, tier: str) -> Result:
        request = request_for(call)
        with self.started(call, limits, tier) as execution:
            execution.ask(request)
            return execution.finish(collects=bool(call.collect))

    @contextlib.contextmanager
    def started(self, call: Call, limits: Limits, tier: str) -> Iterator[Execution]:
        with self.slot(call.libraries, tier), contextlib.closing(self.start(call, limits, tier)) as execution:
            yield execution

    @contextlib.contextmanager
    def slot(self, libraries: Libraries, tier: str) -> Iterator[None]:
        """Waits for the right to run a call. A thread that holds it already, as in a dialogue, does not wait again."""
        if self._slots.held_here():
            yield
            return
        self._zygote(self._current_site(), tier, libraries)  # others can run while this one starts
        with self._slots.hold():
            yield

    def start(self, call: Call, limits: Limits, tier: str, lasting: bool = False) -> Execution:
        """Starts a confined process with the call's libraries and files. The caller must close it."""
        site = self._current_site()
        execution = Execution(self._zygote(site, tier, call.libraries), limits)
        try:
            with site.staging.hold(call.files) as stage:
                execution.confine(site.workspace, stage, tier, lasting)
        except BaseException:
            execution.close()
            site.staging.forget(call.files)
            raise
        return execution

    def _current_site(self, check: bool = False) -> _Site:
        with self._site_lock:
            if check and self._site and not os.path.isdir(self._site.workspace.folder):
                self.close()
            if self._site is None:
                self._site = _Site()
            return self._site

    def _zygote(self, site: _Site, tier: str, libraries: Libraries) -> Zygote:
        key = (tier, libraries)
        with self._start_locks[key]:
            if key in site.zygotes and not site.zygotes[key].is_intact():
                site.zygotes.pop(key).close()
            if key not in site.zygotes:
                site.zygotes[key] = Zygote(site.workspace, tier, libraries, concurrency())
            site.zygotes[key].wait_until_ready()
            return site.zygotes[key]

    def close(self) -> None:
        site, self._site = self._site, None
        if site:
            site.close()

    def let_go(self) -> None:
        if self._site:
            self._site.workspace.let_go()
            for zygote in self._site.zygotes.values():
                zygote.let_go()


_pool = Pool()
_inherited: list[Pool] = []  # kept, since collecting one would warn of running processes that are not ours


def _start_afresh() -> None:
    """Runs in a fork of the host, so that it gets zygotes of its own and does not keep its parent's alive."""
    global _pool
    _pool.let_go()
    _inherited.append(_pool)
    _pool = Pool()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_start_afresh)
    atexit.register(lambda: _pool.close())


def current() -> Pool:
    return _pool


def run(call: Call, limits: Limits = DEFAULT_LIMITS, tier: Tier = "auto") -> Result:
    """Runs a program in the sandbox, from any thread. Nothing that the program does makes this raise."""
    chosen = _pool.choose(tier)
    return _pool.judge(lambda: _pool.execute(call, limits, chosen), call.libraries, chosen)


def tier_in_force(tier: Tier = "auto") -> str:
    """Returns the tier that calls will use. It is tested the first time, and SandboxError is raised if none works."""
    return _pool.choose(tier)


def started_tier(tier: Tier = "auto") -> str | None:
    """Returns the tier in force, or None if it has not been chosen yet. It starts nothing."""
    return _pool.chosen.get(tier)
