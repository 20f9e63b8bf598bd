import json
import runpy

import pytest


@pytest.fixture
def examples(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return root / "examples"


def test_the_gymnasium_loop_succeeds_and_replays(examples, capsys):
    runpy.run_path(examples / "gymnasium_loop.py")
    assert capsys.readouterr().out.endswith("success, reward 1.0\nreplays: True\n")


def test_the_vector_loop_favours_the_right_reply_of_each_group(examples, capsys):
    runpy.run_path(examples / "vector_loop.py")
    assert capsys.readouterr().out.splitlines() == [str([[0.75, -0.25, -0.25, -0.25]] * 2)] * 3


def test_the_notebook_stores_no_output_and_its_code_runs(examples, capsys):
    notebook = json.loads((examples / "introduction.ipynb").read_text(encoding="utf-8"))
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in cells)
    exec("\n".join("".join(cell["source"]) for cell in cells), {})
    printed = capsys.readouterr().out
    assert "solution: 1.0" in printed
    assert "mistake: 0.0" in printed
    assert printed.endswith("replays: [True, True]\npairs: 1\n")


@pytest.mark.slow
def test_the_notebook_shows_its_picture_in_jupyter(examples):
    import nbclient
    import nbformat

    notebook = nbformat.read(examples / "introduction.ipynb", as_version=4)
    nbformat.validate(notebook)
    outputs = [output for cell in nbclient.execute(notebook).cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.slow
def test_grpo_trains_a_real_model_on_groups_of_unequal_rewards(examples, hugging_face):
    results = runpy.run_path(str(examples / "grpo_trl.py"))["results"]
    unequal = [step for step in results["steps"] if step["reward_std"] > 0]
    assert unequal
    assert all(step["grad_norm"] > 0 for step in unequal)
    assert results["after_grpo"] > 0
