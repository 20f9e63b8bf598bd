"""Checks the figures that a cell sends back. The program can forge them, and later decoders would trust them."""

import contextlib
import struct
import zlib

from .inside.protocol import LENGTH, MAX_FIGURE_BYTES, MAX_FIGURE_PIXELS, MAX_FIGURES

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHUNK = struct.Struct(">I4s")  # the length of the data, and the kind; the data and a checksum follow
_HEADER = struct.Struct(">II5s")
_PLAIN_RGBA = bytes([8, 6, 0, 0, 0])  # 8 bits a channel and no interlacing, as matplotlib writes
_LAST_FILTER = 4
_MOST_CHUNKS = 1024


def checked_pictures(reply: bytes) -> tuple[bytes, ...]:
    """Returns the valid PNG files in a reply. In the reply, each file is preceded by its length."""
    pictures: list[bytes] = []
    for _ in range(MAX_FIGURES):
        if len(reply) < LENGTH.size:
            break
        end = LENGTH.size + LENGTH.unpack_from(reply)[0]
        with contextlib.suppress(ValueError, struct.error, zlib.error):
            pictures.append(_rewritten(reply[LENGTH.size : end]))
        reply = reply[end:]
    return tuple(pictures)


def _chunk(kind: bytes, data: bytes) -> bytes:
    return _CHUNK.pack(len(data), kind) + data + zlib.crc32(kind + data).to_bytes(4, "big")


def _rewritten(png: bytes) -> bytes:
    """Writes the picture again with only its size and its pixels, after checking that the two agree."""
    if len(png) > MAX_FIGURE_BYTES or not png.startswith(_SIGNATURE):
        raise ValueError("not a PNG file of an allowed size")
    parts = {b"IHDR": bytearray(), b"IDAT": bytearray()}
    position = len(_SIGNATURE)
    for _ in range(_MOST_CHUNKS):
        length, kind = _CHUNK.unpack_from(png, position)
        if kind == b"IEND":
            break
        position += _CHUNK.size
        if kind in parts:
            parts[kind] += png[position : position + length]
        position += length + 4
    width, height, form = _HEADER.unpack(parts[b"IHDR"])
    if form != _PLAIN_RGBA or not (0 < width <= MAX_FIGURE_PIXELS and 0 < height <= MAX_FIGURE_PIXELS):
        raise ValueError("not a picture of an allowed form")
    row_bytes = 1 + 4 * width  # each row starts with the number of its filter
    unpacker = zlib.decompressobj()
    rows = unpacker.decompress(parts[b"IDAT"], height * row_bytes + 1)
    is_whole = len(rows) == height * row_bytes and unpacker.eof and not unpacker.unused_data
    if not is_whole or max(rows[::row_bytes]) > _LAST_FILTER:
        raise ValueError("the pixels do not fit the header")
    return _SIGNATURE + b"".join(_chunk(kind, bytes(data)) for kind, data in parts.items()) + _chunk(b"IEND", b"")
