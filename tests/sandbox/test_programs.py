"""Ordinary programs work, and print the same on every tier and in every run."""

import importlib.util
import io
from concurrent.futures import ThreadPoolExecutor

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assaygym import sandbox
from assaygym.sandbox import IMPORTABLE, Call, Files


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("print('CH₄ at 35 °C')", "CH₄ at 35 °C\n"),
        ("print(__name__, __file__)", "__main__ /dev/fd/3/main.py\n"),
        ("print('no newline', end='')", "no newline"),
        ("\ufeffprint(1)\r\nprint(2)\r\n", "1\n2\n"),
        ("print('\\ud800')", "\\ud800\n"),
        ("import os; os.write(1, b'\\xff')", "\ufffd"),
        ("import sys; print('late', file=sys.stderr); print('early', end='')", "early\nlate\n"),
        ("print(1); exit(); print(2)", "1\n"),
        ("import os; print(1); os._exit(0)", "1\n"),
        ("import sys; print(repr(sys.stdin.read()))", "''\n"),
        ("import ctypes; ctypes.CDLL(None).puts(b'from C')", "from C\n"),
        ("import argparse; print(argparse.ArgumentParser().parse_args())", "Namespace()\n"),
        ("import pickle\nclass A: pass\nprint(type(pickle.loads(pickle.dumps(A()))))", "<class '__main__.A'>\n"),
        ("open('mine.py', 'w').write('x = 7'); import mine; print(mine.x)", "7\n"),
        ("import sqlite3; print(sqlite3.connect('db').execute('create table t (a)').fetchall())", "[]\n"),
        (
            "import os; os.mkdir('a'); old = os.getcwd(); os.chdir('a'); print(os.getcwd()); os.chdir(old)",
            "/dev/fd/3/a\n",
        ),
        ("from pathlib import Path; Path('a').touch(); print(Path('a').resolve(strict=True))", "/dev/fd/3/a\n"),
        ("import signal\nsignal.signal(14, lambda *_: print('rang')); signal.raise_signal(14)", "rang\n"),
        pytest.param("x = 0\n" + "x += 1\n" * 45_000 + "print(x)", "45000\n", id="300 KB"),
    ],
)
def test_a_program_prints_what_python_would(play, code, output):
    result = play(code)
    assert (result.ending, result.output, result.collected) == ("ok", output, None)


def test_help_works(play):
    assert "Return the number of items" in play("help(len)").output


@pytest.mark.parametrize(
    ("code", "output"), [("x = 2\nx * 'a'", "'aa'\n"), ("print(1)", "1\n"), ("x = 1", ""), ("", "")]
)
def test_echo_shows_the_value_of_a_last_expression(play, code, output):
    assert play(code, echo=True).output == output


def test_without_echo_a_last_expression_is_silent(play):
    assert play("1 + 1").output == ""


def test_files_can_be_read_copied_and_moved_in_scratch(play, tmp_path):
    (tmp_path / "real.txt").write_text("real")
    code = """
        import os, shutil, tempfile
        shutil.copy("data/b.txt", "one"), shutil.copy2("a.txt", "two"), shutil.copytree("data", "tree")
        open("one", "a").write("!")
        with tempfile.TemporaryDirectory() as folder:
            shutil.move("two", folder)
            print(open(folder + "/two").read(), open("one").read())
        print(list(os.walk(".")), os.path.realpath("a.txt"))
    """
    result = play(code, {"data/b.txt": b"bee", "a.txt": tmp_path / "real.txt"})
    walk = [(".", ["data", "tree"], ["a.txt", "one"]), ("./data", [], ["b.txt"]), ("./tree", [], ["b.txt"])]
    assert result.output == f"real bee!\n{walk} /dev/fd/3/a.txt\n"


def test_h5py_reads_a_tasks_file(play):
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file["x"] = [1.0, 2.0, 6.0]
    assert play("import h5py; print(h5py.File('x.h5')['x'][:].mean())", {"x.h5": content.getvalue()}).output == "3.0\n"


def test_a_traceback_shows_the_programs_own_frames_only(play):
    result = play("import json\ndef load():\n    return json.loads('')\nload()")
    assert result.ending == "error"
    assert result.output.endswith(
        "Traceback (most recent call last):\n"
        '  File "main.py", line 4, in <module>\n'
        "    load()\n"
        '  File "main.py", line 3, in load\n'
        "    return json.loads('')\n"
        "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)\n"
    )


