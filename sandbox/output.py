"""Keeps the start and the end of what a program prints, since the answer often follows thousands of progress lines."""


class Stream:
    def __init__(self, limit_bytes: int) -> None:
        self.total_bytes = 0
        self._limit_bytes = limit_bytes
        self._kept = bytearray()

    def add(self, chunk: bytes) -> None:
        self.total_bytes += len(chunk)
        self._kept += chunk
        del self._kept[self._limit_bytes : -self._limit_bytes]

    def text(self, limit_bytes: int) -> str:
        if self.total_bytes <= limit_bytes:
            return self._kept.decode(errors="replace")
        head_bytes = limit_bytes // 2
        head = self._kept[:head_bytes].decode(errors="ignore")
        tail = self._kept[len(self._kept) - (limit_bytes - head_bytes) :].decode(errors="ignore")
        return f"{head}\n[... {self.total_bytes - limit_bytes} bytes left out ...]\n{tail}"


def combine(stdout: Stream, stderr: Stream, note: str, limit_bytes: int) -> str:
    """Joins the streams within one limit. stderr is sure of a quarter of it, so that a traceback is always seen."""
    stderr_bytes = min(stderr.total_bytes, max(limit_bytes // 4, limit_bytes - stdout.total_bytes))
    output = ""
    for part in (stdout.text(limit_bytes - stderr_bytes), stderr.text(stderr_bytes), note):
        if part and output and not output.endswith("\n"):
            output += "\n"
        output += part
    return output
