"""Lays out the zygote's memory so that it is cheap to fork.

A fork copies the record of each mapping, and one entry of the page tables for each page that the zygote has written.
The child's exit removes them all again. That is the largest cost of a short call, so both are made fewer here.
"""

import contextlib
import itertools
import mmap
import resource
from typing import NamedTuple

from . import kernel

_HUGE_PAGE_BYTES = 2 << 20
_MADV_COLLAPSE = 25
_ARENA_BYTES = 1 << 20  # Python takes the memory for its small objects from the kernel in pieces of this size
_BLOCK_BYTES = 512  # the largest of those objects
#: About how many arenas each set of libraries fills. A wrong figure costs only a little speed or memory.
_ARENAS = {"numpy": 11, "scipy": 52, "cadquery": 66}
_kept: list[object] = []


class _Region(NamedTuple):
    """One mapping of this process. `inode` is 0 unless it maps a file."""

    start: int
    end: int
    permissions: bytes
    inode: int


def _regions() -> list[_Region]:
    with open("/proc/self/maps", "rb") as maps:
        lines = [line.replace(b"-", b" ", 1).split() for line in maps]
    return [_Region(int(start, 16), int(end, 16), rights, int(inode)) for start, end, rights, _, _, inode, *_ in lines]


def reserve_arenas(libraries: str) -> None:
    """Makes Python take its arenas side by side, before the libraries are imported.

    Otherwise they lie scattered among the shared objects, each too small for a huge page. Python gives an empty arena
    back, so one object is kept in each.
    """
    length = _BLOCK_BYTES - b"".__sizeof__()
    blocks_per_arena = _ARENA_BYTES // _BLOCK_BYTES
    blocks = [bytes(length) for _ in range(_ARENAS[libraries] * blocks_per_arena)]
    _kept.extend(blocks[:: blocks_per_arena // 2])


def merge_mappings() -> None:
    """Halves the number of mappings, by giving each read-only part of a shared object the rights of its neighbour.

    The kernel then joins the two. These rights guard nothing here, since a program may call `mprotect` itself.
    """
    rights = {b"r-xp": mmap.PROT_READ | mmap.PROT_EXEC, b"rw-p": mmap.PROT_READ | mmap.PROT_WRITE}
    for pair in itertools.pairwise(_regions()):
        if pair[0].inode and pair[0].inode == pair[1].inode:
            for region, neighbour in (pair, pair[::-1]):
                if region.permissions == b"r--p" and neighbour.permissions in rights:
                    with contextlib.suppress(OSError):
                        kernel.call("mprotect", region.start, region.end - region.start, rights[neighbour.permissions])


def use_huge_pages() -> None:
    """Asks the kernel to move private memory into huge pages, which take one entry each in place of 512.

    Kernels before 6.1 decline.
    """
    for region in _regions():
        if region.permissions == b"rw-p" and not region.inode:
            for page in range(-(-region.start // _HUGE_PAGE_BYTES), region.end // _HUGE_PAGE_BYTES):
                with contextlib.suppress(OSError):
                    kernel.call("madvise", page * _HUGE_PAGE_BYTES, _HUGE_PAGE_BYTES, _MADV_COLLAPSE)


def address_space_bytes() -> int:
    """Returns the size of this process's address space, on top of which a call gets its own allowance."""
    with open("/proc/self/statm", encoding="utf-8") as sizes:
        return int(sizes.read().split()[0]) * resource.getpagesize()
