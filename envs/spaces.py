"""Spaces of arbitrary Unicode text.

Gymnasium's own `Text` space needs a fixed character set, and its values come back from shared memory as zeros.
"""

import multiprocessing
from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium import Space
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory

_SAMPLED = 'abcdefghijklmnopqrstuvwxyz0123456789 \n{}":,°₄µ'
_LENGTH_BYTES = 8


class AnyText(Space[str]):
    """The space of all strings. An async vector env keeps `shared_bytes` of shared memory for each one."""

    def __init__(self, shared_bytes: int = 1 << 20) -> None:
        super().__init__()
        self.shared_bytes = shared_bytes

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(self.np_random.choice(list(_SAMPLED), size=self.np_random.integers(1, 64)))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class AnyReply(AnyText):
    """The space of actions: text, an assistant message, or an answer as a dict."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str | Mapping)


class _SharedTexts(Sequence[str]):
    """A live view of the texts in shared memory. Gymnasium makes the view once, and copies it at each step."""

    def __init__(self, slots: list[Any]) -> None:
        self._slots = slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        slot = self._slots[index]
        length = int.from_bytes(slot[:_LENGTH_BYTES])
        return slot[_LENGTH_BYTES : _LENGTH_BYTES + length].decode(errors="surrogatepass")

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)


@create_shared_memory.register(AnyText)
def _create(space: AnyText, n: int = 1, ctx: Any = multiprocessing) -> list[Any]:
    return [ctx.RawArray("c", _LENGTH_BYTES + space.shared_bytes) for _ in range(n)]


@read_from_shared_memory.register(AnyText)
def _read(space: AnyText, shared_memory: list[Any], n: int = 1) -> _SharedTexts:
    return _SharedTexts(shared_memory)


@write_to_shared_memory.register(AnyText)
def _write(space: AnyText, index: int, value: str, shared_memory: list[Any]) -> None:
    data = value.encode(errors="surrogatepass")
    if len(data) > space.shared_bytes:
        raise ValueError(f"an observation of {len(data)} bytes does not fit; pass shared_memory=False")
    shared_memory[index][: _LENGTH_BYTES + len(data)] = len(data).to_bytes(_LENGTH_BYTES) + data
