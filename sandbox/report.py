"""What a call's process says of itself. The program can forge all of it, so only plain, bounded bytes are taken."""

from .call import Ending
from .inside.protocol import MAX_COLLECTED_BYTES, REPORT

_ENDINGS: dict[bytes, Ending] = {b"ok": "ok", b"error": "error", b"memory": "memory", b"scratch": "scratch"}


class Report:
    def __init__(self) -> None:
        self._received = bytearray()

    def add(self, chunk: bytes) -> None:
        if len(self._received) <= REPORT.size + MAX_COLLECTED_BYTES:
            self._received += chunk

    def is_empty(self) -> bool:
        return not self._received

    def ending(self) -> Ending | None:
        """None unless the report is whole and well formed."""
        if len(self._received) < REPORT.size:
            return None
        name, length = REPORT.unpack_from(self._received)
        if length != len(self._received) - REPORT.size or length > MAX_COLLECTED_BYTES:
            return None
        return _ENDINGS.get(name.rstrip(b"\0"))

    def collected(self) -> bytes:
        return bytes(self._received[REPORT.size :])
