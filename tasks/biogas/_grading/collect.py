"""Runs in the sandbox once the program has ended, and sends its plant back as JSON."""

import json
from typing import Any


def collect(namespace: dict[str, Any], data: bytes) -> bytes:
    """The global `plant`, or else the first global that looks like one."""
    for plant in (namespace.get("plant", ()), *namespace.values()):
        if isinstance(getattr(plant, "components", None), dict) and hasattr(plant, "connections"):
            components = [component.to_dict() for component in plant.components.values()]
            connections = [connection.to_dict() for connection in plant.connections]
            return json.dumps({"components": components, "connections": connections}, default=_plain).encode()
    return b""


def _plain(value: Any) -> float | None:
    """Numbers of other types, such as numpy's integers and fractions, count by their value."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
