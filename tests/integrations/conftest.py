import importlib
import json
import runpy
from pathlib import Path

import gymnasium as gym
import pytest

import assaygym

server = runpy.run_path(str(Path(__file__).parent.parent / "rollouts" / "conftest.py"))["server"]


@pytest.fixture
def right_answer():
    def of(env_id="nasa/correlated-replicates-v0", seed=0, **options):
        with gym.make(env_id, **options) as env:
            env.reset(seed=seed)
            return env.unwrapped.solution()[-1]

    return of


class Scales:
    """The first task of the outside suite, and replies to it."""

    env = "bench/scales-v0"
    # The right pan's result has a picture.
    weigh = '<tool_call>{"name": "weigh", "arguments": {"pan": "right"}}</tool_call>'

    def __init__(self, answer, monkeypatch):
        self.module, self._monkeypatch = importlib.import_module("bench_tasks.scales"), monkeypatch
        self.right, self.grams = answer, json.loads(answer)["grams"]
        self.module.CLOSED.clear()

    @property
    def closed(self):
        return len(self.module.CLOSED)

    def break_grading(self):
        """A wrong answer then meets a fault of ours."""
        grade = self.module.Scales.grade

        def failing(referee, submission, runner):
            if json.loads(submission) != json.loads(self.right):
                raise assaygym.SandboxError("it cannot start")
            return grade(referee, submission, runner)

        self._monkeypatch.setattr(self.module.Scales, "grade", failing)


@pytest.fixture
def scales(outside_suite, right_answer, monkeypatch):
    return Scales(right_answer(Scales.env), monkeypatch)


@pytest.fixture
def tokenizer(hugging_face):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
