import runpy
import sys


def test_the_example_scores_a_served_model(root, server, right_answer, tmp_path, monkeypatch, capsys):
    server.script = [right_answer(split="test")]
    monkeypatch.chdir(tmp_path)
    for name, value in {"LOCAL_BASE_URL": server.url, "LOCAL_API_KEY": "none", "HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "argv", ["inspect_eval.py", "openai-api/local/tiny"])
    runpy.run_path(str(root / "examples" / "inspect_eval.py"))
    assert capsys.readouterr().out.endswith("mean reward: 0.5\n")
