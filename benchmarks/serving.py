"""What `assay serve` adds to a step, and whether it loses any of 512 episodes that are under way at once."""

import asyncio
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import assaygym
from assaygym.envs.registration import make
from assaygym.envs.replies import fenced, tagged_call

from ._timing import print_table

ENV_ID = "stem/bonnor-ebert-v0"
EPISODES = 512
#: A reply, and how many times it is timed.
REPLIES = {"No action": ("Hm.", 2000), "A notebook cell": (fenced("print(1)"), 500)}
MAX_TURNS = 10_000


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def overhead(client: Any, pid: int, reply: str, steps: int) -> list[str]:
    """Local and served steps take turns, so that drift hits both alike."""
    local = make(ENV_ID, max_turns=MAX_TURNS, persistent=True)
    local.reset(seed=0)
    local.step(reply)
    await client.reset(seed=0)
    await client.step({"reply": reply})
    waits, local_cpu, client_cpu, server_cpu = [], 0.0, 0.0, -cpu_seconds(pid)
    for _ in range(steps):
        start, start_cpu = time.perf_counter(), time.process_time()
        local.step(reply)
        middle, middle_cpu = time.perf_counter(), time.process_time()
        await client.step({"reply": reply})
        waits.append((time.perf_counter() - middle) - (middle - start))
        local_cpu += middle_cpu - start_cpu
        client_cpu += time.process_time() - middle_cpu
    server_cpu += cpu_seconds(pid)
    local.close()
    totals = (local_cpu, server_cpu, client_cpu, server_cpu + client_cpu - local_cpu)
    seconds = [*(total / steps for total in totals), statistics.median(waits)]
    return [f"{1000 * value:.2f}" for value in seconds]


async def crowd(clients: list[Any], record: Path) -> list[object]:
    """Each episode keeps its answer in its notebook until all have one, and then submits what it reads back."""
    local, answers, all_waiting = make(ENV_ID), [], asyncio.Barrier(len(clients))
    for seed in range(len(clients)):
        local.reset(seed=seed)
        answers.append(local.solution()[-1])

    async def episode(seed: int) -> float:
        async with clients[seed] as client:
            await client.reset(seed=seed, episode_id=str(seed))
            await client.step({"reply": tagged_call("python", {"code": f"kept = {answers[seed]!r}"})})
            await all_waiting.wait()
            shown = await client.step({"reply": fenced("print(kept)")})
            return (await client.step({"reply": shown.observation["text"]})).reward

    start = time.perf_counter()
    rewards = await asyncio.gather(*map(episode, range(len(clients))))
    seconds = time.perf_counter() - start
    recorded = {line["provenance"]["episode_id"] for line in assaygym.read(record) if line["verdict"]["success"]}
    return [len(clients), rewards.count(1.0), len(recorded), f"{seconds:.0f}"]


async def measure(url: str, pid: int, record: Path) -> None:
    from openenv.core import GenericEnvClient

    settings = {"connect_timeout_s": 120, "message_timeout_s": 600}
    async with GenericEnvClient(url, **settings) as client:
        rows = [[name, *await overhead(client, pid, *case)] for name, case in REPLIES.items()]
    headings = ["Reply", "Local CPU", "Server's CPU", "Client's CPU", "Added CPU", "Added wall time (median)"]
    print_table("Mean ms a step on loopback, without the sandbox's own CPU", headings, rows)
    row = await crowd([GenericEnvClient(url, **settings) for _ in range(EPISODES)], record)
    print_table("Episodes at once, each with a notebook", ["Started", "Rewarded", "Recorded", "Seconds"], [row])


def main() -> None:
    if importlib.util.find_spec("openenv") is None:
        print("This needs the serve extra: make test-integrations, then .venv-serve/bin/python -m benchmarks serving")
        return
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "served.jsonl")
        command = [Path(sys.executable).with_name("assay"), "serve", ENV_ID, "--port", "0", "--record", record]
        options = ["--persistent", "--max-turns", str(MAX_TURNS)]
        with subprocess.Popen([*command, *options], stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                asyncio.run(measure(server.stderr.readline().split()[-1], server.pid, record))
            finally:
                server.terminate()
                print(server.communicate()[1], end="", file=sys.stderr)
