"""The manual's code runs: each page's Python blocks in one namespace, and its `assay` lines, in order.

A block under a `<!-- needs: ... -->` line is only parsed; the slow tests run its like on real servers and trainers.
"""

import json
import re
import shlex
import sys
import warnings
from pathlib import Path

import gymnasium as gym
import pytest

from assaygym.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- needs: [^\n]*\n)?^```(python|sh)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def recordings():
    """A generated workpiece under the name of the source's test workpiece, and a prediction for it."""
    Path("recordings").mkdir()
    for family in ("gas-ledger", "electrical-ledger"):
        env = gym.make(f"bam/{family}-v0")
        env.reset(seed=0)
        for name, content in env.task.public.files.contents.items():
            for workpiece in ("WID615", "WID632"):
                Path("recordings", re.sub(r"WID\d+", workpiece, name)).write_bytes(content)
    row = {"task_id": "WID632_L2_gas-volume", "response": {}, "execution_status": "answered"}
    Path("predictions.jsonl").write_text(json.dumps(row))


def parts():
    import cadquery

    Path("parts").mkdir()
    plate = cadquery.Workplane().box(80, 30, 5).faces(">Z").workplane().rarray(18, 1, 4, 1).hole(5)
    plate.export("parts/bracket.step")


def questions():
    row = {"question_id": 2827, "question": "Which is a noble gas?", "options": ["N", "Ar"], "answer": "B"}
    Path("questions.jsonl").write_text(json.dumps(row))


#: What a page supposes that the reader has, by the name that it uses for it.
SUPPOSED = {"recordings/": recordings, "parts/": parts, "questions.jsonl": questions}


@pytest.mark.families
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_a_pages_code_runs(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", warnings.showwarning)  # the command line replaces it
    text, namespace = page.read_text(encoding="utf-8"), {}
    for name, provide in SUPPOSED.items():
        if f'"{name}"' in text:
            provide()
    if "PyADM1ODE/benchmark/dataset" in text:
        Path("PyADM1ODE").mkdir()
        Path("PyADM1ODE/benchmark").symlink_to(request.getfixturevalue("shared") / "biogas")
    exec("import gymnasium as gym", namespace)
    for needs, kind, code in BLOCK.findall(text):
        if kind == "python":
            compiled = compile(code, page.name, "exec")
            exec("" if needs else compiled, namespace)
        for line in code.replace("\\\n", " ").splitlines() if kind == "sh" and not needs else []:
            if line.startswith("assay "):
                monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
                with pytest.raises(SystemExit) as exit:
                    main()
                assert not exit.value.code, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
