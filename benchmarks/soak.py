"""Mixed episodes on many threads, recorded to one file, while zygotes are killed and the host forks.

`python -m benchmarks.soak 3000` runs fewer steps. It fails on any wrong reward and on any episode that is lost.
"""

import itertools
import json
import os
import random
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

import assaygym
from assaygym.sandbox import pool

from ._timing import print_table
from .sandbox import tiers

THREADS = 32
SEEDS = range(4)
SECONDS_BETWEEN_BLOWS = 4
CALCULATION, RECORDING = "nasa/alert-base-rate-v0", "bam/cadence-audit-v0"
LAST_OUTPUT = "the first line of the last observation"


@dataclass(frozen=True)
class Kind:
    name: str
    share: float
    env_id: str
    options: dict[str, Any]


KINDS = (
    Kind("JSON answers", 0.94, CALCULATION, {}),
    Kind("Programs", 0.045, RECORDING, {"max_turns": 1}),
    Kind("Persistent cells", 0.015, RECORDING, {"persistent": True}),
)
FAILING = ("1 / 0", "bytearray(1 << 40)", "import os; os.abort()")

#: A task's right answer and a wrong one, by env id and seed.
Answers = dict[tuple[str, int], tuple[str, str]]


def known_answers() -> Answers:
    answers = {}
    for env_id, seed in itertools.product((CALCULATION, RECORDING), SEEDS):
        env: Any = gym.make(env_id).unwrapped
        env.reset(seed=seed)
        answers[env_id, seed] = (env.solution()[-1], next(iter(env.mistakes().values()))[-1])
    return answers


def script(kind: Kind, answer: str, is_right: bool, rng: random.Random) -> list[str]:
    """The actions of one episode. In a notebook, the answer is right only if each cell has run exactly once."""
    if kind.env_id == CALCULATION:
        return [answer]
    if "persistent" not in kind.options:
        code = f"print({answer!r})"
        return [f"```python\n{code if is_right else rng.choice([code, *FAILING])}\n```"]
    cells = [f"text = {answer[:9]!r}", f"open('rest', 'a').write({answer[9:]!r})", "text += open('rest').read(); 1 / 0"]
    calls = ({"name": "python", "arguments": {"code": code}} for code in [*cells, "print(text)"])
    return [*(f"<tool_call>{json.dumps(call)}</tool_call>" for call in calls), LAST_OUTPUT]


def play(worker: int, steps: int, path: Path, tier: str, answers: Answers) -> tuple[Counter[Any], list[float]]:
    """Returns counts by kind, and the reward that each episode should have, in order."""
    rng = random.Random(worker)
    envs = {
        kind.name: assaygym.RecordTrajectory(
            gym.make(kind.env_id, sandbox=tier, **kind.options), path, policy=str(worker)
        )
        for kind in KINDS
    }
    counts: Counter[Any] = Counter()
    expected = []
    while steps > 0:
        (kind,) = rng.choices(KINDS, [kind.share for kind in KINDS])
        env, seed, is_right = envs[kind.name], rng.choice(SEEDS), rng.random() < 0.6
        observation, _ = env.reset(seed=seed)
        expected.append(float(is_right))
        counts[kind.name, "Episodes"] += 1
        try:
            for action in script(kind, answers[kind.env_id, seed][not is_right], is_right, rng):
                steps -= 1
                counts[kind.name, "Steps"] += 1
                observation, reward, *_ = env.step(observation.splitlines()[0] if action == LAST_OUTPUT else action)
            counts[kind.name, "Wrong rewards"] += reward != expected[-1]
        except assaygym.SandboxError as error:
            print(error, file=sys.stderr)
            counts[kind.name, "Unscored"] += 1
    for env in envs.values():
        env.close()
    return counts, expected


def harass(done: threading.Event) -> int:
    """Kills this process's zygotes in turn, and keeps a fork alive, as a data loader does. Returns the kills."""
    kills = 0
    while not done.is_set():
        if (fork := os.fork()) == 0:
            time.sleep(600)
            os._exit(0)
        done.wait(SECONDS_BETWEEN_BLOWS)
        site = pool.current()._site
        if zygotes := [zygote for _, zygote in sorted(site.zygotes.copy().items())] if site else []:
            zygotes[kills % len(zygotes)]._process.kill()
            kills += 1
        os.kill(fork, signal.SIGKILL)
        os.waitpid(fork, 0)
    return kills


def main(steps: int = 100_000) -> None:
    warnings.filterwarnings("ignore", "This process .* is multi-threaded")
    answers, offered, done = known_answers(), tiers(), threading.Event()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(THREADS + 1) as threads:
        path = Path(folder, "soak.jsonl")
        kills = threads.submit(harass, done)
        try:
            share = -(-steps // THREADS)
            played = list(
                threads.map(lambda n: play(n, share, path, offered[n % len(offered)], answers), range(THREADS))
            )
        finally:
            done.set()
        recorded: list[list[float | None]] = [[] for _ in played]
        for episode in assaygym.read(path):
            recorded[int(episode["provenance"]["policy"])].append(episode["steps"][-1]["reward"])
    counts = sum((each for each, _ in played), Counter[Any]())
    columns = ["Steps", "Episodes", "Wrong rewards", "Unscored"]
    print_table(
        f"{THREADS} threads on {' and '.join(offered)}, with {kills.result()} zygotes killed and as many forks",
        ["Kind", *columns],
        ([kind.name, *(counts[kind.name, column] for column in columns)] for kind in KINDS),
    )
    is_whole = recorded == [expected for _, expected in played]
    print(f"\n{sum(map(len, recorded))} episodes recorded; each with its right reward, in order: {is_whole}")
    if not is_whole or any(counts[kind.name, column] for kind in KINDS for column in columns[2:]):
        raise SystemExit("The soak failed.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
