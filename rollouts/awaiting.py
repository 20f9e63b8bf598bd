"""Lets the runner's threads wait for an async policy. All calls of the policy share one event loop."""

import asyncio
import inspect
import threading
from typing import Any, Self


def is_async(policy: object) -> bool:
    return inspect.iscoroutinefunction(policy) or inspect.iscoroutinefunction(type(policy).__call__)


class Awaiter:
    """Awaits what a policy returned, and gives its value. If no `loop` is given, it starts one when it needs one."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None) -> None:
        self._loop, self._lock = loop, threading.Lock()
        self._thread: threading.Thread | None = None

    def __call__(self, returned: Any) -> Any:
        if not inspect.isawaitable(returned):
            return returned

        async def value() -> Any:
            return await returned

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
                self._thread.start()
        return asyncio.run_coroutine_threadsafe(value(), self._loop).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, interrupted: object, *details: object) -> None:
        """Stops the loop. After Ctrl-C it waits for nothing, because a policy may be blocking the loop."""
        if self._thread and self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)
            if not interrupted:
                self._thread.join()
                self._loop.close()
