"""Compiles a call's modules once, on the host, because the same modules come with call after call."""

import functools
import marshal

from .call import Call
from .inside.protocol import RunRequest

# Together these bound the cache.
_LONGEST_SOURCE = 128 << 10
_MOST_MODULES = 256


@functools.lru_cache(maxsize=_MOST_MODULES)
def _cached(source: str, path: str) -> bytes | str:
    try:
        return marshal.dumps(compile(source, path, "exec", dont_inherit=True, optimize=0))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source  # the call fails when it imports this, with the usual message


def _compiled(source: str, path: str) -> bytes | str:
    return _cached(source, path) if 0 < len(source) <= _LONGEST_SOURCE else source


def request_for(call: Call) -> RunRequest:
    """Returns what the confined process is sent.

    The model's code stays source, since it may not even be parsed outside.
    """
    return RunRequest(
        code=str.__str__(call.code),  # marshal refuses subclasses, such as numpy's
        echo=bool(call.echo),
        modules={path: _compiled(source, path) for path, source in call.modules.items()},
        collect=_compiled(call.collect, "_collect.py"),
        data=call.data,
        cell=0,
        goes_home=False,
    )


# An earlier name, kept for programs that import it.
program_of = request_for
