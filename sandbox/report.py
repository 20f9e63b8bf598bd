"""Reads what a call's process reports.

The program can forge all of it, so only plain bytes of bounded size are taken.
"""

from .call import Ending
from .inside.protocol import MAX_COLLECTED_BYTES, REPORT

_ENDINGS: dict[bytes, Ending] = {b"ok": "ok", b"error": "error", b"memory": "memory", b"scratch": "scratch"}


class Report:
    """The reply to one message. A process numbers its replies from 0, so a stray one cannot pass for the next."""

    def __init__(self, turn: int) -> None:
        self.ending: Ending | None = None  # until the report is whole and well formed
        self.is_malformed = False
        self._turn = turn
        self._received = bytearray()

    def add(self, chunk: bytes) -> None:
        if self.is_malformed:
            return
        self._received += chunk
        if len(self._received) < REPORT.size:
            return
        name, length, turn = REPORT.unpack_from(self._received)
        ending = _ENDINGS.get(name.rstrip(b"\0"))
        arrived = len(self._received) - REPORT.size
        self.is_malformed = not (ending and turn == self._turn and arrived <= length <= MAX_COLLECTED_BYTES)
        self.ending = ending if arrived == length and not self.is_malformed else None

    def is_empty(self) -> bool:
        return not self._received

    def collected(self) -> bytes:
        return bytes(self._received[REPORT.size :])
