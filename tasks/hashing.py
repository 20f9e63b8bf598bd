"""Hashes drawn inputs, for a task's digest and for its split. Equal inputs give equal hashes on every machine."""

import dataclasses
import hashlib
import json
from fractions import Fraction

from .family import Split


def digest_of(*values: object) -> str:
    """Returns the SHA-256 of plain data and dataclasses, in hexadecimal."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=_plain).encode()).hexdigest()


def split_of(unit: object) -> Split:
    """Returns the split of a unit, such as a workpiece. Eight units in ten are for training.

    The hash covers neither the family nor the salt, so no unit is ever in two splits.
    """
    tenth = int(digest_of("split", unit), 16) % 10
    return "train" if tenth < 8 else "validation" if tenth == 8 else "test"


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Fraction):
        return str(value)
    raise TypeError(f"a case holds plain data and dataclasses only, not {type(value).__name__}")
