"""The filter for each architecture, run on a small BPF interpreter, since only one of them runs on any machine."""

import errno
import os
import re
import struct
import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("the sandbox needs Linux", allow_module_level=True)

from assaygym.sandbox.inside import seccomp
from assaygym.sandbox.inside.syscalls import CHECKED, FREE

ALLOW, KILL, FAIL = 0x7FFF0000, 0x80000000, 0x50000
MACHINES = [("x86_64", 0, 0xC000003E), ("aarch64", 1, 0xC00000B7)]


def verdict(program, architecture, number, *arguments):
    data = struct.pack("<II8x6Q", number, architecture, *arguments, *[0] * (6 - len(arguments)))
    position = value = 0
    while True:
        operation, if_true, if_false, operand = struct.unpack_from("HBBI", program, 8 * position)
        position += 1
        if operation == 0x06:
            return operand
        if operation == 0x20:
            (value,) = struct.unpack_from("<I", data, operand)
        elif operation == 0x54:
            value &= operand
        else:
            position += if_true if {0x15: value == operand, 0x35: value >= operand}[operation] else if_false


@pytest.mark.parametrize(("machine", "column", "architecture"), MACHINES)
def test_only_listed_calls_pass(machine, column, architecture):
    program = seccomp.assemble(machine)
    free, checked = ({numbers[column] for numbers in table.values()} for table in (FREE, CHECKED))
    for number in {*range(1024), 0x40000000, 0x40000001, 0xFFFFFFFF} - checked:
        assert verdict(program, architecture, number) == (ALLOW if number in free else FAIL | errno.ENOSYS)
    assert verdict(program, 0x40000003, FREE["read"][column]) == KILL
    opening = CHECKED["openat"][column]
    assert verdict(program, architecture, opening, 0, 0, os.O_WRONLY | os.O_TRUNC) == ALLOW
    assert verdict(program, architecture, opening, 0, 0, os.O_RDONLY | os.O_TRUNC) == FAIL | errno.EACCES


@pytest.mark.parametrize(("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")])
def test_the_numbers_are_those_of_the_kernels_headers(column, header):
    path = Path("/usr/include", header)
    if not path.exists():
        pytest.skip(f"{path} is not installed")
    defined = {
        name: int(number) for name, number in re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text())
    }
    defined.setdefault("newfstatat", defined.get("fstatat"))
    table = FREE | CHECKED
    assert {name: numbers[column] for name, numbers in table.items()} == {name: defined.get(name) for name in table}
