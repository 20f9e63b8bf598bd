import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from assaygym.sandbox import slots


@pytest.mark.parametrize(("long_seconds", "running"), [(3600, 2), (0.01, 8)])
def test_long_calls_let_others_start_up_to_four_for_each_core(monkeypatch, long_seconds, running):
    monkeypatch.setattr(slots, "_LONG_SECONDS", long_seconds)
    two_cores, entered, released = slots.Slots(2), threading.Semaphore(0), threading.Event()

    def call():
        with two_cores.hold():
            entered.release()
            released.wait(60)

    with ThreadPoolExecutor(12) as threads:
        calls = [threads.submit(call) for _ in range(12)]
        started = [entered.acquire(timeout=30) for _ in range(running)] + [entered.acquire(timeout=0.2)]
        released.set()
    assert started == [True] * running + [False] and all(one.exception() is None for one in calls)
