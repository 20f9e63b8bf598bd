import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import assaygym

pytestmark = pytest.mark.slow

#: Only loopback, since Ray looks outward for its address; and its own processes, so that none outlives the test.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


@pytest.fixture(scope="module")
def played():
    """played(name): the episodes of one of the runs, in a fixed order."""
    # Ray's sockets need a short path, and its token goes into the home folder.
    with tempfile.TemporaryDirectory() as folder:
        command = [*ISOLATED, sys.executable, Path(__file__).with_name("two_ray_nodes.py")]
        subprocess.run(
            command, cwd=folder, env=os.environ | {"HOME": folder, "RAY_TMPDIR": folder}, timeout=600, check=True
        )
        yield lambda name: sorted(assaygym.read(Path(folder, f"{name}.jsonl")), key=json.dumps)


def test_the_command_gives_the_same_episodes_on_two_nodes(played):
    assert len({episode["task_id"] for episode in played("command-local")}) == 4
    assert played("command-ray") == played("command-local")


@pytest.mark.parametrize("name", ["worker-killed", "node-killed"])
def test_a_death_in_mid_episode_changes_nothing(played, name):
    assert sorted(episode["steps"][2]["reward"] for episode in played("local")) == [0] * 6 + [1] * 6
    assert played(name) == played("local")