@pytest.mark.parametrize(
    ("code", "last_line"),
    [
        ("def", "SyntaxError"),
        ("x = '\0'", "null bytes"),
        ("x = '\ud800'", "UnicodeEncodeError"),
        ("(" * 1000, "SyntaxError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("import sys; sys.exit(3)", "SystemExit: 3"),
        ("exit('no data')", "SystemExit: no data"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("input()", "EOFError"),
        ("import sys; sys.stdout = sys.stderr = None; 1 / 0", "ZeroDivisionError"),
        ("class E(Exception):\n    def __str__(self): raise self\nraise E", "E"),
    ],
)
def test_a_failing_program_is_an_error_that_says_why(play, code, last_line):
    result = play(code, echo=True)
    assert result.ending == "error"
    assert last_line in result.output.splitlines()[-1]


def test_any_text_gets_an_ending(tier):
    @given(st.text(st.characters(exclude_categories=()), max_size=30))
    def check(code):
        assert sandbox.run(Call(code, echo=True), tier=tier).ending in ("ok", "error")

    check()


@pytest.mark.parametrize("ending", ["", "exit()", "import sys; sys.exit(0)"])
def test_collect_gets_the_programs_globals_and_the_data(play, ending):
    result = play(
        f"x = b'x'\n{ending}", collect="def collect(namespace, data): return namespace['x'] + data", data=b"\0"
    )
    assert (result.ending, result.collected) == ("ok", b"x\0")


def test_an_error_within_collect_shows_only_the_programs_frames(play):
    result = play(
        "def edit():\n    raise ValueError('no')", collect="def collect(namespace, data): namespace['edit']()"
    )
    assert (result.ending, result.collected) == ("error", None)
    assert result.output == (
        "Traceback (most recent call last):\n"
        "  File \"main.py\", line 2, in edit\n    raise ValueError('no')\nValueError: no\n"
    )


def test_modules_can_be_imported_in_their_own_call_only(play):
    modules = {"kit/__init__.py": "from .deep.part import x", "kit/deep/part.py": "x = 3", "lone.py": "y = 4"}
    assert play("import kit, lone; print(kit.x, lone.y)", modules=modules).output == "3 4\n"
    assert "No module named 'kit.other'" in play("import kit.other", modules=modules).output
    assert "No module named 'kit'" in play("import kit").output
    assert "SyntaxError" in play("import bad", modules={"bad.py": "def"}).output


UNSEEDED = """
import numpy as np, os, random, tempfile, traceback
print(random.random(), random.Random().random(), np.random.rand(), np.random.default_rng().random())
print(np.random.default_rng().random() != np.random.default_rng().random())
print({"a", "b", "c", "d"}, tempfile.mkdtemp(), os.listdir(), os.path.getmtime("q"), dict(os.environ), np)
np.mean([])
try:
    open("q", "w")
except OSError:
    traceback.print_exc()
"""


def test_output_is_the_same_in_every_run_process_and_tier(tier, host):
    names = "qwertyuiop"
    files = Files(dict.fromkeys(names, b""))
    first, second = (sandbox.run(Call(UNSEEDED, files=files), tier=tier) for _ in range(2))
    other = host(
        "print(repr(run(Call(code, files=Files(dict.fromkeys(names, b'')))).output))", code=UNSEEDED, names=names
    )
    assert (first.ending, first.stdout.splitlines()[1]) == ("ok", "True")
    assert "RuntimeWarning" in first.output
    assert repr(first.output) == repr(second.output) == other.line()


def test_calls_from_many_threads_each_get_their_own_result(play):
    def ask(number):
        return play("print(open('n').read())", {"n": str(number).encode()}).output

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(ask, range(48))) == [f"{number}\n" for number in range(48)]


def test_the_scipy_set_solves_and_plots(play):
    code = f"""
        import {", ".join(IMPORTABLE["scipy"])}, scipy.ndimage, matplotlib.pyplot as plt
        plt.plot([1, 2]), plt.savefig("plot.png")
        print(round(scipy.integrate.quad(lambda x: x * x, 0, 3)[0]), sympy.sqrt(8), open("plot.png", "rb").read(4))
    """
    assert play(code, libraries="scipy").output == "9 2*sqrt(2) b'\\x89PNG'\n"


@pytest.mark.skipif(not importlib.util.find_spec("cadquery"), reason="needs the cad extra")
def test_the_cadquery_set_cuts_meshes_and_exports(play):
    code = """
        import cadquery as cq
        part = cq.Workplane().box(4, 4, 4).cut(cq.Workplane().box(2, 2, 9))
        show_object(part)
        cq.exporters.export(part, "part.stl"), cq.exporters.export(part, "part.step")
        print(round(cq.importers.importStep("part.step").val().Volume()))
        cq.exporters.export(part, "/tmp/part.stl"), cq.exporters.export(part, "/tmp/part.step")
        part.val().exportBrep("/tmp/part.brep"), cq.Assembly(part).export("/tmp/assembly.step")
        print(round(cq.importers.importStep("/tmp/part.step").val().Volume()), len(__import__("os").listdir("/tmp")))
        print(round(cq.Shape.importBrep("/tmp/part.brep").Volume()))
    """
    assert play(code, libraries="cadquery").output == "48\n48 4\n48\n"
    assert play("import os; os.abort()", libraries="cadquery").ending == "crash"
