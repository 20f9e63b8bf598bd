import json

import gymnasium as gym
import pytest

import assaygym


@pytest.fixture
def play(tmp_path):
    """play(*actions, ...) records one episode in run.jsonl. The action RIGHT stands for the right submission."""

    def record(*actions, env="stem/bonnor-ebert-v0", seed=0, abort=None, provenance=None, **options):
        made = gym.make(env, **options)
        recorder = assaygym.RecordTrajectory(made, tmp_path / "run.jsonl", **{"policy": "m", **(provenance or {})})
        recorder.reset(seed=seed)
        for action in actions:
            recorder.step(action.replace("RIGHT", made.solution()[-1]) if isinstance(action, str) else action)
        if abort:
            made.abort(abort)
        return tmp_path / "run.jsonl"

    return record


@pytest.fixture
def edit():
    """edit(path, change) rewrites a file's only episode."""

    def rewrite(path, change):
        episode = json.loads(path.read_text())
        change(episode)
        path.write_text(json.dumps(episode) + "\n")
        return path

    return rewrite
