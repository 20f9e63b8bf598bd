import json
from importlib import resources

import pytest

import assaygym
from assaygym.tasks import catalogue
from assaygym.trajectories.rebuild import Rebuilder
from assaygym.trajectories.replay import regraded

FILES = sorted(path for path in resources.files("assaygym.trajectories.recorded").iterdir() if ".jsonl" in path.name)


@pytest.mark.families
@pytest.mark.parametrize("path", [path for path in FILES if path.name != "control.jsonl"], ids=lambda path: path.name)
def test_the_shipped_episodes_keep_their_verdicts(path):
    # A search between marks takes minutes, and may watch the clock.
    mode = "regrade" if "marks" in next(assaygym.read(path)) else "verdicts"
    assert [result for result in assaygym.replay(path, mode=mode, workers=1) if not result.matches] == []


def regraded_controllers(level):
    episodes = [episode for episode in assaygym.read(FILES) if episode["env_id"].startswith("control/")]
    chosen = [episode for episode in episodes if episode["options"]["level"] == level]
    assert {episode["env_id"] for episode in chosen} == set(catalogue.members("control/all-v0"))
    for episode in chosen:
        regraded(Rebuilder().reset_to(episode), episode)
        yield episode


@pytest.mark.families
def test_the_shipped_controllers_of_level_1_keep_their_scores():
    """These controllers optimise at every step, so another CPU changes more than their last digits."""
    for episode in regraded_controllers(1):
        assert episode["regraded"]["outcome"] == episode["verdict"]["outcome"]
        assert episode["regraded"]["score"] == pytest.approx(episode["verdict"]["score"], abs=0.01)


@pytest.mark.slow
def test_the_shipped_controllers_of_level_10_keep_their_outcomes():
    """Each of these searches until its CPU time is nearly used up, so its score depends on the machine's speed."""
    for episode in regraded_controllers(10):
        assert "process_time" in json.dumps(episode["steps"][-1]["action"])
        assert episode["regraded"]["outcome"] == episode["verdict"]["outcome"]
        assert episode["regraded"]["score"] > 0


def test_a_model_has_played_every_released_family_in_under_10_mb():
    """At every level or, where a family has ten, at the first and the last."""
    episodes = list(assaygym.read(FILES))
    released = [name for env_id in catalogue.env_ids() if "/all-v" in env_id for name in catalogue.members(env_id)]
    levels = {env_id: catalogue.family(env_id).levels for env_id in released}
    wanted = {(env_id, level) for env_id, own in levels.items() for level in (own if len(own) < 10 else (1, 10))}
    assert {(episode["env_id"], episode["options"]["level"]) for episode in episodes} == wanted
    assert {episode["provenance"]["policy"] for episode in episodes} == {"blind-solver-model"}
    assert sum(path.stat().st_size for path in FILES) < 10_000_000
