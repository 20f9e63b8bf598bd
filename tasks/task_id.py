"""A task's id, the string from which it can be rebuilt.

It reads `family:split:level:seed`, followed by `:option=value` for each option that is off its default.
"""

from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, unquote

from .family import OptionValue


@dataclass(frozen=True)
class TaskId:
    """A parsed task id. `key` is the seed of a generated task, or the name of a source's task, written `@name`."""

    family: str
    split: str
    level: int
    key: int | str
    options: tuple[tuple[str, OptionValue], ...] = ()

    def __str__(self) -> str:
        key = self.key if isinstance(self.key, int) else f"@{quote(self.key, errors='surrogateescape')}"
        options = (f"{name}={str(value).lower() if isinstance(value, bool) else value}" for name, value in self.options)
        return ":".join([self.family, self.split, str(self.level), str(key), *options])

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            family, split, level, key, *settings = text.split(":")
            options = tuple(sorted((name, option_value(value)) for name, value in (s.split("=") for s in settings)))
            name_or_seed = unquote(key[1:], errors="surrogateescape") if key.startswith("@") else int(key)
            return cls(family, split, int(level), name_or_seed, options)
        except (ValueError, TypeError):
            raise ValueError(f"{text!r} is not a task id, such as bam/gas-ledger-v0:train:1:17") from None


def option_value(text: str) -> OptionValue:
    """Reads the value of a family's option as a user types it."""
    return {"true": True, "false": False}.get(text.lower(), text)
