"""Adapts a module when a program imports it, so that the programs that do not import it pay nothing."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_waiting: dict[str, Callable[[Any], object]] = {}


class _Watcher:
    """An import hook that runs a module's adaptation straight after the module itself."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name not in _waiting or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        load = loader.exec_module
        loader.exec_module = lambda module: (load(module), _waiting[name](module))
        return spec


def on_import(name: str, adapt: Callable[[Any], object]) -> None:
    """Calls `adapt` with the named module: now if it is loaded already, and otherwise when it is imported."""
    if name in sys.modules:
        adapt(sys.modules[name])
        return
    if not _waiting:
        sys.meta_path.insert(0, _Watcher())
    _waiting[name] = adapt
