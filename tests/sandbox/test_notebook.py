"""A notebook keeps its state, says when it has lost it, and cannot work while it is idle."""

import gc
import io
import os
import signal
import struct
import textwrap
import time
import zlib
from pathlib import Path

import pytest
from PIL import Image

from assaygym import sandbox
from assaygym.sandbox import NO_FILES, Call, Files, Limits, Notebook, SandboxError
from assaygym.sandbox.pictures import checked_pictures

GONE = "its variables, its imports and the files that it wrote are gone, but the task's files remain."
GIVEN = Files({"given": b"given"})


@pytest.fixture
def notebook(tier):
    opened = Notebook("numpy", {"kit.py": "y = 4"}, Limits(memory_mb=300, scratch_mb=2), tier)
    yield opened
    opened.close()


@pytest.fixture
def cell(notebook):
    return lambda code, files=GIVEN, seconds=20: notebook.run(textwrap.dedent(code), files, seconds)


def pid_of(notebook):
    return notebook._execution._meter.pid


def status_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()


def kill_the_zygote_of(notebook):
    os.kill(int(status_of(pid_of(notebook))[1]), signal.SIGKILL)


def test_variables_modules_and_files_last(cell):
    assert cell("import kit; x = 3; open('made', 'w').write('made'); x").output == "3\n"
    assert cell("print(x, kit.y, open('made').read(), open('given').read())").output == "3 4 made given\n"


@pytest.mark.parametrize(
    ("code", "ending"),
    [("1 / 0", "error"), ("def", "error"), ("exit()", "ok"), ("exit(2)", "error"), ("bytes(1 << 30)", "memory")],
)
def test_an_exception_keeps_the_state(cell, code, ending):
    cell("x = 3")
    for _ in range(2):
        result = cell(code)
        assert (result.ending, GONE in result.output) == (ending, False)
    assert cell("x").output == "3\n"


def test_memory_that_a_variable_has_filled_can_be_freed(cell):
    for _ in range(2):
        assert cell("x = 3; held = []\nwhile True: held.append(bytes(1 << 18))").ending == "memory"
        assert cell("del held; x").output == "3\n"


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("while True: pass", "time"),
        ("import time; time.sleep(600)", "time"),
        ("import os; os.abort()", "crash"),
        ("import os; os._exit(0)", "ok"),
        ("import os; os.write(5, bytes(99))", "error"),
        ("for name in 'abcdef': open(name, 'wb').write(bytes(1 << 19))", "scratch"),
    ],
)
def test_a_lost_state_is_announced_and_the_next_cell_starts_clean(cell, code, ending):
    cell("x = 3; open('made', 'w')")
    result = cell(code, seconds=0.3)
    assert (result.ending, result.output.endswith(GONE)) == (ending, True)
    assert cell("import os, kit; print('x' in dir(), os.listdir())").output == "False ['given']\n"


def test_an_unrepeatable_cell_does_not_excuse_a_crash(cell):
    cell(f"import time; assert time.time() < {time.time() + 0.5}")
    time.sleep(0.5)
    assert cell("import os; os.abort()").ending == "crash"


def test_a_process_that_died_while_idle_is_announced_first(notebook, cell, eventually):
    cell("x = 3")
    os.kill(pid := pid_of(notebook), signal.SIGKILL)
    eventually(lambda: not os.path.exists(f"/proc/{pid}"))
    assert cell("'x' in dir()").output.endswith(f"{GONE}\nFalse\n")


def test_the_state_is_rebuilt_free_of_charge_when_the_zygote_is_killed(notebook, cell):
    cell("import random, time; x = random.random(); old = open('given').read()\nwhile time.process_time() < 0.2: pass")
    newer = Files({"given": b"newer"})
    before = cell("x, old, open('given').read()", newer)
    kill_the_zygote_of(notebook)
    after = cell("x, old, open('given').read()", newer)
    assert after.output == before.output
    assert after.output.endswith("'given', 'newer')\n")
    assert after.cpu_seconds < 0.1


def test_a_state_that_cannot_be_rebuilt_is_our_fault(notebook, cell):
    cell("")
    assert cell(f"import time; assert time.time() < {time.time() + 1}").ending == "ok"
    time.sleep(1)
    kill_the_zygote_of(notebook)
    with pytest.raises(SandboxError, match="was lost"):
        cell("1")


def test_each_cell_has_its_own_time(cell):
    spin = "import time; end = time.process_time() + 0.15\nwhile time.process_time() < end: pass"
    for _ in range(3):
        result = cell(spin, seconds=0.3)
        assert (result.ending, 0.15 <= result.cpu_seconds < 0.3) == ("ok", True)


def test_a_forged_report_buys_no_time(notebook, cell, eventually):
    cell("import os, struct; os.write(5, struct.pack('<8sII', b'ok', 0, 0))\nwhile True: pass")
    eventually(lambda: status_of(pid_of(notebook))[0] == "T")
    assert cell("1", seconds=0.2).ending == "time"


def test_a_timer_does_not_outlast_its_cell(cell):
    cell("import signal; x = 3; signal.setitimer(signal.ITIMER_REAL, 0.2)")
    time.sleep(0.3)
    assert cell("x").output == "3\n"


def test_a_traceback_shows_the_lines_of_earlier_cells(cell):
    cell("x = 0\ndef f():\n    return 1 / x")
    assert cell("f()").output == (
        "Traceback (most recent call last):\n"
        '  File "<cell 2>", line 1, in <module>\n    f()\n'
        '  File "<cell 1>", line 3, in f\n    return 1 / x\n'
        "ZeroDivisionError: division by zero\n"
    )


