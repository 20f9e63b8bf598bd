"""Plays the same runs locally and on two Ray nodes, into files here. test_cluster.py starts it in a namespace."""

import os
import socket
import subprocess
import sys
import threading
import time
from itertools import count
from pathlib import Path
from unittest import mock

import gymnasium as gym

import assaygym
from assaygym.rollouts.cluster import RayBackend

ENV = "nasa/correlated-replicates-v0"


def looks_then_answers(events):
    """A policy of three turns, right on half of the tasks. `events` happen in the middle of those episodes."""
    env, answers, episodes, alone = gym.make(ENV, max_turns=3), {}, count(), threading.Lock()
    for seed in range(12):
        prompt, _ = env.reset(seed=seed)
        answers[prompt] = (env.mistakes()["ignores-correlation"] if seed % 2 else env.solution())[-1]

    def policy(messages):
        if len(messages) == 3:
            with alone:
                events.get(next(episodes), lambda: None)()
        return f"```python\n{len(messages)} * 7\n```" if len(messages) < 5 else answers[messages[0]["content"]]

    return policy


def play(name, events, ray):
    assaygym.run(ENV, looks_then_answers(events), out=name, episodes=12, max_turns=3, workers=4, ray=ray)


def play_through(name, death):
    with mock.patch.object(RayBackend, "_lose", autospec=True, side_effect=RayBackend._lose) as lose:
        play(name, {0: wait_for_both_actors, 7: death}, ray=True)
    assert lose.called, "the death met no episode"


def wait_for_both_actors():
    from ray._private import state

    while sum(actor["State"] == "ALIVE" for actor in state.actors().values()) < 2:
        time.sleep(0.2)


def kill_worker_of(node):
    import psutil

    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    (worker,) = [child for child in raylet.children() if "".join(child.cmdline()).startswith("ray::LocalBackend")]
    worker.kill()


def main():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Ray may only start where there is only loopback"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    from ray.cluster_utils import Cluster

    cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
    second = cluster.add_node(num_cpus=1)
    os.environ["RAY_ADDRESS"] = cluster.address

    command = [Path(sys.executable).with_name("assay"), "run", ENV, "bam/gas-volume-v0", "--episodes", "2"]
    subprocess.run([*command, "--policy", "mistakes", "--out", "command-local.jsonl"], check=True)
    subprocess.run([*command, "--policy", "mistakes", "--out", "command-ray.jsonl", "--ray"], check=True)

    play("local.jsonl", {}, ray=False)
    play_through("worker-killed.jsonl", lambda: kill_worker_of(second))
    play_through("node-killed.jsonl", lambda: cluster.remove_node(second, allow_graceful=False))
    cluster.shutdown()


if __name__ == "__main__":
    main()
