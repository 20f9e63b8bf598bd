"""Keeps a call's time so that a busy host does not turn right answers into failures: waiting for a core is free."""

import time
from pathlib import Path

_GRACE_SECONDS = 1
_LONGEST_GAP_SECONDS = 0.25
_WALL_FACTOR = 20  # the backstop, for a call that neither runs nor sleeps


class Meter:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._last_look = time.monotonic()
        self._wall_seconds = self._asleep_seconds = 0.0

    def exceeds(self, seconds: float) -> bool:
        """Call this often: time asleep is estimated from how the process is found at each look."""
        now = time.monotonic()
        # A long gap means that the host was held up, and the call may have been waiting for it to read.
        gap = min(now - self._last_look, _LONGEST_GAP_SECONDS)
        self._last_look = now
        self._wall_seconds += gap
        if self._is_asleep():
            self._asleep_seconds += gap
        return (
            self.cpu_seconds() > seconds
            or self._asleep_seconds > seconds + _GRACE_SECONDS
            or self._wall_seconds > _WALL_FACTOR * (seconds + _GRACE_SECONDS)
        )

    def cpu_seconds(self) -> float:
        try:
            return time.clock_gettime(~self.pid << 3 | 2)  # the id that clock_getcpuclockid(3) gives
        except OSError:
            return 0.0  # it has just ended

    def _is_asleep(self) -> bool:
        try:
            state = Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b") ")[2][:1]
        except OSError:
            return False
        return state in (b"S", b"T")
