"""What `assaygym.run` adds to a bare `step` loop, with a policy that answers at once, and its memory as a run grows."""

import itertools
import tempfile
from pathlib import Path

import gymnasium as gym

import assaygym

from ._memory import seconds_and_peak_mb
from ._timing import median_seconds, print_table

PROGRAM = "```python\nprint('{\"answer\": 1}')\n```"
#: The env, the policy's one reply, and how many episodes make a run.
CASES = (
    ("bam/gas-volume-v0", PROGRAM, 50),
    ("stem/bonnor-ebert-v0", PROGRAM, 50),
    ("stem/bonnor-ebert-v0", '{"answer": 1}', 1000),
)


def overhead(env_id: str, reply: str, episodes: int, out: Path) -> list[object]:
    first_seeds = itertools.count(0, episodes)

    def bare() -> None:
        env, first = gym.make(env_id, max_turns=1), next(first_seeds)
        for seed in range(first, first + episodes):
            env.reset(seed=seed)
            env.step(reply)

    def runner() -> None:
        schedule = {"episodes": episodes, "seed": next(first_seeds), "workers": 1}
        assaygym.run(env_id, lambda messages: reply, out=out, force=True, max_turns=1, **schedule)

    seconds = median_seconds({"bare": bare, "runner": runner}, seconds_each=8)
    each_ms = [f"{1000 * seconds[name] / episodes:.2f}" for name in ("bare", "runner")]
    return [
        env_id,
        "program" if reply == PROGRAM else "JSON",
        *each_ms,
        f"{seconds['runner'] / seconds['bare'] - 1:+.0%}",
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run.jsonl")
        headings = ["Env", "Reply", "Bare loop", "Runner", "Added"]
        print_table("Median ms an episode, each on a new task", headings, (overhead(*case, out) for case in CASES))
        statement = f"assaygym.run('stem/bonnor-ebert-v0', out={str(out)!r}, force=True, episodes=%d)"
        rows = ([count, f"{seconds_and_peak_mb(statement % count)[1]:.0f}"] for count in (1000, 10_000))
        print_table("The runner's peak memory", ["Episodes", "MB"], rows)
