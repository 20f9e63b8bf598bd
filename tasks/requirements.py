"""Checks of options and optional dependencies. Each error says what to give or to install."""

import ctypes
import importlib.util
import sys
from collections.abc import Sequence
from functools import cache


class MissingExtra(ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, module: str, user: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise MissingExtra(f'{user} needs the {extra} extra: pip install ".[{extra}]" in a checkout of assaygym')


def require_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def require_system_library(library: str, package: str, user: str) -> None:
    if not _can_load(library):
        raise MissingExtra(f"{user} needs the system's {library}; on Debian or Ubuntu: apt-get install {package}")


@cache
def _can_load(library: str) -> bool:
    try:
        return sys.platform != "linux" or bool(ctypes.CDLL(library))
    except OSError:
        return False
