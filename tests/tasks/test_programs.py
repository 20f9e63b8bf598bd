"""An assembled program does what its modules do, or is refused."""

import importlib
import itertools
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from assaygym.tasks.parsing import parse
from assaygym.tasks.programs import assemble

NUMBERS = itertools.count()


@pytest.fixture
def package(tmp_path, monkeypatch):
    """package(main, other): the module `main` of a new package that also holds `other`."""

    def write(main, other=""):
        folder = tmp_path / f"steps_{next(NUMBERS)}"
        folder.mkdir()
        for name, source in {"__init__": "", "main": main, "other": other}.items():
            (folder / f"{name}.py").write_text(textwrap.dedent(source))
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module(f"{folder.name}.main")

    return write


CARRIED = {
    "classes": '''
        from __future__ import annotations
        from dataclasses import dataclass, field
        from typing import ClassVar, NamedTuple
        class Refused(Exception):
            """Only a docstring."""
        class Point(NamedTuple):
            x: float
        @dataclass(frozen=True)
        class Beam:
            start: Point
            later: Later | None = None
            loads: list[float] = field(default_factory=list)
            count: ClassVar[int] = 3
            @property
            def twice(self) -> float:
                return 2 * self.start.x
        class Later(Beam):
            def __str__(self):
                return super().__repr__()
        ORIGIN = Point(1.5)
        def entry(start=ORIGIN):
            return str(Later(start)), Beam(start).twice, Refused.__name__
    ''',
    "several names in one assignment": "A, B = 1, 2\nC = D = A + B\ndef entry(): return A, B, C, D",
    "a name that is local elsewhere": "x = 5\ndef entry(): return [x for x in (1, 2)], (lambda x: x)(0), x",
    "decorators": "import numpy as np\n@np.vectorize\ndef f(x): return max(x, 0)\ndef entry(): return list(f([-1, 2]))",
    "two submodules": "import os.path\nimport os\ndef entry(): return os.path.basename('a' + os.sep + 'b')",
    "an import under another name": "from .other import step as first\ndef entry(): return first()",
    "one helper twice": "from .other import step\ndef scale(): return 2\ndef entry(): return step() + scale()",
    "a global": "N = 0\ndef entry():\n    global N\n    N += 1\n    return N",
}
OTHER = "def scale(): return 2\ndef step(): return max(1, scale())"


@pytest.mark.parametrize("source", CARRIED.values(), ids=CARRIED)
def test_a_program_returns_what_its_module_does(package, source):
    module, namespace = package(source, OTHER), {}
    exec(assemble(module.entry), namespace)
    assert namespace["entry"]() == module.entry()


def test_every_submodule_that_is_imported_stays_imported(package):
    module = package("import xml.dom\nimport xml.sax\ndef entry(): return xml.dom, xml.sax")
    assert assemble(module.entry).startswith("import xml.dom\nimport xml.sax\n")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from .other import step\ndef scale(): return 3\ndef entry(): return step() + scale()", "scale"),
        ("from .other import step\nfrom numpy import max\ndef entry(): return step() + max([1])", "max"),
        ("from . import other\ndef entry(): return other.step()", "other"),
        ("TABLE = {}\nTABLE['a'] = 1\ndef entry(): return TABLE", "TABLE"),
        ("TABLE = {}\nTABLE.update(a=1)\ndef entry(): return TABLE", "TABLE"),
        ("N = 1\nN += 1\ndef entry(): return N", "N"),
        ("N = 1\nM = N\nN = 2\ndef entry(): return M", "N"),
        ("try:\n    import json\nexcept ImportError:\n    pass\ndef entry(): return json", "json"),
        ("entry = lambda: 1", "<lambda>"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(package, source, name):
    with pytest.raises(ValueError, match=f"`{name}`"):
        assemble(package(source, OTHER).entry)


@pytest.mark.parametrize(("constants", "name"), [({"SIZE": float("nan")}, "nan"), ({"SISE": 2}, "SISE")])
def test_a_constant_that_would_not_arrive_is_refused(package, constants, name):
    with pytest.raises(ValueError, match=name):
        assemble(package("SIZE = 1\ndef entry(): return SIZE").entry, constants=constants)


def test_threads_parse_safely_while_the_garbage_collector_runs_python_code():
    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            time.sleep(0.001)  # lets another thread in

    def parse_at_depth(depth):
        if depth:
            return parse_at_depth(depth - 1)
        Cycle()
        return len(parse("x = [1, 2]\n" * 500).body)

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(parse_at_depth, range(40))) == {500}
