"""A program that plain Python runs prints the same in the sandbox, unless it breaks a rule that the prompt states.

In the corpus, each program follows its name, and then any rule that it breaks. UNIQUE stands for an unused file name.
"""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from assaygym import sandbox
from assaygym.sandbox import Call

CORPUS = Path(__file__).with_name("ordinary_programs.txt").read_text(encoding="utf-8")
UNIQUE = f"ordinary-{os.urandom(8).hex()}"
PROGRAMS = dict(part.split("\n", 1) for part in CORPUS.replace("UNIQUE", UNIQUE).split("## ")[1:])
REFUSALS = {
    "no threads": ("can't start new thread",),
    "no subprocesses": ("Function not implemented", "Permission denied", "No such file or directory"),
    "no network": ("Function not implemented",),
}


@functools.cache
def plain_output(code):
    with tempfile.TemporaryDirectory() as folder:
        script, work = Path(folder, "main.py"), Path(folder, "work")
        script.write_text(code, encoding="utf-8")
        work.mkdir()
        environment = {"LC_ALL": "C.UTF-8", "HOME": folder, "USER": "user", "OPENBLAS_NUM_THREADS": "1"}
        try:
            command = [sys.executable, script]
            return subprocess.check_output(command, cwd=work, env=environment, input="", encoding="utf-8", timeout=120)
        finally:
            for path in Path("/tmp").glob(f"{UNIQUE}*"):
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_ordinary_program_prints_the_same_or_breaks_a_stated_rule(tier, name):
    code, rule = PROGRAMS[name], name.partition(" | ")[2]
    libraries = "scipy" if any(library in code for library in ("scipy", "sympy", "matplotlib")) else "numpy"
    result = sandbox.run(Call(code, libraries), tier=tier)
    expected = plain_output(code)
    assert expected
    if rule:
        assert result.ending == "error"
        assert any(words in result.output.splitlines()[-1] for words in REFUSALS[rule])
    else:
        assert (result.ending, result.stdout) == ("ok", expected), result.output
