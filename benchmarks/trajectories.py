"""Export and report of 100,000 episodes, beside 10,000."""

import json
import tempfile
from pathlib import Path

import assaygym

from ._memory import seconds_and_peak_mb
from ._timing import print_table

SIZES = (10_000, 100_000)
WORK = {
    "export sft": "assaygym.export({path!r}, 'sft', {path!r} + '.out', force=True)",
    "export dpo": "assaygym.export({path!r}, 'dpo', {path!r} + '.out', force=True)",
    "report": "assaygym.report({path!r}, 'family')",
}


def write_episodes(path: Path, count: int) -> None:
    """A right and a wrong episode, copied under the ids of many tasks."""
    env_id, pair = "stem/bonnor-ebert-v0", []
    for policy in ("reference", "mistakes"):
        assaygym.run(env_id, policy, out=path, episodes=1, force=True)
        pair.append(next(assaygym.read(path)))
    with path.open("w") as file:
        for number in range(count):
            task = {"task_id": f"{env_id}:train:1:{number // 2}", "digest": f"{number // 2:064}"}
            file.write(json.dumps(pair[number % 2] | task) + "\n")


def row(name: str, paths: list[Path]) -> list[object]:
    small, large = (seconds_and_peak_mb(WORK[name].format(path=str(path))) for path in paths)
    cells = [f"{seconds:.1f} s, {peak_mb:.0f} MB" for seconds, peak_mb in (small, large)]
    return [name, *cells, f"{large[0] / small[0]:.1f}", f"{large[1] / small[1]:.2f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{count}.jsonl") for count in SIZES]
        for path, count in zip(paths, SIZES, strict=True):
            write_episodes(path, count)
        headings = ["Work", *(f"{count:,} episodes" for count in SIZES), "Time ratio", "Memory ratio"]
        print_table("Time and peak memory", headings, (row(name, paths) for name in WORK))
