from importlib import resources

import pytest

import assaygym
from assaygym.tasks import catalogue

FILES = sorted(path for path in resources.files("assaygym.trajectories.recorded").iterdir() if ".jsonl" in path.name)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_shipped_episodes_keep_their_verdicts(path):
    assert [result for result in assaygym.replay(path, mode="verdicts", workers=1) if not result.matches] == []


def test_a_model_has_played_every_released_family_at_every_level_in_under_10_mb():
    episodes = list(assaygym.read(FILES))
    released = [
        name for env_id in catalogue.env_ids() if env_id.endswith("/all-v0") for name in catalogue.members(env_id)
    ]
    wanted = {(env_id, level) for env_id in released for level in catalogue.family(env_id).levels}
    assert {(episode["env_id"], episode["options"]["level"]) for episode in episodes} == wanted
    assert {episode["provenance"]["policy"] for episode in episodes} == {"blind-solver-model"}
    assert sum(path.stat().st_size for path in FILES) < 10_000_000
