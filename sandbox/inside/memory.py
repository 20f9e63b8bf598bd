"""Lays out the zygote's memory so that it is cheap to fork.

A fork copies one entry of the page tables for each page that the zygote has written, and the child's exit removes them
all again. That is the largest cost of a short call. A huge page takes one entry in place of 512.
"""

import contextlib
import resource

from . import kernel

_HUGE_PAGE_BYTES = 2 << 20
_MADV_COLLAPSE = 25
_ARENA_BYTES = 1 << 20  # Python takes the memory for its small objects from the kernel in pieces of this size
_BLOCK_BYTES = 512  # the largest of those objects
#: About how many arenas each set of libraries fills. A wrong figure costs only a little speed or memory.
_ARENAS = {"numpy": 11, "scipy": 52, "cadquery": 66}
_kept: list[object] = []


def reserve_arenas(libraries: str) -> None:
    """Makes Python take its arenas side by side, before the libraries are imported.

    Otherwise they lie scattered among the shared objects, each too small for a huge page. Python gives an empty arena
    back, so one object is kept in each.
    """
    length = _BLOCK_BYTES - b"".__sizeof__()
    blocks_per_arena = _ARENA_BYTES // _BLOCK_BYTES
    blocks = [bytes(length) for _ in range(_ARENAS[libraries] * blocks_per_arena)]
    _kept.extend(blocks[:: blocks_per_arena // 2])


def use_huge_pages() -> None:
    """Asks the kernel to move the zygote's private memory into huge pages. Kernels before 6.1 decline."""
    with open("/proc/self/maps", "rb") as maps:
        regions = [line.split() for line in maps]
    for span, permissions, _, _, inode, *_ in regions:
        if permissions == b"rw-p" and inode == b"0":
            start, end = (int(address, 16) for address in span.split(b"-"))
            for page in range(-(-start // _HUGE_PAGE_BYTES), end // _HUGE_PAGE_BYTES):
                with contextlib.suppress(OSError):
                    kernel.call("madvise", page * _HUGE_PAGE_BYTES, _HUGE_PAGE_BYTES, _MADV_COLLAPSE)


def address_space_bytes() -> int:
    """Returns the size of this process's address space, on top of which a call gets its own allowance."""
    with open("/proc/self/statm", encoding="utf-8") as sizes:
        return int(sizes.read().split()[0]) * resource.getpagesize()
