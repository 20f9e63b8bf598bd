import runpy
import socket
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import pytest

import assaygym

ENV, MODEL = "nasa/correlated-replicates-v0", "HuggingFaceTB/SmolLM2-135M-Instruct"
BIN = Path(sys.executable).parent


def test_the_example_evaluates_a_served_model(root, server, tmp_path, monkeypatch, capsys):
    env = gym.make(ENV, split="test")
    env.reset(seed=0)
    server.script = env.unwrapped.solution()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", "tiny", server.url, "--env", ENV, "--episodes", "4"])
    runpy.run_path(root / "examples" / "evaluate_served_model.py")
    assert capsys.readouterr().out.startswith("mean reward 0.25 over 8 scored episodes of 8\n")


@pytest.fixture
def real_server(hugging_face, monkeypatch):
    """The base URL of `transformers serve` on loopback."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen([BIN / "transformers", "serve", MODEL, *options]) as process:
        try:
            deadline = time.monotonic() + 600
            while not listens(port):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_assay_run_drives_a_real_model_and_its_episodes_replay(real_server, tmp_path):
    def run(name, *flags):
        command = [BIN / "assay", "run", ENV, "--model", MODEL, "--base-url", real_server, "--temperature", "0"]
        subprocess.run([*command, "--out", tmp_path / name, *flags], check=True)
        subprocess.run([BIN / "assay", "replay", tmp_path / name], check=True)
        return list(assaygym.read(tmp_path / name))

    cut_off = run("short.jsonl", "--episodes", "2", "--max-tokens", "4")
    assert [episode["verdict"]["outcome"] for episode in cut_off] == ["token_limit"] * 2
    assert [episode["provenance"]["usage"]["output_tokens"] for episode in cut_off] == [4, 4]

    # So small a model seldom ends a reply by itself.
    flags = "--max-tokens", "100", "--sampling", 'stop=[".", ":", "\\n"]', "--max-turns", "2", "--system", "Be brief."
    (played,) = run("long.jsonl", "--episodes", "1", *flags)
    assert played["verdict"]["outcome"] == "turn_limit"
    assert [bool(step["action"]) for step in played["steps"]] == [True, True]