@pytest.mark.parametrize(
    "obstacle",
    [
        "",
        "os.mkdir('sub'); os.chdir('sub')",
        "open('data', 'w')",
        "os.makedirs('data/new/deep')",
        "os.mkdir('data'); open('data/new', 'w').write('mine')",
        "os.rename('borrowed', 'data')",
        "os.mkdir('data'); os.rename('borrowed', 'data/new')",
    ],
)
def test_new_files_arrive_read_only_whatever_is_in_their_way(cell, tmp_path, obstacle):
    (canary := tmp_path / "canary").write_text("kept")
    first = {"given": b"given", "borrowed": canary, "withdrawn": b""}
    cell(f"import os; x = 3\n{obstacle}", Files(first))
    later = Files({"given": b"replaced", "borrowed": canary, "data/new": b"new"})
    result = cell("print(x, open('given').read(), open('data/new').read(), os.path.exists('withdrawn'))", later)
    assert result.output == "3 replaced new False\n"
    assert "PermissionError" in cell("open('data/new', 'w')", later).output
    assert canary.read_text() == "kept"


def test_a_later_cell_is_as_confined_as_the_first(cell, tmp_path, untranslated):
    (canary := tmp_path / "canary").touch()
    assert cell(untranslated + "import os, socket").ending == "ok"
    for deed in (f"open({str(canary)!r})", "socket.socket()", "os.fork()", "os.kill(os.getppid(), 0)"):
        assert cell(deed).ending == "error"
    assert cell("open('given', 'w')").ending == "error"


def test_figures_come_back_once_and_bounded(tier, cell):
    result = cell("""
        import matplotlib.pyplot as plt
        plt.figure(figsize=(2, 1)); plt.show(); plt.close()
        plt.figure(figsize=(100, 10)); plt.plot([1, 2]); 1 / 0
    """)
    assert result.output.startswith("Traceback")
    pictures = [Image.open(io.BytesIO(figure)).convert("L") for figure in result.figures]
    assert [picture.size for picture in pictures] == [(200, 100), (1600, 160)]
    assert cell("plt.get_fignums()").output == "[]\n"
    many = cell("for _ in range(10): plt.figure(figsize=(1, 1))")
    assert (len(many.figures), many.output.endswith("left out 2.\n")) == (8, True)
    assert cell("plt.title('$x^$'); None").ending == "error"
    assert cell("").figures == ()
    assert sandbox.run(Call("import matplotlib"), tier=tier).ending == "error"


def png(width, height, rows, extra=b""):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    text = chunk(b"tEXt", extra) if extra else b""
    return b"\x89PNG\r\n\x1a\n" + header + text + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def test_only_real_pictures_pass_and_only_their_pixels():
    good = png(1, 1, bytes(5))
    bad = [b"<svg>", good[:-20], png(2000, 1, bytes(8001)), png(1, 1, bytes(1 << 20)), png(1, 1, b"\x09" * 5)]
    reply = b"".join(struct.pack("<Q", len(each)) + each for each in [*bad, png(1, 1, bytes(5), b"a\0b")])
    assert checked_pictures(reply + b"\xff" * 9) == (good,)


def test_idle_notebooks_hold_no_slot_and_one_descriptor_each(tier):
    def descriptors():
        """Leaves out the five of each forker and its spare, since another forker may start at any call."""
        return len(os.listdir("/proc/self/fd")) - 5 * len(sandbox.pool.current()._site.zygotes[tier, "numpy"].forkers)

    sandbox.run(Call(""), tier=tier)
    gc.collect()
    before = descriptors()
    notebooks = [Notebook(tier=tier) for _ in range(sandbox.concurrency() + 2)]
    for number, each in enumerate(notebooks):
        each.run(f"x = {number}", NO_FILES, 5)
    assert descriptors() - before == len(notebooks)
    assert [int(each.run("x", NO_FILES, 5).output) for each in notebooks] == list(range(len(notebooks)))


@pytest.mark.parametrize("how", ["closed", "dropped"])
def test_the_process_is_freed(tier, eventually, how):
    notebook = Notebook(tier=tier)
    notebook.run("", NO_FILES, 5)
    pid = pid_of(notebook)
    if how == "closed":
        notebook.close(), notebook.close()
    else:
        del notebook
    eventually(lambda: not os.path.exists(f"/proc/{pid}"))


def test_a_fork_of_the_host_neither_shares_nor_kills_the_process(host, tier, eventually):
    started = host(
        """
        import warnings
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")
        notebook = Notebook(tier=tier)
        mark = notebook.run("import os; x = 1; mark = os.urandom(8); open('made', 'w'); mark", NO_FILES, 5).output
        if os.fork() == 0:
            print(notebook.run("x += 1; x", NO_FILES, 5).output, end="")
            notebook.close()
            sys.exit()
        os.wait()
        print(notebook.run("x, os.listdir()", NO_FILES, 5).output, end="")
        print(notebook.run("mark", NO_FILES, 5).output == mark)
        """,
        tier=tier,
    )
    assert [started.line() for _ in range(3)] == ["2", "(1, ['made'])", "True"]
    eventually(started.left_nothing)


@pytest.mark.slow
def test_a_cell_is_killed_even_while_the_host_is_stopped(host, tier, eventually):
    code = "open('made', 'w'); import time; time.sleep(0.5)\nwhile True: pass"
    started = host("print(Notebook(tier=tier).run(code, NO_FILES, 0.1).ending)", tier=tier, code=code)
    (pid,) = eventually(lambda: [pid for pid in started.running_calls() if os.path.exists(f"/proc/{pid}/cwd/made")])
    started.process.send_signal(signal.SIGSTOP)
    eventually(lambda: pid not in started.helpers())
    started.process.send_signal(signal.SIGCONT)
    assert started.line() == "time"
