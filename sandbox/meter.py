"""Measures a call's time.

Waiting for a core is free, so that a busy machine does not turn right answers into failures.
"""

import time
from collections.abc import Callable
from pathlib import Path

from .inside.protocol import cpu_clock

_TICK_SECONDS = 0.05
_GRACE_SECONDS = 1
_LONGEST_GAP_SECONDS = 0.25
_WALL_FACTOR = 20  # the backstop, for a call that neither runs nor sleeps


class Meter:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.charged_seconds = 0.0  # of CPU time, to earlier cells
        self._asleep_seconds = 0.0
        self._unseen_seconds = 0.0  # spent waiting for the process since the last look
        self._next_look = time.monotonic() + _TICK_SECONDS

    def start_waiting(self) -> None:
        """Notes that the host waits for the process again. The time since it last waited is not charged."""
        self._now = time.monotonic()
        self._wall_seconds = 0.0

    def ms_to_next_look(self) -> float:
        return max(0.0, 1000 * (self._next_look - self._now))

    def is_due(self) -> bool:
        before, self._now = self._now, time.monotonic()
        self._unseen_seconds += self._now - before
        return self._now >= self._next_look

    def exceeds(self, seconds: float, waits_for_us: Callable[[], bool]) -> bool:
        """Tells whether the process is over its time.

        Call this whenever it is due, because the time spent asleep is estimated from the state of the process at each
        look.
        """
        # A long gap means that the host was held up, and the call may have been waiting for it to read.
        gap = min(self._unseen_seconds, _LONGEST_GAP_SECONDS)
        self._unseen_seconds, self._next_look = 0.0, self._now + _TICK_SECONDS
        self._wall_seconds += gap
        if self._is_asleep() and not waits_for_us():
            self._asleep_seconds += gap
        return (
            self.cpu_seconds() > seconds
            or self._asleep_seconds > seconds + _GRACE_SECONDS
            or self._wall_seconds > _WALL_FACTOR * (seconds + _GRACE_SECONDS)
        )

    def cpu_seconds(self) -> float:
        """Returns the CPU seconds that have not been charged yet."""
        try:
            return time.clock_gettime(cpu_clock(self.pid)) - self.charged_seconds
        except OSError:
            return 0.0  # it has just ended

    def charge(self) -> float:
        """Charges the time used so far to the current cell. Whatever the process uses from now on goes to the next."""
        seconds = self.cpu_seconds()
        self.charged_seconds += seconds
        self._asleep_seconds = self._unseen_seconds = 0.0
        return seconds

    def _is_asleep(self) -> bool:
        try:
            state = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b") ")[2][:1]
        except OSError:
            return False
        return state in (b"S", b"T")
