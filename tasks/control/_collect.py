"""Runs beside a controller's program, and hands it each reading of the plant."""

import marshal
from typing import Any

import numpy as np

_INSTANCE = "__controller__"


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """Returns the commands as doubles. The checks here explain a fault to its author; the host makes its own."""
    count, reading = marshal.loads(data)
    if _INSTANCE not in namespace:
        if not callable(namespace.get("Controller")):
            raise NameError("the program defines no class Controller")
        namespace[_INSTANCE] = namespace["Controller"]()
    arrays = {name: np.array(value) if type(value) is list else value for name, value in reading.items()}
    returned = namespace[_INSTANCE].step(arrays)
    try:
        commands = np.array(returned, ndmin=1)
    except ValueError:  # its rows differ in length
        commands = np.array(None)
    if commands.shape != (count,) or commands.dtype.kind not in "fiub":
        raise TypeError(f"step must return a flat sequence of {count} real numbers, but it returned {returned!r:.200}")
    return commands.astype(float, copy=False).tobytes()
