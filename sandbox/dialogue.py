"""Runs a program that answers the host many times, as a controller answers a plant."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

from . import pool
from .bytecode import request_for
from .call import Call, Limits, Result, Tier
from .execution import Execution
from .process import ZygoteLost

T = TypeVar("T")
Exchange = Callable[[bytes], bytes]


class _Over(BaseException):
    """Stops `talk` once the program has failed. No `except Exception` in `talk` can catch it."""


class _TalkFailed(BaseException):
    """Carries an exception of `talk` past the retries, which would take an OSError for a fault of the sandbox."""


class _Dialogue(Generic[T]):
    def __init__(self, call: Call, talk: Callable[[Exchange], T], limits: Limits, tier: str) -> None:
        self._call, self._talk, self._limits, self._tier = call, talk, limits, tier
        self.value: T | None = None

    def hold(self) -> Result:
        """Holds the dialogue once, from its start."""
        program = request_for(self._call)
        program["data"] = None
        self._fault: Exception | None = None
        with pool.current().started(self._call, self._limits, self._tier) as execution:
            self._is_over = execution.ask(program) is None
            try:
                if not self._is_over:
                    self.value = self._talk(lambda data: self._exchange(execution, data))
            except _Over:
                pass
            except Exception as error:
                raise _TalkFailed(error) from None
            finally:
                self._is_over = True
            if self._fault:
                raise self._fault
            return replace(execution.finish(collects=True), collected=None)

    def _exchange(self, execution: Execution, data: bytes) -> bytes:
        try:
            if not self._is_over and (reply := execution.ask(bytes(data))) is not None:
                return reply
        except (ZygoteLost, OSError) as fault:
            self._fault = fault
        self._is_over = True
        raise _Over


def converse(
    call: Call, talk: Callable[[Exchange], T], limits: Limits = pool.DEFAULT_LIMITS, tier: Tier = "auto"
) -> tuple[Result, T | None]:
    """Runs `call.code`, then `talk(exchange)`, where `exchange(data)` returns the call's `collect(namespace, data)`.

    Returns what `talk` returned, or None if the program failed. `limits` bound the whole dialogue, and the host's time
    is free. `talk` starts again after a crash or a fault of ours, so it must keep no state between its runs. The
    program chooses the bytes of each reply, so `talk` must check them.
    """
    if not call.collect:
        raise ValueError("a dialogue needs a call with a `collect` module, which answers each exchange")
    chosen = pool.tier_in_force(tier)
    dialogue = _Dialogue(call, talk, limits, chosen)
    try:
        result = pool.current().judge(dialogue.hold, call.libraries, chosen)
    except _TalkFailed as failure:
        error = failure.args[0]
    else:
        return result, dialogue.value if result.ending == "ok" else None
    raise error
