"""Decides which calls may run now, so that the cores stay busy and a few long calls do not hold up the short ones."""

import contextlib
import threading
import time
from collections.abc import Iterator

#: A call that has run this long no longer keeps others out. It is charged CPU time, so sharing a core costs it nothing.
_LONG_SECONDS = 0.5
#: Long calls and all, this many run for each core at most, since each may fill its memory.
_MOST_PER_CORE = 4


class Slots:
    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._started: dict[int, float] = {}  # by thread
        self._queue = threading.Lock()  # only the first in the queue watches the clock
        self._changed = threading.Condition()

    def held_here(self) -> bool:
        return threading.get_ident() in self._started

    @contextlib.contextmanager
    def hold(self) -> Iterator[None]:
        try:
            with self._queue, self._changed:
                while (wait := self._seconds_to_wait()) != 0:
                    self._changed.wait(wait)
                self._started[threading.get_ident()] = time.monotonic()
            yield
        finally:
            with self._changed:
                self._started.pop(threading.get_ident(), None)
                self._changed.notify()

    def _seconds_to_wait(self) -> float | None:
        """Returns how long to wait for a slot. None means until some call ends."""
        if len(self._started) < self._cores:
            return 0
        if len(self._started) >= _MOST_PER_CORE * self._cores:
            return None
        return max(sorted(self._started.values())[-self._cores] + _LONG_SECONDS - time.monotonic(), 0)
