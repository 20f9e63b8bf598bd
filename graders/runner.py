"""The way in which graders and tools run code in the sandbox."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from .. import sandbox
from ..sandbox import Call, Limits, Result, Tier

T = TypeVar("T")

_OUT_OF_TIME = Result("time", "", "The episode's CPU time is used up.", None, 0.0)


@dataclass
class Runner:
    """Runs one episode's calls, and keeps the account of the CPU time that the model's code has used."""

    limits: Limits = field(default_factory=Limits)
    tier: Tier = "auto"
    spent_seconds: float = 0.0

    @property
    def exhausted(self) -> bool:
        return self.spent_seconds >= self.limits.episode_seconds

    def run(self, call: Call) -> Result:
        """Runs the model's code under the user's limits, and charges its CPU time to the episode."""
        return self.charge(lambda seconds: sandbox.run(call, replace(self.limits, seconds=seconds), self.tier))

    def converse(self, call: Call, talk: Callable[[Callable[[bytes], bytes]], T]) -> tuple[Result, T | None]:
        """Holds a dialogue with the model's code, as `sandbox.converse` does. It is charged as one call."""
        value: T | None = None

        def hold(seconds: float) -> Result:
            nonlocal value
            result, value = sandbox.converse(call, talk, replace(self.limits, seconds=seconds), self.tier)
            return result

        result = self.charge(hold)
        return result, value

    def charge(self, work: Callable[[float], Result]) -> Result:
        """Calls `work` with the CPU seconds that one call may still use, and adds what it used to the account."""
        if self.exhausted:
            return _OUT_OF_TIME
        seconds = min(self.limits.seconds, self.limits.episode_seconds - self.spent_seconds)
        result = work(seconds)
        self.spent_seconds += max(result.cpu_seconds, seconds if result.ending == "time" else 0)
        return result

    def run_ours(self, call: Call, limits: Limits) -> Result:
        """Runs our own code on untrusted data. It has limits of its own, and the episode is not charged for it."""
        return sandbox.run(call, limits, self.tier)
